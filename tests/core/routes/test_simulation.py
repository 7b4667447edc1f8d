from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import floyd_warshall

from veilflow.core.errors import InputError, ParameterError
from veilflow.core.routes import simulation
from veilflow.core.routes.gates import find_gates
from veilflow.core.routes.network import Network
from veilflow.core.routes.simulation import drive_to_destinations


def network_of(pairs, **fields):
    tail, head = np.array(pairs).T
    junctions = tuple(map(str, range(np.max(pairs) + 1)))
    links = tuple(f"{a}>{b}" for a, b in pairs)
    return Network(junctions=junctions, links=links, tail=tail, head=head, **fields)


def two_way(pairs):
    return [*pairs, *((b, a) for a, b in pairs)]


def grid(side):
    xy = 100.0 * np.array(list(product(range(side), repeat=2)))
    pairs = np.argwhere(np.abs(xy[:, None] - xy).sum(axis=2) == 100)
    return network_of(pairs.tolist(), xy=xy)


def on(network, weights):
    return np.array([weights.get(link, 0.0) for link in network.links])


def tally(trips, part=tuple):
    counts = Counter()
    for route, weight in zip(trips.to_lists(), trips.weights, strict=True):
        counts[part(route)] += weight
    return counts


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=20, unique=True),
    st.integers(0, 1000),
)
def test_every_trip_is_drivable_on_any_network(pairs, seed):
    rng = np.random.default_rng(seed)
    network = network_of(
        pairs,
        xy=rng.integers(0, 3, (np.max(pairs) + 1, 2)).astype(float) if seed % 2 else None,
        seconds=rng.choice([0, 1, 50, np.nan], len(pairs)) if seed % 3 else None,
    )
    turns = network.allowed_turns[rng.random(len(network.allowed_turns)) < 0.8]
    trips = drive_to_destinations(replace(network, turns=turns), 300, seed=seed)
    assert trips.total == 300
    allowed = {(network.links[a], network.links[b]) for a, b in turns}
    for route in trips.to_lists():
        assert 0 < len(route) == len(set(route))
        assert set(pairwise(route)) <= allowed


def test_routes_are_near_fastest_varied_and_free_of_u_turns():
    network = grid(8)
    seconds = np.random.default_rng(0).uniform(5, 20, len(network.links))
    trips = drive_to_destinations(replace(network, seconds=seconds), 20_000, seed=0)
    times = np.zeros((64, 64))
    times[network.tail, network.head] = seconds
    fastest = floyd_warshall(times)
    detours = []
    for route in np.split(trips.symbols, trips.offsets[1:-1]):
        assert (network.tail[route[:-1]] != network.head[route[1:]]).all()
        best = fastest[network.head[route[0]], network.tail[route[-1]]] if len(route) > 2 else 0
        detours.append(seconds[route[1:-1]].sum() / best if best else 1)
    assert 1 < np.average(detours, weights=trips.weights) < 1.2
    assert len(tally(trips)) > 1.1 * len(tally(trips, lambda route: (route[0], route[-1])))


def test_the_seed_decides():
    first, again, other = (tally(drive_to_destinations(grid(4), 500, seed=s)) for s in (1, 1, 2))
    assert first == again != other


def test_given_entries_and_exits_are_drawn_by_weight_among_the_reachable():
    network = network_of([(0, 2), (1, 2), (2, 3), (2, 4), (5, 6), (7, 8)])
    entries = on(network, {"0>2": 3, "1>2": 1, "5>6": 9})
    exits = on(network, {"2>3": 4, "2>4": 1, "7>8": 9})
    trips = drive_to_destinations(network, 10**6, seed=0, entries=entries, exits=exits)
    shares = {("0>2", "2>3"): 0.6, ("0>2", "2>4"): 0.15, ("1>2", "2>3"): 0.2, ("1>2", "2>4"): 0.05}
    assert tally(trips) == pytest.approx({k: 10**6 * v for k, v in shares.items()}, abs=2000)


def test_a_u_turn_is_made_where_there_is_no_other_way():
    network = network_of(two_way([(0, 1), (1, 2)]))
    gates = {"entries": on(network, {"0>1": 1}), "exits": on(network, {"1>0": 1})}
    assert tally(drive_to_destinations(network, 5, seed=0, **gates)) == {("0>1", "1>0"): 5}


def crossroads():
    """Arms to the west (1), east (2), north (3) and south (4), and a cul-de-sac (5)."""
    xy = np.array([(0, 0), (-500, 0), (500, 0), (0, 500), (0, -500), (30, 30)], dtype=float)
    return network_of(two_way([(0, arm) for arm in range(1, 6)]), xy=xy)


def test_gates_are_the_loose_ends_at_the_edge():
    network = crossroads()
    entries, exits = find_gates(network)
    assert set(network.tail[entries]) == set(network.head[exits]) == {1, 2, 3, 4}


def test_traffic_favours_the_faster_road_and_some_starts_inside():
    network = replace(crossroads(), seconds=np.array([30.0, 30, 60, 60, 6] * 2))
    starts = tally(drive_to_destinations(network, 10_000, seed=0), lambda route: route[0])
    assert starts["1>0"] > 4 * starts["3>0"] > 0
    assert starts["5>0"] > 0


def test_small_batches_and_few_searches_lose_no_trip(monkeypatch):
    monkeypatch.setattr(simulation, "SEARCH_WORK", 1)
    monkeypatch.setattr(simulation, "BATCH_WORK", 1000)
    trips = drive_to_destinations(grid(12), 50_000, seed=0)
    assert trips.total == 50_000
    assert len(tally(trips, lambda route: route[0])) <= simulation.MIN_SEARCHES


def test_impossible_requests_are_refused():
    network = network_of([(0, 1), (1, 2)])
    with pytest.raises(ParameterError, match="at least 1"):
        drive_to_destinations(network, 0, seed=0)
    with pytest.raises(ParameterError, match="one weight"):
        drive_to_destinations(network, 1, seed=0, entries=[1, -1])
    for exits in ([1, 0], [0, 0]):
        with pytest.raises(InputError, match="No exit"):
            drive_to_destinations(network, 1, seed=0, entries=[0, 1], exits=exits)
