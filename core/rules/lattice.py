"""All itemsets of a few items at once, on clear baskets: a count for each bit mask of the items.

The first item by name is the highest bit, so that falling masks of one length are in name order.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.ordering import stable_order
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import words_for
from veilflow.core.rules.itemsets import NONE, Itemsets
from veilflow.core.rules.release import Release

_MOST_ITEMS = 23
# In the miner's unit of work: one mask here; a search by lengths, and each itemset in it.
_MASK_WORK, _SEARCH_WORK, _ITEMSET_WORK = 3, 500_000, 300
_SCALE_STEPS, _CANDIDATES_AN_ITEMSET = 32, 3
_STEP_ROWS = 2048


def lattice_itemsets(release: Release, settings: dict[str, Any]) -> Itemsets | None:
    """None where a search by lengths is less work, or has to explain a cut or a lack of pairs."""
    if not isinstance(baskets := release.cells, Baskets):
        return None
    rows, support = baskets.rows, settings["support"]
    items = (baskets.counts / rows >= support).nonzero()[0]
    if not 2 <= len(items) <= _MOST_ITEMS or not _pays(baskets, items, support):
        return None
    counts = _counts(baskets, items)
    # The product may be rounded either way, and it is the share that must reach the support.
    least = max(int(support * rows) - 1, 0)
    while least / rows < support:
        least += 1
    masks = (counts >= least).nonzero()[0][:0:-1]
    lengths = np.bitwise_count(masks).astype(np.int64)
    if settings["max_length"] is not None:
        short = lengths <= settings["max_length"]
        masks, lengths = masks[short], lengths[short]
    if not len(items) < len(masks) <= settings["limit"]:
        return None
    shown = counts.take(masks).astype(np.int64)
    order = stable_order((rows - shown) * len(items) + lengths)
    masks, lengths, shown = masks.take(order), lengths.take(order), shown.take(order)
    members, subsets = _members(masks, items, int(lengths.max()))
    item_support = np.ones(len(baskets.names) + 1)
    item_support[items] = baskets.counts[items] / rows
    return Itemsets(
        names=baskets.names,
        rows=rows,
        mechanism=release.mechanism,
        members=members,
        subsets=subsets,
        lengths=lengths,
        shown=shown,
        count=shown.astype(np.float64),
        variance=np.zeros(len(shown)),
        support=shown / rows,
        frequent=np.ones(len(shown), dtype=np.bool_),
        best_pair=0.0,
        item_support=item_support,
        settings=settings,
        notices=release.notices,
    )


def _pays(baskets: Baskets, items: Ints, support: float) -> bool:
    each = _ITEMSET_WORK + words_for(baskets.rows)
    excess = (_MASK_WORK << len(items)) + 2 * baskets.rows - _SEARCH_WORK
    excess -= len(items) ** 2 // 2 * each
    if excess <= 0:
        return True
    # Count the itemsets that independent items would give, by their supports on a log scale.
    costs = np.log(baskets.counts[items] / baskets.rows) / np.log(min(support, 0.99))
    itemsets = np.zeros(_SCALE_STEPS + 1)
    itemsets[0] = 1
    for cost in np.rint(_SCALE_STEPS * costs).astype(int).tolist():
        itemsets[cost:] += itemsets[: len(itemsets) - cost].copy()
    return bool(excess < _CANDIDATES_AN_ITEMSET * itemsets.sum() * each)


def _counts(baskets: Baskets, items: Ints) -> Ints:
    """For each mask, the rows that hold all its items."""
    high, low = len(items) // 2, (len(items) + 1) // 2
    # NumPy adds long runs fastest, so each half of the bits is summed while it picks the line.
    # Lines whose length is a power of 2 would evict each other from the cache when transposed.
    line = (1 << high) + 32
    steps = [1 << bit for bit in range(high)][::-1] + [line << bit for bit in range(low)][::-1]
    cells = np.zeros(baskets.rows, dtype=np.int32)
    for item, step in zip(items.tolist(), steps, strict=True):
        holders = baskets.holders[baskets.offsets[item] : baskets.offsets[item + 1]]
        np.add.at(cells, holders, np.int32(step))
    counts: Ints = np.zeros(line << low, dtype="int16" if baskets.rows < 1 << 15 else "int32")
    np.add.at(counts, cells, counts.dtype.type(1))
    _add_supersets(counts, low)
    counts = counts.reshape(-1, line)[:, : 1 << high].T.flatten()
    _add_supersets(counts, high)
    return counts


def _add_supersets(counts: Ints, high_bits: int) -> None:
    for bit in range(high_bits):
        halves = counts.reshape(1 << bit, 2, -1)
        np.add(halves[:, 0], halves[:, 1], out=halves[:, 0])


def _members(masks: Ints, items: Ints, width: int) -> tuple[Ints, Ints]:
    """As `Itemsets` holds them. Each row is the sum of a row for each half of its mask."""
    size, low = len(items), (len(items) + 1) // 2
    first_names, second_names = _halves((items - NONE).astype(np.int32), width)
    first_names += NONE
    # A mask less one of its bits. Padding comes out negative, and so leads to the empty set.
    first_links, second_links = _halves((1 << size) - (1 << np.arange(size)[::-1]), width)
    first_links += (np.arange(len(first_links))[:, None] << low) - (1 << size)
    second_links += np.arange(1 << low).repeat(width).reshape(-1, width)
    second_names, second_links = second_names.reshape(-1, width), second_links.reshape(-1, width)
    row_of = np.empty(1 << size, dtype=np.int32)
    row_of[0], row_of[masks] = NONE, np.arange(len(masks), dtype=np.int32)
    highs = masks >> low
    lows = np.bitwise_count(highs).astype(np.intp) << low | masks & (1 << low) - 1
    members, subsets = np.empty((2, len(masks), width), dtype=np.int32)
    for start in range(0, len(masks), _STEP_ROWS):
        part = slice(start, start + _STEP_ROWS)
        np.add(first_names.take(highs[part], 0), second_names.take(lows[part], 0), members[part])
        links = first_links.take(highs[part], 0)
        links += second_links.take(lows[part], 0)
        row_of.take(links, out=subsets[part], mode="clip")
    return members, subsets


def _halves(values: Ints, width: int) -> tuple[Ints, Ints]:
    """The values that each high half picks, and each low half after so many 0s; padded with 0s."""
    high = len(values) // 2
    first, second = (
        np.append(part, values.dtype.type(0))[_ones(len(part), width)]
        for part in (values[:high], values[high:])
    )
    shifted = np.zeros((high + 1, *second.shape), dtype=values.dtype)
    for taken, table in enumerate(shifted[:width]):
        table[:, taken:] = second[:, : width - taken]
    return first, shifted


@lru_cache(maxsize=16)
def _ones(bits: int, width: int) -> Ints:
    """For each number, the places of its 1s from the highest bit, padded with `bits`."""
    places = np.full((1 << bits, bits + width), bits)
    held = np.arange(1 << bits)[:, None] >> np.arange(bits)[::-1] & 1
    number, place = held.nonzero()
    places[number, held.cumsum(axis=1)[number, place] - 1] = place
    return places[:, :width].copy()
