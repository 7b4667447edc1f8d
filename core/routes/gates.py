"""Where simulated trips start and end on a network that comes with no demand."""

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, ranges, sum_by
from veilflow.core.routes.network import Network

# The share of trip ends that lie inside the town.
INSIDE_SHARE = 0.3
# The edge is the band inside the convex hull that is this share of the town's width deep.
EDGE_DEPTH = 0.08
# A road twice as fast is taken to carry eight times the traffic.
SPEED_POWER = 3


def link_lengths(network: Network) -> Floats:
    """Each link's length along its bends, or 1 if the network has no coordinates."""
    count = len(network.links)
    if network.xy is None:
        return np.ones(count)
    points, offsets = link_points(network)
    steps = np.append(np.hypot(*np.diff(points, axis=0).T), 0)
    steps[offsets[1:] - 1] = 0
    return sum_by(np.repeat(np.arange(count), np.diff(offsets)), steps, count)


def link_points(network: Network) -> tuple[Floats, Ints]:
    """All links' polylines end to end, and where each starts."""
    assert network.xy is not None
    bends = network.bends or ()
    inner = np.array([len(points) for points in bends] or [0] * len(network.links), dtype=np.int64)
    offsets = offsets_of(inner + 2)
    points = np.empty((offsets[-1], 2))
    points[offsets[:-1]], points[offsets[1:] - 1] = network.xy[[network.tail, network.head]]
    points[ranges(offsets[:-1] + 1, inner)] = np.concatenate([points[:0], *filter(len, bends)])
    return points, offsets


def is_u_turn(network: Network) -> Bools:
    """Which of the allowed turns lead straight back to the junction before."""
    link, onward = network.allowed_turns.T
    back: Bools = network.head[onward] == network.tail[link]
    return back


def find_gates(network: Network) -> tuple[Bools, Bools]:
    """The links by which traffic enters the network, and those by which it leaves.

    They are the loose ends at the network's edge: one in the middle is a cul-de-sac. Where the edge
    has none, as on a grid, every link from or to it is a gate.
    """
    at_edge = _at_edge(network)
    turns = network.allowed_turns[~is_u_turn(network)]

    def gates(outer_end: Ints, joined: Ints) -> Bools:
        candidates = at_edge[outer_end]
        loose = candidates & (np.bincount(joined, minlength=len(outer_end)) == 0)
        return loose if loose.any() else candidates if candidates.any() else ~candidates

    return gates(network.tail, turns[:, 1]), gates(network.head, turns[:, 0])


def trip_ends(network: Network, lengths: Floats, seconds: Floats) -> tuple[Floats, Floats]:
    """Each link's share of the trips' starts, and of their ends.

    Gates weigh by the speed of their road, and the streets inside by their length. Both weigh by
    the size of their part of the network, so that a disconnected scrap gets next to nothing.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(network.junctions)
    graph = coo_array((np.ones(len(lengths)), (network.tail, network.head)), shape=(size, size))
    part = connected_components(graph, directed=False)[1][network.tail]
    reach = np.bincount(part)[part]
    speed = lengths / seconds
    # A link with a token travel time must not draw all the traffic.
    importance = np.minimum(speed, 3 * np.median(speed)) ** SPEED_POWER * reach
    entries, exits = find_gates(network)
    inside = lengths * reach * ~(entries | exits)

    def shares(gates: Bools) -> Floats:
        weights = importance * gates
        mixed: Floats = (1 - INSIDE_SHARE) * weights / weights.sum()
        if inside.any():
            mixed += INSIDE_SHARE * inside / inside.sum()
        return mixed / float(mixed.sum())

    return shares(entries), shares(exits)


def _at_edge(network: Network) -> Bools:
    if network.xy is None:
        return np.ones(len(network.junctions), dtype=bool)
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    outward = network.xy @ np.array([np.cos(angles), np.sin(angles)])
    depth = outward.max(axis=0) - outward
    near: Bools = depth.min(axis=1) <= EDGE_DEPTH * depth.max(axis=0).min()
    return near
