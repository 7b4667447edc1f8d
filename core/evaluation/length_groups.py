"""True counts of the itemsets that a search could meet, by the length of the row.

Cutting takes more from a long row, so a forecast must know which rows hold each itemset.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from veilflow.core.arrays import Floats, Ints, places_among, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.ordering import numbered
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import words_for
from veilflow.core.rules.cutting import row_lengths

MAX_CANDIDATES = 200_000
# Candidates times words of 64 rows.
MAX_WORK = 1_000_000_000
# Rows of up to this many items are told apart by length. Longer ones are grouped, a fifth apart.
EXACT_LENGTHS = 24


@dataclass(frozen=True, eq=False, kw_only=True)
class LengthGroups:
    """The rows of `parts[g]` hold `lengths[g]` of the `columns` on average."""

    rows: int
    columns: Ints
    parts: list[Baskets]
    lengths: Floats
    longest_row: int
    # For each length, the itemsets that were counted last, so that a slider counts only new ones.
    _counted: dict[int, tuple[Ints, Floats]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, baskets: Baskets, columns: Ints) -> "LengthGroups":
        lengths = row_lengths(baskets, columns)
        steps = np.log(np.maximum(lengths / EXACT_LENGTHS, 1)) / np.log(1.2)
        _, group = numbered(np.minimum(lengths, EXACT_LENGTHS) + np.ceil(steps).astype(np.int64))
        sizes = np.bincount(group)
        return cls(
            rows=baskets.rows,
            columns=columns,
            parts=[baskets.with_rows(group == each) for each in range(len(sizes))],
            lengths=sum_by(group, lengths.astype(np.float64), len(sizes)) / sizes,
            longest_row=int(lengths.max()),
        )

    def candidates(self, least: float, max_length: int) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Each item, and each extension by one item whose subsets all reach `least`.

        For each length come the members, where each subset stands in the length before, and the
        counts in each group.
        """
        items = len(self.parts[0].names)
        members: Ints = np.arange(items)[:, None]
        subsets: Ints = np.zeros_like(members)
        room = MAX_CANDIDATES
        while len(members):
            counts = self._counts(members)
            yield members, subsets, counts
            if members.shape[1] == max_length:
                return
            common = np.flatnonzero(counts.sum(axis=1) / self.rows >= least)
            parent, last = subsets[common, -1], members[common, -1]
            siblings = np.searchsorted(parent, parent, side="right") - np.arange(len(common)) - 1
            room -= siblings.sum()
            if room < 0 or (MAX_CANDIDATES - room) * words_for(self.rows) > MAX_WORK:
                raise LimitError(
                    "There are too many itemsets at this support to predict the accuracy. Raise "
                    "the support or lower the maximum length."
                )
            first = np.repeat(np.arange(len(common)), siblings)
            second = ranges(np.arange(len(common)) + 1, siblings)
            keys = parent * items + last
            wanted = subsets[common[first], :-1] * items + last[second, None]
            others = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            known = (keys[others] == wanted).all(axis=1)
            members = np.column_stack([members[common[first]], last[second]])[known]
            subsets = common[np.column_stack([others, second, first])[known]]

    def _counts(self, members: Ints) -> Floats:
        counts = np.empty((len(members), len(self.parts)))
        known, known_counts = self._counted.get(members.shape[1], (members[:0], counts[:0]))
        row = places_among(known, members)
        is_new = row < 0
        counts[~is_new] = known_counts[row[~is_new]]
        if is_new.any():
            counts[is_new] = np.column_stack([part.count(members[is_new]) for part in self.parts])
            self._counted[members.shape[1]] = members, counts
        return counts
