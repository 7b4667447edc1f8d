"""Reduce whole trips or sessions to counters, which is all that the miner then sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.ordering import numbered
from veilflow.core.routes import parameters
from veilflow.core.routes.adding import added_rows
from veilflow.core.routes.counters import JOINTS, OUTSIDE, SILENT, Counters
from veilflow.core.routes.network import Network
from veilflow.core.sequences import Sequences


@dataclass(frozen=True, eq=False)
class Memory:
    """What a state remembers of a trip, as a number that does not depend on the other trips.

    `ends` holds the junctions before and after each symbol, where those are the states.
    """

    level: str
    symbols: int
    ends: tuple[Ints, Ints] | None = None

    @classmethod
    def of(cls, level: str, names: Sequence[str], network: Network | None) -> "Memory":
        if level != "link" or network is None:
            return cls(level, len(names))
        link = np.array([network.link_index[name] for name in names], dtype=np.int64)
        tail, head = (end[link].astype(np.int64) for end in (network.tail, network.head))
        return cls(level, len(names), (tail, head))

    def states(self, symbol: Ints, first: Ints) -> tuple[Ints, Ints]:
        """The state after each step, and the state before each trip's first."""
        if self.ends:
            return self.ends[1][symbol], self.ends[0][symbol[first]]
        if self.level == "link":
            return np.zeros_like(symbol), np.zeros_like(first)
        outside = np.full(len(first), OUTSIDE)
        if self.level == "turn":
            return symbol, outside
        if self.level == "turn2":
            context = np.roll(symbol, 1)
            context[first] = self.symbols
        else:
            context = np.repeat(symbol[first], np.diff(first, append=len(symbol)))
        return context * self.symbols + symbol, outside


def count_trips(
    trips: Sequences, level: str = parameters.COUNTERS.default, network: Network | None = None
) -> Counters:
    """Count at one level of memory. The state after a step is:

    - `link`: the junction reached, or one state for all if there is no network;
    - `turn`: the symbol; `turn2`: it and the one before; `entry`: it and the trip's first.
    """
    first = trips.offsets[:-1][trips.lengths > 0]
    symbol = trips.symbols.astype(np.int64)
    return tally(trips, *states_at(trips, fixed_level(level), network, symbol, first))


def merged(trips: Sequences) -> Sequences:
    """Each distinct trip once, weighted by how often it occurs. Repeated counting is then quick."""
    spelled, seen = trips.symbols.tobytes(), dict[bytes, int]()
    spans = pairwise((trips.offsets * trips.symbols.itemsize).tolist())
    first = [seen.setdefault(spelled[start:end], row) for row, (start, end) in enumerate(spans)]
    weights = np.bincount(np.array(first, dtype=np.int64), trips.weights).astype(float)
    return replace(trips, weights=weights).take(np.flatnonzero(weights))


def fixed_level(level: str) -> str:
    """`auto` is `turn`, except in the model for sessions that `contexts.py` builds."""
    return "turn" if parameters.COUNTERS.check(level) == "auto" else level


def tally(trips: Sequences, states: tuple[str, ...], state: Ints, origin: Ints) -> Counters:
    """Count the moves, given the state after each step and before each trip that takes one."""
    lengths, symbol = trips.lengths, trips.symbols.astype(np.int64)
    weights = trips.multiples
    moving = lengths > 0
    first, last = trips.offsets[:-1][moving], trips.offsets[1:][moving] - 1

    previous = np.roll(state, 1)
    previous[first] = origin
    outside, silent = np.full(len(first), OUTSIDE), np.full(len(first), SILENT)
    rows = [
        (previous, state, symbol, np.repeat(weights, lengths)),
        (state[last], outside, silent, weights[moving]),
    ]
    if (origin != OUTSIDE).any():
        rows.append((outside, origin, silent, weights[moving]))
    if not moving.all():
        # Trips without a step still count towards N.
        idle, count = len(states), weights[~moving].sum()
        states = (*states, "(no step)")
        ends = np.array([OUTSIDE, idle])
        rows.append((ends, ends[::-1], np.full(2, SILENT), np.full(2, count)))

    source, target, emitted, counts = added_rows(rows)
    return Counters(
        states=states,
        symbols=trips.names,
        source=source,
        target=target,
        symbol=emitted,
        count=counts,
    )


def states_at(
    trips: Sequences, level: str, network: Network | None, symbol: Ints, first: Ints
) -> tuple[tuple[str, ...], Ints, Ints]:
    """The states' names, the state after each step, and the state before each trip's first."""
    names = trips.names
    state, origin = Memory.of(level, names, network).states(symbol, first)
    if level == "turn":
        return names, state, origin
    if level == "link":
        return network.junctions if network else ("(anywhere)",), state, origin
    keys, state = numbered(state)
    spelled, joint = (*names, "(start)"), JOINTS[level]
    pairs = (divmod(key, len(names)) for key in keys.tolist())
    return tuple(spelled[before] + joint + names[now] for before, now in pairs), state, origin
