"""A table's columns as arrays. Arrow parses the regular rows, and `tables.py` any others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.columns import Column, array_of, pieces, take
from veilflow.core.dataset import LineAccount
from veilflow.core.formats.numbers import read_numbers
from veilflow.core.formats.regular_rows import regular_rows
from veilflow.core.formats.row_accounts import sift
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import (
    GUARD,
    Header,
    Row,
    Table,
    body_of,
    cells_by_row,
    rows_from,
    rows_of,
)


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
    every = lines_of(body)
    source.advance(0.15)
    regular = regular_rows(header, every, positions, has_quotes='"' in body)
    rest = _rows_at(source, header, every, regular.others) if regular else None
    numbers, rows = cells_by_row(
        source, header, rest or rows_from(source, header, body), max(positions) + 1
    )
    lines = np.array(numbers, np.int64)
    cells = [texts(row[at] for row in rows) for at in positions]
    if regular and not rows:
        lines, cells = regular.rows + header.line, regular.columns
    elif regular:
        lines = np.concatenate([regular.rows + header.line, lines])
        order = lines.argsort(kind="stable")
        both = zip(regular.columns, cells, strict=True)
        lines, cells = lines[order], [take(pa.concat_arrays(pair), order) for pair in both]
    columns: list[Column] = []
    for column in cells:
        source.advance(0.4 + 0.2 * len(columns) / len(cells))
        columns.append(_tidied(Column.of(column)))
    return lines, columns


def _rows_at(source: Source, header: Header, lines: Any, places: Ints) -> Iterator[Row]:
    text = "".join(take(lines, places).to_pylist())
    for line, cells in rows_of(source, text, header.delimiter, has_quotes=header.has_quotes):
        yield header.line + int(places[line - 1]), cells


def spelled(column: Column) -> list[str]:
    cells: list[str] = np.array(column.values.to_pylist(), object)[column.codes].tolist()
    return cells


def texts(cells: Iterable[str]) -> Any:
    """An Arrow array of text. `pyarrow.array` would import pandas."""
    return array_of([cell.encode() for cell in cells]).view(pa.string())


def lines_of(text: str) -> Any:
    """The text's lines, each with its line feed, as an Arrow array."""
    data = (text if text.endswith("\n") else text + "\n").encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return pieces(data, np.concatenate([[0], ends])).view(pa.string())


def _tidied(column: Column) -> Column:
    cells = pc.utf8_trim_whitespace(column.values)
    if pc.any(pc.match_substring(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, GUARD.pattern, r"\1\2")
    return column if cells.equals(column.values) else column.map(lambda _: cells)
