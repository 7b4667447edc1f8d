"""The `routes` view: a short list of long patterns that covers every frequent symbol.

It never enumerates. A max-product recursion finds, for each symbol and length, the likeliest
pattern that ends there and the likeliest that starts there; joining two gives the longest pattern
through the symbol. That is exact if symbols lead to one state, and a beam search otherwise.
In a mixture of chains the two halves could belong to different drivers, so `Corridors` grows its
routes. It does not aim at a filter, so with one both are tried, and the longer route is taken.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, ranges, sum_by
from veilflow.core.progress import report
from veilflow.core.routes.condensed import Containers
from veilflow.core.routes.corridors import Corridors
from veilflow.core.routes.enumeration import Search
from veilflow.core.routes.filters import Filters, Marks

# Supports this close count as equal, so that rounding never decides between two routes.
_TIE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class _Side:
    """Row n: for each symbol, the best way to add n symbols on one side of it.

    `values` is over slots, and zero where there is no way. `neighbour` is the symbol next to it.
    With a `detour`, every way meets one of its symbols, and from there on follows its side.
    """

    values: Floats
    neighbour: Ints
    detour: "tuple[Bools, _Side] | None"

    @cached_property
    def depth(self) -> list[int]:
        """For each slot, the rows up to its last way."""
        rows: list[int] = (len(self.values) - (self.values[::-1] > 0).argmax(axis=0)).tolist()
        return rows

    def ways(self, own: slice) -> Floats:
        return self.values[: max(self.depth[own]), own]

    def walk(self, symbol: int, steps: int) -> list[int]:
        path, side = [], self
        for step in range(steps, 0, -1):
            if side.detour and side.detour[0][symbol]:
                side = side.detour[1]
            symbol = int(side.neighbour[step, symbol])
            path.append(symbol)
        return path


def cover(search: Search, longest: int, filters: Filters) -> list[Ints]:
    """Patterns of Algorithm 1's result that the filters keep, none part of another.

    They hold every frequent symbol that such a pattern can hold.
    """
    follows, pairs = search.follows, filters.useful_pairs(search)
    marks = filters.marks(follows.slots.symbols)
    uncovered = search.frequent_symbols() & filters.useful_symbols(follows)
    # A named place gets its own longest route, even if a shorter one passes it.
    named = uncovered & np.isin(follows.slots.symbols, filters.named_symbols())
    order = np.lexsort((-follows.support.round(12), ~named))
    order = order[uncovered[order]]
    paired = np.zeros(len(uncovered), dtype=bool)
    paired[follows.before[pairs]] = paired[follows.after[pairs]] = True
    finders = []
    if not follows.slots.single and follows.chains:
        finders.append(_grown_routes(search, pairs, order[paired[order]], longest, marks))
    if not finders or filters.places or filters.min_length:
        finders.append(_joined_routes(search, pairs, longest, marks, via=bool(filters.through)))
    routes, alone = [], order[~paired[order]]
    for number, symbol in enumerate(order[paired[order]].tolist()):
        if uncovered[symbol] or named[symbol]:
            report("Joining routes", number / (len(order) - len(alone)))
            route = max((find(symbol) for find in finders), key=len)
            if len(route):
                uncovered[route] = False
                routes.append(route)

    listed, kept = Containers(), []
    for route in sorted(routes, key=len, reverse=True):
        if not listed.hold(route.tolist()):
            listed.add(route.tolist())
            kept.append(route)
    return [*kept, *alone[marks.keep_alone(alone), None]]


def _grown_routes(
    search: Search, pairs: Ints, symbols: Ints, longest: int, marks: Marks
) -> Callable[[int], Ints]:
    grown = Corridors(search.follows, pairs, search.threshold).through(symbols, longest)
    by_symbol = dict(zip(symbols.tolist(), grown, strict=True))

    def route_through(symbol: int) -> Ints:
        position, route = by_symbol[symbol]
        return _passing_part(search, route, position, marks)

    return route_through


def _joined_routes(
    search: Search, pairs: Ints, longest: int, marks: Marks, *, via: bool
) -> Callable[[int], Ints]:
    earlier = _grow(search, pairs, longest, marks.start, forward=True)
    later = _grow(search, pairs, longest, marks.end, forward=False)
    sides = [(earlier, later)]
    if via:
        nowhere, through = np.zeros_like(marks.through), marks.through
        sides = [
            (_grow(search, pairs, longest, nowhere, (through, earlier), forward=True), later),
            (earlier, _grow(search, pairs, longest, nowhere, (through, later), forward=False)),
        ]
    return lambda symbol: _longest_through(search, symbol, sides, longest, marks)


def _grow(
    search: Search,
    pairs: Ints,
    longest: int,
    outermost: Bools,
    detour: tuple[Bools, _Side] | None = None,
    *,
    forward: bool,
) -> _Side:
    follows, slots = search.follows, search.follows.slots
    symbols, ones = len(follows.support), np.ones(len(slots))
    if forward:
        value, weight = follows.first, ones
        near, far = follows.before[pairs], follows.after[pairs]
        cell_near, cell_far = follows.cell_from, follows.cell_to
    else:
        value, weight = ones, follows.first
        near, far = follows.after[pairs], follows.before[pairs]
        cell_near, cell_far = follows.cell_to, follows.cell_from
    counts = np.diff(follows.cell_offsets)[pairs]
    cells = ranges(follows.cell_offsets[pairs], counts)
    cell_near, cell_far, factor = cell_near[cells], cell_far[cells], follows.cell_value[cells]

    value, neighbour = value * outermost[slots.owner], np.full(symbols, symbols)
    values: list[Floats] = []
    neighbours = []
    while True:
        if detour:
            value = np.where(detour[0][slots.owner], detour[1].values[len(values)], value)
        values.append(value)
        neighbours.append(neighbour)
        if len(values) == (len(detour[1].values) if detour else longest):
            break
        carried = value[cell_near] * factor
        support = carried * weight[cell_far]
        if not slots.single:
            support = np.add.reduceat(support, np.cumsum(counts) - counts)
        alive = support >= search.threshold
        if not alive.any() and not detour:
            break
        best = np.zeros(symbols)
        np.maximum.at(best, far, support)
        tied = np.flatnonzero(alive & (support >= best[far] * _TIE))
        neighbour = np.full(symbols, symbols)
        np.minimum.at(neighbour, far[tied], near[tied])
        chosen = neighbour[far] == near
        if not slots.single:
            chosen = np.repeat(chosen, counts)
        value = sum_by(cell_far[chosen], carried[chosen], len(slots))
        if search.bounded:
            # Round a loop, the ways to hold a pattern can grow without end.
            value = np.minimum(value, 1)
        # If patterns may begin anywhere, a pair that has dropped out does not return.
        if outermost.all() and alive.mean() < 0.75:
            live_cells = np.repeat(alive, counts)
            near, far, counts = near[alive], far[alive], counts[alive]
            cell_near, cell_far = cell_near[live_cells], cell_far[live_cells]
            factor = factor[live_cells]
    return _Side(np.array(values), np.array(neighbours), detour)


def _longest_through(
    search: Search, symbol: int, sides: list[tuple[_Side, _Side]], longest: int, marks: Marks
) -> Ints:
    """Empty if the filters and the dependence test leave no route through the symbol."""
    offsets = search.follows.slots.offsets
    own = slice(offsets[symbol], offsets[symbol + 1])
    grids = [earlier.ways(own) @ later.ways(own).T for earlier, later in sides]
    supports = np.zeros((len(grids), *map(max, zip(*(grid.shape for grid in grids), strict=True))))
    for padded, grid in zip(supports, grids, strict=True):
        padded[: len(grid), : grid.shape[1]] = grid
    support = supports.max(axis=0)
    length = np.arange(1, len(support) + 1)[:, None] + np.arange(support.shape[1])
    length[(support < search.threshold) | (length > longest) | (length < marks.shortest)] = 0
    while length.any():
        back, on = _longest_cell(length, support)
        earlier, later = sides[supports[:, back, on].argmax()]
        route = np.array([*earlier.walk(symbol, back)[::-1], symbol, *later.walk(symbol, on)])
        if len(route := _passing_part(search, route, back, marks)):
            return route
        length[length == length[back, on]] = 0
    return np.empty(0, dtype=np.int64)


def _passing_part(search: Search, route: Ints, position: int, marks: Marks) -> Ints:
    """The longest stretch around `position` in which every stretch passes, as MERGE demands."""
    kept = marks.keep(route)
    # Routes are made of pairs that pass.
    if kept and (len(route) <= 2 or (search.test is None and search.bounded is None)):
        return route
    support, span = search.windows(route), np.arange(len(route))
    start, end = np.nonzero(span[:, None] < span)
    whole, before = support[start, end], support[start, end - 1]
    passed = whole >= search.threshold if search.bounded else np.ones(len(start), dtype=bool)
    if search.test:
        ahead = before
        if search.ahead is not None:
            ahead = search.follows.windows(route, search.ahead)[start, end - 1]
        passed[passed] = search.test.passes(before[passed], whole[passed], ahead[passed])
    if kept and passed.all():
        return route
    failed = np.zeros(support.shape, dtype=bool)
    failed[start, end] = ~passed
    failed = np.logical_or.accumulate(np.logical_or.accumulate(failed[::-1])[::-1], axis=1)
    around = (span[:, None] <= position) & (span >= position)
    length = (span - span[:, None] + 1) * (around & ~failed & marks.stretches(route))
    first, last = _longest_cell(length, support)
    return route[first : first + length[first, last]]


def _longest_cell(length: Ints, support: Floats) -> tuple[int, int]:
    """The cell of greatest length, and among those of greatest support."""
    score = np.where(length == length.max(), support, -1)
    return divmod(int((score >= score.max() * _TIE).argmax()), len(length[0]))
