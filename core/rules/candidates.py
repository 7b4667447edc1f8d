"""Apriori's candidates for the next length, with their counts."""

from collections.abc import Iterator

import numpy as np

from veilflow.core.arrays import Ints, offsets_of, ranges
from veilflow.core.ordering import run_starts
from veilflow.core.rules.counting import CANDIDATE_WORK, Budget, Counter
from veilflow.core.rules.levels import Candidates
from veilflow.core.rules.release import Release

_BATCH_CANDIDATES = 20_000
_LARGEST_TABLE = 1 << 22


def singles(shown: Ints, rows: int) -> Candidates:
    ranks = np.arange(len(shown), dtype=np.int32)[None]
    return Candidates(ranks, np.zeros_like(ranks), shown, shown < rows)


class _Index:
    """Finds an itemset of a level by the two shorter ones that were joined to make it."""

    def __init__(self, level: Candidates, elders: Ints) -> None:
        joins = offsets_of(elders)
        self._starts = joins[:-1] - np.arange(len(elders)) + elders
        self._keys = self._starts.take(level.subsets[-1]) + level.subsets[-2]
        self._table: Ints | None = None
        if joins[-1] <= min(_LARGEST_TABLE, 200 * len(level)):
            self._table = np.full(joins[-1], -1, dtype=np.int32)
            self._table[self._keys] = np.arange(len(level), dtype=np.int32)
        else:
            # Most keys that are absent differ from all others in their low bits.
            self._mask = (16 << len(level).bit_length()) - 1
            self._possible = np.zeros(self._mask + 1, dtype=np.bool_)
            self._possible[self._keys & self._mask] = True

    def find(self, first: Ints, second: Ints) -> Ints:
        """Their places in the level, or -1."""
        keys = self._starts.take(first) + second
        if self._table is not None:
            return self._table.take(keys)
        found = np.full(keys.shape, -1)
        possible = np.flatnonzero(self._possible.take(keys & self._mask))
        keys = keys.take(possible)
        places = np.searchsorted(self._keys[:-1], keys)
        found.put(possible, np.where(self._keys[places] == keys, places, -1))
        return found


class Search:
    """Extends itemsets of the ranked `items`, until the work limit makes it `exhausted`.

    An itemset is joined with its elders: those before it that differ only in the last member.
    """

    def __init__(self, release: Release, items: Ints, support: float) -> None:
        self._support, self._budget = support, Budget()
        self._counter = Counter(release, items, self._budget)
        self._elders: Ints = np.arange(len(items))

    @property
    def exhausted(self) -> bool:
        return self._budget.exhausted

    def extend(self, level: Candidates) -> Iterator[Candidates]:
        """The itemsets one longer whose subsets are all in the level. Levels must come in turn."""
        if len(level.members) > 1:
            index, families = _Index(level, self._elders), run_starts(level.subsets[-1])
            self._elders = np.arange(len(level)) - families[:-1].repeat(np.diff(families))
            if len(level.members) == 2:
                self._counter.offer_pairs(level.members, index.find)
            yield from self._joins(level, index)
        elif sparse := self._counter.sparse_pairs(self._support):
            for members, shown in sparse:
                yield Candidates(members, members[::-1], shown, shown < level.shown[members[0]])
        else:
            yield from self._joins(level, None)

    def _joins(self, level: Candidates, index: _Index | None) -> Iterator[Candidates]:
        shorter, costs = level.subsets[:-1], self._elders * CANDIDATE_WORK
        for part in self._budget.batches(costs, _BATCH_CANDIDATES * CANDIDATE_WORK):
            places, elders = np.arange(part.start, part.stop), self._elders[part]
            first, second = places.repeat(elders), ranges(places - elders, elders)
            subsets = np.empty((len(shorter) + 2, len(first)), dtype=np.intp)
            subsets[-2], subsets[-1] = second, first
            if index:
                subsets[:-2] = found = index.find(shorter.take(first, 1), shorter.take(second, 1))
                known = (found.min(axis=0) >= 0).nonzero()[0]
                if len(known) < len(first):
                    subsets = subsets.take(known, axis=1)
            if subsets.size and len(batch := self._counted(level, subsets)):
                yield batch

    def _counted(self, level: Candidates, subsets: Ints) -> Candidates:
        """The candidates with their counts: all, or as many as the budget allows."""
        # If a subset is not free, one of its members is in every row that shows its others. The
        # candidate counts the same without that member, and so the same as its rarest subset.
        shown = level.shown.take(subsets).min(axis=0)
        free = level.free.take(subsets).min(axis=0)
        last, unknown = level.members[-1].take(subsets[-2]), free.nonzero()[0]
        end = len(shown)
        if len(unknown):
            counts = self._counter.count(level.members, subsets[-1][unknown], last[unknown])
            if len(counts) < len(unknown):
                end, unknown = unknown[len(counts)], unknown[: len(counts)]
            free[unknown], shown[unknown] = counts < shown[unknown], counts
        members = np.concatenate([level.members.take(subsets[-1, :end], axis=1), last[None, :end]])
        return Candidates(members, subsets[:, :end].astype(np.int32), shown[:end], free[:end])
