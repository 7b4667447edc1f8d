"""The counter file: a table of from, to, count and perhaps symbol."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from veilflow.core.dataset import LineAccount
from veilflow.core.formats import periods
from veilflow.core.formats.counter_rows import CounterFile, Row, join
from veilflow.core.formats.layouts import Layout
from veilflow.core.formats.numbers import read_counts, with_whole_ids
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.row_accounts import sift
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import (
    ARRAY_WISE_FROM,
    Header,
    Table,
    find_header,
    heading_key,
    quoted,
    read_table,
)
from veilflow.core.formats.totals import totals_among_moves, without_totals_in
from veilflow.core.routes.counters import Counters

# What an ending such as that of `from_node` says the states are.
_ENDS = {"": "", "state": "", "id": ""} | {
    ending + suffix: kind
    for kind, endings in {
        "node": ("node", "junction"),
        "link": ("edge", "link", "street", "way"),
        "page": ("page",),
    }.items()
    for ending in endings
    for suffix in ("", "id")
}
_FROM = {
    start + end: kind
    for start in ("from", "source", "prev", "previous")
    for end, kind in _ENDS.items()
} | {"src": "", "initnode": "node", "anode": "node"}
ROLES: Mapping[str, set[str]] = {
    "from": set(_FROM),
    "to": {start + end for start in ("to", "target", "curr", "current", "next") for end in _ENDS}
    | {"dst", "termnode", "bnode"},
    "symbol": {"symbol", "label", "street", "edge", "link", "edgeid", "linkid"},
    "count": {"count", "counts", "volume", "weight", "n", "flow", "trips", "vehicles", "clicks"}
    | {"aadt", "adt", "aadf", "obsvolume"},
    **periods.ROLES,
}
# A counter costs Python this many times as much as a row of another table.
_ROW_COST = 4
COUNTERS = Layout(noun="a counter file", roles=ROLES, needed=(("from",), ("to",), ("count",)))


def recognise(source: Source) -> bool:
    return _header(source) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    if (large := _large_page_counters(sources, options)) is None:
        return _by_rows(sources, options)

    def join_large(ground: Ground) -> Parts:
        if ground.lookup or ground.nodes:
            return join([_file(source, options)[0] for source in sources], ground)
        return Parts(counters=large.counters)

    return Parts(join=join_large, accounts=large.accounts)


def _by_rows(sources: Sequence[Source], options: ReadOptions) -> Parts:
    files, accounts = zip(*(_file(source, options) for source in sources), strict=True)
    return Parts(join=partial(join, files), accounts=accounts)


def _large_page_counters(sources: Sequence[Source], options: ReadOptions) -> Parts | None:
    """Large files of nothing but from, to, count and perhaps symbol are read array-wise."""
    headers = [(source, _given_header(source, options)) for source in sources]
    plain = [
        (source, header)
        for source, header in headers
        if header and header.positions.keys() - {"symbol"} == {"from", "to", "count"}
        if len(header.headings) == len(header.positions)
    ]
    size = sum(len(chunk) for source, _ in plain for chunk in islice(source.chunks(), 1))
    is_mixed = len({len(header.positions) for _, header in plain}) > 1
    if len(plain) < len(sources) or is_mixed or _ROW_COST * size < ARRAY_WISE_FROM:
        return None
    from veilflow.core.formats.counter_arrays import has_plain_moves, page_counters
    from veilflow.core.formats.table_arrays import read_grid

    grids = [read_grid(source, header) for source, header in plain]
    if not all(map(has_plain_moves, grids)):
        return None
    counts = [g.counts("count", options.decimal, np.ones(len(g.lines), np.bool_)) for g in grids]
    starts, ends = ([grid.columns[role] for grid in grids] for role in ("from", "to"))
    emitted = [grid.columns["symbol"] for grid in grids if "symbol" in grid.columns]
    counters = page_counters(starts, ends, np.concatenate(counts), emitted)
    return Parts(counters=counters, accounts=[LineAccount(len(grid.lines)) for grid in grids])


def _given_header(source: Source, options: ReadOptions) -> Header | None:
    return COUNTERS.header(source, options) if options.columns else _header(source)


def counter_table(counters: Counters) -> dict[str, list[Any]]:
    """The columns of a counter file that holds these counters, with None for a blank cell.

    The symbol column is left out if every row emits its `to`. With that column entries are silent,
    so an entry that emits is written as an entry to an added state and a move from there.
    """
    # OUTSIDE and SILENT are -1, and so take the last place.
    states, symbols = (np.array([*n, None], object) for n in (counters.states, counters.symbols))
    starts, ends = states[counters.source], states[counters.target]
    emitted, counts = symbols[counters.symbol], counters.count
    if (ends == emitted).all():
        return {"from": starts.tolist(), "to": ends.tolist(), "count": _cells(counts.tolist())}
    entry: dict[str, list[Any]] = {"from": [], "to": [], "symbol": [], "count": []}
    if (is_emitting := (counters.source < 0) & (counters.symbol >= 0)).any():
        start = "(start)"
        while start in counters.states:
            start += "'"
        starts[is_emitting] = start
        total = math.fsum(counts[is_emitting].tolist())
        entry = {"from": [None], "to": [start], "symbol": [None], "count": [total]}
    columns = zip(entry.items(), (starts, ends, emitted, counts), strict=True)
    table = {name: first + cells.tolist() for (name, first), cells in columns}
    return table | {"count": _cells(table["count"])}


def _cells(counts: list[float]) -> list[float | None]:
    return [int(n) if n.is_integer() else None if math.isnan(n) else n for n in counts]


def _header(source: Source) -> Header | None:
    return find_header(source, ROLES, ("from", "to", "count")) or find_header(
        source, ROLES, ("from", "to")
    )


def _file(source: Source, options: ReadOptions) -> tuple[CounterFile, LineAccount]:
    header = _given_header(source, options)
    if header is None:
        raise source.error("a counter file needs a header with the columns from, to and count.")
    if "count" not in header.positions:
        found = ", ".join(quoted(heading) for heading in header.headings if heading)
        raise source.error(
            f"none of the columns {found} is the count. Name that column count, volume, weight "
            "or n, or give it as count_column.",
            header.line,
        )
    table = read_table(source, header)
    if not table.lines:
        raise source.error("there are no rows under the header.", header.line)
    states = _FROM.get(heading_key(header.headings[header.positions["from"][0]]), "")
    lines = np.array(table.lines)
    rows = list(_rows(without_totals_in(table, periods.ROLES), options))
    _, account = sift(source, lines, {"total": ~np.isin(lines, [row.line for row in rows])})
    return CounterFile(source, rows, "symbol" in table.columns, states), account


def _rows(table: Table, options: ReadOptions) -> Iterator[Row]:
    counts = read_counts(table, "count", decimal=options.decimal)
    if footnotes := totals_among_moves(table, counts):
        kept = [row for row in range(len(counts)) if row not in footnotes]
        table, counts = table.take(kept), [counts[row] for row in kept]
    source, columns = table.source, with_whole_ids(table, "from", "to").columns
    symbols = columns.get("symbol", columns["to"])
    silenced = False
    moves = zip(columns["from"], columns["to"], symbols, strict=True)
    times = periods.periods_of(table, moves, options.date_order)
    lines = source.paced(table.lines, 0.6, 0.8)
    for line, start, end, symbol, count, period in zip(
        lines, columns["from"], columns["to"], symbols, counts, times, strict=True
    ):
        if not start and not end:
            raise source.error("from and to are both blank.", line)
        if start and end and not symbol:
            raise source.error(
                f"the move from {quoted(start)} to {quoted(end)} has no symbol.", line
            )
        if symbol and "symbol" in columns and not (start and end):
            symbol, silenced = "", True
        yield Row(line, start, end, symbol, count, period)
    if silenced:
        source.note("symbols on entries and exits were not used, as those emit nothing.")
