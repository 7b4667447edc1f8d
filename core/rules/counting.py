"""The rows that show an itemset, counted in whichever way takes least work, within a budget."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.ordering import run_starts
from veilflow.core.progress import report
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import MAX_PACKED_CELLS, Bits, count_extensions, words_for
from veilflow.core.rules.merging import merge_equal, merge_neighbours
from veilflow.core.rules.release import Cells, Release
from veilflow.core.rules.sparse import Companions, Projection

# Work is counted in words of 64 cells compared. The other costs are in the same unit.
MAX_WORK = 1_000_000_000
CANDIDATE_WORK = 50
_SPARSE_ONE_WORK = 14
_SPARSE_PAIR_WORK = 6
_SQUARE_WORK = 350
_MERGED_ROW_WORK = 6
_SETUP_WORK = 200_000
_PAIRS_BATCH = 1_000_000
_COUNTING_BATCH = 50_000_000
# From here a count costs ten times what remembering it does.
REMEMBERED_WORDS = 5_000


class Budget:
    """The work spent on one search. It is `exhausted` once some was left undone."""

    def __init__(self) -> None:
        self.spent, self.exhausted = 0, False

    def batches(self, costs: Ints, size: int) -> Iterator[slice]:
        """Slices that cost about `size` and are paid for, for as long as the budget lasts."""
        totals = offsets_of(costs)
        starts = run_starts(totals[:-1] // size).tolist() if totals[-1] > size else [0, len(costs)]
        for start, end in pairwise(starts):
            self.exhausted |= bool(self.spent > MAX_WORK and totals[-1] > totals[start])
            if self.exhausted:
                return
            report("Mining itemsets", min(self.spent / MAX_WORK, 1))
            self.spent += int(totals[end] - totals[start])
            yield slice(start, end)


class Counter:
    """Counts on the packed columns of the ranked `items`, until clear baskets offer a better way.

    Merging and projecting take work of their own, so each starts once it would have paid off.
    """

    def __init__(self, release: Release, items: Ints, budget: Budget) -> None:
        self._cells, self._rows, self._items = release.cells, release.rows, items
        self._budget, self._words, self._saving = budget, words_for(release.rows), 0
        self._columns: Bits | None = None
        self._weights: Floats | None = None
        self._projection: Projection | None = None
        self._may_merge = False
        if isinstance(self._cells, Baskets) and len(items) > 1:
            if len(items) ** 2 * self._words > _SETUP_WORK and (
                merged := merge_neighbours(self._cells, items, MAX_PACKED_CELLS // 32)
            ):
                self._use(*merged)
            elif len(items) <= 64:
                # Rows must repeat if even independent items could not tell them apart.
                shares = self._cells.counts[items] / (self._rows + 1)
                entropy = -(shares * np.log2(shares) + (1 - shares) * np.log2(1 - shares)).sum()
                self._may_merge = entropy < np.log2(self._rows) + 2

    def sparse_pairs(self, support: float) -> Iterator[tuple[Ints, Ints]] | None:
        """Batches of the frequent pairs and their counts; None if trying all pairs is less work."""
        if not isinstance(self._cells, Baskets):
            return None
        ones = int(self._cells.counts[self._items].sum())
        # Row lengths vary, so twice the pairs of the mean length.
        sparse = _SPARSE_ONE_WORK * ones + _SPARSE_PAIR_WORK * ones**2 // self._rows
        if sparse + _SETUP_WORK >= len(self._items) ** 2 // 2 * (self._words + CANDIDATE_WORK):
            return None
        return self._occurring(Companions(self._cells, self._items), support)

    def _occurring(self, companions: Companions, support: float) -> Iterator[tuple[Ints, Ints]]:
        for part in self._budget.batches(_SPARSE_PAIR_WORK * companions.totals, _PAIRS_BATCH):
            pairs, counts = companions.pairs(part)
            kept = np.flatnonzero(counts / self._rows >= support)
            if not len(kept) and len(counts):
                # The best pair that falls short tells the user which support would do.
                kept = np.array([counts.argmax()])
            yield np.array(np.divmod(pairs[kept], part.stop), dtype=np.int32), counts[kept]

    def offer_pairs(self, pairs: Ints, find: Callable[[Ints, Ints], Ints]) -> None:
        """The frequent pairs, from which longer itemsets are made, and a way to find one."""
        if isinstance(self._cells, Baskets) and self._weights is None:
            projection = Projection(self._cells, self._items, pairs, find)
            self._projection = projection if 64 * projection.words <= MAX_PACKED_CELLS else None

    def count(self, prefixes: Ints, prefix: Ints, item: Ints) -> Ints:
        """As `count_extensions`, for as many as the budget allows."""
        rarest = prefixes[0].take(prefix)
        if self._may_merge and self._saving + len(item) * self._words > (
            _MERGED_ROW_WORK * self._rows + _SETUP_WORK
        ):
            self._may_merge = False
            if (columns := self._packed(prefixes)) is not None:
                self._use(*merge_equal(columns))
        if projection := self._projected(rarest):
            costs, count = projection.widths.take(rarest), projection.count
        elif (columns := self._packed(prefixes)) is not None:
            costs = np.full(len(item), self._words)

            def count(prefixes: Ints, prefix: Ints, item: Ints) -> Ints:
                if isinstance(self._cells, Cells) and self._words >= REMEMBERED_WORDS:
                    return self._recalled(self._cells.counted, columns, prefixes, prefix, item)
                return count_extensions(columns, prefixes, prefix, item, self._weights)
        else:
            self._budget.exhausted = True
            return item[:0]
        parts = self._budget.batches(costs, _COUNTING_BATCH)
        return np.concatenate([item[:0], *(count(prefixes, prefix[p], item[p]) for p in parts)])

    def _recalled(
        self, counted: dict[bytes, int], columns: Bits, prefixes: Ints, prefix: Ints, item: Ints
    ) -> Ints:
        """Count only what no earlier search did. The budget is charged for all."""
        ranks = np.column_stack([prefixes.T[prefix], item])
        members = self._items[ranks].astype(np.int32, order="C")
        keys = members.view(f"V{members[0].nbytes}")[:, 0].tolist()
        counts = np.array([counted.get(key, -1) for key in keys])
        new = np.flatnonzero(counts < 0)
        counts[new] = count_extensions(columns, prefixes, prefix[new], item[new])
        counted.update(zip(keys, counts.tolist(), strict=True))
        return counts

    def _packed(self, prefixes: Ints) -> Bits | None:
        """The columns up to the rarest item in use, if they fit."""
        if self._columns is None:
            needed = self._items[: prefixes[0, -1] + 1]
            if len(needed) * self._rows <= MAX_PACKED_CELLS:
                self._columns = self._cells.columns(needed)
        return self._columns

    def _use(self, columns: Bits, weights: Floats) -> None:
        self._columns, self._weights, self._words = columns, weights, len(weights)
        self._projection = None

    def _projected(self, rarest: Ints) -> Projection | None:
        projection = self._projection
        if projection is None or projection.is_packed:
            return projection
        self._saving += len(rarest) * self._words - int(projection.widths.take(rarest).sum())
        packing = 0 if self._columns is not None else 4 * len(self._items) * self._words
        cost = _SQUARE_WORK * projection.squares + _SPARSE_PAIR_WORK * projection.words
        if self._saving + packing < cost + _SETUP_WORK:
            return None
        self._budget.spent += cost
        return projection
