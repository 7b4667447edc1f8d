"""Frequent itemsets as a result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.results import Z_95, Result
from veilflow.core.rules.mechanism import Mechanism

NONE = -1
_BY_ROW = ("members", "lengths", "shown", "count", "variance", "support", "frequent")


@dataclass(frozen=True, eq=False, kw_only=True)
class Itemsets(Result):
    """Itemsets by falling support, then length, then name. Every subset of one is listed too.

    `members[i]` indexes `names`, rises and is padded with NONE. `subsets[i, j]` is the row of
    itemset `i` without its member `j`, or NONE for the empty set. `count` and `variance` are the
    unbiased estimate in rows; `support` is its share, clipped to 1 and to the support of every
    subset. `shown` counts the rows that show all the items, noise included. An itemset that is not
    `frequent` for certain is undecided. `best_pair` is the best support among the pairs of listed
    items that fell short, where no pair reached the threshold; otherwise 0. `item_support` has the
    support of each listed name, and then a 1 for NONE.
    """

    names: tuple[str, ...]
    rows: int
    mechanism: Mechanism
    members: Ints
    subsets: Ints
    lengths: Ints
    shown: Ints
    count: Floats
    variance: Floats
    support: Floats
    frequent: Bools
    best_pair: float
    item_support: Floats

    def __len__(self) -> int:
        return len(self.support)

    @property
    def low(self) -> Floats:
        return np.clip((self.count - Z_95 * np.sqrt(self.variance)) / self.rows, 0, self.support)

    @property
    def high(self) -> Floats:
        return np.minimum((self.count + Z_95 * np.sqrt(self.variance)) / self.rows, 1)

    @property
    def raw_support(self) -> Floats:
        """What counting the noisy table as it stands would give."""
        return self.shown / self.rows

    @property
    def length(self) -> Ints:
        return self.lengths

    @property
    def lift(self) -> Floats:
        """The support, over what it would be if the items were independent."""
        lift: Floats = self.support / self.item_support[self.members].prod(axis=1)
        return lift

    def take(self, rows: Ints) -> "Itemsets":
        """Some rows, for listing only: their subsets may be missing, so `subsets` is empty."""
        taken: dict[str, Any] = {name: getattr(self, name).take(rows, axis=0) for name in _BY_ROW}
        return replace(self, subsets=self.subsets[rows, :0], **taken)

    def down_to(self, support: float) -> "Itemsets":
        """The rows that reach a higher support. They come first, with all their subsets."""
        rows = np.count_nonzero(self.support >= support)
        kept: dict[str, Any] = {name: getattr(self, name)[:rows] for name in (*_BY_ROW, "subsets")}
        return replace(self, settings={**self.settings, "support": support}, **kept)

    def items(self, rows: Ints) -> list[list[str]]:
        """The given itemsets, each as sorted names."""
        return [
            sorted([self.names[item] for item in members if item != NONE])
            for members in self.members[rows].tolist()
        ]

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        page = self.take(rows)
        return {
            "items": self.items(rows),
            **{name: getattr(page, name).tolist() for name in ("support", "low", "high", "lift")},
            "status": self.statuses(rows),
            "count": self.whole_counts(rows),
            "raw_support": page.raw_support.tolist(),
        }

    def statuses(self, rows: Ints) -> list[str]:
        return ["frequent" if sure else "undecided" for sure in self.frequent[rows].tolist()]

    def whole_counts(self, rows: Ints) -> list[int]:
        """The supports as numbers of rows."""
        return [round(share * self.rows) for share in self.support[rows].tolist()]

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, **self.header(), "itemsets": self.records()}
