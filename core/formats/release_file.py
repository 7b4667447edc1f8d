"""The release file, a CSV table that describes itself.

    # veilflow release 1 rows=2 items=2 keep=0.5 force_zero=0.25 force_one=0.125 null=0.125 ...
    /cart,/home
    0,1
    1,

Version 1 must stay readable for ever.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from urllib.parse import quote, unquote

import numpy as np

from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats.key_file import VERSION, check_version, is_key, key_in
from veilflow.core.formats.plain_text import without_fence
from veilflow.core.formats.sources import Source
from veilflow.core.rules.bits import pack, unpack
from veilflow.core.rules.key import restore_names
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import Cells, Release

_SIGNATURE = re.compile(rb'(?:\xef\xbb\xbf)?\s*"?# veilflow release (\d{1,9})')
# A title, or a spreadsheet's `sep=` line, may have come to stand above it.
_FIRST_LINE = re.compile(r'^[ \t,;]*"?(?=# veilflow release \d)', re.MULTILINE)
# Whatever could split a name, or be trimmed from it, is written as %XX.
_UNSAFE = re.compile(r'[%,;"\x00-\x1f\x7f-\x9f\u2028\u2029]|\s\Z')
_BATCH_CELLS = 1 << 19
_ZERO, _ONE, _COMMA, _NEWLINE = b"01,\n"
# A spreadsheet may save the table again with its own separator, and with quotes.
_SEPARATORS = bytes.maketrans(b";\t", b",,")


def recognise(source: Source) -> bool:
    """A release, or the key that comes with one."""
    return _FIRST_LINE.search(source.sample, 0, 4096) is not None or is_key(source)


def read_release(sources: Sequence[Source]) -> Release:
    """One release, with its names back if its key is among the files."""
    keys = [source for source in sources if is_key(source)]
    if len(keys) == len(sources):
        raise keys[0].error("this is a key. Open it together with its release.")
    source, *others = (source for source in sources if not is_key(source))
    if others:
        raise others[0].error(f"releases are mined one at a time, and {source.name} is one too.")
    text = without_fence(source.decoded())
    start = max(text.find("# veilflow release", 0, 8192), 0)
    above = "\n" * len(re.findall("\r\n?|\n", text[:start]))
    release = parse_release((above + text[start:]).encode(), source.name)
    if not keys:
        return release
    parsed = [key_in(key) for key in keys]
    try:
        return restore_names(
            release, next((k for k in parsed if k.id == release.key_id), parsed[0])
        )
    except InputError as error:
        raise error.in_file(keys[0].name) from None


def release_bytes(release: Release) -> bytes:
    return b"".join(release_chunks(release))


def release_chunks(release: Release) -> Iterator[bytes]:
    """The file's content. Previews and clear data are refused."""
    cells, mechanism, items = release.cells, release.mechanism, len(release.names)
    if not release.shareable or not isinstance(cells, Cells):
        raise InputError(
            "Only a release can be saved: a preview's noise can be undone, and clear data has none."
        )
    facts = {
        "rows": release.rows,
        "items": items,
        **asdict(mechanism),
        "unit": "cell",
        "epsilon": mechanism.epsilon,
        "row_epsilon": mechanism.row_epsilon(items),
        **({"key": release.key_id} if release.key_id else {}),
    }
    stated = " ".join(f"{name}={value}" for name, value in facts.items())
    header = ",".join(map(_escaped, release.names))
    yield f"# veilflow release {VERSION} {stated}\n{header}\n".encode()
    step = _batch_rows(items)
    for start in range(0, release.rows, step):
        rows = min(step, release.rows - start)
        shown = unpack(cells.ones[:, start // 64 :], rows) + _ZERO
        shown *= 1 - unpack(cells.nulls[:, start // 64 :], rows)
        text = np.full((rows, 2 * items), _COMMA, dtype=np.uint8)
        text[:, ::2], text[:, -1] = shown.T, _NEWLINE
        yield text.tobytes().replace(b"\0", b"")


def parse_release(content: bytes, name: str) -> Release:
    """Read a release. `name` is the file's, for errors."""
    signature = _SIGNATURE.match(content)
    if not signature:
        raise InputError("A release starts with '# veilflow release'.", file=name, line=1)
    check_version(signature[1].decode(), "release", name)
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = content.removeprefix(codecs.BOM_UTF8)
    first = 1 + content.count(b"\n", 0, content.find(b"#"))
    *lines, body = content.lstrip().split(b"\n", 2)
    if len(lines) < 2:
        raise InputError("The file is cut short: it ends before its first row.", file=name)
    facts = dict(re.findall(r"\b(\w++)=([\w.+-]+)", lines[0].decode("latin-1")))
    try:
        rows, items = int(facts["rows"]), int(facts["items"])
        mechanism = Mechanism(*(float(facts[field.name]) for field in fields(Mechanism)))
        if min(rows, items) < 1:
            raise ParameterError("It must state at least one row and one item.")
    except (KeyError, ValueError) as error:
        cause = f"It lacks {error}." if isinstance(error, KeyError) else error
        raise InputError(f"The first line is damaged. {cause}", file=name, line=first) from None
    return Release(
        names=_parse_names(lines[1], items, name, first + 1),
        rows=rows,
        cells=_parse_cells(body, rows, items, mechanism, name, first + 2),
        mechanism=mechanism,
        shareable=True,
        key_id=facts.get("key"),
    )


def _batch_rows(items: int) -> int:
    return 64 * max(1, _BATCH_CELLS // (64 * items))


def _escaped(item: str) -> str:
    """An apostrophe keeps a spreadsheet from reading a name as a formula or a number."""
    text = _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), item)
    return text if text[:1].isalpha() or text.startswith("/") else f"'{text}"


def _parse_names(header: bytes, items: int, name: str, line: int) -> tuple[str, ...]:
    try:
        cells = header.translate(_SEPARATORS, b'"').decode().split(",")
    except UnicodeDecodeError:
        raise InputError("The item names are not in UTF-8.", file=name, line=line) from None
    names = tuple(unquote(cell.strip().removeprefix("'")) for cell in cells)
    if not len(names) == len(set(names)) == items:
        raise InputError(
            f"Expected {items:,} distinct item names, as the first line states, "
            f"but found {len(set(names)):,} in {len(names):,} columns.",
            file=name,
            line=line,
        )
    return names


def _parse_cells(
    body: bytes, rows: int, items: int, mechanism: Mechanism, name: str, line: int
) -> Cells:
    body = body.translate(_SEPARATORS, b'" ')
    # Without its line end, a last row that ends in a comma may have lost its last cell.
    last = body[body.rfind(b"\n") + 1 :]
    ending = b"\n" if last.endswith((b"0", b"1")) and last.count(b",") >= items - 1 else b""
    text = np.frombuffer(b"".join((b"\n", body, ending)), dtype=np.uint8)
    ends = np.flatnonzero(text == _NEWLINE)
    if len(ends) <= rows:
        raise InputError(
            f"The file is cut short: it holds {len(ends) - 1:,} whole rows of {rows:,}.", file=name
        )
    ones, nulls = [], []
    step = _batch_rows(items)
    for start in range(0, rows, step):
        size = min(step, rows - start)
        part = text[ends[start] : ends[start + size] + 1]
        is_digit = (part | 1) == _ONE
        stops = np.flatnonzero(~is_digit[1:])
        # Before each separator stands the cell's digit, or for null another separator.
        shown, separators = part[stops], part[1:][stops]
        if not (
            len(stops) == size * items
            and (separators[items - 1 :: items] == _NEWLINE).all()
            and np.count_nonzero(separators == _COMMA) == size * (items - 1)
            and not (is_digit[1:] & is_digit[:-1]).any()
            and (mechanism.null or shown.min() >= _ZERO)
        ):
            raise _row_error(part[1:].tobytes(), items, mechanism, name, first_line=start + line)
        table = np.ascontiguousarray(shown.reshape(size, items).T)
        ones.append(pack(table == _ONE))
        nulls.append(pack(table < _ZERO))
    if text[ends[rows] :].tobytes().strip(b",\n"):
        raise InputError(
            f"There are more rows than the {rows:,} that the first line states.",
            file=name,
            line=rows + line,
        )
    return Cells(np.hstack(ones), np.hstack(nulls))


def _row_error(
    text: bytes, items: int, mechanism: Mechanism, name: str, *, first_line: int
) -> InputError:
    """Name the first fault in rows that are known to hold one."""
    allowed = {b"0", b"1", b""} if mechanism.null else {b"0", b"1"}
    line, cells = next(
        (line, cells)
        for line, row in enumerate(text.split(b"\n"), first_line)
        if len(cells := row.split(b",")) != items or not allowed.issuperset(cells)
    )
    if len(cells) != items:
        return InputError(f"Expected {items:,} cells, not {len(cells):,}.", file=name, line=line)
    column = next(column for column, cell in enumerate(cells, 1) if cell not in allowed)
    values = "0, 1 or empty" if mechanism.null else "0 or 1"
    return InputError(f"Cell {column:,} must be {values}.", file=name, line=line)
