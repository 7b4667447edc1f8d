"""The traffic on all paths at once, from one factorisation that serves every destination.

A path's traffic is the product of its moves' weights and the `appeal` of its group of exits, as
seen from its entry.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.routes.destinations.equations import Factors
from veilflow.core.routes.destinations.moves import Moves

# Ways that weigh less than this count as none.
NO_WAY = 1e-200
_TURNS_AT_ONCE = 2_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Ways:
    """`ahead[x, g]` sums the weights of all ways on from link x to an exit of group g."""

    moves: Moves
    group: Ints
    weight: Floats
    factors: Factors
    ahead: Floats

    @cached_property
    def through(self) -> Floats:
        """The summed weights of the whole paths from each entry to each group."""
        entries = self.moves.entries
        return self.weight[entries, None] * self.ahead[self.moves.target[entries]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Flows:
    """Link x carries `behind[x, g] * ways.ahead[x, g]` towards group g. `trips` is by entry and
    group, and `volume` by move."""

    ways: Ways
    behind: Floats
    trips: Floats
    volume: Floats


def sum_ways(moves: Moves, group: Ints, log_weight: Floats) -> Ways | None:
    """None if the weights of the ways round some cycles add up without bound."""
    if log_weight.max() > 300:
        return None
    weight = np.exp(log_weight)
    factors = moves.equations.factorise(weight[moves.turns])
    if factors is None:
        return None
    last = np.zeros((len(group), group.max() + 1))
    last[np.arange(len(group)), group] = weight[moves.exits]
    ahead = factors.solve(moves.source[moves.exits], last)
    if not ahead.max() < 1e150:
        return None
    return Ways(moves=moves, group=group, weight=weight, factors=factors, ahead=ahead)


def load(ways: Ways, appeal: Floats) -> Flows:
    moves, weight, ahead = ways.moves, ways.weight, ways.ahead
    first = weight[moves.entries, None] * appeal
    behind = ways.factors.solve(moves.target[moves.entries], first, transposed=True)
    trips, volume = appeal * ways.through, np.empty(len(weight))
    for start in range(0, moves.turns.stop, _TURNS_AT_ONCE):
        some = slice(start, min(start + _TURNS_AT_ONCE, moves.turns.stop))
        pairs = behind[moves.source[some]], ahead[moves.target[some]]
        volume[some] = weight[some] * np.einsum("ij,ij->i", *pairs)
    volume[moves.entries] = trips.sum(axis=1)
    volume[moves.exits] = weight[moves.exits] * behind[moves.source[moves.exits], ways.group]
    return Flows(ways=ways, behind=behind, trips=trips, volume=volume)


def by_group(flows: Flows) -> Floats:
    """A row for each group, with the traffic of each move towards it."""
    ways, moves = flows.ways, flows.ways.moves
    turns, volumes = moves.turns, np.zeros((ways.ahead.shape[1], len(ways.weight)))
    for row, behind, ahead in zip(volumes, flows.behind.T, ways.ahead.T, strict=True):
        row[turns] = behind[moves.source[turns]] * ways.weight[turns] * ahead[moves.target[turns]]
    volumes[:, moves.entries] = flows.trips.T
    volumes[ways.group, np.arange(moves.exits.start, moves.exits.stop)] = flows.volume[moves.exits]
    return volumes
