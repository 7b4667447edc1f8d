"""Apriori's candidates for the next length, counted in batches within a budget of work."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Ints, offsets_of, ranges
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import MAX_PACKED_CELLS, Bits, count_extensions, words_for
from veilflow.core.rules.release import Release

# Work is counted in words of 64 cells compared. The other costs are in the same unit.
MAX_WORK = 1_000_000_000
_CANDIDATE_WORK = 200
_SPARSE_PAIR_WORK = 4
_SPARSE_SETUP_WORK = 500_000
_BATCH_WORK = 20_000_000


@dataclass(frozen=True, eq=False)
class Candidates:
    """Itemsets of one length, in the order of their `members`, which are ranks of items.

    `subsets[i, j]` is where itemset `i` without its member `j` stands among the itemsets one
    shorter. `shown` counts the rows that show 1 on all members.
    """

    members: Ints
    subsets: Ints
    shown: Ints


class Search:
    """Extends itemsets of the ranked `items`, until the work limit makes it `exhausted`."""

    def __init__(self, release: Release, items: Ints, support: float) -> None:
        self.exhausted = False
        self._release, self._items, self._support = release, items, support
        self._work = 0
        self._words = words_for(release.rows)
        self._columns: Bits | None = None

    def extend(self, members: Ints, subsets: Ints) -> Iterator[Candidates]:
        """The itemsets one longer whose subsets are all among the given ones."""
        cells = self._release.cells
        if members.shape[1] == 1 and isinstance(cells, Baskets):
            ones = int(cells.counts[self._items].sum())
            # Row lengths vary, so twice the pairs of the mean length.
            sparse = _SPARSE_PAIR_WORK * (2 * ones**2 // cells.rows + 4 * ones)
            dense = len(members) ** 2 // 2 * (self._words + _CANDIDATE_WORK)
            if sparse + _SPARSE_SETUP_WORK < dense:
                return self._sparse_pairs(cells)
        return self._joins(members, subsets)

    def _joins(self, members: Ints, subsets: Ints) -> Iterator[Candidates]:
        """Join itemsets that differ only in their last member."""
        parent, last = subsets[:, -1].astype(np.int64), members[:, -1]
        keys = parent * len(self._items) + last
        places = np.arange(len(keys))
        siblings = np.searchsorted(parent, parent, side="right") - places - 1
        for part in self._batches(siblings * (self._words + _CANDIDATE_WORK)):
            first = np.repeat(places[part], siblings[part])
            second = ranges(places[part] + 1, siblings[part])
            self._work += len(first) * _CANDIDATE_WORK
            found: list[Ints] = []
            for dropped in range(members.shape[1] - 1):
                wanted = subsets[first, dropped] * np.int64(len(self._items)) + last[second]
                place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
                known = np.flatnonzero(keys[place] == wanted)
                first, second, *found = (each[known] for each in (first, second, *found, place))
            if not len(first):
                continue
            if self._columns is None:
                needed = self._items[: members.max() + 1]
                self.exhausted = len(needed) * self._release.rows > MAX_PACKED_CELLS
                if self.exhausted:
                    return
                self._columns = self._release.cells.columns(needed)
            self._work += len(first) * self._words
            yield Candidates(
                np.column_stack([members[first], last[second]]),
                np.stack([*found, second, first], axis=1, dtype=np.int32),
                count_extensions(self._columns, members, first, last[second]),
            )

    def _sparse_pairs(self, baskets: Baskets) -> Iterator[Candidates]:
        """The frequent pairs of clear, sparse baskets, from the pairs that occur."""
        from scipy.sparse import csr_array

        holders = baskets.holders_of(self._items)
        by_item = csr_array(
            (np.ones(len(holders), np.int32), holders, offsets_of(baskets.counts[self._items])),
            shape=(len(self._items), baskets.rows),
        )
        by_row = by_item.T.tocsr()
        costs = _SPARSE_PAIR_WORK * (by_item @ np.diff(by_row.indptr).astype(np.int64))
        for part in self._batches(costs):
            pairs = (by_item[part] @ by_row).tocoo()
            first, second = pairs.row + part.start, pairs.col
            shares = np.where(first < second, pairs.data / baskets.rows, 0)
            kept = np.flatnonzero(shares >= self._support)
            if not len(kept) and shares.any():
                # The best pair that falls short tells the user which support would do.
                kept = np.array([shares.argmax()])
            kept = kept[np.lexsort((second[kept], first[kept]))]
            self._work += int(costs[part].sum()) + len(kept) * _CANDIDATE_WORK
            members = np.stack([first[kept], second[kept]], axis=1, dtype=np.int32)
            yield Candidates(members, members[:, ::-1], pairs.data[kept].astype(np.int64))

    def _batches(self, costs: Ints) -> Iterator[slice]:
        """Slices of about equal cost, for as long as the budget lasts."""
        starts = np.flatnonzero(np.diff(offsets_of(costs)[:-1] // _BATCH_WORK, prepend=-1))
        for start, end in pairwise([*starts.tolist(), len(costs)]):
            if self._work > MAX_WORK and costs[start:].any():
                self.exhausted = True
                return
            yield slice(start, end)
