from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

import veilflow
from veilflow.core.errors import InputError
from veilflow.core.evaluation.true_routes import count_patterns
from veilflow.core.examples.helsinki import helsinki_streets
from veilflow.core.routes.destinations import grouping
from veilflow.core.routes.destinations.dual import Dual
from veilflow.core.routes.destinations.fit import USUAL_HABITS, fit_destinations, geh
from veilflow.core.routes.destinations.flows import by_group, load, sum_ways
from veilflow.core.routes.destinations.moves import count_moves
from veilflow.core.routes.destinations.prior import prior_of
from veilflow.core.routes.destinations.setting import setting_of
from veilflow.core.routes.mining import mine
from veilflow.core.routes.network import Network
from veilflow.core.routes.simulation import drive_to_destinations
from veilflow.core.routes.street_counts import StreetCounts
from veilflow.core.routes.support import pattern_support
from veilflow.core.sequences import Sequences

from benchmarks.accuracy_counts import evidence
from oracles.destinations import path_traffic


def drawn(routes):
    """Routes as strings of junctions, on the network of just their links."""
    rows = [[a + b for a, b in pairwise(route)] for route in routes]
    trips = Sequences.from_lists(rows, np.array(list(routes.values()), dtype=float))
    junctions = tuple(sorted(set("".join(routes))))
    tail, head = np.array([[junctions.index(end) for end in link] for link in trips.names]).T
    return Network(junctions=junctions, links=trips.names, tail=tail, head=head), trips


BUS_LOOP = {"abcd": 500, "ebcf": 300, "abcghbcd": 40}


@pytest.fixture(scope="module")
def helsinki():
    network = helsinki_streets()
    return network, drive_to_destinations(network, 4000, seed=3)


def f1(automaton, trips):
    found = mine(automaton, support=0.02, alpha1=1, alpha2=1, show="all", max_length=3)
    found, true = (
        {tuple(pattern) for pattern in patterns.to_lists() if len(pattern) > 1}
        for patterns in (
            found.sequences(np.arange(len(found))),
            count_patterns(trips, support=0.02, max_length=3).patterns,
        )
    )
    return 2 * len(found & true) / (len(found) + len(true))


def test_traffic_equals_that_of_listing_every_path():
    network, trips = drawn(BUS_LOOP | {"abhbcf": 5})
    setting = setting_of(network, count_moves(network, evidence(network, trips, "link")))
    moves, rng = setting.moves, np.random.default_rng(0)
    weight, appeal = rng.uniform(0.05, 0.25, len(moves.number)), rng.uniform(1, 9, (2, 2))
    flows = load(sum_ways(moves, setting.group, np.log(weight)), appeal)
    listed = path_traffic(moves, setting.group, weight, appeal)
    assert by_group(flows) == pytest.approx(listed, rel=1e-5)
    assert flows.volume == pytest.approx(listed.sum(axis=0), rel=1e-5)
    assert sum_ways(moves, setting.group, np.full(len(weight), 0.01)) is None


@pytest.mark.parametrize("level", ["link", "turn"])
def test_gradient_equals_finite_differences(helsinki, level):
    network, trips = helsinki
    setting = setting_of(network, count_moves(network, evidence(network, trips, level, "missing")))
    dual, rng = Dual(setting, prior_of(setting, USUAL_HABITS)), np.random.default_rng(1)
    push, *directions = rng.normal(0, 0.05, (4, len(setting.moves.count)))
    for direction in directions:
        rise = dual.at(push + 1e-4 * direction).value - dual.at(push - 1e-4 * direction).value
        assert dual.at(push).gradient @ direction == pytest.approx(rise / 2e-4, rel=1e-5)


@pytest.mark.parametrize("level", ["link", "turn"])
@pytest.mark.parametrize("unknown", [(), ("seconds",), ("seconds", "xy", "bends")])
def test_exact_counts_are_met_by_allowed_turns(helsinki, level, unknown):
    network, trips = replace(helsinki[0], **dict.fromkeys(unknown)), helsinki[1]
    fit = fit_destinations(network, evidence(network, trips, level))
    automaton, volume = fit.automaton, evidence(network, trips, "link").volume
    assert fit.share_met == 1
    assert geh(automaton.expected * automaton.trips, volume).max() < 2.5
    assert fit.fitted.volume == pytest.approx(automaton.expected * automaton.trips)
    assert automaton.trips == pytest.approx(4000, rel=0.01)
    last = np.full(len(automaton.states), -1)
    last[automaton.target] = automaton.symbol
    turns = set(zip(last[automaton.source].tolist(), automaton.symbol.tolist(), strict=True))
    assert {turn for turn in turns if turn[0] >= 0} <= set(map(tuple, network.allowed_turns))


@pytest.mark.parametrize("level", ["link", "turn"])
def test_a_bus_loop_keeps_its_traffic(level):
    network, trips = drawn(BUS_LOOP)
    fit = fit_destinations(network, evidence(network, trips, level))
    assert fit.fitted.volume[network.link_index["gh"]] == pytest.approx(40, rel=0.02)


def test_drivers_remember_where_they_are_going():
    """Each entry has a short cut to one exit, so those on the shared street head for the other."""
    network, trips = drawn({"abcdef": 100, "ghcdij": 100, "abij": 100, "ghef": 100})
    automaton = fit_destinations(network, evidence(network, trips, "turn")).automaton
    assert pattern_support(automaton, ["bc", "de"]) == pytest.approx(0.25, abs=0.01)
    assert pattern_support(automaton, ["bc", "di"]) < 0.01


def test_noise_is_evened_out(helsinki):
    network, trips = helsinki
    true, noisy = (evidence(network, trips, "link", kind) for kind in ("exact", "noisy"))
    fitted = fit_destinations(network, noisy).fitted.volume
    assert np.abs(fitted - true.volume).sum() < 0.7 * np.abs(noisy.volume - true.volume).sum()


@pytest.mark.parametrize("steps", range(40, 130, 15))
def test_a_fit_that_runs_out_of_steps_is_still_sound(helsinki, monkeypatch, steps):
    monkeypatch.setattr("veilflow.core.routes.destinations.fit.MOST_STEPS", steps)
    fit = fit_destinations(helsinki[0], evidence(*helsinki, "turn", "noisy"))
    assert fit.automaton.trips == pytest.approx(4000, rel=0.05)
    assert fit.share_met > 0.99


def test_missing_counts_are_filled_in(helsinki):
    network, trips = helsinki
    true, given = (evidence(network, trips, "link", kind) for kind in ("exact", "missing"))
    fit, lost = fit_destinations(network, given), np.isnan(given.volume)
    assert (np.isnan(fit.geh.volume) == lost).all()
    assert np.abs(fit.fitted.volume - true.volume)[lost].sum() < 0.1 * true.volume[lost].sum()


def test_counts_that_cannot_be_met_show_in_their_geh():
    network, _ = drawn({"abcd": 1})
    counts = StreetCounts(
        volume=np.array([100, 9000, 100.0]), entries=np.eye(4)[0] * 100, exits=np.eye(4)[3] * 100
    )
    fit = fit_destinations(network, counts)
    volume = fit.fitted.volume[0]
    assert fit.fitted.volume == pytest.approx([volume] * 3)
    assert fit.geh.volume[1] == pytest.approx(np.sqrt(2 * (volume - 9000) ** 2 / (volume + 9000)))
    assert fit.geh.volume.argmax() == 1


def test_turning_shares_of_counted_links_are_met():
    network, trips = drawn({"axb": 90, "axc": 10, "dxb": 10, "dxc": 90})
    counts = replace(
        evidence(network, trips, "link"), turns=np.array([[0, 1]]), turn_share=np.array([0.9])
    )
    automaton = fit_destinations(network, counts).automaton
    assert pattern_support(automaton, ["dx", "xc"]) == pytest.approx(0.45, abs=0.02)


@pytest.mark.parametrize("routes", [{"ab": 7}, {"aab": 3}, {"aba": 0.2}, {"ab": 1e8, "cde": 1e7}])
@pytest.mark.parametrize("level", ["link", "turn"])
def test_the_smallest_networks(routes, level):
    network, trips = drawn(routes)
    fitted = fit_destinations(network, evidence(network, trips, level)).fitted
    assert fitted.volume == pytest.approx(evidence(network, trips, "link").volume, rel=0.02)


def test_trips_start_and_end_only_at_zones():
    network, trips = drawn(BUS_LOOP)
    network = replace(network, zones=np.isin(network.junctions, list("adef")))
    volume = evidence(network, trips, "link").volume
    fitted = fit_destinations(network, StreetCounts(volume=volume)).fitted
    assert fitted.entries == pytest.approx([540, 0, 0, 0, 300, 0, 0, 0], rel=0.01)
    assert fitted.exits == pytest.approx([0, 0, 0, 540, 0, 300, 0, 0], rel=0.01)


def test_groups_are_few_apart_and_in_order_and_the_same_each_time(helsinki, monkeypatch):
    monkeypatch.setattr(grouping, "MOST_GROUPS", 9)
    counts = evidence(*helsinki, "link")
    first, again = (fit_destinations(helsinki[0], counts).automaton for _ in range(2))
    graph = csr_array((first.probability, (first.source, first.target)), (len(first.states),) * 2)
    parts, part = connected_components(graph, directed=False)
    assert parts == np.count_nonzero(np.diff(part)) + 1 == 9
    assert np.array_equal(first.probability, again.probability)


def test_progress_rises_to_one_and_can_cancel(helsinki):
    counts, seen = evidence(*helsinki, "link"), []
    fit_destinations(helsinki[0], counts, progress=seen.append)
    assert (seen[0], seen[-1], seen) == (0, 1, sorted(seen))

    def cancel(fraction):
        if fraction > 0.2:
            raise TimeoutError(fraction < 0.9)

    with pytest.raises(TimeoutError, match="True"):
        fit_destinations(helsinki[0], counts, progress=cancel)


@pytest.mark.parametrize("volume", [[0, 0], [np.nan, np.nan], [5, -1], [5, np.inf], [5]])
def test_useless_counts_are_refused(volume):
    with pytest.raises(InputError):
        fit_destinations(drawn({"abc": 1})[0], StreetCounts(volume=np.array(volume, dtype=float)))


@pytest.mark.parametrize(("level", "floor"), [("link", 0.8), ("turn", 0.9)])
def test_acosta_routes_are_found(real_data, level, floor):
    folder = real_data / "sumo/bologna-acosta"
    data = veilflow.read(folder / "acosta_buslanes.net.xml", folder / "acosta.rou.xml.gz")
    network, read = data.network, data.sequences
    links = np.array([network.link_index[name] for name in read.names])[read.symbols]
    weights = np.ones(len(read)) if read.weights is None else read.weights
    trips = Sequences(links, read.offsets, network.links, weights)
    assert f1(fit_destinations(network, evidence(network, trips, level)).automaton, trips) > floor
