"""Sessions cut to a few items each, which bounds what a whole session can reveal."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.entropy import Entropy
from veilflow.core.ordering import earlier_equals, run_starts, stable_order
from veilflow.core.progress import report
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.parameters import MAX_ITEMS

# The share of the 1s that the suggested length keeps.
_USUALLY_KEPT = 0.9
_STEP_CELLS = 1 << 16


def row_lengths(baskets: Baskets, items: Ints | None = None) -> Ints:
    """How many of the `items`, or of all, each row holds."""
    holders = baskets.holders if items is None else baskets.holders_of(items)
    return np.bincount(holders, minlength=baskets.rows)


def usual_longest(baskets: Baskets) -> int:
    """The shortest cut that keeps nine in ten of the table's 1s."""
    at_least = np.bincount(row_lengths(baskets))[:0:-1].cumsum()[::-1]
    return 1 + int(np.searchsorted(at_least.cumsum(), _USUALLY_KEPT * len(baskets.holders)))


def chance_kept(lengths: Floats, longest: int, *, size: int) -> Floats:
    """The chance that `size` given items all survive, in rows of these lengths."""
    taken = np.arange(size)[:, None]
    each = np.maximum(longest - taken, 0) / np.maximum(lengths - taken, 1)
    chances: Floats = np.minimum(each, 1).prod(axis=0)
    return chances


def cut_baskets(baskets: Baskets, longest: object, *, seed: int) -> Baskets:
    """Each row keeps at most `longest` of its items, at random, for a preview."""
    # Jumping keeps the choice apart from the noise of a preview with the same seed.
    entropy = np.random.PCG64(seed).jumped().random_raw
    return cut_rows(baskets, MAX_ITEMS.check(longest), entropy)


def cutter(baskets: Baskets, *, seed: int) -> Callable[[int], Baskets]:
    """`cut_baskets` by length. Only the last is kept, as its draws may take hundreds of MB."""
    return lru_cache(maxsize=1)(partial(cut_baskets, baskets, seed=seed))


def cut_rows(
    baskets: Baskets,
    longest: int,
    entropy: Entropy,
    *,
    items: Ints | None = None,
    places: Ints | None = None,
) -> Baskets:
    """Only the `items` count and are cut. Rows meet their draws in the order of their `places`."""
    items = np.arange(len(baskets.names)) if items is None else items
    report("Cutting sessions", 0)
    cells, lengths = _cells_by_row(baskets, items, places)
    if lengths.max(initial=0) <= longest:
        return baskets
    starts, is_long = offsets_of(lengths), lengths > longest
    draws = entropy(int(lengths[is_long].sum()))
    first_draws = offsets_of(lengths * is_long)
    kept = np.ones(len(baskets.holders), dtype=np.bool_)
    by_length = np.flatnonzero(is_long)[stable_order(lengths[is_long])]
    for begin, end in pairwise(run_starts(lengths[by_length]).tolist()):
        across = np.arange(lengths[by_length[begin]])
        step = max(1, _STEP_CELLS // len(across))
        for start in range(begin, end, step):
            report("Cutting sessions", 0.5 + 0.5 * start / len(by_length))
            rows = by_length[start : min(start + step, end), None]
            shuffled = np.argsort(draws.take(first_draws[rows] + across), axis=1, kind="stable")
            kept[cells[starts[rows] + shuffled[:, longest:]]] = False
    offsets = baskets.offsets - np.searchsorted(np.flatnonzero(~kept), baskets.offsets)
    visitors = np.minimum(baskets.visitors, np.diff(offsets))
    return replace(baskets, holders=baskets.holders[kept], offsets=offsets, visitors=visitors)


def _cells_by_row(baskets: Baskets, items: Ints, places: Ints | None) -> tuple[Ints, Ints]:
    """Where the items' 1s stand among the holders, row after row, and each row's length."""
    items = np.sort(items)
    counts, rows = baskets.counts[items], baskets.holders_of(items)
    if places is not None:
        rows = places.astype(np.int32)[rows]
    report("Cutting sessions", 0.1)
    slots, lengths = earlier_equals(rows, offsets_of(counts), baskets.rows)
    report("Cutting sessions", 0.3)
    slots += offsets_of(lengths).astype(np.int32)[rows]
    cells = (baskets.offsets[items] - offsets_of(counts)[:-1]).astype(np.int32).repeat(counts)
    cells += np.arange(len(cells), dtype=np.int32)
    by_row = np.empty_like(cells)
    by_row[slots] = cells
    return by_row, lengths
