"""The rows of a table that Arrow can parse: each is one line, and as wide as the header."""

import csv
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from veilflow.core.arrays import Ints
from veilflow.core.columns import lengths, matching, take
from veilflow.core.formats.tables import Header

# Past this many rows of another width, the table is ragged and Arrow is no help.
_ODD_ROWS = 10_000


class RegularRows(NamedTuple):
    """`rows` and `others` are places among the lines. Others are headers, notes or faults."""

    rows: Ints
    columns: list[Any]
    others: Ints


def regular_rows(
    header: Header, lines: Any, positions: Sequence[int], *, has_quotes: bool
) -> RegularRows | None:
    """The cells at these positions, or None if a quoted cell could span lines."""
    if header.delimiter == " " or lengths(lines).max() > csv.field_size_limit():
        return None
    mark = re.escape(header.delimiter).replace("\\\t", "\t")
    if header.has_quotes and has_quotes:
        cell = rf'("([^"]|"")*"| *([^" {mark}][^{mark}]*)?)'
        if not matching(lines, rf"^{cell}({mark}{cell})*\n$").all():
            return None
    nothing = rf'^(\s|{mark}|""{mark}|""\n)*$' if header.has_quotes else rf"^(\s|{mark})*$"
    filled = np.flatnonzero(~matching(lines, nothing))
    rows = filled[not header.is_data :]
    named = [at for at, heading in enumerate(header.headings) if heading]
    # Columns after the last heading must be empty.
    spare = range(max(*positions, *named) + 1, len(header.headings)) if named else ()
    if not len(rows) or not (parsed := _parsed(header, take(lines, rows), {*positions, *spare})):
        return None
    cells, skipped = parsed
    rows = np.delete(rows, skipped)
    is_odd = np.zeros(len(rows), np.bool_)
    for at in spare:
        is_odd |= lengths(cells[at]) > 0
    if not header.is_data:
        # Files joined end to end repeat their header.
        heading = re.escape(header.headings[positions[0]]).replace("\\\t", "\t")
        is_odd |= matching(cells[positions[0]], rf"(?i)^[^!-~]*{heading}[^!-~]*$")
    columns = [cells[at] for at in positions]
    if is_odd.any():
        rows, columns = rows[~is_odd], [take(one, np.flatnonzero(~is_odd)) for one in columns]
    is_regular = np.zeros(len(lines), np.bool_)
    is_regular[rows] = True
    return RegularRows(rows, columns, filled[~is_regular[filled]])


def _parsed(
    header: Header, lines: Any, wanted: set[int]
) -> tuple[dict[int, Any], list[int]] | None:
    """The wanted columns, and the places of the lines that have another width."""
    skipped: list[int] = []

    def skip(row: Any) -> str:
        skipped.append(row.number - 1)
        return "skip" if len(skipped) < _ODD_ROWS else "error"

    names = [str(at) for at in range(len(header.headings))]
    types = {names[at]: pa.string() for at in wanted}
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(lines.buffers()[2][: int(lengths(lines).sum())]),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=header.delimiter,
                quote_char='"' if header.has_quotes else False,
                invalid_row_handler=skip,
            ),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
    except pa.ArrowInvalid:
        return None
    if not len(table):
        return None
    return {at: pa.concat_arrays(table[names[at]].chunks) for at in wanted}, skipped
