"""Select-link and the entry-to-exit matrix."""

from collections import Counter

import numpy as np
import pytest

import veilflow
from veilflow.core.errors import LimitError, ParameterError
from veilflow.core.routes import parameters
from veilflow.core.routes.questions import passage
from veilflow.core.routes.questions.matrix import trip_matrix
from veilflow.core.routes.questions.selection import select_link
from veilflow.core.routes.sampling import sample_trips

from oracles import questions as oracle
from oracles.automata import CHAIN, LOOP, rows
from oracles.questions import KINDS, PARTS, automaton, rows_of
from oracles.routes import DenseAutomaton


def random_stops(symbols, seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 3, random.integers(1, 4))
    return [random.choice(symbols, size).tolist() for size in sizes]


def selection_shares(found):
    facts = found.facts()
    trips = {("reached", stop): row["trips"] for stop, row in enumerate(facts["steps"])}
    trips |= {(part, row["symbol"]): row[part] for row in found.records() for part in PARTS}
    trips |= {("entry", row["gate"]): row["trips"] for row in facts["entries"]}
    trips |= {("exit", row["gate"]): row["trips"] for row in facts["exits"]}
    return Counter({key: count / facts["trips"] for key, count in trips.items()})


def matrix_shares(found):
    return Counter({(row["entry"], row["exit"]): row["share"] for row in found.records()})


def assert_equal(shares, truth):
    keys = {*shares, *truth}
    assert {key: shares[key] for key in keys} == pytest.approx(
        {key: truth.get(key, 0) for key in keys}, abs=1e-9
    )


def assert_within_chance(shares, totals, squares, trips):
    for key in {*shares, *totals}:
        spread = np.sqrt(max(squares[key], shares[key] * trips))
        assert abs(shares[key] * trips - totals[key]) <= 5 * spread + 3, key


@pytest.mark.parametrize("kind", KINDS)
def test_both_equal_the_dense_formulas(kind):
    for seed in range(60):
        counted = rows_of(seed, kind)
        fast, dense = automaton(counted), DenseAutomaton(counted)
        stops = random_stops(dense.symbols, seed)
        truth = oracle.dense_selection(counted, dense, stops)
        assert_equal(selection_shares(select_link(fast, stops)), truth)
        assert_equal(matrix_shares(trip_matrix(fast)), oracle.dense_matrix(counted, dense))


@pytest.mark.parametrize("kind", KINDS)
def test_both_agree_with_trips_counted_one_by_one(kind):
    for seed in range(4):
        counted = rows_of(seed, kind)
        fast, trips = automaton(counted), list(oracle.walked(counted, 5000, seed))
        stops = random_stops(fast.symbols, seed)
        shares = selection_shares(select_link(fast, stops))
        assert_within_chance(shares, *oracle.counted_selection(trips, stops), len(trips))
        cells = Counter((entry, leaves) for entry, _, leaves in trips)
        assert_within_chance(matrix_shares(trip_matrix(fast)), cells, cells, len(trips))


@pytest.mark.parametrize("counters", ["link", "turn", "entry"])
def test_both_agree_with_trips_sampled_on_a_map(counters):
    town = veilflow.example("helsinki")
    network, fast = town.network, veilflow.automaton_of(town, counters=counters)

    def junction(ends, link):
        return network.junctions[ends[network.link_index[link]]]

    trips = [
        (junction(network.tail, trip[0]), trip, junction(network.head, trip[-1]))
        if trip
        else ("(no step)", trip, "(no step)")
        for trip in sample_trips(fast, 20_000, seed=3).to_lists()
    ]
    names = ["Pohjoisesplanadi", "Mannerheimintie"]
    on_street = list(zip(network.links, network.streets, strict=True))
    stops = [{link for link, street in on_street if street == name} for name in names]
    found = veilflow.select_link(town, names, counters=counters)
    assert found.trips > 500
    counts = oracle.counted_selection(trips, stops)
    assert_within_chance(selection_shares(found), *counts, len(trips))
    cells = Counter((entry, leaves) for entry, _, leaves in trips)
    shares = matrix_shares(veilflow.trip_matrix(town, counters=counters))
    assert_within_chance(shares, cells, cells, len(trips))


def test_a_link_of_40_has_40_upstream_and_40_downstream():
    moves = "0a2:60 1b2:40 2c3:40 2d4:60 3e5:10 3f6:30"
    found = select_link(
        automaton(rows(moves, {"0": 60, "1": 40}, {"4": 60, "5": 10, "6": 30})), "c"
    )
    assert [getattr(found, part).sum() for part in PARTS] == pytest.approx([40, 40, 0, 40])
    flows = {row["symbol"]: row["vehicles"] for row in found.records()}
    assert flows == pytest.approx({"a": 24, "b": 16, "c": 40, "e": 10, "f": 30})


def test_a_trip_that_loops_is_selected_once_and_passes_again_downstream():
    (row, *_) = select_link(automaton(LOOP), ["a"]).records()
    assert row["symbol"] == "a"
    assert [row[part] for part in PARTS] == pytest.approx([0, 100, 0, 25])


def test_an_order_that_no_trip_takes_is_empty():
    found = select_link(automaton(CHAIN), ["b", "a"])
    assert (found.reached.tolist(), len(found)) == (pytest.approx([70, 0]), 0)
    assert found.to_dict()["entries"] == found.to_dict()["exits"] == []


def test_selections_past_their_limits_are_refused(monkeypatch):
    with pytest.raises(ParameterError, match="from 1 to 50"):
        select_link(automaton(CHAIN), [])
    monkeypatch.setattr(passage, "MOST_SYMBOLS", 2)
    with pytest.raises(LimitError, match="3 links"):
        select_link(automaton(CHAIN), [["a", "b", "c"]])


def test_the_other_row_and_column_hold_the_rest():
    town = veilflow.example("helsinki")
    whole, top = veilflow.trip_matrix(town), veilflow.trip_matrix(town, gates=4)
    cuts = np.arange(5)
    pooled = np.add.reduceat(np.add.reduceat(whole.trips, cuts), cuts, axis=1)
    assert top.trips == pytest.approx(pooled)
    assert top.entry_labels == [*whole.entry_labels[:4], "(other)"]
    assert (top.trips.sum(), top.complete) == (pytest.approx(20_000), True)


def test_a_matrix_past_its_limit_says_so(monkeypatch):
    monkeypatch.setitem(vars(parameters.GATES), "high", 2)
    found = trip_matrix(automaton(CHAIN))
    assert (found.exit_labels, found.complete) == (["3", "1", "(other)"], False)
    assert "The limit is 2 entries" in found.notices[-1]
