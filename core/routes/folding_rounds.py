"""Fold all partitions, round by round, until each entry, step and exit is common.

Only the common keys are known outside the partitions, and they are the rows of the counter file.
After the first round few trips change, so only their visitors are looked at and counted again.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat

import numpy as np

from veilflow.core import partitions
from veilflow.core.arrays import Bools, Ints
from veilflow.core.errors import LimitError
from veilflow.core.partitions import Held, Workers, rows_by_hand, scattered
from veilflow.core.progress import report
from veilflow.core.routes.counting import Memory
from veilflow.core.routes.folding import Moves, Tally, among, cut_short, pooled, thinned
from veilflow.core.sequences import Sequences

Mend = Callable[[Moves, Ints], Sequences | None]
# Mending takes a round for each step, so the few trips still unsettled after these are cut.
_GENTLE_ROUNDS = 30
# Three of their codes make one key of 64 bits.
MAX_REMEMBERED_NAMES = 2_000_000
_FILTER_BITS = 1 << 22
_TITLE = "Pooling rare steps"


@dataclass(frozen=True, eq=False)
class Folding:
    """A partition's trips. All that those before `settled` do was common when last looked at."""

    trips: Sequences
    settled: int = 0

    @property
    def nbytes(self) -> int:
        return self.trips.nbytes


def folded(
    workers: Workers, parts: list[Held], memory: Memory, fewest: int, other: int | None
) -> list[Held]:
    """From parts that are `Folding`s. `other` is the code of OTHER, or None on streets."""
    if memory.level in ("turn2", "entry") and memory.symbols > MAX_REMEMBERED_NAMES:
        raise LimitError(
            f"{memory.level} counters take {MAX_REMEMBERED_NAMES:,} common names, and there are "
            f"{memory.symbols:,}. Group the pages, or count turns."
        )
    tallies, _ = workers.change(_TITLE, _first_tally, parts, memory)
    common, fallen = _common(workers, tallies, fewest), np.zeros(0, dtype=np.int64)
    del tallies
    on_streets, rounds = other is None, 0
    gentle = repeat(partial(thinned, on_streets=on_streets), _GENTLE_ROUNDS * 10**on_streets)
    phases: list[Iterator[Mend]] = [chain(gentle, repeat(cut_short))]
    if other is not None:
        phases.insert(0, repeat(partial(pooled, other=other), _GENTLE_ROUNDS))
    for phase in phases:
        for mend in phase:
            rounds += 1
            report(_TITLE, rounds / (rounds + 5))
            more = (workers.share(common.keys), workers.share(fallen), memory, mend)
            outcomes = list(workers.run("", _round, [(part, *more) for part in parts]))
            parts = [new[0][0] if new else old for old, new in zip(parts, outcomes, strict=True)]
            if not any(outcome[0][1] for outcome in outcomes if outcome):
                break
            changes = [outcome[1][0] for outcome in outcomes if outcome]
            before, common = common, _common(workers, [workers.share(common), *changes], fewest)
            fallen = before.keys[~among(before.keys, common.keys)]
    report(_TITLE, 1)
    return parts


def _first_tally(part: Folding, memory: Memory) -> tuple[Tally, None]:
    return Moves.of(part.trips, memory).tally(), None


def _round(
    part: Folding, common: Ints, fallen: Ints, memory: Memory, mend: Mend
) -> Iterator[tuple[Folding | Tally, bool]]:
    """The mended part and the change in its tally, unless nothing in it is rare.

    Whoever has a key that is not common is counted afresh, so that key's new count is whole.
    """
    awake = np.arange(len(part.trips)) >= part.settled
    if len(fallen):
        # A few trips may be woken needlessly, which changes nothing.
        is_fallen = np.zeros(_FILTER_BITS, dtype=np.bool_)
        is_fallen[scattered(fallen, _FILTER_BITS)] = True
        keys, trip = Moves.of(part.trips, memory).made()
        awake[trip[is_fallen[scattered(keys, _FILTER_BITS)]]] = True
    rows = np.flatnonzero(awake)
    keys, trip = Moves.of(part.trips.take(rows), memory).made()
    touched = _with_all_their_trips(part.trips, rows[trip[~among(keys, common)]])
    if not touched.any():
        return
    moves = Moves.of(part.trips.take(np.flatnonzero(touched)), memory)
    mended, old = mend(moves, common), moves.tally()
    trips = moves.trips if mended is None else mended
    old, others = old[among(old.keys, common)], part.trips.take(np.flatnonzero(~touched))
    yield Folding(Sequences.joined([others, trips]), len(others)), mended is not None
    yield Tally.added([Moves.of(trips, memory).tally(), Tally(old.keys, -old.people)]), False


def _with_all_their_trips(trips: Sequences, rows: Ints) -> Bools:
    """Which trips are by the visitors of these."""
    owners = np.arange(len(trips)) if trips.owners is None else trips.owners
    is_touched = np.zeros(int(owners.max(initial=0)) + 1, dtype=np.bool_)
    is_touched[owners[rows]] = True
    return is_touched[owners]


def _common(workers: Workers, tallies: Sequence[Held], fewest: int) -> Tally:
    """The keys whose people add up to enough. Rare keys can be as many as the steps."""
    hands = 1 + 2 * sum(tally.nbytes for tally in tallies) // partitions.PART_BYTES
    pieces = [list(tallies)]
    if hands > 1:
        pieces = workers.deal("", _dealt, [(tally, hands) for tally in tallies])
    return Tally.added(list(workers.ask("", _enough, pieces, fewest)))


def _dealt(tally: Tally, hands: int) -> list[Tally]:
    return [tally[rows] for rows in rows_by_hand(scattered(tally.keys, hands), hands)]


def _enough(tallies: list[Tally], fewest: int) -> Tally:
    tally = Tally.added(tallies)
    return tally[tally.people >= fewest]
