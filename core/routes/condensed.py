"""The closed and the maximal patterns of Algorithm 1's result."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, ranges
from veilflow.core.progress import report
from veilflow.core.routes.enumeration import Level, Search, spell
from veilflow.core.routes.significance import MajorityTest

_SAME_SUPPORT = 1e-9
_TRIPLES_AT_MOST = 20_000_000


def without_shortcuts(search: Search, pairs: Ints) -> Ints:
    """Drop each pair (x, y) whose trips all pass some z in between.

    Putting z in costs a pattern nothing, so none with that pair is closed or maximal. This leaves
    L²/2 of a corridor's 2^L patterns. It needs tests that the longer pattern is sure to pass.
    """
    follows, test = search.follows, search.test
    sure_to_pass = test is None or (isinstance(test, MajorityTest) and test.alpha <= 0.5)
    if search.bounded or not (follows.slots.single and sure_to_pass):
        return pairs
    # Such a z follows x at least as often as y does, and the likeliest followers come first.
    leaving = np.bincount(follows.before[pairs], minlength=len(follows.support))
    starts = offsets_of(leaving)[follows.before[pairs]]
    tries = np.minimum(leaving[follows.before[pairs]], _TRIPLES_AT_MOST // max(len(pairs), 1))
    whole, first = np.repeat(pairs, tries), pairs[ranges(starts, tries)]
    likely = follows.bound[first] >= follows.bound[whole] * (1 - 1e-12)
    whole, first = whole[likely], first[likely]
    second = follows.pair_of(follows.after[first], follows.after[whole])
    through = follows.bound[first] * follows.bound[second]
    shortcut = (second >= 0) & (through >= follows.bound[whole] * (1 - 1e-12))
    return pairs[~np.isin(pairs, whole[shortcut])]


def condense(
    levels: list[Level], wanted: list[Bools], *, closed: bool, unbroken: bool
) -> list[Bools]:
    """Which `wanted` patterns are part of no other one (of the same support, if `closed`).

    With `unbroken`, as under a maximum gap, only a stretch of a pattern is part of it.
    """
    kept = [marks.copy() for marks in wanted]
    for below, level, marks, counts in zip(levels, levels[1:], kept, wanted[1:], strict=False):
        for part in (level.prefix, level.suffix):
            same = level.support >= below.support[part] * (1 - _SAME_SUPPORT)
            marks[part[counts & same if closed else counts]] = False

    # What remains can only be part of a longer pattern through a gap. Only equal supports count
    # for closed patterns, so those are compared within their group.
    supports = np.concatenate([np.empty(0), *(level.support for level in levels)])
    groups = _groups(supports) if closed else np.zeros(len(supports), dtype=np.int64)
    starts = offsets_of(np.array([len(level) for level in levels], dtype=np.int64))
    longer: defaultdict[int, Containers] = defaultdict(lambda: Containers(unbroken=unbroken))
    for depth in reversed(range(len(levels))):
        report("Condensing patterns", 1 - starts[depth + 1] / starts[-1])
        rows = np.flatnonzero(kept[depth])
        spelled = spell(levels[: depth + 1], rows).tolist()
        own_groups = groups[starts[depth] + rows].tolist()
        found = list(zip(spelled, own_groups, strict=True))
        alone = [group not in longer or not longer[group].hold(row) for row, group in found]
        kept[depth][rows] = alone
        for (row, group), is_kept in zip(found, alone, strict=True):
            if is_kept:
                longer[group].add(row)
    return kept


class Containers:
    """Patterns indexed by symbol, to ask quickly whether one of them holds another."""

    def __init__(self, *, unbroken: bool = False) -> None:
        self._is_part = _is_stretch if unbroken else _is_subsequence
        self._patterns: list[Sequence[int]] = []
        self._with_symbol: defaultdict[int, int] = defaultdict(int)

    def add(self, pattern: Sequence[int]) -> None:
        bit = 1 << len(self._patterns)
        self._patterns.append(pattern)
        for symbol in pattern:
            self._with_symbol[symbol] |= bit

    def hold(self, pattern: Sequence[int]) -> bool:
        candidates = -1
        for symbol in pattern:
            candidates &= self._with_symbol.get(symbol, 0)
        while candidates:
            index = candidates.bit_length() - 1
            if self._is_part(pattern, self._patterns[index]):
                return True
            candidates ^= 1 << index
        return False


def _is_stretch(short: Sequence[int], long: Sequence[int]) -> bool:
    return any(long[at : at + len(short)] == short for at in range(len(long) - len(short) + 1))


def _is_subsequence(short: Sequence[int], long: Sequence[int]) -> bool:
    rest = iter(long)
    return all(symbol in rest for symbol in short)


def _groups(supports: Floats) -> Ints:
    order = np.argsort(supports)
    rising = supports[order]
    groups = np.empty(len(order), dtype=np.int64)
    groups[order] = np.cumsum(np.diff(rising, prepend=0) > rising * _SAME_SUPPORT)
    return groups
