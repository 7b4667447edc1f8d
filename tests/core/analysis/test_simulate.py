from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.formats.trip_files import writer_for
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.scenarios.flows import link_flows
from veilflow.core.routes.street_counts import StreetCounts
from veilflow.core.sequences import Sequences

TOWN = veilflow.example("helsinki")
BARE = Dataset(name="map", network=TOWN.network)
DRIVERS = ["destinations", "junctions"]


def shares(data):
    automaton = veilflow.automaton_of(data, model="paper")
    return np.array(link_flows(automaton, data.network)) / automaton.trips


@pytest.mark.parametrize("drivers", DRIVERS)
@pytest.mark.parametrize("data", [TOWN, BARE], ids=["counted", "bare"])
def test_trips_follow_allowed_turns_and_repeat_with_their_seed(data, drivers):
    first, same, other = (
        veilflow.simulate(data, trips=700, seed=seed, drivers=drivers).sequences.to_lists()
        for seed in (3, 3, 4)
    )
    links = TOWN.network.links
    allowed = {(links[a], links[b]) for a, b in TOWN.network.allowed_turns}
    assert len(first) == 700
    assert first == same != other
    assert {turn for trip in first for turn in pairwise(trip)} <= allowed


def test_junction_draws_give_the_counts_back():
    simulated = veilflow.simulate(TOWN, trips=100_000, drivers="junctions")
    assert shares(simulated) == pytest.approx(shares(TOWN), abs=0.008)


def test_drivers_with_destinations_use_the_datas_entries_and_exits():
    first = TOWN.sequences.take(np.argsort(-TOWN.sequences.weights)[:5])
    data = replace(TOWN, sequences=first)
    _, entries, exits = shares(veilflow.simulate(data, trips=50_000))
    assert entries == pytest.approx(shares(data)[1], abs=0.01)
    assert np.array_equal(exits > 0, shares(data)[2] > 0)


def test_the_first_trips_are_a_fair_sample_of_all():
    simulated = veilflow.simulate(BARE, trips=40_000)
    early = replace(simulated, sequences=simulated.sequences.take(np.arange(4_000)))
    assert shares(early) == pytest.approx(shares(simulated), abs=0.03)


def test_counts_that_give_no_routes_are_set_aside_with_a_notice():
    volume = np.full(len(TOWN.network.links), np.nan)
    volume[0] = 10
    simulated = veilflow.simulate(replace(BARE, periods=(StreetCounts(volume=volume),)), trips=50)
    assert simulated.sequences.to_lists() == veilflow.simulate(BARE, trips=50).sequences.to_lists()
    assert "does not use the data's counts" in simulated.notices[0]


def test_what_cannot_be_simulated_is_refused(monkeypatch):
    with pytest.raises(ParameterError, match="from 1 to 2,000,000"):
        veilflow.simulate(TOWN, trips=2_000_001)
    with pytest.raises(InputError, match="need a network"):
        veilflow.simulate(veilflow.example("figure1"), drivers="destinations")
    monkeypatch.setattr("veilflow.core.analysis.simulation.MOST_STEPS", 1_000)
    for drivers in DRIVERS:
        with pytest.raises(LimitError, match="Ask for fewer than"):
            veilflow.simulate(TOWN, trips=500, drivers=drivers)


def written(trips, path):
    path.write_bytes(writer_for(path)(trips))
    return path


@pytest.mark.parametrize("name", ["trips.rou.xml", "counts.csv", "paths.txt"])
def test_each_file_reads_back_with_its_network(name, real_data, tmp_path):
    network = real_data / "sumo/bologna-acosta/acosta_buslanes.net.xml"
    simulated = veilflow.simulate(veilflow.read(network), trips=2_000)
    back = veilflow.read(network, written(simulated.sequences, tmp_path / name))
    assert veilflow.automaton_of(back, model="paper").trips == 2_000
    assert shares(back) == pytest.approx(shares(simulated))
    if back.sequences:
        assert back.sequences.to_lists() == simulated.sequences.to_lists()


def test_awkward_ids_stay_as_they_are(tmp_path):
    trips = [["#1", "a>b", 'say "x"'], ["Töölö, 2", "<&>"], ["a>b", "#1"], ["1;2"]]
    paths = written(Sequences.from_lists(trips), tmp_path / "paths.txt")
    assert veilflow.read(paths).sequences.to_lists() == trips
    unspaced = [[name.replace(" ", "") for name in trip] for trip in trips]
    routes = written(Sequences.from_lists(unspaced), tmp_path / "trips.xml")
    assert veilflow.read(routes).sequences.to_lists() == unspaced
    with pytest.raises(InputError, match="SUMO does not allow"):
        written(Sequences.from_lists(trips), routes)
    with pytest.raises(ParameterError, match="must end in"):
        writer_for(Path("trips.json"))


def test_a_trip_that_leaves_where_it_enters_is_not_drawn():
    rows = [(None, "0", None, 100), ("0", None, None, 60), ("0", "1", "a", 30), ("0", "1", "b", 10)]
    data = Dataset(name="idle", counters=Counters.from_rows([*rows, ("1", None, None, 40)]))
    trips = veilflow.simulate(data, trips=10_000).sequences.to_lists()
    assert trips.count(["a"]) + trips.count(["b"]) == 10_000
    assert trips.count(["a"]) == pytest.approx(7_500, abs=200)


def test_the_command_writes_the_librarys_trips_and_refuses_too_many(tmp_path):
    output = tmp_path / "paths.txt"
    command = ["simulate", "example:helsinki", "--drivers", "junctions", "-o", str(output)]
    refused = CliRunner().invoke(main, [*command, "--trips", "1e9"])
    assert (refused.exit_code, output.exists()) == (2, False)
    assert CliRunner().invoke(main, [*command, "--trips", "300", "--seed", "5"]).exit_code == 0
    expected = veilflow.simulate(TOWN, trips=300, seed=5, drivers="junctions").sequences
    assert veilflow.read(output).sequences.to_lists() == expected.to_lists()
