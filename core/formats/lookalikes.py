"""What a file looks like when no reader knows it, so that it is never taken for baskets."""

import re
from collections import Counter

from veilflow.core.formats.baskets import find_separator
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import DELIMITERS, TITLE_ROWS, heading_key, sample_rows
from veilflow.core.formats.xml_elements import root_tag

_CLUTTER_NAME = re.compile(
    r"(\..*|(readme|licen[cs]e|copying|changelog|notice)(\.(txt|html?))?|thumbs\.db|desktop\.ini"
    r"|.* \[(read ?me|notes?|about|info|legend|instructions|metadata|cover)\]"
    r"|~\$.*|.*\.(md|rst|py|sh|bat|sumocfg|netccfg))",
    re.IGNORECASE,
)
_SUMO_SETTINGS = {"additional", "configuration", "sumoConfiguration", "viewsettings", "types"}
_BINARY = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "an office document other than xlsx (save it as xlsx or CSV)",
    rb"%PDF-": "a PDF document",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|.{257}ustar": "an archive other than zip, gz, bz2 or xz",
}
_XML_ROOTS = {
    "meandata": "SUMO output without counts of vehicles",
    "log": "an XES event log",
    "html": "a web page",
}
# Patterns of a file's start.
_TEXT = {
    r'\s*\{\s*".*\}\s*\n\s*\{\s*"': "JSON lines",
    r"""(\s*+//.*+)*+\s*(\{\s*["'}]|\[\s*[\[{"'\]]|\[\s*\d+\s*,)""": "JSON",
    r"\s*<[?!]": "XML",
    r"(#.*\n)*#Fields:": "a W3C log without a time, URL or client",
    r"(?is)(\s*%[^\n]*\n)*+\s*@relation": "an ARFF table",
    r"version https://git-lfs": "a Git LFS pointer in place of the data",
}
# Patterns of most of a file's lines.
_LINES = {
    r'"(GET|POST|HEAD) \S| HTTP/\d': "an access log in an unknown layout (give its log_format)",
    r"\d[-/]\w+[-/]\d+[ T:]\d\d?:\d\d|(^|[\s\[])\d\d:\d\d:\d\d": "a log or a table of timed events",
    r'^[^>]*>.*[,;\t] ?"?\d+"?\s*$|^"?\d+"?[,;\t].*>': "a table of journeys with weights or ids",
    r'^"(?=.*[,;\t])([^">→]|"")*+"$': "rows that each stand in one cell (split them)",
    r'^\s*"?\{[^{}]*\}"?\s*$': "sets in braces (take the braces away)",
    r"^[\d ]+:[\d.]+:[\d. ]+$|#SUP:": "an SPMF file with utilities or supports",
}
_HEADINGS = {
    "a road table that holds no links, nodes or counts": "(node|link|mvmt|[od]?zone)id",
    "an event table": "(case)?conceptname|activity|timetimestamp|timestamp",
    "a table of journeys with weights or ids": "occurrences|pagesequence",
    "a table with a header": "(case|session|user|visitor|customer|order|invoice|transaction|basket"
    "|trip|vehicle|item|product|member)(id|no|number|name|description)|id|tid",
}
_COLUMN_WORDS = re.compile(
    "case|session|user|visitor|customer|order|invoice|transaction|basket|trip|vehicle|items?"
    "|products?|page|url|path|event|time|date|quantity|count|volume|weight|origin|destination"
    "|from|to|source|target|name|value"
)
_QUANTITY = re.compile(
    r"[+-]?(0|[1-9]\d*)([.,]\d+)*([eE][+-]?\d+)?|\d+[-/.]\d+[-/.]\d+([ T].*)?", re.ASCII
)
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", "?", ""}


def has_clutter_name(source: Source) -> bool:
    """True for the likes of README and .DS_Store, which lie beside data."""
    return _CLUTTER_NAME.fullmatch(source.name) is not None


def is_empty(source: Source) -> bool:
    return not source.sample.strip() and source.is_short


def is_sumo_settings(source: Source) -> bool:
    return root_tag(source) in _SUMO_SETTINGS


def foreign_format(source: Source) -> str | None:
    """The name of a format that is not read, where the file's start leaves no doubt."""
    for magic, kind in _BINARY.items():
        if re.match(magic, source.head, re.DOTALL):
            return kind
    if re.match(rb"([\t-~]\0){8}|(\0[\t-~]){8}", source.head):
        return "UTF-16 without a byte-order mark (save it as UTF-8)"
    if re.search(r"[\x00-\x08\x0e-\x19]", source.sample):
        return "a binary file"
    if (root := root_tag(source)) and re.search(r'</|/>|="', source.sample):
        return _XML_ROOTS.get(root, f"XML with the root <{root[:40]}>")
    return next((kind for start, kind in _TEXT.items() if re.match(start, source.sample)), None)


def foreign_table(source: Source) -> str | None:
    """What kind of table or log the file is, if its lines are records and not lists of items."""
    if source.has_header:
        return "a table with a header"
    lines = [line[:2000] for line in source.sample_lines[:200]]
    for pattern, kind in _LINES.items():
        if 2 * sum(re.search(pattern, line) is not None for line in lines) > len(lines):
            return kind
    if not re.search(r"[^\d\s]", source.sample) and len({len(row.split()) for row in lines}) > 1:
        # Whole numbers in rows of unequal length, as in FIMI files.
        return None
    separators = {"comma", "semicolon", "tab", find_separator(source.sample)}
    for separator, delimiter in DELIMITERS.items():
        if separator in separators:
            rows = [cells for _, cells in sample_rows(source, delimiter)]
            if table := _table_kind(rows):
                return table
            if _is_numbered(rows[1:]):
                return "a table whose first column numbers the rows"
    return None


def is_unknown_table(source: Source) -> bool:
    """True if all that the file lacks may be the roles of its columns."""
    kind = "" if foreign_format(source) else foreign_table(source) or ""
    return re.search("table|counter file", kind) is not None and "road" not in kind


def _is_numbered(rows: list[list[str]]) -> bool:
    """True if the rows start with 1, 2, 3 or T1, T2, T3, and these are nowhere else."""
    labels = [re.fullmatch(r"(\D*)(\d{1,9})", row[0]) for row in rows if len(row) > 1]
    if len(rows) < 4 or len(labels) < len(rows) or not all(labels):
        return False
    origins = {(label[1], int(label[2]) - at) for at, label in enumerate(labels) if label}
    items = {cell for row in rows for cell in row[1:]}
    return len(origins) == 1 and items.isdisjoint(row[0] for row in rows)


def _table_kind(rows: list[list[str]]) -> str | None:
    """Baskets differ in length or are alike in kind. A table's columns each have their own kind."""
    if len(rows) < 2:
        keys = {heading_key(cell) for row in rows for cell in row if "/" not in cell}
        is_header = len(keys) > 1 and all(map(_COLUMN_WORDS.fullmatch, keys))
        return "a header with no rows under it" if is_header else None
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    filled = [sum(map(bool, row)) for row in rows]
    start = next(at for at, row in enumerate(rows) if len(row) == width)
    start = next((at for at in range(start, len(rows)) if filled[at] > 1), start)
    body = [row for row in rows[start + 1 :] if len(row) == width]
    if width < 2 or not body or start > TITLE_ROWS or len(body) < 0.9 * (len(rows) - start - 1):
        return None
    return _kind_by_header(rows[start], body) or _kind_by_columns(rows[start], body)


def _kind_by_header(first: list[str], body: list[list[str]]) -> str | None:
    later = {cell for row in body for cell in row}
    keys = [heading_key(cell) for cell in first if cell not in later and "/" not in cell]
    for kind, pattern in _HEADINGS.items():
        if any(re.fullmatch(pattern, key) for key in keys):
            return kind
    known = sum(_COLUMN_WORDS.fullmatch(key) is not None for key in keys)
    return "a table with a header" if known >= 2 else None


def _kind_by_columns(first: list[str], body: list[list[str]]) -> str | None:
    if len(body) < 2:
        return None
    columns = [set(column) - {""} for column in zip(*body, strict=True)]
    flags = [{cell.casefold() for cell in column} <= _FLAGS for column in columns]
    # The first column may name the rows, and a few cells may hold units or errors.
    cells = [cell.casefold() in _FLAGS for row in body for cell in row[1:] if cell]
    is_named = not any(cell.casefold() in _FLAGS or cell.isdigit() for cell in first[1:])
    are_flags = all(flags[1:]) or (is_named and len(cells) > 5 and 4 * sum(cells) >= 3 * len(cells))
    if are_flags and any(columns[1:]) and (len(first) > 2 or flags[0]):
        return "a table of 0s and 1s, one column for each item"
    numeric = [len(column) > 1 and all(map(_QUANTITY.fullmatch, column)) for column in columns]
    headed = [cell and not _QUANTITY.fullmatch(cell) for cell in first]
    if any(is_number and has_name for is_number, has_name in zip(numeric, headed, strict=True)):
        return "a table with a header"
    has_names = any(column and not any(map(_QUANTITY.fullmatch, column)) for column in columns)
    has_entries = not all(row[0] for row in (first, *body))
    ends_in_count = all(_QUANTITY.fullmatch(row[-1]) for row in (first, *body))
    if len(first) in (3, 4) and ends_in_count and (has_entries or (has_names and numeric[-1])):
        return "a counter file without its header (from,to,count)"
    return "a table with a column of numbers" if any(numeric) and has_names else None
