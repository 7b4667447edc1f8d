"""The true supports of gapped patterns, counted in whole trips or sessions."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.routes import parameters
from veilflow.core.routes.thresholds import INCLUSIVE
from veilflow.core.sequences import Sequences

MOST_PATTERNS = 5_000_000
# A match is one frequent pattern in one trip. Only those that may still grow are held.
MOST_MATCHES = 60_000_000
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class TruePatterns:
    """Pattern `i` of `patterns` is in the share `support[i]` of the trips. Short ones are first."""

    patterns: Sequences
    support: Floats

    def __len__(self) -> int:
        return len(self.support)

    def to_dict(self) -> dict[tuple[str, ...], float]:
        return dict(zip(map(tuple, self.patterns.to_lists()), self.support.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class _Steps:
    """The steps with a frequent symbol. `earlier` is the last step before with the same symbol."""

    names: Ints
    symbol: Ints
    trip: Ints
    earlier: Ints
    trip_offsets: Ints
    trip_share: Floats


@dataclass(frozen=True, eq=False)
class _Matches:
    """Pattern `pattern[i]` is complete in `trip[i]` before step `rest[i]`. Ordered by pattern."""

    pattern: Ints
    trip: Ints
    rest: Ints


def count_patterns(
    sequences: Sequences, *, support: object, max_length: object = None
) -> TruePatterns:
    """Every pattern that at least this share of the trips holds, in order and with any gaps.

    >>> count_patterns(Sequences.from_lists(["abc", "ac"]), support=1).to_dict()
    {('a',): 1.0, ('c',): 1.0, ('a', 'c'): 1.0}
    """
    floor = parameters.SUPPORT.check(support) * INCLUSIVE
    longest = None if max_length is None else parameters.MAX_LENGTH.check(max_length)
    steps = _frequent_steps(sequences, floor)
    trips = np.flatnonzero(np.diff(steps.trip_offsets))
    matches = _Matches(np.zeros_like(trips), trips, steps.trip_offsets[trips])
    level = np.empty((1, 0), dtype=np.int32)
    levels, supports, room = [level[:0]], [np.empty(0)], MOST_PATTERNS
    while len(matches.pattern):
        keys, shares, matches = _extend(steps, matches, floor, room, last=len(levels) == longest)
        prefix, symbol = np.divmod(keys, len(steps.names))
        level = np.column_stack([level[prefix], steps.names[symbol].astype(np.int32)])
        levels.append(level)
        supports.append(shares)
        room -= len(level)
    lengths = np.repeat(np.arange(len(levels)), [len(rows) for rows in levels])
    symbols = np.concatenate([rows.ravel() for rows in levels])
    patterns = Sequences(symbols, offsets_of(lengths), sequences.names)
    return TruePatterns(patterns, np.minimum(np.concatenate(supports), 1))


def _frequent_steps(sequences: Sequences, floor: float) -> _Steps:
    weights = sequences.multiples
    share = weights / (sequences.total or 1)
    trip = sequences.row_of_steps
    # Repeats count too, so this is only a bound on each symbol's support.
    possible = sum_by(sequences.symbols, share[trip], len(sequences.names)) >= floor
    kept = possible[sequences.symbols]
    symbol, trip = (np.cumsum(possible) - 1)[sequences.symbols[kept]], trip[kept]
    order = np.argsort(symbol, kind="stable")
    earlier = np.full(len(symbol), -1)
    earlier[order[1:]] = np.where(np.diff(symbol[order]) == 0, order[:-1], -1)
    offsets = offsets_of(np.bincount(trip, minlength=len(sequences)))
    return _Steps(np.flatnonzero(possible), symbol, trip, earlier, offsets, share)


def _extend(
    steps: _Steps, matches: _Matches, floor: float, room: int, *, last: bool
) -> tuple[Ints, Floats, _Matches]:
    """The frequent patterns one step longer, as prefix × symbols + symbol, with their matches."""
    width = len(steps.names)
    ahead = steps.trip_offsets[matches.trip + 1] - matches.rest
    starts = np.flatnonzero(np.diff(matches.pattern, prepend=-1))
    work = offsets_of(ahead)[starts] + matches.pattern[starts] * width
    batches = starts[np.flatnonzero(np.diff(work // _CELLS_AT_ONCE, prepend=-1))]
    keys, shares, patterns, ends = [], [], [starts[:0]], [starts[:0]]
    found = held = 0
    for low, high in pairwise([*batches.tolist(), len(ahead)]):
        step = ranges(matches.rest[low:high], ahead[low:high])
        match = np.repeat(np.arange(low, high), ahead[low:high])
        first = steps.earlier[step] < matches.rest[match]
        step, match, base = step[first], match[first], matches.pattern[low]
        key = (matches.pattern[match] - base) * width + steps.symbol[step]
        totals = sum_by(key, steps.trip_share[steps.trip[step]], 0)
        frequent = np.flatnonzero(totals >= floor)
        if not last:
            goes_on = (totals[key] >= floor) & (step + 1 < steps.trip_offsets[steps.trip[step] + 1])
            number = np.searchsorted(frequent, key[goes_on])
            order = np.argsort(number, kind="stable")
            patterns.append(number[order] + found)
            ends.append(step[goes_on][order])
            held += len(order)
        keys.append(frequent + base * width)
        shares.append(totals[frequent])
        found += len(frequent)
        if found > room or held > MOST_MATCHES:
            raise LimitError(
                f"Counting the true patterns stops at {MOST_PATTERNS:,} patterns, or "
                f"{MOST_MATCHES:,} matches of one length. Raise the minimum support, or lower "
                "the maximum length."
            )
    end = np.concatenate(ends)
    longer = _Matches(np.concatenate(patterns), steps.trip[end], end + 1)
    return np.concatenate(keys), np.concatenate(shares), longer
