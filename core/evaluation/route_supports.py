"""The exact supports of chosen patterns, however rare: in whole trips, and in an automaton.

A batch of patterns is a table with a row for each, filled up with -1.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of, places_among, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.evaluation.true_routes import count_patterns
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counting import merged
from veilflow.core.routes.follows import Follows
from veilflow.core.routes.slots import Slots
from veilflow.core.routes.tables import build_follows
from veilflow.core.routes.thresholds import INCLUSIVE
from veilflow.core.sequences import Sequences

_MATCHES_AT_ONCE = 1_000_000
_AHEAD = 0.7


def padded(patterns: Sequences, width: int) -> Ints:
    rows = np.full((len(patterns), width), -1)
    rows[np.arange(width) < patterns.lengths[:, None]] = patterns.symbols
    return rows


def unpadded(rows: Ints, names: tuple[str, ...]) -> Sequences:
    return Sequences(rows[rows >= 0], offsets_of((rows >= 0).sum(axis=1)), names)


class TrueSupports:
    """Counts patterns of up to `longest` steps in the trips, and keeps all that it has counted."""

    def __init__(self, trips: Sequences, longest: int) -> None:
        self.trips, self.longest = merged(trips), longest
        nothing = np.empty((0, longest), dtype=np.int64), np.empty(0)
        self._frequent: tuple[float, Ints, Floats] = (math.inf, *nothing)
        self._rare: tuple[Ints, Floats] = nothing

    def frequent(self, support: float) -> tuple[Ints, Floats]:
        """Every pattern with at least this support."""
        # Another thread may replace the table at any time, so it is read only once.
        table = self._frequent
        if support < table[0] < math.inf:
            # A slider is on its way down, so count for its next steps as well.
            with suppress(LimitError):
                table = self._frequent = self._counted_from(_AHEAD * support)
        if support < table[0]:
            table = self._frequent = self._counted_from(support)
        _, rows, shares = table
        kept = shares >= support * INCLUSIVE
        return rows[kept], shares[kept]

    def _counted_from(self, floor: float) -> tuple[float, Ints, Floats]:
        counted = count_patterns(self.trips, support=floor, max_length=self.longest)
        return floor, padded(counted.patterns, self.longest), counted.support

    def of(self, rows: Ints) -> Floats:
        """The support of each of these distinct patterns."""
        (_, frequent, frequent_shares), (rare, rare_shares) = self._frequent, self._rare
        known = np.concatenate([frequent_shares, rare_shares])
        place = places_among(np.concatenate([frequent, rare]), rows)
        shares, new = np.append(known, 0)[place], place < 0
        if new.any():
            shares[new] = self._count(rows[new])
            self._rare = np.concatenate([rare, rows[new]]), np.append(rare_shares, shares[new])
        return shares

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """Every step as symbol × steps + place, in order and with an end mark; and its trip."""
        symbols = self.trips.symbols.astype(np.int64)
        keys = np.sort(symbols * len(symbols) + np.arange(len(symbols)))
        return np.append(keys, 2**62), np.repeat(np.arange(len(self.trips)), self.trips.lengths)

    def _count(self, rows: Ints) -> Floats:
        """Follow each pattern from its first symbol's first place in every trip that has it."""
        trips, (keys, trip_of) = self.trips, self._index
        size = len(trip_of)
        weights = trips.multiples
        symbol, place = np.divmod(keys[:-1], size)
        earliest = np.diff(symbol * len(trips) + trip_of[place], prepend=-1) != 0
        symbol, place = symbol[earliest], place[earliest]
        starts = np.searchsorted(symbol, rows[:, 0])
        counts = np.searchsorted(symbol, rows[:, 0], side="right") - starts
        shares, cuts = np.zeros(len(rows)), np.diff(counts.cumsum() // _MATCHES_AT_ONCE)
        for batch in np.split(np.arange(len(rows)), np.flatnonzero(cuts) + 1):
            row, at = np.repeat(batch, counts[batch]), place[ranges(starts[batch], counts[batch])]
            end = trips.offsets[trip_of[at] + 1]
            for column in rows.T[1:]:
                wanted = column[row] * size
                later = keys[np.searchsorted(keys, wanted + at, side="right")] - wanted
                at = np.where(wanted < 0, at, later)
                row, at, end = (values[at < end] for values in (row, at, end))
            shares += sum_by(row, weights[trip_of[at]], len(rows))
        return shares / trips.total


def estimated_supports(automaton: Automaton, rows: Ints, names: Sequence[str]) -> Floats:
    """The probability of each pattern, whose symbols `names` spells."""
    supports, used = np.zeros(len(rows)), np.unique(rows[rows >= 0]).tolist()
    own = {one: automaton.symbol_index.get(names[one], -1) for one in used}
    emitted = {one for one in own.values() if one >= 0 and automaton.expected[one] > 0}
    if not emitted:
        return supports
    follows = _all_pairs(automaton, emitted)
    slot_of = {symbol: number for number, symbol in enumerate(follows.slots.symbols.tolist())}
    number = np.full(len(names) + 1, -1)
    number[used] = [slot_of.get(symbol, -1) for symbol in own.values()]
    steps, lengths = number[rows], (rows >= 0).sum(axis=1)
    live = np.flatnonzero((steps >= 0).sum(axis=1) == lengths)
    ends = follows.begin(steps[live, 0])
    for length in range(1, lengths.max() + 1):
        if length > 1:
            pairs = follows.pair_of(steps[live, length - 2], steps[live, length - 1])
            kept = np.flatnonzero((lengths[live] >= length) & (pairs >= 0))
            if not len(kept):
                break
            live, ends = live[kept], follows.advance(ends[kept], pairs[kept])
        complete = lengths[live] == length
        supports[live[complete]] = follows.total(ends)[complete]
    return supports


def _all_pairs(automaton: Automaton, symbols: set[int]) -> Follows:
    known: Follows | None = automaton.memo.get("all pairs")
    held = set(known.slots.symbols.tolist()) if known else set()
    if known is None or not symbols <= held:
        slots = Slots.of(automaton, np.array(sorted(symbols | held)))
        known = automaton.memo["all pairs"] = build_follows(slots, 0.0)
    return known
