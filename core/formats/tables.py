"""The one way of reading delimited tables. Cells stay text, and rows keep their line numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from weakref import WeakKeyDictionary

from veilflow.core.errors import LimitError
from veilflow.core.formats.parameters import MAX_COLUMNS
from veilflow.core.formats.sources import Source
from veilflow.core.results import listing

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
TITLE_ROWS = 20
# Below this many characters, plain Python is done before Arrow has loaded.
ARRAY_WISE_FROM = 10**6

Row = tuple[int, list[str]]
# For each role that a column can play, the headings that give it that role.
Roles = Mapping[str, Collection[str]]

_TOO_LONG = f"a cell is longer than {csv.field_size_limit():,} characters."
_NO_PART_OF_KEY = re.compile(r"[(\[].*[)\]]|[\W_]")
_COMMENT = re.compile(r"^(#[ \t].*|```\w*)$", re.MULTILINE)
# The apostrophe that an export puts before text that a spreadsheet would run as a formula.
GUARD = re.compile(r"""(^|[;\t\n\r])'(['"]*[=+@-])""")
_HEADERS: WeakKeyDictionary[Source, dict[str, list[tuple[int, list[str], list[str]]]]]
_HEADERS = WeakKeyDictionary()


@dataclass(frozen=True)
class Header:
    """A table's header row. `positions` lists the columns that fit each role.

    If it `is_data`, the table has no header, and this is its first row.
    """

    line: int
    delimiter: str
    headings: list[str]
    positions: Mapping[str, list[int]]
    is_data: bool = False
    has_quotes: bool = True


@dataclass(frozen=True)
class Table:
    """The cells under a header, by role. Row `i` stands on line `lines[i]`."""

    source: Source
    delimiter: str
    lines: list[int]
    columns: Mapping[str, list[str]]

    def cells(self, role: str) -> list[str]:
        """A column, or blanks if the table lacks it."""
        return self.columns.get(role) or [""] * len(self.lines)

    def take(self, rows: list[int]) -> "Table":
        columns = {role: [cells[row] for row in rows] for role, cells in self.columns.items()}
        return replace(self, lines=[self.lines[row] for row in rows], columns=columns)

    def without(self, rows: Collection[int], kind: str) -> "Table":
        """The table without rows of this kind, with a notice."""
        if not rows:
            return self
        lines = listing([str(self.lines[row]) for row in sorted(rows)], 3)
        self.source.note(f"left out as {kind}: line {lines}.")
        return self.take([row for row in range(len(self.lines)) if row not in rows])


def without_comments(text: str) -> str:
    """The text with its comment lines left blank, so that line numbers hold."""
    return _COMMENT.sub("", text) if any(m in text for m in ("#", "```")) else text


def rows_of(source: Source, text: str, delimiter: str, *, has_quotes: bool = True) -> Iterator[Row]:
    """Each row that is not blank, with its line and its trimmed cells."""
    if has_quotes and delimiter != " " and re.search(r'" +(\W|$)', text):
        text = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    lines = io.StringIO(text)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
            if not line % 50_000:
                source.advance(0.1 + 0.3 * lines.tell() / len(text))
    except csv.Error as error:
        unclosed = "a quotation mark is not closed at the end of its cell."
        raise source.error(_TOO_LONG if "limit" in str(error) else unclosed, line) from None


def check_cells(source: Source, cells: Iterable[str]) -> None:
    """The limit of `rows_of`, for text that was split in another way."""
    if max(map(len, cells), default=0) > csv.field_size_limit():
        raise source.error(_TOO_LONG)


def sample_rows(source: Source, delimiter: str, most: int = 200) -> list[Row]:
    """The first rows, read forgivingly, since the delimiter is still a guess."""
    lines = without_comments(source.sample).split("\n")
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    rows = ((number, rough_cells(line, delimiter)) for number, line in islice(numbered, 200))
    trimmed = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    return list(islice(((number, cells) for number, cells in trimmed if any(cells)), most))


def rough_cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, where the delimiter is a guess and nothing is an error."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        # A wide table is one long cell to the wrong delimiter.
        return [line[:1000]]


def heading_key(heading: str) -> str:
    """A heading without case, punctuation or a unit: `From Node (id)` gives `fromnode`."""
    return _NO_PART_OF_KEY.sub("", unicodedata.normalize("NFKC", heading[:100]).casefold())


def find_header(source: Source, roles: Roles, needed: Collection[str]) -> Header | None:
    """The first row, below any narrower title rows, that has a heading for each needed role."""
    for delimiter, rows in possible_headers(source).items():
        widest = 0
        for line, cells, keys in rows:
            width = sum(map(bool, cells))
            is_widest, widest = width >= widest, max(widest, width)
            if not is_widest or any(set(keys).isdisjoint(roles[role]) for role in needed):
                continue
            positions = {
                role: [at for at, key in enumerate(keys) if key in headings]
                for role, headings in roles.items()
            }
            # Any sentence with "from" and "to" would pass for a header separated by spaces.
            if delimiter != " " or width <= max(4, sum(map(len, positions.values()))):
                return Header(line, delimiter, cells, {r: at for r, at in positions.items() if at})
    return None


def possible_headers(source: Source) -> dict[str, list[tuple[int, list[str], list[str]]]]:
    """The first rows with their heading keys, by delimiter. Many formats ask, so they are kept."""
    if source not in _HEADERS:
        _HEADERS[source] = {
            delimiter: [
                (line, cells, [heading_key(cell) for cell in cells])
                for line, cells in sample_rows(source, delimiter, TITLE_ROWS + 1)
            ]
            for delimiter in DELIMITERS.values()
        }
    return _HEADERS[source]


def read_table(source: Source, header: Header) -> Table:
    """The columns that have a role. Other columns are left out, with a notice."""
    for role, positions in header.positions.items():
        if len(positions) > 1:
            both = " and ".join(f"“{header.headings[at]}”" for at in positions)
            raise source.error(f"{both} could each be the {role} column. Keep one.", header.line)
    position = {role: positions[0] for role, positions in header.positions.items()}
    unused = [h for at, h in enumerate(header.headings) if h and at not in position.values()]
    if unused:
        source.note(f"these columns were not used: {', '.join(unused)}.")
    return _read_columns(source, header, position)


def read_standard_table(source: Source, header: Header, roles: Roles) -> Table:
    """A table whose other columns are its standard's own, so get no notice.

    Of several columns for a role, the one whose heading comes first in `roles` is taken.
    """
    keys = [heading_key(heading) for heading in header.headings]
    position = {
        role: next(keys.index(key) for key in roles[role] if key in keys)
        for role in header.positions
    }
    for role, at in position.items():
        if len(header.positions[role]) > 1:
            source.note(f"the {role} was taken from the column {quoted(header.headings[at])}.")
    table = _read_columns(source, header, position)
    if not table.lines:
        raise source.error("there are no rows under the header.", header.line)
    changed = {c: standard_cell(c) for c in set[str]().union(*table.columns.values())}
    columns = {role: list(map(changed.__getitem__, cells)) for role, cells in table.columns.items()}
    return replace(table, columns=columns)


def standard_cell(cell: str) -> str:
    """Without what data frames add on their way to a file: NaN for a blank, and 7.0 for 7."""
    if cell.endswith(".0") and cell[:-2].isdecimal():
        return cell[:-2]
    return "" if cell in ("NaN", "nan", "NULL") else cell


def body_of(source: Source, header: Header) -> str:
    """The text from the header's line on."""
    if len(header.headings) > MAX_COLUMNS:
        raise LimitError(f"{source.name}: a table may have at most {MAX_COLUMNS:,} columns.")
    return source.text().split("\n", header.line - 1)[-1].rstrip("\n")


def rows_from(source: Source, header: Header, body: str) -> Iterator[Row]:
    """The rows of `body_of`."""
    text = "\n" * (header.line - 1) + body
    return rows_of(source, text, header.delimiter, has_quotes=header.has_quotes)


def repeats_header(cells: list[str], headings: list[str]) -> bool:
    """As in files that were joined end to end."""
    if cells[0].lower() != headings[0].lower():
        return False
    return [cell.lower() for cell in cells] == [heading.lower() for heading in headings]


def cells_by_row(
    source: Source, header: Header, rows: Iterator[Row], needed: int
) -> tuple[list[int], list[list[str]]]:
    """The lines and cells of the rows under the header. Each has at least `needed` cells."""
    headings = header.headings if header.is_data else next(rows, (0, header.headings))[1]
    named = [at + 1 for at, heading in enumerate(headings) if heading]
    width = max(needed, *named) if named else len(headings)
    lines: list[int] = []
    kept: list[list[str]] = []
    for line, cells in rows:
        if len(cells) == 1:
            cells += [""] * needed
        elif len(cells) < needed or any(cells[width:]):
            raise source.error(f"the row has {len(cells)} cells and the header {width}.", line)
        if not repeats_header(cells, headings):
            lines.append(line)
            kept.append(cells)
    return lines, kept


def _read_columns(source: Source, header: Header, position: Mapping[str, int]) -> Table:
    body = body_of(source, header)
    if len(body) >= ARRAY_WISE_FROM:
        from veilflow.core.formats.table_arrays import read_columns, spelled

        numbers, arrays = read_columns(source, header, body, list(position.values()))
        columns = dict(zip(position, map(spelled, arrays), strict=True))
        return Table(source, header.delimiter, numbers.tolist(), columns)
    needed = max(position.values()) + 1
    lines, rows = cells_by_row(source, header, rows_from(source, header, body), needed)
    columns = {role: [cells[at] for cells in rows] for role, at in position.items()}
    if "'" in body:
        columns = {role: [GUARD.sub(r"\1\2", c) for c in cells] for role, cells in columns.items()}
    return Table(source, header.delimiter, lines, columns)


def quoted(cell: str) -> str:
    """A user's text as it stands in a message: in quotation marks, and not too long."""
    return f"“{cell[:60]}…”" if len(cell) > 60 else f"“{cell}”"
