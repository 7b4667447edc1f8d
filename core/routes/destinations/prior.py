"""What the map alone says about traffic: where trips go, and by which routes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints
from veilflow.core.routes.destinations.flows import Ways, load, sum_ways
from veilflow.core.routes.destinations.grouping import group_exits, times_to_exits
from veilflow.core.routes.destinations.moves import Moves
from veilflow.core.routes.gates import is_u_turn, link_lengths, link_points
from veilflow.core.routes.network import Network

# Each of these is the logarithm of the factor by which a route is less likely: for a detour as
# long as the mean trip, for a right-angled turn, and for turning back.
DETOUR = 30.0
TURN = 0.5
U_TURN = 6.0
# The appeal of an exit at the very junction where the trip began.
SAME_JUNCTION = 0.1
_NO_WAY = 1e-200


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior:
    """`origins` sums the entries of each origin, which is a zone or else a single link. `trips`
    is by origin and group of exits, and `log_weight` by move."""

    origins: csr_array
    trips: Floats
    group: Ints
    log_weight: Floats

    def appeal(self, ways: Ways) -> Floats:
        """The appeal, by origin, under which these ways carry the prior's trips."""
        through = self.origins @ ways.through
        appeal: Floats = (through > _NO_WAY) * self.trips / np.maximum(through, _NO_WAY)
        return appeal


def prior_of(network: Network, moves: Moves) -> Prior:
    first, last = moves.links[moves.target[moves.entries]], moves.links[moves.source[moves.exits]]
    zoned = network.zones is not None and network.zones.any()
    origin = np.unique(network.tail[first] if zoned else first, return_inverse=True)[1]
    destination = np.unique(network.head[last] if zoned else last, return_inverse=True)[1]
    seconds = _seconds(network)[moves.links]
    times, mean_trip = times_to_exits(moves, seconds)
    group = group_exits(moves, times, destination)

    log_weight = -DETOUR / mean_trip * np.append(seconds, 0)[moves.target]
    turning = TURN * _bends(network) + U_TURN * is_u_turn(network)
    log_weight[moves.turns] -= turning[moves.number[moves.turns]]
    # Among many short links, ever longer ways can outweigh the short ones.
    while sum_ways(moves, np.zeros_like(group), log_weight + 0.1) is None:
        log_weight[moves.turns] -= 0.15

    origins = _members(origin, np.ones(len(origin)))
    sent, drawn = origins @ moves.guess[moves.entries], moves.guess[moves.exits]
    starts_at = (
        origins @ _members(network.tail[first], np.ones(len(first)), len(network.junctions)).T
    )
    ends_at = (
        _members(network.head[last], drawn, len(network.junctions))
        @ _members(group, 1 / np.bincount(group, drawn)[group]).T
    )
    same = (starts_at @ ends_at).toarray() / np.bincount(origin)[:, None]
    ways = sum_ways(moves, group, log_weight)
    assert ways is not None
    trips = (origins @ ways.through > _NO_WAY) * (1 - (1 - SAME_JUNCTION) * same)
    for _ in range(20):
        trips *= np.bincount(group, drawn) / np.maximum(trips.sum(axis=0), _NO_WAY)
        trips *= (sent / np.maximum(trips.sum(axis=1), _NO_WAY))[:, None]
    prior = Prior(origins=origins, trips=trips, group=group, log_weight=log_weight)
    # Within a group, the nearest exits would otherwise take all of the traffic.
    for _ in range(3):
        arriving = load(ways, origins.T @ prior.appeal(ways)).volume[moves.exits]
        log_weight[moves.exits] += np.log(drawn / np.maximum(arriving, _NO_WAY)).clip(-5, 5)
        ways = sum_ways(moves, group, log_weight)
        assert ways is not None
    return prior


def _members(owner: Ints, values: Floats, owners: int | None = None) -> csr_array:
    shape = (owners or owner.max() + 1, len(owner))
    return csr_array((values, (owner, np.arange(len(owner)))), shape=shape)


def _seconds(network: Network) -> Floats:
    """Travel times, or else lengths, or else 1 for each link. All are above 0."""
    given = link_lengths(network) if network.seconds is None else network.seconds
    known = given[np.isfinite(given) & (given > 0)]
    typical = float(np.median(known)) if len(known) else 1.0
    return np.maximum(np.where(np.isfinite(given), given, typical), typical / 1000)


def _bends(network: Network) -> Floats:
    """For each allowed turn: 0 for straight on, 1 for a right angle and 2 for the way back."""
    link, onward = network.allowed_turns.T
    if network.xy is None:
        return np.zeros(len(link))
    points, offsets = link_points(network)
    east, north = np.diff(points, axis=0).T
    heading = np.arctan2(north, east)
    bends: Floats = np.nan_to_num(
        1 - np.cos(heading[offsets[onward]] - heading[offsets[link + 1] - 2])
    )
    return bends
