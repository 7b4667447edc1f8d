"""The counter file: a table of from, to, count and perhaps symbol."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from veilflow.core.formats.numbers import read_numbers
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts, Place
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import (
    Header,
    Table,
    find_header,
    heading_key,
    quoted,
    read_table,
)
from veilflow.core.routes.counters import OUTSIDE, SILENT, CounterRow, Counters

_ENDS = ("", "node", "state", "page", "edge", "link", "street", "junction", "id")
ROLES = {
    "from": {start + end for start in ("from", "source", "prev", "previous") for end in _ENDS}
    | {"src"},
    "to": {start + end for start in ("to", "target", "curr", "current", "next") for end in _ENDS}
    | {"dst"},
    "symbol": {"symbol", "label", "street", "edge", "link"},
    "count": {"count", "counts", "volume", "weight", "n", "flow", "trips", "vehicles", "clicks"},
}
_TOTALS = {"total", "totals", "grandtotal", "sum"}


def recognise(source: Source) -> bool:
    return _header(source) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    """The sum of the files' counters."""
    places: dict[str, Place] = {}
    rows = (row for source in sources for row in _rows(_table(source), options, places))
    return Parts(counters=Counters.from_rows(rows), places=places)


def counter_table(counters: Counters) -> dict[str, list[Any]]:
    """The columns of a counter file that holds these counters, with None for a blank cell.

    The symbol column is left out if every row emits its `to`. With that column entries are silent,
    so an entry that emits is written as an entry to an added state and a move from there.
    """
    states = {OUTSIDE: None, **dict(enumerate(counters.states))}
    symbols = {SILENT: None, **dict(enumerate(counters.symbols))}
    columns = (counters.source, counters.target, counters.symbol, counters.count)
    rows: list[CounterRow] = [
        (states[source], states[target], symbols[symbol], count)
        for source, target, symbol, count in zip(*(c.tolist() for c in columns), strict=True)
    ]
    has_symbols = any(target != symbol for _, target, symbol, _ in rows)
    if has_symbols:
        rows = _with_silent_entries(rows, counters.states)
    table: dict[str, list[Any]] = {"from": [row[0] for row in rows], "to": [row[1] for row in rows]}
    if has_symbols:
        table["symbol"] = [row[2] for row in rows]
    table["count"] = [
        None if math.isnan(count) else int(count) if count.is_integer() else count
        for *_, count in rows
    ]
    return table


def _with_silent_entries(rows: list[CounterRow], states: tuple[str, ...]) -> list[CounterRow]:
    emitting = [count for source, _, symbol, count in rows if source is None and symbol is not None]
    if not emitting:
        return rows
    start = "(start)"
    while start in states:
        start += "'"
    return [(None, start, None, math.fsum(emitting))] + [
        (start if source is None and symbol is not None else source, target, symbol, count)
        for source, target, symbol, count in rows
    ]


def _header(source: Source) -> Header | None:
    return find_header(source, ROLES, ("from", "to", "count")) or find_header(
        source, ROLES, ("from", "to")
    )


def _table(source: Source) -> Table:
    header = _header(source)
    if header is None:
        raise source.error("a counter file needs a header with the columns from, to and count.")
    if "count" not in header.positions:
        found = ", ".join(quoted(heading) for heading in header.headings if heading)
        raise source.error(
            f"none of the columns {found} is the count. Name that column count, volume, weight "
            "or n.",
            header.line,
        )
    table = read_table(source, header)
    if not table.lines:
        raise source.error("there are no counts under the header.", header.line)
    return table


def _rows(table: Table, options: ReadOptions, places: dict[str, Place]) -> Iterator[CounterRow]:
    source, columns = table.source, table.columns
    counts = read_numbers(table, "count", decimal=options.decimal)
    linked = set(columns["to"]).union(
        start for start, end in zip(columns["from"], columns["to"], strict=True) if end
    )
    symbols = columns.get("symbol", columns["to"])
    silenced = False
    for line, start, end, symbol, count in zip(
        table.lines, columns["from"], columns["to"], symbols, counts, strict=True
    ):
        if not start and not end:
            raise source.error("from and to are both blank.", line)
        if count < 0:
            raise source.error(f"the count {count:g} is negative.", line)
        stands_alone = not end and start not in linked
        if stands_alone and (math.isnan(count) or heading_key(start) in _TOTALS):
            source.note(f"line {line} was left out as a note or a total.")
            continue
        if start and end and not symbol:
            raise source.error(
                f"the move from {quoted(start)} to {quoted(end)} has no symbol.", line
            )
        if symbol and "symbol" in columns and not (start and end):
            symbol, silenced = "", True
        if symbol and symbol not in places:
            places[symbol] = (source.name, line)
        yield start or None, end or None, symbol or None, count
    if silenced:
        source.note("symbols on entries and exits were not used, as those emit nothing.")
