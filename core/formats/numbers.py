"""A table's numbers, with a decimal point or comma and with or without thousands separators."""

import math
import re

from veilflow.core.formats.tables import Table, quoted

_MARKS = {"point": (".", ","), "comma": (",", ".")}
_SPACING = " '’\u202f\u2009"


def _spelling(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACING}]\d{{2,3}})*[{thousands}{_SPACING}]\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?\d+)?", re.ASCII)


_SPELLINGS = {name: _spelling(*marks) for name, marks in _MARKS.items()}
_PLAIN = {
    name: str.maketrans(mark, ".", thousands + _SPACING)
    for name, (mark, thousands) in _MARKS.items()
}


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
    marks = list(_MARKS) if decimal == "auto" else [decimal]
    marked = [cell for cell in dict.fromkeys(cells) if cell and not _is_whole(cell)]

    def refuse(cell: str, cause: str) -> Exception:
        line = table.lines[cells.index(cell)]
        return table.source.error(f"the {role} {quoted(cell)} {cause}", line)

    for cell in marked:
        fitting = [mark for mark in _MARKS if _SPELLINGS[mark].fullmatch(cell)]
        if not fitting:
            raise refuse(cell, "is not a number. Leave the cell blank if it is unknown.")
        if not set(fitting) & set(marks):
            raise refuse(cell, f"does not fit the column's decimal {marks[0]}.")
        marks = [mark for mark in marks if mark in fitting]

    if marked and not grouped and len(marks) > 1:
        marks = ["comma" if any("," in cell for cell in marked) else "point"]
    values = {cell: _value(cell, marks[0]) for cell in marked}
    for cell, value in values.items():
        other = _value(cell, marks[-1])
        # In comma-separated files a point is the decimal mark.
        if value != other and not (table.delimiter == "," and "." in cell):
            raise refuse(
                cell, f"may mean {value:g} or {other:g}. Set the option decimal to point or comma."
            )
        if math.isinf(value):
            raise refuse(cell, "is too large.")
    values[""] = math.nan
    return [values[cell] if cell in values else float(cell) for cell in cells]


def _is_whole(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 20


def _value(cell: str, mark: str) -> float:
    return float(cell.translate(_PLAIN[mark]))
