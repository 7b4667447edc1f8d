"""Simulated drivers who have destinations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.routes.gates import is_u_turn, link_lengths, link_points, trip_ends
from veilflow.core.routes.network import Network
from veilflow.core.sequences import Sequences

# Drivers fall into groups, each of which misjudges every street's and every link's time in its own
# way. The spreads are those of the logarithm of the error.
GROUPS = 12
STREET_SPREAD = 0.2
LINK_SPREAD = 0.2
# The cost of a right-angled turn, in median link times.
TURN_COST = 0.5
# Origins times links: the work that all searches aim to stay under, and the size of one batch.
SEARCH_WORK = 10_000_000
BATCH_WORK = 1_000_000
MIN_SEARCHES = 200
TRIPS_PER_SEARCH = 20
# The weight of a destination that a driver picks only for want of any other.
LAST_RESORT = 1e-12


@dataclass(frozen=True, eq=False)
class _Roads:
    """What a route costs: the links' times, and something for each allowed turn."""

    network: Network
    seconds: Floats
    turn_costs: Floats
    u_turn_cost: float


def drive_to_destinations(
    network: Network,
    trips: int,
    *,
    seed: int,
    entries: Floats | None = None,
    exits: Floats | None = None,
) -> Sequences:
    """Trips along near-fastest routes, as sequences of link indices with whole-number weights.

    `entries` and `exits` weigh each link as a trip's first and last; a driver picks among the exits
    that can be reached, and turns back only if none can be reached otherwise. By default most trips
    run between gates at the network's edge and the others start or end inside (see `trip_ends`),
    and drivers favour destinations that lie far off by a direct route.
    """
    if trips < 1:
        raise ParameterError(f"The number of trips must be at least 1, not {trips}.")
    if not network.links:
        raise InputError("The network has no links to drive on.")
    rng = np.random.default_rng(seed)
    lengths = _positive(link_lengths(network))
    roads = _price(network, lengths if network.seconds is None else _positive(network.seconds))
    usual_entries, usual_exits = trip_ends(network, lengths, roads.seconds)
    searches = max(SEARCH_WORK // len(lengths), MIN_SEARCHES)
    starts = _thin(usual_entries, searches, rng) if entries is None else _check(entries, network)
    ends = usual_exits if exits is None else _check(exits, network)
    starts = starts * _leads_to(network, ends > 0)
    if not starts.any():
        raise InputError("No exit can be reached from any entry.")

    found = []
    for departures in _share_out(rng.multinomial(trips, starts / starts.sum()), searches, rng):
        for origins, costs, previous in _search(roads, np.flatnonzero(departures), rng):
            appeal = ends * np.isfinite(costs)
            appeal[costs >= roads.u_turn_cost] *= LAST_RESORT
            if exits is None:
                appeal *= _worth_driving(roads, origins, costs)
            arrivals = _draw(departures[origins], appeal, rng)
            tree, last = np.nonzero(arrivals)
            found.append((*_trace(previous, tree, last), arrivals[tree, last]))
    symbols, steps, weights = map(np.concatenate, zip(*found, strict=True))
    return Sequences(symbols, offsets_of(steps), network.links, weights.astype(np.float64))


def _positive(values: Floats) -> Floats:
    """Unknown values become typical ones, and zeros very small ones."""
    known = values[np.isfinite(values) & (values > 0)]
    typical = float(np.median(known)) if len(known) else 1.0
    return np.maximum(np.where(np.isfinite(values), values, typical), typical / 1000)


def _check(weights: Floats, network: Network) -> Floats:
    weights = np.asarray(weights, dtype=np.float64)
    if weights.shape != (len(network.links),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ParameterError("Entries and exits need one weight of 0 or more for each link.")
    return weights


def _price(network: Network, seconds: Floats) -> _Roads:
    link, onward = network.allowed_turns.T
    turn_costs = np.zeros(len(link))
    if network.xy is not None:
        points, offsets = link_points(network)
        east, north = np.diff(points, axis=0).T
        heading = np.arctan2(north, east)
        angle = heading[offsets[onward]] - heading[offsets[link + 1] - 2]
        turn_costs = TURN_COST * np.median(seconds) * (1 - np.cos(angle))
    # Dearer than any route without one.
    u_turn_cost = 100 * float(seconds.sum() + turn_costs.sum())
    return _Roads(network, seconds, turn_costs + u_turn_cost * is_u_turn(network), u_turn_cost)


def _thin(shares: Floats, limit: int, rng: np.random.Generator) -> Floats:
    """At most `limit` origins, with the same expected shares: each origin costs a search."""
    if np.count_nonzero(shares) <= limit:
        return shares
    return rng.multinomial(limit, shares) / limit


def _leads_to(network: Network, targets: Bools) -> Bools:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    link, onward = network.allowed_turns.T
    backwards = csr_array((np.ones(len(link)), (onward, link)), shape=(len(targets),) * 2)
    reached: Bools = np.isfinite(
        dijkstra(backwards, indices=np.flatnonzero(targets), min_only=True)
    )
    return reached


def _share_out(departures: Ints, searches: int, rng: np.random.Generator) -> Ints:
    """Each group's departures from each link. A quiet origin has fewer groups, to save searches."""
    origins = np.flatnonzero(departures)
    trips = int(departures.sum())
    budget = min(searches, max(trips // TRIPS_PER_SEARCH, MIN_SEARCHES))
    used = np.arange(GROUPS) < budget * departures[origins, None] / trips
    groups = (rng.integers(GROUPS, size=(len(origins), 1)) + np.arange(GROUPS)) % GROUPS
    shared = np.zeros((GROUPS, len(departures)), dtype=np.int64)
    shared[groups, origins[:, None]] = _draw(departures[origins], used.astype(np.float64), rng)
    return shared


def _search(
    roads: _Roads, origins: Ints, rng: np.random.Generator
) -> Iterator[tuple[Ints, Floats, Ints]]:
    """One group's cheapest routes, in batches: origins, each link's cost and the link before it."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    size = len(roads.seconds)
    error = rng.normal(0, LINK_SPREAD, size)
    if roads.network.streets is not None:
        names, street = np.unique(roads.network.streets, return_inverse=True)
        error += (rng.normal(0, STREET_SPREAD, len(names)) * (names != ""))[street]
    link, onward = roads.network.allowed_turns.T
    costs = (roads.seconds * np.exp(error))[onward] + roads.turn_costs
    graph = csr_array((costs, (link, onward)), shape=(size, size))
    step = max(BATCH_WORK // size, 1)
    for start in range(0, len(origins), step):
        batch = origins[start : start + step]
        totals, previous = dijkstra(graph, indices=batch, return_predecessors=True)
        yield batch, totals, previous


def _worth_driving(roads: _Roads, origins: Ints, costs: Floats) -> Floats:
    """Nobody drives round the block, or in at a gate and out at the one beside it."""
    network = roads.network
    worth: Floats = (network.tail[origins, None] != network.head).astype(np.float64)
    if network.xy is not None:
        east, north = network.xy.T
        start, end = network.tail[origins, None], network.head
        distance = np.hypot(east[start] - east[end], north[start] - north[end])
        progress = distance / (costs + roads.seconds[origins, None])
        worth *= np.sqrt(distance) * progress**2
        worth /= worth.max(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    worth[np.arange(len(origins)), origins] = 0
    return worth + LAST_RESORT


def _draw(counts: Ints, weights: Floats, rng: np.random.Generator) -> Ints:
    """Share each row's count among its columns, and never to one that weighs nothing."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    drawn = rng.multinomial(counts, np.pad(shares, ((0, 0), (0, 1))))
    # NumPy gives whatever rounding leaves over to the last column.
    drawn[np.arange(len(counts)), shares.argmax(axis=1)] += drawn[:, -1]
    return drawn[:, :-1]


def _trace(previous: Ints, tree: Ints, last: Ints) -> tuple[Ints, Ints]:
    """Follow all routes back to their origins at once: their links end to end, and lengths."""
    steps = np.zeros(len(last), dtype=np.int64)
    route, link = np.arange(len(last)), last
    levels = []
    while len(route):
        levels.append((route, link))
        steps[route] += 1
        link = previous[tree[route], link]
        route, link = route[link >= 0], link[link >= 0]
    ends = np.cumsum(steps)
    symbols = np.empty(steps.sum(), dtype=np.int32)
    for back, (route, link) in enumerate(levels, start=1):
        symbols[ends[route] - back] = link
    return symbols, steps
