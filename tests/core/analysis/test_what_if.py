import json
from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.formats.export import EXPORTS
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.network import Network
from veilflow.core.routes.scenarios import detours, displaced
from veilflow.core.routes.scenarios.flows import link_flows
from veilflow.core.sequences import Sequences

from oracles.closures import after_closing, all_trips


def streets(**seconds):
    """The link "ab" runs from junction a to junction b."""
    junctions = sorted(set("".join(seconds)))
    tail, head = (np.array([junctions.index(link[end]) for link in seconds]) for end in (0, 1))
    times = np.array(list(seconds.values()), dtype=float)
    return Network(
        junctions=tuple(junctions), links=tuple(seconds), tail=tail, head=head, seconds=times
    )


def traffic(network, trips, level=None):
    """Whole trips, or only their counters at this level."""
    whole = Sequences.from_lists(map(str.split, trips), np.array(list(trips.values()), dtype=float))
    if level is None:
        return Dataset(name="town", network=network, sequences=whole)
    return Dataset(name="town", network=network, counters=count_trips(whole, level, network))


def flows(scenario):
    after = zip(scenario.network.links, scenario.after.round(6), strict=True)
    return {link: vehicles for link, vehicles in after if vehicles}


# From b to d: straight, by c, or slowly by e.
TOWN = streets(ab=1, bd=1, bc=2, cd=2, be=5, ed=5, df=1, dg=1)
TRIPS = {"ab bd df": 60, "ab bd dg": 20, "ab be ed df": 15, "ab be ed dg": 5}
LEVELS = [None, "link", "turn", "turn2", "entry"]


@pytest.mark.parametrize("level", LEVELS)
def test_only_the_trips_on_a_closed_street_move_and_they_take_the_fastest_way(level):
    found = veilflow.what_if(traffic(TOWN, TRIPS, level), close=["bd"], model="local")
    assert flows(found) == {"ab": 100, "bc": 80, "cd": 80, "be": 20, "ed": 20, "df": 75, "dg": 25}
    assert found.summary == "Of 100 trips, 80 are re-routed and 0 have no way out."
    assert [(row["symbol"], row["status"], row["change"]) for row in found.records()] == [
        ("bd", "closed", -80),
        ("bc", "open", 80),
        ("cd", "open", 80),
    ]
    assert veilflow.pattern_support(found.remaining, ["bc", "df"]) == pytest.approx(0.6)
    assert ["ab", "bc", "cd", "df"] in found.routes().to_frame()["pattern"].tolist()


@pytest.mark.parametrize("level", LEVELS)
def test_trips_with_no_way_out_are_counted_and_leave_the_streets(level):
    found = veilflow.what_if(traffic(TOWN, TRIPS, level), close=["dg", "bd"], model="local")
    assert flows(found) == {"ab": 75, "bc": 60, "cd": 60, "be": 15, "ed": 15, "df": 75}
    facts = found.to_dict()
    assert facts["stranded_from"] == [{"junction": "a", "trips": pytest.approx(25)}]
    assert facts["stranded_to"] == [{"junction": "g", "trips": pytest.approx(25)}]
    assert (found.rerouted, found.remaining.trips) == pytest.approx((60, 75))


@pytest.mark.parametrize("level", LEVELS)
def test_closing_the_only_way_in_leaves_no_routes(level):
    found = veilflow.what_if(traffic(TOWN, TRIPS, level), close="ab")
    assert (flows(found), found.stranded) == ({}, pytest.approx(100))
    with pytest.raises(InputError, match="No trip is left"):
        found.routes()


def test_a_detour_takes_no_forbidden_turn():
    turns = [turn for turn in TOWN.allowed_turns.tolist() if turn != [3, 7]]
    found = veilflow.what_if(traffic(replace(TOWN, turns=np.array(turns)), TRIPS), close=["bd"])
    assert (flows(found)["cd"], flows(found)["ed"]) == (60, 40)


def test_a_reversed_street_carries_detours_the_other_way():
    network = streets(ab=1, bc=1, ac=9, ca=1, cd=9, db=9)
    data = traffic(network, {"ab bc": 10, "ca ab": 4})
    found = veilflow.what_if(data, close=["ab"], reverse=["bc"])
    assert flows(found) == {"ac": 10, "bc (reversed)": 4}
    assert {row["symbol"]: row["status"] for row in found.records()}["bc (reversed)"] == "reversed"
    # The other side of a two-way street is there already.
    assert veilflow.what_if(data, reverse=["ac"]).network is network


def test_a_trip_that_meets_a_closed_street_on_a_loop_moves_once():
    rows = [(None, "a", None, 100), ("a", "b", "ab", 100), ("b", "c", "bc", 200)]
    rows += [("c", "b", "cb", 100), ("c", "d", "cd", 100), ("d", None, None, 100)]
    network = streets(ab=1, bc=1, cb=1, cd=1)
    data = Dataset(name="loop", network=network, counters=Counters.from_rows(rows))
    found = veilflow.what_if(data, close=["cb"], model="paper")
    assert found.rerouted == pytest.approx(50)
    assert flows(found) == {"ab": 100, "bc": 100, "cd": 100}


def random_town(seed, *, one_way):
    """With `one_way`, trips only climb the alphabet, so that their counters have no cycle."""
    random, names = np.random.default_rng(seed), "abcdefghi"
    pairs = [a + b for a in names for b in names if a != b and random.random() < 0.35]
    network = streets(**{pair: random.uniform(1, 9) for pair in pairs})
    turns = network.allowed_turns[random.random(len(network.allowed_turns)) < 0.8]
    usable = [link for link, pair in enumerate(pairs) if pair[0] < pair[1] or not one_way]
    trips = {}
    for _ in range(40):
        trip = [random.choice(usable)]
        while random.random() < 0.8 and (
            onward := [b for a, b in turns if a == trip[-1] and b in usable]
        ):
            trip.append(random.choice(onward))
        trips[" ".join(pairs[link] for link in trip)] = random.integers(1, 30)
    return replace(network, turns=turns), trips, random.choice(pairs, 4, replace=False).tolist()


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_re_routing_trip_by_trip(seed, level):
    network, trips, closed = random_town(seed, one_way=level is not None)
    data = traffic(network, trips, level)
    listed = [(trip.split(), count) for trip, count in trips.items()]
    if level:
        listed = all_trips(veilflow.automaton_of(data, model="paper"))
    after, rerouted, stranded = after_closing(network, listed, closed)
    found = veilflow.what_if(data, close=closed, model="paper")
    assert found.after == pytest.approx(after, abs=1e-8)
    assert (found.rerouted, found.stranded) == pytest.approx((rerouted, stranded), abs=1e-8)


def assert_conserved(found):
    """Each junction keeps its entries and exits but for the stranded, and what comes in leaves."""
    network = found.network

    def at(ends, values):
        return np.bincount(ends, values, len(network.junctions))

    _, entries, exits = link_flows(found.automaton, network)
    entries = at(network.tail, entries) - found.stranded_from
    exits = at(network.head, exits) - found.stranded_to
    remaining, starts, ends = link_flows(found.remaining, network)
    assert remaining == pytest.approx(found.after, abs=1e-5)
    assert at(network.tail, starts) == pytest.approx(entries, abs=1e-5)
    assert at(network.head, ends) == pytest.approx(exits, abs=1e-5)
    assert at(network.head, found.after) + entries == pytest.approx(
        at(network.tail, found.after) + exits, abs=1e-5
    )
    assert not found.after[found.change.closed].any()


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("seed", range(12))
def test_no_traffic_is_made_or_lost_on_networks_with_cycles(seed, level):
    network, trips, links = random_town(seed, one_way=False)
    data = traffic(network, trips, level)
    assert_conserved(veilflow.what_if(data, close=links[:2], reverse=links[2:], model="paper"))


@pytest.mark.parametrize("level", [None, "turn"])
@pytest.mark.parametrize("seed", range(12))
def test_pooled_origins_keep_their_ends_and_strand_the_same_trips(seed, level, monkeypatch):
    network, trips, closed = random_town(seed, one_way=False)
    data = traffic(network, trips, level)
    exact = veilflow.what_if(data, close=closed, model="local")
    monkeypatch.setattr(detours, "SEARCH_WORK", len(network.links))
    pooled = veilflow.what_if(data, close=closed, model="local")
    assert_conserved(pooled)
    assert pooled.stranded_from == pytest.approx(exact.stranded_from, abs=1e-8)
    assert any("smallest origins" in notice for notice in pooled.notices)


@pytest.mark.parametrize("seed", range(6))
def test_states_that_remember_a_destination_agree_with_re_routing_trip_by_trip(seed):
    network, trips, closed = random_town(seed, one_way=True)
    rows = []
    for trip, count in trips.items():
        links = trip.split()
        states = [f"{link} to {links[-1]}" for link in ("start", *links)]
        rows += zip([None, *states], [*states, None], [None, *links, None], repeat(count))
    data = Dataset(name="town", network=network, counters=Counters.from_rows(rows))
    listed = all_trips(veilflow.automaton_of(data, model="paper"))
    found = veilflow.what_if(data, close=closed, model="paper")
    assert found.after == pytest.approx(after_closing(network, listed, closed)[0], abs=1e-8)


def test_traffic_is_conserved_with_fitted_destinations(real_data):
    data = veilflow.read(real_data / "roads/tntp/SiouxFalls")
    found = veilflow.what_if(data, close=["15-19", "19-15"], reverse=["10-9"])
    assert len(found.automaton.states) > 2 * len(data.network.links)
    assert_conserved(found)
    assert found.remaining.trips == pytest.approx(360_600)


def test_no_change_changes_nothing():
    found = veilflow.what_if(veilflow.example("helsinki"))
    assert (len(found), found.rerouted, found.stranded) == (0, 0, 0)


def test_the_downloads_hold_the_change_and_its_assumption():
    found = veilflow.what_if(veilflow.example("helsinki"), reverse=["122869888"])
    assert_conserved(found)
    assert b"fastest open route" in EXPORTS["csv"](found)
    assert EXPORTS["xlsx"](found).startswith(b"PK")
    drawn = json.loads(EXPORTS["geojson"](found))
    assert drawn["settings"]["reverse"] == ["122869888"]
    assert [feature["properties"] for feature in drawn["features"]] == found.records()


def test_what_cannot_be_done_is_refused(monkeypatch):
    data = traffic(TOWN, TRIPS, "turn")
    with pytest.raises(ParameterError, match="no link with the id xy"):
        veilflow.what_if(data, close=["xy"])
    with pytest.raises(ParameterError, match="bd cannot be both"):
        veilflow.what_if(data, close=["bd"], reverse=["bd"])
    with pytest.raises(InputError, match="needs a network"):
        veilflow.what_if(veilflow.example("shop"), close=["/"])
    monkeypatch.setattr(displaced, "MOST_WORK", 1)
    with pytest.raises(LimitError, match="Close fewer"):
        veilflow.what_if(data, close=["bd"])
