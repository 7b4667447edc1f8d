"""Itemsets of one length as the miner holds them, and all lengths put in order as a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.ordering import stable_order
from veilflow.core.progress import report
from veilflow.core.rules.estimator import surely_reach
from veilflow.core.rules.itemsets import NONE, Itemsets
from veilflow.core.rules.notices import LevelTest
from veilflow.core.rules.release import Release


@dataclass(frozen=True, eq=False)
class Candidates:
    """Itemsets of one length, in the order of their `members`: ranks of items, the rarest first.

    `members[j, i]` is member `j` of itemset `i`, and `subsets[j, i]` is where the itemset without
    it stands among those one shorter. `shown` counts the rows that show 1 on all members. An
    itemset is `free` if each of its subsets is shown by more rows.
    """

    members: Ints
    subsets: Ints
    shown: Ints
    free: Bools

    def __len__(self) -> int:
        return len(self.shown)


@dataclass(frozen=True, eq=False)
class Level(Candidates):
    """Candidates with the sums that the estimator takes, and its estimates."""

    sums: Floats
    count: Floats
    variance: Floats

    def take(self, rows: Ints) -> "Level":
        """`rows` are distinct and in order."""
        if len(rows) == len(self):
            return self
        return Level(*[values.take(rows, axis=-1) for values in vars(self).values()])

    @classmethod
    def joined(cls, parts: list["Level"]) -> "Level":
        if len(parts) == 1:
            return parts[0]
        return cls(*[np.concatenate([vars(p)[name] for p in parts], -1) for name in vars(parts[0])])


def assemble(
    release: Release, levels: list[Level], items: Ints, tests: list[LevelTest], **header: Any
) -> Itemsets:
    """Lay the levels end to end, clip the supports shown, and sort. `items` maps ranks to names."""
    sizes = np.array([len(level) for level in levels], dtype=np.int64)
    starts, rows, is_clear = offsets_of(sizes), release.rows, release.mechanism.is_clear
    total, width = int(starts[-1]), max(len(levels), 1)
    shown = np.concatenate([sizes[:0], *(level.shown for level in levels)])
    count = np.concatenate([np.zeros(0), *(level.count for level in levels)])
    support, variance, frequent = count / rows, np.zeros(total), np.ones(total, dtype=np.bool_)
    for length, (level, test) in enumerate(zip(levels, tests, strict=True), 1):
        if not is_clear:
            part = slice(starts[length - 1], starts[length])
            variance[part] = level.variance
            frequent[part] = surely_reach(
                support[part],
                np.sqrt(level.variance) / rows,
                support=header["settings"]["support"],
                tested=test.tested,
            )
            most = support[starts[length - 2] :].take(level.subsets).min(0) if length > 1 else 1
            support[part] = np.minimum(support[part], most)

    report("Sorting itemsets", 0)
    named = [items.astype(np.int32).take(level.members) for level in levels]
    places = [_places(members) for members in named]
    order = _by_name(levels, named, places, len(release.names))
    if is_clear:
        order = order[stable_order(rows - shown[order])]
    else:
        order = order[np.argsort(-support[order], kind="stable")]
    report("Sorting itemsets", 0.5)
    moved_to = np.empty(total, dtype=np.int32)
    moved_to[order] = np.arange(total, dtype=np.int32)
    members, subsets = np.full((2, total * width), NONE, dtype=np.int32)
    for length, level in enumerate(levels, 1):
        cells = places[length - 1] + moved_to[starts[length - 1] : starts[length]] * np.intp(width)
        members[cells] = named[length - 1]
        if length > 1:
            subsets[cells] = moved_to[starts[length - 2] :].take(level.subsets)
    item_support = np.ones(len(release.names) + 1)
    item_support[items] = support[: len(items)]
    return Itemsets(
        names=release.names,
        rows=rows,
        mechanism=release.mechanism,
        members=members.reshape(total, width),
        subsets=subsets.reshape(total, width),
        lengths=np.repeat(np.arange(1, len(levels) + 1), sizes)[order],
        shown=shown[order],
        count=count[order],
        variance=variance if is_clear else variance[order],
        support=support[order],
        frequent=frequent[order],
        best_pair=tests[1].best if len(tests) > 1 and not tests[1].reached else 0.0,
        item_support=item_support,
        **header,
    )


def _places(members: Ints) -> Ints:
    """Where each member stands once its itemset is sorted. No level is 128 long."""
    places = np.zeros(members.shape, dtype=np.int8)
    for member in members:
        places += (members > member).view(np.int8)
    return places


def _by_name(levels: list[Level], named: list[Ints], places: list[Ints], names: int) -> Ints:
    """All itemsets by length, then name: by the subset without the last name, then that name."""
    orders, ranks, start = [np.arange(0)], np.zeros(1, dtype=np.int64), 0
    for level, members, place in zip(levels, named, places, strict=True):
        without_last = (level.subsets * (place == len(place) - 1)).max(axis=0)
        order = stable_order(ranks.take(without_last) * names + members.max(axis=0))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        orders.append(order + start)
        start += len(order)
    return np.concatenate(orders)
