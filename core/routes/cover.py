"""The `routes` view: a short list of long patterns that covers every frequent symbol.

It never enumerates. A max-product recursion finds, for each symbol and length, the likeliest
pattern that ends there and the likeliest that starts there; joining two gives the longest pattern
through the symbol. That is exact if symbols lead to one state, and a beam search otherwise.
"""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Floats, Ints, ranges, sum_by
from veilflow.core.routes.condensed import Containers
from veilflow.core.routes.enumeration import Search

# Supports this close count as equal, so that rounding never decides between two routes.
_TIE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class _Side:
    """Row n: for each symbol, the best way to add n symbols on one side of it.

    `values` is over slots, and zero where there is no way. `neighbour` is the symbol next to it.
    """

    values: Floats
    neighbour: Ints

    def walk(self, symbol: int, steps: int) -> list[int]:
        path = []
        for step in range(steps, 0, -1):
            symbol = int(self.neighbour[step, symbol])
            path.append(symbol)
        return path


def cover(search: Search, longest: int) -> list[Ints]:
    """Patterns of Algorithm 1's result, none part of another, that hold every frequent symbol."""
    follows, pairs = search.follows, search.passing_pairs()
    earlier = _grow(search, pairs, longest, forward=True)
    later = _grow(search, pairs, longest, forward=False)
    uncovered = search.frequent_symbols()
    routes = []
    for symbol in np.argsort(-follows.support.round(12), kind="stable").tolist():
        if uncovered[symbol]:
            route = _longest_through(search, symbol, earlier, later, longest)
            uncovered[route] = False
            routes.append(route)

    listed, kept = Containers(), []
    for route in sorted(routes, key=len, reverse=True):
        if not listed.hold(route.tolist()):
            listed.add(route.tolist())
            kept.append(route)
    return kept


def _grow(search: Search, pairs: Ints, longest: int, *, forward: bool) -> _Side:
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

    values, neighbours = [value], [np.full(symbols, symbols)]
    while len(values) < longest:
        carried = value[cell_near] * factor
        support = carried * weight[cell_far]
        if not slots.single:
            support = np.add.reduceat(support, np.cumsum(counts) - counts)
        alive = support >= search.threshold
        if not alive.any():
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
        values.append(value)
        neighbours.append(neighbour)
        # A pair that has dropped out does not return, as patterns only lose support.
        if alive.mean() < 0.75:
            live_cells = np.repeat(alive, counts)
            near, far, counts = near[alive], far[alive], counts[alive]
            cell_near, cell_far = cell_near[live_cells], cell_far[live_cells]
            factor = factor[live_cells]
    return _Side(np.array(values), np.array(neighbours))


def _longest_through(
    search: Search, symbol: int, earlier: _Side, later: _Side, longest: int
) -> Ints:
    offsets = search.follows.slots.offsets
    own = slice(offsets[symbol], offsets[symbol + 1])
    support = earlier.values[:, own] @ later.values[:, own].T
    length = np.add.outer(np.arange(support.shape[0]), np.arange(support.shape[1])) + 1
    length[(support < search.threshold) | (length > longest)] = 0
    back, on = _longest_cell(length, support)
    route = np.array([*earlier.walk(symbol, back)[::-1], symbol, *later.walk(symbol, on)])
    return route if search.test is None else _passing_part(search, route, back)


def _passing_part(search: Search, route: Ints, position: int) -> Ints:
    """The longest stretch around `position` in which every stretch passes, as MERGE demands."""
    assert search.test is not None
    support = search.follows.windows(route)
    ahead = support if search.ahead is None else search.follows.windows(route, search.ahead)
    span = np.arange(len(route))
    start, end = np.nonzero(span[:, None] < span)
    passed = search.test.passes(support[start, end - 1], support[start, end], ahead[start, end - 1])
    if passed.all():
        return route
    failed = np.zeros(support.shape, dtype=bool)
    failed[start, end] = ~passed
    failed = np.logical_or.accumulate(np.logical_or.accumulate(failed[::-1])[::-1], axis=1)
    around = (span[:, None] <= position) & (span >= position)
    first, last = _longest_cell((span - span[:, None] + 1) * (around & ~failed), support)
    return route[first : last + 1]


def _longest_cell(length: Ints, support: Floats) -> tuple[int, int]:
    """The cell of greatest length, and among those of greatest support."""
    score = np.where(length == length.max(), support, -1)
    return divmod(int(np.argmax(score >= score.max() * _TIE)), len(length[0]))
