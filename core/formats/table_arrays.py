"""A table's columns as arrays. Arrow parses a regular table, and `tables.py` any other."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.dataset import LineAccount
from veilflow.core.formats.numbers import read_numbers
from veilflow.core.formats.row_accounts import sift
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import GUARD, Header, Table, body_of, cells_by_row
from veilflow.core.weblog.columns import Column, matching, pieces, take


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells under a header, by role. Row `i` stands on line `lines[i]`."""

    source: Source
    delimiter: str
    lines: Ints
    columns: Mapping[str, Column]

    def blank(self, role: str) -> Bools:
        return self.columns[role].matches("^$")

    def numbers(self, role: str, decimal: str, rows: Bools) -> Floats:
        """The column's numbers in the given rows. NaN stands in the others, and for a blank."""
        column = self.columns[role][rows]
        first_lines = np.zeros(len(column.values), np.int64)
        first_lines[column.codes[::-1]] = self.lines[rows][::-1]
        order = np.argsort(first_lines)
        cells = {role: take(column.values, order).to_pylist()}
        distinct = Table(self.source, self.delimiter, first_lines[order].tolist(), cells)
        values = np.empty(len(order))
        values[order] = read_numbers(distinct, role, decimal=decimal)
        numbers = np.full(len(rows), np.nan)
        numbers[rows] = values[column.codes]
        return numbers

    def counts(self, role: str, decimal: str, rows: Bools) -> Floats:
        """As `numbers`, for a column in which nothing may be negative."""
        counts = self.numbers(role, decimal, rows)
        if (counts < 0).any():
            row = (counts < 0).argmax()
            raise self.source.error(
                f"the {role} {counts[row]:g} is negative.", int(self.lines[row])
            )
        return counts

    def sift(self, unwanted: Mapping[str, Bools]) -> tuple[Bools, LineAccount]:
        return sift(self.source, self.lines, unwanted)


def read_grid(source: Source, header: Header) -> Grid:
    """The first column of each of the header's roles."""
    position = {role: at[0] for role, at in header.positions.items()}
    lines, columns = read_columns(source, header, body_of(source, header), list(position.values()))
    if not len(lines):
        raise source.error("there are no rows under the header.", header.line)
    return Grid(source, header.delimiter, lines, dict(zip(position, columns, strict=True)))


def read_columns(
    source: Source, header: Header, body: str, positions: Sequence[int]
) -> tuple[Ints, list[Column]]:
    if (parsed := _regular(header, body, positions)) is None:
        numbers, rows = cells_by_row(source, header, body, max(positions) + 1)
        parsed = np.array(numbers, np.int64), [texts(r[at] for r in rows) for at in positions]
    lines, cells = parsed
    return lines, [Column.of(column).map(_tidied) for column in cells]


def spelled(column: Column) -> list[str]:
    cells: list[str] = np.array(column.values.to_pylist(), object)[column.codes].tolist()
    return cells


def texts(cells: Iterable[str]) -> Any:
    """An Arrow array of text. `pyarrow.array` would import pandas."""
    encoded = [cell.encode() for cell in cells]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return pieces(b"".join(encoded), offsets_of(lengths)).view(pa.string())


def lines_of(text: str) -> Any:
    """The text's lines, each with its line feed, as an Arrow array."""
    data = (text if text.endswith("\n") else text + "\n").encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return pieces(data, np.concatenate([[0], ends])).view(pa.string())


def _tidied(cells: Any) -> Any:
    cells = pc.utf8_trim_whitespace(cells)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, GUARD.pattern, r"\1")
    return cells


def _regular(header: Header, body: str, positions: Sequence[int]) -> tuple[Ints, list[Any]] | None:
    """None unless each row is one line, is as wide as the header, and has plain quoting."""
    if header.delimiter == " " or not (header.is_data or header.headings[-1]):
        return None
    lines, mark = lines_of(body), re.escape(header.delimiter).replace("\\\t", "\t")
    if pc.max(pc.binary_length(lines)).as_py() > csv.field_size_limit():
        return None
    if header.has_quotes and '"' in body:
        cell = rf'("([^"]|"")*"| *([^" {mark}][^{mark}]*)?)'
        if not matching(lines, rf"^{cell}({mark}{cell})*\n$").all():
            return None
    nothing = rf'^(\s|{mark}|""{mark}|""\n)*$' if header.has_quotes else rf"^(\s|{mark})*$"
    rows = np.flatnonzero(~matching(lines, nothing))[not header.is_data :]
    if not len(rows):
        return None
    names = [str(at) for at in range(len(header.headings))]
    wanted = [names[at] for at in positions]
    lines = take(lines, rows)
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=header.delimiter, quote_char='"' if header.has_quotes else False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()), include_columns=sorted(set(wanted))
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [pa.concat_arrays(table[name].chunks) for name in wanted]
    heading = header.headings[positions[0]]
    suspects = (
        pc.filter(lines, pc.match_substring(columns[0], heading)) if not header.is_data else []
    )
    if len(suspects) and _has_header(suspects, header):
        return None
    return rows + header.line, columns


def _has_header(lines: Any, header: Header) -> bool:
    """Files joined end to end repeat their header."""
    for heading in header.headings:
        lines = lines.filter(pc.match_substring(lines, heading.partition('"')[0]))
    return bool(len(lines))
