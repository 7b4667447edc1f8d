"""Algorithm 1, a level at a time, in arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import vstack

from veilflow.core.arrays import Bools, Floats, Ints, ranges
from veilflow.core.progress import report
from veilflow.core.routes.bounded import BoundedSupports
from veilflow.core.routes.follows import Ends, Follows
from veilflow.core.routes.significance import DependenceTest

_CANDIDATES_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Search:
    """What a pattern must pass. `test` is None when the dependence test is off."""

    follows: Follows
    # Under a maximum gap, where `follows` only bounds the supports.
    bounded: BoundedSupports | None
    threshold: float
    test: DependenceTest | None
    # The per-state values that the χ² statistic needs, whether or not it filters.
    ahead: Floats | None

    def frequent_symbols(self) -> Bools:
        return self.follows.support >= self.threshold

    def weigh_ahead(self, ends: Ends, last: Ints) -> Floats:
        if self.ahead is None:
            return np.zeros(len(last))
        return self.follows.weigh(ends, last, self.ahead)

    def windows(self, pattern: Ints) -> Floats:
        """The supports of a pattern's stretches, as far as they decide which of those pass."""
        if self.bounded:
            return self.bounded.passing_windows(pattern, self._passes)
        return self.follows.windows(pattern)

    def _passes(self, prefix: Floats, support: Floats) -> Bools:
        """Under a maximum gap, where the test is never χ² and so needs nothing `ahead`."""
        passed = support >= self.threshold
        if self.test:
            passed[passed] = self.test.passes(prefix[passed], support[passed], prefix[:0])
        return passed

    def prefixes(self, symbols: Ints, offsets: Ints) -> tuple[Floats, Floats]:
        """For frequent patterns laid end to end, the support and `ahead` of every prefix.

        Under a maximum gap each is costly, so all but a pattern's last two are NaN.
        """
        follows, starts, lengths = self.follows, offsets[:-1], np.diff(offsets)
        support, ahead = np.empty((2, len(symbols)))
        pairs = follows.pair_of(symbols[:-1], symbols[1:])
        for step in range(lengths.max(initial=0)):
            longer = (lengths > step).nonzero()[0]
            starts, lengths = starts[longer], lengths[longer]
            at = starts + step
            if step == 0:
                ends = follows.begin(symbols[at])
            else:
                ends = follows.advance(ends[longer], pairs[at - 1])
            support[at], ahead[at] = follows.total(ends), self.weigh_ahead(ends, symbols[at])
            if self.bounded:
                late = lengths <= step + 2
                spelled = symbols[starts[late, None] + np.arange(step + 1)]
                support[at[late]] = self.bounded.of(spelled, support[at[late]])
                support[at[~late]] = np.nan
        return support, ahead

    def pair_supports(self, pairs: Ints) -> Floats:
        follows = self.follows
        if self.bounded is None:
            return follows.pair_support[pairs]
        spelled = np.column_stack([follows.before[pairs], follows.after[pairs]])
        return self.bounded.of(spelled, follows.pair_support[pairs])

    def passing_pairs(self) -> Ints:
        """The patterns of two symbols in the result: no longer one holds any other pair."""
        follows, frequent = self.follows, self.frequent_symbols()
        pairs = np.flatnonzero(follows.pair_support >= self.threshold)
        pairs = pairs[frequent[follows.before[pairs]] & frequent[follows.after[pairs]]]
        support = self.pair_supports(pairs)
        pairs, support = pairs[support >= self.threshold], support[support >= self.threshold]
        if self.test is None or not len(pairs):
            return pairs
        symbols, before = np.arange(len(frequent)), follows.before[pairs]
        ahead = self.weigh_ahead(follows.begin(symbols), symbols)[before]
        return pairs[self.test.passes(follows.support[before], support, ahead)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Level:
    """The patterns of one length. Each is its `prefix` in the level below, then `last`.

    `suffix` is the pattern without its first symbol, also in the level below, and `pair` its last
    two symbols. Patterns with one prefix stand together, by falling bound of their pair.
    """

    prefix: Ints
    suffix: Ints
    pair: Ints
    last: Ints
    support: Floats
    ahead: Floats

    def __len__(self) -> int:
        return len(self.last)


def enumerate_levels(
    search: Search, pairs: Ints, *, longest: int, limit: int
) -> tuple[list[Level], bool]:
    """Every pattern made of `pairs` that passes, up to `limit`; and whether the limit cut them."""
    follows = search.follows
    symbols = np.flatnonzero(search.frequent_symbols())
    if not len(symbols):
        return [], False
    cut, symbols = len(symbols) > limit, symbols[:limit]
    ends, root = follows.begin(symbols), np.full(len(symbols), -1)
    level = Level(
        prefix=root,
        suffix=root,
        pair=root,
        last=symbols,
        support=follows.support[symbols],
        ahead=search.weigh_ahead(ends, symbols),
    )
    levels, room = [level], limit - len(level)
    while len(levels) < longest and not cut:
        report("Listing patterns", 1 - room / limit)
        if len(levels) == 1:
            candidates = _pair_candidates(follows, symbols, pairs)
        else:
            candidates = _merge_candidates(search, level, len(levels[-2]))
        level, ends, cut = _next_level(search, levels, ends, candidates, room)
        if not len(level):
            break
        levels.append(level)
        room -= len(level)
    return levels, cut


def spell(levels: list[Level], rows: Ints) -> Ints:
    """The symbols of some patterns of the last level, a row each."""
    columns = []
    for level in reversed(levels):
        columns.append(level.last[rows])
        rows = level.prefix[rows]
    return np.column_stack(columns[::-1])


Candidates = Iterator[tuple[Ints, Ints, Ints]]


def _pair_candidates(follows: Follows, symbols: Ints, pairs: Ints) -> Candidates:
    before, after = follows.before[pairs], follows.after[pairs]
    yield np.searchsorted(symbols, before), np.searchsorted(symbols, after), pairs


def _merge_candidates(search: Search, level: Level, below: int) -> Candidates:
    """MERGE: join each pattern to those that extend its suffix, as far as the bound allows."""
    # One sorted key holds both the prefix and the falling bound, so that one search serves all.
    keys = np.maximum.accumulate(2.0 * level.prefix - search.follows.bound[level.pair])
    needed = search.threshold / level.support - 1e-8
    siblings = np.bincount(level.prefix, minlength=below)
    starts = (np.cumsum(siblings) - siblings)[level.suffix]
    counts = np.searchsorted(keys, 2.0 * level.suffix - needed, side="right") - starts
    slots = search.follows.slots
    batch = np.cumsum(counts) * (len(slots) // len(slots.symbols)) // _CANDIDATES_AT_ONCE
    for low, high in pairwise([0, *np.flatnonzero(np.diff(batch)) + 1, len(level)]):
        suffix = ranges(starts[low:high], counts[low:high])
        yield np.repeat(np.arange(low, high), counts[low:high]), suffix, level.pair[suffix]


def _next_level(
    search: Search, levels: list[Level], ends: Ends, candidates: Candidates, room: int
) -> tuple[Level, Ends, bool]:
    follows, level, batches, cut = search.follows, levels[-1], [], False
    for prefix, suffix, pair in candidates:
        grown = follows.advance(ends[prefix], pair)
        support = follows.total(grown)
        kept = np.flatnonzero(support >= search.threshold)
        if search.bounded:
            spelled = np.column_stack([spell(levels, prefix[kept]), follows.after[pair[kept]]])
            support = support.copy()
            support[kept] = search.bounded.of(spelled, support[kept])
            kept = kept[support[kept] >= search.threshold]
        if search.test is not None:
            before = prefix[kept]
            kept = kept[
                search.test.passes(level.support[before], support[kept], level.ahead[before])
            ]
        cut, kept = len(kept) > room, kept[:room]
        batches.append((prefix[kept], suffix[kept], pair[kept], support[kept], grown[kept]))
        room -= len(kept)
        if cut:
            break
    *columns, all_ends = zip(*batches, strict=True)
    prefix, suffix, pair, support = map(np.concatenate, columns)
    if follows.slots.single:
        ends = np.concatenate(all_ends) if search.bounded else support
    else:
        ends = vstack(all_ends, format="csr")
    last = follows.after[pair]
    ahead = search.weigh_ahead(ends, last)
    grown = Level(prefix=prefix, suffix=suffix, pair=pair, last=last, support=support, ahead=ahead)
    return grown, ends, cut
