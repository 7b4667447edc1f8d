"""Logs whose columns have names: W3C, as IIS and CloudFront write, and tables of requests."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from veilflow.core.arrays import Ints
from veilflow.core.columns import Column, matching
from veilflow.core.formats.logs.escapes import undo_cloudfront, undo_iis
from veilflow.core.formats.logs.lines import Cut, Lines, lines_of
from veilflow.core.formats.logs.roles import lacking, roles_of

_DIRECTIVE = re.compile(rb"#(Fields|Date):(.*)\n")


def w3c_cuts(blocks: Iterator[bytes]) -> Iterator[Cut]:
    """Each #Fields line names the columns from there on."""
    names: list[str] = []
    date = b""
    for block in blocks:
        start = 0
        for directive in _DIRECTIVE.finditer(block):
            if directive.start() and block[directive.start() - 1] != ord("\n"):
                continue
            words = directive[2].decode(errors="replace").split()
            new_names = words if directive[1] == b"Fields" else names
            new_date = "".join(words[:1]).encode() if directive[1] == b"Date" else date
            if new_names != names or (new_date != date and "date" not in names):
                yield _w3c_cut(block[start : directive.start()], names, date)
                start = directive.start()
            names, date = new_names, new_date
        yield _w3c_cut(block[start:], names, date)


def _w3c_cut(block: bytes, names: list[str], date: bytes) -> Cut:
    lines, roles = lines_of(block), roles_of(names)
    if lacking(roles):
        return Cut(lines, {}, np.zeros(len(lines), dtype=np.bool_))
    is_tabbed = block.count(b"\t") > len(lines)
    cut = _cells(lines, "\t" if is_tabbed else " ", len(names), roles, len(names))
    (undo_cloudfront if "x-edge-location" in names else undo_iis)(cut.fields)
    cut.fields.setdefault("date", Column.filled(len(lines), date))
    return cut


def table_cuts(
    blocks: Iterator[bytes], *, header: int, headings: Sequence[str], delimiter: str
) -> Iterator[Cut]:
    """The rows below line `header`, but for empty rows and repeats of the header."""
    roles = roles_of(headings)
    role = "time" if "time" in roles else "date"
    heading = f"^{re.escape(headings[roles[role]].strip())}$"
    for block in blocks:
        lines = lines_of(block)
        has_text = matching(lines.between(lines.starts, lines.ends), r'[^\s,;|"]')
        lines = lines[has_text & (lines.rows > header)]
        header -= lines.count
        cut = _cells(lines, delimiter, len(headings), roles, max(roles.values()) + 1)
        is_row = ~cut.fields[role].matches(heading)
        fields = {role: column[is_row] for role, column in cut.fields.items()}
        yield replace(cut, lines=lines[is_row], fields=fields, fits=cut.fits[is_row])


def _cells(lines: Lines, delimiter: str, width: int, roles: Mapping[str, int], least: int) -> Cut:
    """The columns with a role. A line fits if it has from `least` to `width` cells."""
    marks = np.flatnonzero(lines.data == ord(delimiter))
    if b'"' in lines.block:
        marks = _outside_quotes(lines, marks, width, delimiter)
    first = np.searchsorted(marks, lines.starts)
    cells = np.searchsorted(marks, lines.ends) - first + 1
    marks = np.append(marks, len(lines.block))

    def end_of(place: int) -> Ints:
        ends: Ints = np.minimum(marks.take(first + place, mode="clip"), lines.ends)
        return ends

    def column(place: int) -> Column:
        start = np.minimum(end_of(place - 1) + 1, lines.ends) if place else lines.starts
        return lines.cut(start, end_of(place)).map(_unquoted)

    # A line may end in delimiters.
    is_long = lines.cut(end_of(width - 1), lines.ends).matches(rf"[^\s{re.escape(delimiter)}]")
    fields = {role: column(place) for role, place in roles.items()}
    return Cut(lines, fields, (cells >= least) & ~is_long)


def _outside_quotes(lines: Lines, marks: Ints, width: int, delimiter: str) -> Ints:
    """The delimiters that part cells. A stray quote does no harm to a line with just enough."""
    breaks = np.flatnonzero(lines.data == ord("\n"))
    quotes = np.flatnonzero(lines.data == ord('"'))
    line = np.searchsorted(breaks, marks)
    at_ends = np.searchsorted(quotes, breaks)
    at_starts = np.append(0, at_ends[:-1])
    is_quoted = (np.searchsorted(quotes, marks) - at_starts[line]) % 2 == 1
    is_plain = np.bincount(line, minlength=len(breaks)) == width - 1
    if delimiter not in " \t":
        is_plain &= (at_ends - at_starts) % 2 == 1
    separators: Ints = marks[is_plain[line] | ~is_quoted]
    return separators


def _unquoted(cells: Any) -> Any:
    if not matching(cells, r'^[\s"]|\s$').any():
        return cells
    bare = pc.replace_substring_regex(cells, r'^\s*(?:"\s*(.*?)\s*"|(.*?))\s*$', r"\1\2")
    return pc.replace_substring(bare, '""', '"')
