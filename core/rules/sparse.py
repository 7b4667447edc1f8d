"""Counting on clear baskets in which most cells are 0, at a cost that follows the 1s."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from veilflow.core.arrays import Ints, offsets_of, ranges
from veilflow.core.ordering import earlier_equals, ranges_before, run_starts, stable_order
from veilflow.core.progress import report
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import ALL_ONES, Bits, count_extensions, transpose

# Squares of 64 × 64 cells handled in one step, so that they stay in the processor's cache.
_STEP_SQUARES = 512
# Pairs are tallied in a table if it has at most so many cells for each; else they are sorted.
_TABLE_CELLS = 8


class Companions:
    """For each 1 of the ranked items, the items of its row that rank before it."""

    def __init__(self, baskets: Baskets, items: Ints) -> None:
        holders = baskets.holders_of(items)
        self._offsets = offsets_of(baskets.counts[items])
        self._lengths, of_rows = earlier_equals(holders, self._offsets, baskets.rows)
        self._places = (of_rows.cumsum(dtype=np.int32) - of_rows)[holders]
        self._places += self._lengths
        ranks = np.arange(len(items), dtype=np.min_scalar_type(len(items)))
        self._ranks = np.empty(len(holders), dtype=ranks.dtype)
        self._ranks[self._places] = ranks.repeat(baskets.counts[items])
        self.totals: Ints = np.add.reduceat(self._lengths, self._offsets[:-1], dtype=np.int64)

    def pairs(self, part: slice) -> tuple[Ints, Ints]:
        """The pairs with a first rank in `part`, as first × stop + second, and their counts."""
        ones = slice(self._offsets[part.start], self._offsets[part.stop])
        size = (part.stop - part.start) * part.stop
        firsts = np.arange(0, size, part.stop, dtype=np.int32 if size < 2**31 else np.int64)
        keys = np.repeat(firsts, self.totals[part])
        keys += self._ranks.take(ranges_before(self._places[ones], self._lengths[ones]))
        if size < _TABLE_CELLS * len(keys):
            counts = np.bincount(keys)
            pairs = np.flatnonzero(counts != 0)
            return pairs + part.start * part.stop, counts[pairs]
        keys.sort()
        starts = run_starts(keys)
        return keys[starts[:-1]] + np.int64(part.start * part.stop), np.diff(starts)


class Projection:
    """A column for each pair of ranks, over only the rows that hold the first, which is the rarer.

    An itemset is then counted on the pairs of its first member, in that member's rows.
    """

    def __init__(
        self, baskets: Baskets, items: Ints, pairs: Ints, find: Callable[[Ints, Ints], Ints]
    ) -> None:
        self._baskets, self._items, self._find = baskets, items, find
        self._first, self._second = first, second = pairs
        # Widths are rounded up to a few sizes, so that many pairs are counted in each step.
        exact = -(-baskets.counts[items] // 64)
        unit = 1 << np.maximum(np.frexp(exact)[1] - 2, 0)
        self.widths: Ints = -(-exact // unit) * unit
        widths = self.widths[first]
        self._offsets, self._kinds = offsets_of(widths), run_starts(widths)
        self.words = int(self._offsets[-1])
        blocks = run_starts(first * np.int64(len(items)) + (second >> 6))
        # Listing an item's rows costs about a quarter of transposing them.
        self.squares = int(widths[blocks[:-1]].sum() + self.widths.sum() // 4)
        self._columns: Bits | None = None

    @property
    def is_packed(self) -> bool:
        return self._columns is not None

    def count(self, prefixes: Ints, prefix: Ints, item: Ints) -> Ints:
        """As `count_extensions`, for itemsets in the order of their first members."""
        if self._columns is None:
            self._columns = self._pack()
        prefixes, prefix = prefixes[:, prefix[0] : prefix[-1] + 1], prefix - prefix[0]
        pair = self._find(prefixes[0].take(prefix), item)
        prefixes = self._find(prefixes[0], prefixes[1:])
        bounds = np.searchsorted(prefixes[0].take(prefix), self._kinds).tolist()
        counts = np.empty(len(item), dtype=np.int64)
        kinds = pairwise(self._kinds.tolist())
        for (low, high), (start, end) in zip(kinds, pairwise(bounds), strict=True):
            if start < end:
                columns = self._columns[self._offsets[low] : self._offsets[high]]
                least, most = prefix[start], prefix[end - 1]
                counts[start:end] = count_extensions(
                    columns.reshape(high - low, -1),
                    prefixes[:, least : most + 1] - low,
                    prefix[start:end] - least,
                    pair[start:end] - low,
                )
        return counts

    def _pack(self) -> Bits:
        """Take 64 second members at a time: a word for each row, gathered and transposed."""
        baskets, items, widths = self._baskets, self._items, self.widths
        holders, offsets = baskets.holders_of(items), offsets_of(baskets.counts[items])
        starts = offsets_of(widths)
        # Each word takes the next 64 holders, and then masks those that are not its item's.
        firsts = 64 * ranges(0 * widths, widths) + offsets[:-1].repeat(widths)
        spare = np.maximum(firsts + 64 - offsets[1:].repeat(widths), 0)
        masks, firsts = ALL_ONES >> spare.astype(np.uint64), np.minimum(firsts, len(holders))
        windows = sliding_window_view(np.pad(holders, (0, 64)), 64)
        columns = np.empty(self.words, dtype=np.uint64)
        row_words = np.zeros(baskets.rows, dtype=np.uint64)
        by_slab = stable_order(self._second >> 6)
        for begin, end in pairwise(run_starts(self._second[by_slab] >> 6).tolist()):
            report("Packing columns", begin / len(by_slab))
            pairs = by_slab[begin:end]
            first, second = self._first[pairs], self._second[pairs]
            low = int(second[0]) // 64 * 64
            bounds = offsets[low : low + 65]
            marked = holders[bounds[0] : bounds[-1]].astype(np.intp)
            bits = np.uint64(1) << np.arange(len(bounds) - 1, dtype=np.uint64)
            np.add.at(row_words, marked, np.repeat(bits, np.diff(bounds)))
            runs = run_starts(first)
            owners = first[runs[:-1]]
            wanted = ranges(starts[owners], widths[owners])
            planes = np.empty((64, len(wanted)), dtype=np.uint64)
            for start in range(0, len(wanted), _STEP_SQUARES):
                step = slice(start, start + _STEP_SQUARES)
                squares = row_words.take(windows[firsts[wanted[step]]].T)
                transpose(squares)
                np.bitwise_and(squares, masks[wanted[step]], out=planes[:, step])
            places = np.repeat(offsets_of(widths[owners])[:-1], np.diff(runs))
            places += (second - low) * np.int64(len(wanted))
            cells = ranges(places, widths[first])
            shifts = np.repeat(self._offsets[pairs] - places, widths[first])
            columns[cells + shifts] = planes.take(cells)
            row_words[marked] = 0
        return columns
