"""What all fits to one set of counts share: origins, groups of exits, times and turns."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.destinations.grouping import group_exits, times_to_exits
from veilflow.core.routes.destinations.moves import Counted, Moves, open_moves, with_closed_turns
from veilflow.core.routes.gates import is_u_turn
from veilflow.core.routes.network import Network
from veilflow.core.routes.roads import TURN_COST, Roads

# The appeal of an exit at the very junction where the trip began. It is so slight that only counts
# which allow nothing else make drivers turn back.
SAME_JUNCTION = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    """`everywhere` adds to `moves` the turns that counts of 0 close.

    `origins` sums the entries of each origin, which is a zone or else a single link, and `group`
    is each exit's group. `apart` is below 1 where a group has exits at the origin itself.
    `seconds` and `busyness`, the traffic over that of the median link, are for every link of the
    network. `bends` is 1 for a right angle and 2 for the way back, for every allowed turn.
    """

    moves: Moves
    everywhere: Moves
    origins: csr_array
    group: Ints
    apart: Floats
    seconds: Floats
    busyness: Floats
    mean_trip: float
    longest_trip: float
    links_per_trip: float
    bends: Floats
    u_turns: Bools


def setting_of(network: Network, counted: Counted) -> Setting:
    moves, roads, u_turns = open_moves(network, counted), Roads.of(network), is_u_turn(network)
    first, last = moves.links[moves.target[moves.entries]], moves.links[moves.source[moves.exits]]
    zoned = network.zones is not None and network.zones.any()
    origin = np.unique(network.tail[first] if zoned else first, return_inverse=True)[1]
    destination = np.unique(network.head[last] if zoned else last, return_inverse=True)[1]
    times, mean_trip = times_to_exits(moves, roads.seconds[moves.links])
    group = group_exits(moves, times, destination)

    junctions, drawn = len(network.junctions), moves.guess[moves.exits]
    starts = 1 / np.bincount(origin)[origin], (origin, network.tail[first])
    ends = drawn / np.bincount(group, drawn)[group], (network.head[last], group)
    same = csr_array(starts, (origin.max() + 1, junctions)) @ csr_array(
        ends, (junctions, group.max() + 1)
    )

    traffic = _link_traffic(moves)
    mean_link = float(roads.seconds[moves.links].mean())
    known, busyness = np.isfinite(traffic), np.ones(len(network.links))
    if known.any():
        busyness[moves.links[known]] = (traffic[known] + 1) / np.median(traffic[known] + 1)
        # The counts may show that trips are shorter than between random entries and exits.
        seconds = roads.seconds[moves.links]
        driven = np.average(traffic[known], weights=seconds[known]) * seconds.sum()
        mean_link = float(np.average(seconds[known], weights=traffic[known]))
        counted_trip = driven / moves.guess[moves.entries].sum()
        mean_trip = float(np.clip(counted_trip, mean_trip / 5, mean_trip))
    turning = roads.turn_costs - roads.u_turn_cost * u_turns
    return Setting(
        moves=moves,
        everywhere=with_closed_turns(network, counted, moves),
        origins=csr_array((np.ones(len(origin)), (origin, np.arange(len(origin))))),
        group=group,
        apart=1 - (1 - SAME_JUNCTION) * same.toarray(),
        seconds=roads.seconds,
        busyness=busyness,
        mean_trip=mean_trip,
        longest_trip=float(times[np.isfinite(times)].max()),
        links_per_trip=mean_trip / mean_link,
        bends=np.nan_to_num(turning / (TURN_COST * np.median(roads.seconds))),
        u_turns=u_turns,
    )


def _link_traffic(moves: Moves) -> Floats:
    """Roughly each link's traffic, from the counts of the moves onto it. NaN if one has none."""
    counts = moves.adds.sum(axis=0)
    shares = moves.count / moves.adds.sum(axis=1) @ moves.adds
    volume = shares / np.where(counts > 0, counts, np.nan)
    return sum_by(moves.target, volume, len(moves.links) + 1)[:-1]
