"""Sessions cut to a few items each, which bounds what a whole session can reveal."""

from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of, ranges
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.noise import Entropy, secure_words
from veilflow.core.rules.parameters import MAX_ITEMS

# The share of the 1s that the suggested length keeps.
_USUALLY_KEPT = 0.9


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


def cut_baskets(baskets: Baskets, longest: object, *, seed: int | None = None) -> Baskets:
    """Each row keeps at most `longest` of its items, at random. With no seed, securely."""
    # Jumping keeps the choice apart from the noise of a preview with the same seed.
    entropy = secure_words if seed is None else np.random.PCG64(seed).jumped().random_raw
    return cut_rows(baskets, MAX_ITEMS.check(longest), entropy)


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
    cells = ranges(baskets.offsets[items], baskets.counts[items])
    cells = cells[(row_lengths(baskets, items) > longest)[baskets.holders[cells]]]
    if not len(cells):
        return baskets
    rows = baskets.holders[cells] if places is None else places[baskets.holders[cells]]
    by_row = np.sort(rows.astype(np.int64) << 32 | cells)
    rows, cells = by_row >> 32, by_row & (1 << 32) - 1
    shuffled = cells[np.argsort(rows << 32 | (entropy(len(cells)) >> 32).astype(np.int64))]
    kept = np.ones(len(baskets.holders), dtype=np.bool_)
    kept[shuffled[longest:][rows[longest:] == rows[:-longest]]] = False
    offsets = offsets_of(kept.astype(np.int8))[baskets.offsets]
    visitors = np.minimum(baskets.visitors, np.diff(offsets))
    return replace(baskets, holders=baskets.holders[kept], offsets=offsets, visitors=visitors)
