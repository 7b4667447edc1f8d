"""Change trips until no counter rests on only a few people: the work within one partition.

It is the trips that change and not their counts, so the counters always balance. Each entry, step
and exit has a key that is the same in every partition, and `common` holds those that enough people
share, sorted.
"""

from dataclasses import dataclass, replace

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, sum_by
from veilflow.core.ordering import numbered
from veilflow.core.routes.counting import Memory
from veilflow.core.sequences import Sequences

OTHER = "(other)"


@dataclass(frozen=True, eq=False)
class Tally:
    """The people behind each key. Partitions share no visitor, so their tallies add up."""

    keys: Ints
    people: Floats

    @classmethod
    def of(cls, keys: Ints, trip: Ints, trips: Sequences) -> "Tally":
        """A visitor counts once for a key, and so does a trip where visitors are unknown."""
        distinct, codes = numbered(keys)
        pairs = (codes << 32) | (trip if trips.owners is None else trips.owners[trip])
        pairs.sort()
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        is_weighted = trips.owners is None and trips.weights is not None
        weights = trips.multiples[pairs & 0xFFFFFFFF] if is_weighted else np.ones(len(pairs))
        return cls(distinct, sum_by(pairs >> 32, weights, len(distinct)))

    @classmethod
    def added(cls, tallies: list["Tally"]) -> "Tally":
        keys = np.concatenate([tally.keys for tally in tallies])
        # Each is sorted already, which a stable sort makes use of.
        order = np.argsort(keys, kind="stable")
        is_new = np.diff(keys[order], prepend=-1) != 0
        people = np.concatenate([tally.people for tally in tallies])[order]
        return cls(keys[order[is_new]], sum_by(np.cumsum(is_new) - 1, people, int(is_new.sum())))

    def __getitem__(self, rows: Bools | Ints) -> "Tally":
        return Tally(self.keys[rows], self.people[rows])

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.people.nbytes


@dataclass(frozen=True, eq=False)
class Moves:
    """The key of each step, of the exit that could follow it, and of each trip's entry."""

    trips: Sequences
    steps: Ints
    exits: Ints
    entries: Ints
    first: Ints
    last: Ints

    @classmethod
    def of(cls, trips: Sequences, memory: Memory) -> "Moves":
        moving = trips.lengths > 0
        first, last = trips.offsets[:-1][moving], trips.offsets[1:][moving] - 1
        symbol, width = trips.symbols.astype(np.int64), memory.symbols + 2
        state, origin = memory.states(symbol, first)
        after, before = (state + 1) * width, (origin + 1) * width
        steps = np.roll(after, 1)
        steps[first] = before
        return cls(trips, steps + symbol, after + width - 2, before + width - 1, first, last)

    def made(self) -> tuple[Ints, Ints]:
        """The keys of all that the trips do, and the trip of each."""
        trip = self.trips.row_of_steps
        keys = np.concatenate([self.steps, self.exits[self.last], self.entries])
        return keys, np.concatenate([trip, trip[self.last], trip[self.first]])

    def tally(self) -> Tally:
        return Tally.of(*self.made(), self.trips)

    def rare(self, common: Ints) -> tuple[Bools, Bools]:
        """For each step: whether it is rare, and whether a rare exit follows it."""
        rare, stranded = ~among(self.steps, common), np.zeros(len(self.steps), dtype=np.bool_)
        rare[self.first] |= ~among(self.entries, common)
        stranded[self.last] = ~among(self.exits[self.last], common)
        return rare, stranded


def among(keys: Ints, known: Ints) -> Bools:
    """Which keys are in the sorted array. Looking them up in order is several times faster."""
    order, found = np.argsort(keys), np.zeros(len(keys), dtype=np.bool_)
    if len(known):
        ordered = keys[order]
        found[order] = known.take(np.searchsorted(known, ordered), mode="clip") == ordered
    return found


def without_symbols(trips: Sequences, codes: Ints, on_streets: bool) -> Sequences:
    """Recode the symbols, and skip those whose code is -1."""
    symbols = codes[trips.symbols]
    kept = symbols >= 0
    kept = _longest_runs(trips, kept, ~kept) if on_streets else kept
    return _keeping(replace(trips, symbols=symbols), kept)


def pooled(moves: Moves, common: Ints, other: int) -> Sequences | None:
    """A rare step between pages goes by way of OTHER, so both pages keep their visits.

    Where the step to or from OTHER is rare as well, that visit becomes OTHER itself. None if there
    is nothing to change.
    """
    trips, (rare, stranded) = moves.trips, moves.rare(common)
    is_first, is_page = _firsts(trips), trips.symbols != other
    follows_other = ~np.roll(is_page, 1) & ~is_first
    before, after = rare & is_page & ~follows_other, stranded & is_page
    lost = is_page & ((rare & follows_other) | np.roll(rare & ~is_page & ~is_first, -1))
    if not (before | after | lost).any():
        return None
    steps = np.full((len(rare), 3), other, dtype=np.int32)
    steps[~lost, 1] = trips.symbols[~lost]
    made = np.column_stack([before, np.ones_like(rare), after])
    offsets = offsets_of(before.astype(np.int64) + after + 1)[trips.offsets]
    trips = replace(trips, symbols=steps[made], offsets=offsets)
    is_page = trips.symbols != other
    return _keeping(trips, is_page | np.roll(is_page, 1) | _firsts(trips))


def thinned(moves: Moves, common: Ints, on_streets: bool) -> Sequences | None:
    """On a site, the page that a rare step leads to is skipped. None if there is nothing rare.

    Streets cannot be skipped, so there a trip keeps its longest stretch of common steps.
    """
    trips, (rare, stranded) = moves.trips, moves.rare(common)
    if not rare.any() and not stranded.any():
        return None
    is_first = _firsts(trips)
    if on_streets and (rare & ~is_first).any():
        return _keeping(trips, _longest_runs(trips, np.ones_like(rare), rare))
    # Of several rare steps in a row only the first goes, as that may mend the next.
    return _keeping(trips, ~(rare | stranded) | (np.roll(rare, 1) & ~is_first))


def cut_short(moves: Moves, common: Ints) -> Sequences | None:
    """Each trip up to the last common exit before its first rare step."""
    trips, (rare, stranded) = moves.trips, moves.rare(common)
    if not rare.any() and not stranded.any():
        return None
    trip, place = trips.row_of_steps, np.arange(len(rare))
    stop, last = trips.offsets[1:].copy(), np.full(len(trips), -1)
    np.minimum.at(stop, trip[rare], place[rare])
    exits = among(moves.exits, common) & (place < stop[trip])
    np.maximum.at(last, trip[exits], place[exits])
    return _keeping(trips, place <= last[trip])


def with_stand_in(trips: Sequences, other: int) -> Sequences:
    """A file of pages has no row for a trip without a step, so each such trip visits OTHER."""
    symbols = np.insert(trips.symbols, trips.offsets[:-1][trips.lengths == 0], other)
    return replace(trips, symbols=symbols, offsets=offsets_of(np.maximum(trips.lengths, 1)))


def _longest_runs(trips: Sequences, usable: Bools, starts_run: Bools) -> Bools:
    starts = starts_run | _firsts(trips)
    run, trip = np.cumsum(starts) - 1, trips.row_of_steps[starts]
    order = np.lexsort((-np.bincount(run, usable), trip))
    return usable & np.isin(run, order[np.diff(trip[order], prepend=-1) != 0])


def _keeping(trips: Sequences, kept: Bools) -> Sequences:
    offsets = offsets_of(kept.astype(np.int64))[trips.offsets]
    return replace(trips, symbols=trips.symbols[kept], offsets=offsets)


def _firsts(trips: Sequences) -> Bools:
    is_first = np.zeros(len(trips.symbols), dtype=np.bool_)
    is_first[trips.offsets[:-1][trips.lengths > 0]] = True
    return is_first
