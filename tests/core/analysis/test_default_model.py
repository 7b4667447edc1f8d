"""What `model="auto"` does with a road network."""

import numpy as np
import pytest

import veilflow
from veilflow.core.analysis.counts import fit_of
from veilflow.core.dataset import Dataset
from veilflow.core.formats.sources import Source
from veilflow.core.progress import watching
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts
from veilflow.core.sequences import Sequences


def town(links, **more):
    junctions = sorted({junction for link in links for junction in link})
    tail, head = (np.array([junctions.index(link[end]) for link in links]) for end in (0, 1))
    return Network(junctions=tuple(junctions), links=tuple(links), tail=tail, head=head, **more)


def counted(links, volume, **ends):
    ends = {name: np.array(values, dtype=float) for name, values in ends.items()}
    counts = StreetCounts(volume=np.array(volume, dtype=float), **ends)
    return Dataset(name="town", network=town(links), periods=(counts,))


def support(data, pattern, **counting):
    return veilflow.pattern_support(veilflow.automaton_of(data, **counting), pattern.split())


def test_counts_that_agree_are_met_exactly():
    fork = counted(["AB", "BC", "BD"], [100, 70, 30])
    assert "head for an exit" in veilflow.automaton_of(fork).assumption
    assert support(fork, "AB BC") == pytest.approx(0.7, abs=1e-9)
    chosen = veilflow.select_link(counted(["AB", "BC", "CD"], [40, 40, 40]), ["BC"])
    assert chosen.flow == pytest.approx([40, 40, 40], abs=1e-7)


def test_through_traffic_does_not_turn_back():
    street = counted(["AB", "BA"], [50, 50], entries=[50, 50], exits=[50, 50])
    assert support(street, "AB BA") == 0
    assert support(street, "AB BA", model="paper") == pytest.approx(0.1875)


@pytest.mark.parametrize(("level", "vehicles"), [("link", 10), ("turn", 1)])
def test_a_district_keeps_every_street_count(level, vehicles):
    helsinki = veilflow.example("helsinki")
    fit = fit_of(helsinki, counters=level)
    assert fit.fitted.volume == pytest.approx(veilflow.survey_of(helsinki).volume, abs=vehicles)
    assert fit.automaton is veilflow.automaton_of(helsinki, counters=level)


def test_counters_with_more_memory_are_taken_as_counted():
    assert fit_of(veilflow.example("helsinki"), counters="entry") is None


@pytest.mark.parametrize(("trip", "is_fitted"), [(["AB", "BC"], True), (["AB", "CD"], False)])
def test_trips_that_break_the_maps_rules_keep_their_routes(trip, is_fitted):
    banned = town(["AB", "BC", "CD"], turns=np.array([[1, 2]]))
    data = Dataset(name="town", network=banned, sequences=Sequences.from_lists([trip] * 9))
    assert support(data, " ".join(trip)) == pytest.approx(1)
    assert (fit_of(data) is not None) == is_fitted


def test_a_watcher_sees_the_fit_and_can_cancel_it():
    fork, seen = counted(["AB", "BC", "BD"], [100, 70, 30]), []

    def cancel(work, done):
        raise KeyboardInterrupt

    with watching(cancel), pytest.raises(KeyboardInterrupt):
        veilflow.automaton_of(fork)
    with watching(lambda work, done: seen.append(done)):
        veilflow.automaton_of(fork)
    assert (seen[0], seen[-1]) == (0, 1)


def typed(*tables):
    files = (Source.from_bytes(f"{n}.csv", text.encode()) for n, text in enumerate(tables))
    return veilflow.read(*files)


def test_no_trip_returns_to_its_own_gate_where_the_counts_need_none():
    street = typed(
        "from,to,symbol,count\n,A,,50\n,C,,50\nA,B,e1,50\nB,C,e2,50\nC,B,w2,50\nB,A,w1,50\n"
        "A,,,50\nC,,,50\n",
        "id,x,y\nA,0,0\nB,100,0\nC,200,0\n",
    )
    assert support(street, "e1 e2") == pytest.approx(0.5, abs=1e-6)
    assert support(street, "e1 w1") == 0


def test_two_way_counts_with_no_gates_listed_keep_all_their_trips():
    arms = {"A": (500, 400), "C": (400, 480), "N": (100, 120), "S": (100, 100)}
    rows = "".join(f"{a},B,{a}in,{i}\nB,{a},{a}out,{o}\n" for a, (i, o) in arms.items())
    crossroads = typed("from,to,symbol,count\n" + rows)
    assert veilflow.mine_routes(crossroads).trips == 1100
    assert support(crossroads, "Ain Aout") == pytest.approx(0, abs=1e-3)
    main = veilflow.mine_routes(typed("from,to,symbol,count\nA,B,Main,80\nB,A,Main,20\n"))
    assert main.to_frame()["trips"].tolist() == pytest.approx([80, 20])


def test_one_name_on_both_directions_is_one_symbol_without_a_map_and_says_so():
    counts = "from,to,symbol,count\n,W,,80\n,E,,20\nW,E,Main,80\nE,W,Main,20\nE,,,80\nW,,,20\n"
    merged = veilflow.mine_routes(typed(counts))
    assert [(row["pattern"], row["trips"]) for row in merged.records()] == [(["Main"], 100)]
    assert "Both directions count as one for Main." in merged.notices[0]
    for apart in (
        typed(counts.replace("E,W,Main", "E,W,Back")),
        typed(counts, "id,x,y\nW,0,0\nE,99,0\n"),
    ):
        found = veilflow.mine_routes(apart)
        assert found.to_frame()["trips"].tolist() == pytest.approx([80, 20])
        assert not any("Both directions" in notice for notice in found.notices)


def test_the_letters_of_an_automaton_are_not_taken_for_streets():
    assert not veilflow.automaton_of(veilflow.example("figure1")).notices


@pytest.mark.parametrize("counted", ["link", "turn", "turn2", "entry"])
def test_a_level_that_saved_counters_lack_gets_a_notice(counted, tmp_path):
    trips = veilflow.read([["a", "b", "c"]] * 70 + [["d", "b", "a"]] * 30)
    veilflow.save_counters(veilflow.count(trips, counters=counted), tmp_path / "counters.csv")
    saved = veilflow.read(tmp_path / "counters.csv")
    for asked in ("auto", "link", "turn", "turn2", "entry"):
        notices = " ".join(veilflow.mine_routes(saved, counters=asked).notices)
        assert (f"at the level {counted}," in notices) == (asked not in ("auto", counted))
        assert "not used" not in " ".join(veilflow.mine_routes(trips, counters=asked).notices)


def test_street_counts_have_no_memory_to_choose():
    streets = typed("from,to,symbol,count\nA,B,Main,80\nB,A,Main,20\n")
    for result in (
        veilflow.mine_routes(streets, counters="turn2"),
        veilflow.what_if(streets, close=["Main (A-B)"], counters="turn2"),
        veilflow.simulate(streets, trips=10, counters="turn2"),
    ):
        assert any("counters = turn2 needs whole trips" in notice for notice in result.notices)
