"""Simulated drivers who have destinations."""

from collections.abc import Iterator

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.progress import report
from veilflow.core.routes.gates import trip_ends
from veilflow.core.routes.network import Network
from veilflow.core.routes.roads import Roads
from veilflow.core.sequences import Sequences

# Drivers fall into groups, each of which misjudges every street's and every link's time in its own
# way. The spreads are those of the logarithm of the error.
GROUPS = 12
STREET_SPREAD = 0.2
LINK_SPREAD = 0.2
# Origins times links: the work that all searches aim to stay under, and the size of one batch.
SEARCH_WORK = 10_000_000
BATCH_WORK = 1_000_000
MIN_SEARCHES = 200
TRIPS_PER_SEARCH = 20
# The weight of a destination that a driver picks only for want of any other.
LAST_RESORT = 1e-12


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
    roads = Roads.of(network)
    usual_entries, usual_exits = trip_ends(network, roads.lengths, roads.seconds)
    searches = most_origins(network)
    starts = usual_entries if entries is None else _check(entries, network)
    ends = usual_exits if exits is None else _check(exits, network)
    starts = starts * _leads_to(network, ends > 0)
    if not starts.any():
        raise InputError("No exit can be reached from any entry.")
    starts = _thin(starts / starts.sum(), searches, rng)

    found, driven = [], 0
    for departures in _share_out(rng.multinomial(trips, starts / starts.sum()), searches, rng):
        for origins, costs, previous in _search(roads, np.flatnonzero(departures), rng):
            appeal = ends * np.isfinite(costs)
            appeal[costs >= roads.u_turn_cost] *= LAST_RESORT
            if exits is None:
                appeal *= _worth_driving(roads, origins, costs)
            arrivals = _draw(departures[origins], appeal, rng)
            tree, last = np.nonzero(arrivals)
            found.append((*_trace(previous, tree, last), arrivals[tree, last]))
            report("Driving", (driven := driven + arrivals.sum()) / trips)
    symbols, steps, weights = map(np.concatenate, zip(*found, strict=True))
    return Sequences(symbols, offsets_of(steps), network.links, weights.astype(np.float64))


def most_origins(network: Network) -> int:
    """Trips start on no more links than this, drawn by their share of the entries."""
    return max(SEARCH_WORK // len(network.links), MIN_SEARCHES)


def _check(weights: Floats, network: Network) -> Floats:
    weights = np.asarray(weights, dtype=np.float64)
    if weights.shape != (len(network.links),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ParameterError("Entries and exits need one weight of 0 or more for each link.")
    return weights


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
    roads: Roads, origins: Ints, rng: np.random.Generator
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


def _worth_driving(roads: Roads, origins: Ints, costs: Floats) -> Floats:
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
