"""Sums of counters, and of their rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.ordering import in_order_seen, numbered
from veilflow.core.routes.counters import OUTSIDE, Counters

# Sources, targets, symbols and counts.
Rows = tuple[Ints, Ints, Ints, Floats]


def added_by_name(all_counters: Iterable[Counters]) -> Counters:
    """Their sum, in order of names: that of first appearance would tell who came first.

    They must have the same symbols. Unused names and counts of 0 go.
    """
    codes: dict[str, int] = {}
    waiting: list[Rows] = []
    for one in all_counters:
        symbols = one.symbols
        state = np.array([*(codes.setdefault(name, len(codes)) for name in one.states), OUTSIDE])
        waiting.append((state[one.source], state[one.target], one.symbol, one.count))
        if sum(len(rows[0]) for rows in waiting) > 2 * len(waiting[0][0]):
            waiting = [added_rows(waiting)]
    source, target, symbol, count = added_rows(waiting)
    states, state_rank, symbol_rank = tuple(codes), _ranks(tuple(codes)), _ranks(symbols)
    order = np.lexsort((symbol_rank[symbol], state_rank[target], state_rank[source]))
    order = order[count[order] != 0]
    used_states, ends = in_order_seen(np.column_stack([source[order], target[order]]).ravel())
    used_symbols, symbol = in_order_seen(symbol[order])
    return Counters(
        states=tuple(states[code] for code in used_states.tolist()),
        symbols=tuple(symbols[code] for code in used_symbols.tolist()),
        source=ends[::2].copy(),
        target=ends[1::2].copy(),
        symbol=symbol,
        count=count[order],
    )


def added_rows(rows: Sequence[Rows]) -> Rows:
    """Each distinct source, target and symbol, in that order, with its total count."""
    source, target, symbol, count = map(np.concatenate, zip(*rows, strict=True))
    targets, symbols = int(target.max(initial=0)) + 2, int(symbol.max(initial=0)) + 2
    pairs = (source + 1) * targets + target + 1
    if (int(pairs.max(initial=0)) + 1) * symbols >= 2**63:
        pairs = numbered(pairs)[1]
    keys, row = numbered(pairs * symbols + symbol + 1)
    one = np.empty(len(keys), dtype=np.int64)
    one[row] = np.arange(len(row))
    return source[one], target[one], symbol[one], sum_by(row, count, len(keys))


def _ranks(names: Sequence[str]) -> Ints:
    """Each name's place in sorted order, and -1 for the code -1."""
    ranks = np.full(len(names) + 1, -1)
    ranks[sorted(range(len(names)), key=names.__getitem__)] = np.arange(len(names))
    return ranks
