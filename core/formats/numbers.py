"""A table's numbers, with a decimal point or comma and with or without thousands separators."""

import math
import re
from contextlib import suppress
from dataclasses import replace

from veilflow.core.formats.parameters import MAX_NUMBER
from veilflow.core.formats.tables import Table, quoted, standard_cell

AMOUNT = f"a number of at least 0 and under {MAX_NUMBER:g}"
_MARKS = {"point": (".", ","), "comma": (",", ".")}
# A typeset minus and space, and the wide digits of East Asian keyboards.
_ASCII = str.maketrans("−\u2009０１２３４５６７８９．，", "- 0123456789.,")
_SPACING = " '’"


def _spelling(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACING}]\d{{2,3}})*[{thousands}{_SPACING}]\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?\d+)?", re.ASCII)


_SPELLINGS = {name: _spelling(*marks) for name, marks in _MARKS.items()}
_PLAIN = {
    name: str.maketrans(mark, ".", thousands + _SPACING)
    for name, (mark, thousands) in _MARKS.items()
}


def amount_in(text: str) -> float | None:
    """The `AMOUNT` that a program wrote, with a decimal point, or None if the text is none."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < MAX_NUMBER else None


def read_counts(table: Table, role: str, *, decimal: str) -> list[float]:
    """As `read_numbers`, for a column in which nothing may be negative."""
    counts = read_numbers(table, role, decimal=decimal)
    for line, count in zip(table.lines, counts, strict=True):
        if count < 0:
            raise table.source.error(f"the {role} {count:g} is negative.", line)
    return counts


def read_numbers(table: Table, role: str, *, decimal: str, grouped: bool = True) -> list[float]:
    """A column's numbers, NaN where blank. The whole column settles what `1,234` means.

    If it does not, and such numbers are never `grouped` in thousands, the mark is a decimal one.
    """
    cells = table.columns[role]
    if (plain := _with_points(cells, table.delimiter, decimal)) is not None:
        return plain
    marks = list(_MARKS) if decimal == "auto" else [decimal]
    marked = {c: _in_ascii(c) for c in dict.fromkeys(cells) if c and not _is_whole(c)}

    def refuse(cell: str, cause: str) -> Exception:
        line = table.lines[cells.index(cell)]
        return table.source.error(f"the {role} {quoted(cell)} {cause}", line)

    for cell, text in marked.items():
        fitting = [mark for mark in _MARKS if _SPELLINGS[mark].fullmatch(text)]
        if not fitting:
            raise refuse(cell, "is not a number. Leave the cell blank if it is unknown.")
        if not set(fitting) & set(marks):
            raise refuse(cell, f"does not fit the column's decimal {marks[0]}.")
        marks = [mark for mark in marks if mark in fitting]

    if marked and not grouped and len(marks) > 1:
        marks = ["comma" if any("," in cell for cell in marked) else "point"]
    values = {cell: _value(text, marks[0]) for cell, text in marked.items()}
    for cell, value in values.items():
        other = _value(marked[cell], marks[-1])
        # In comma-separated files a point is the decimal mark.
        if value != other and not (table.delimiter == "," and "." in cell):
            raise refuse(
                cell, f"may mean {value:g} or {other:g}. Set the option decimal to point or comma."
            )
        if abs(value) >= MAX_NUMBER:
            raise refuse(cell, f"is too large: the limit is {MAX_NUMBER:g}.")
    values[""] = math.nan
    return [values[cell] if cell in values else float(cell) for cell in cells]


def with_whole_ids(table: Table, *roles: str) -> Table:
    """A data frame writes 7 as 7.0 throughout a column of whole numbers that has a blank.

    If several columns all say 7.0, they agree, and that may be a name.
    """
    names = {role: set(table.columns[role]) - {""} for role in roles if role in table.columns}
    if not all(standard_cell(name).isdecimal() for some in names.values() for name in some):
        return table
    floats = [role for role in names if all(name.endswith(".0") for name in names[role])]
    if len(floats) == len(names) > 1:
        return table
    whole = {role: list(map(standard_cell, table.columns[role])) for role in floats}
    return replace(table, columns={**table.columns, **whole})


def _with_points(cells: list[str], delimiter: str, decimal: str) -> list[float] | None:
    """The usual column, at once: nothing but digits, signs and points that are surely decimal."""
    text = " ".join(cells)
    if decimal == "comma" or not re.fullmatch(r"[-0-9. ]*", text):
        return None
    is_settled = delimiter == "," or decimal == "point" or "." not in text
    if is_settled or re.search(r"\.(\d{0,2}|\d{4,})(?![\d.])", text):
        with suppress(ValueError):
            numbers = [float(cell) if cell else math.nan for cell in cells]
            if not any(abs(number) >= MAX_NUMBER for number in numbers):
                return numbers
    return None


def _in_ascii(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_ASCII)


def _is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 20


def _value(cell: str, mark: str) -> float:
    return float(cell.translate(_PLAIN[mark]))
