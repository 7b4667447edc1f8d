from dataclasses import replace

import numpy as np
import pytest

import veilflow
from veilflow.core.errors import InputError
from veilflow.core.routes.counts.survey import Status


def opened(real_data, folder, *without):
    files = sorted((real_data / folder).iterdir())
    skipped = (*without, "geojson", "detectors")
    return veilflow.read(*[file for file in files if not any(s in file.name for s in skipped)])


@pytest.mark.parametrize(
    ("town", "without", "trips", "gates"),
    [
        ("Anaheim", (), 104_694.4, "trips file"),
        ("Anaheim", ("trips",), 104_694.4, "zones"),
        ("SiouxFalls", (), 360_600, "trips file"),
        ("Barcelona", (), 184_679.56, "trips file"),
        ("Barcelona", ("trips",), 184_679.56, "zones"),
        ("chicago-regional", (), 1_315_989.74, "zones"),
    ],
)
def test_modelled_flows_give_their_trips_and_volumes(real_data, town, without, trips, gates):
    data = opened(real_data, f"roads/tntp/{town}", *without)
    survey = veilflow.survey_of(data)
    assert survey.notices == (survey.gates,)
    assert gates in survey.gates
    for model in ("local", "paper"):
        automaton = veilflow.automaton_of(data, model=model)
        assert automaton.trips == pytest.approx(trips, abs=0.01)
        assert automaton.expected * trips == pytest.approx(data.periods[0].volume, abs=0.01)
    assert len(veilflow.mine_routes(data, model="local", support=0.01, max_length=3))


def test_links_hidden_in_a_real_town_are_inferred_as_they_were(real_data):
    data = opened(real_data, "roads/tntp/Barcelona")
    truth = data.periods[0]
    hidden = np.random.default_rng(0).random(len(truth.volume)) < 0.3
    counts = replace(truth, volume=np.where(hidden, np.nan, truth.volume))
    survey = veilflow.survey_of(replace(data, periods=(counts,)))
    inferred = survey.status == Status.INFERRED
    assert inferred.sum() > 100
    assert survey.volume[inferred] == pytest.approx(truth.volume[inferred], abs=1e-3)
    assert survey.trips == pytest.approx(184_679.56, abs=0.01)


@pytest.mark.parametrize("folder", ["roads/gmns/bullhead", "roads/turn-counts/bullhead"])
def test_bullhead_gives_routes_and_says_that_it_does_not_balance(real_data, folder):
    data = opened(real_data, folder)
    found = veilflow.mine_routes(data)
    assert len(found)
    assert "668 arrive and 8,213 leave, a gap of 7,545, the largest of 14" in " ".join(
        found.notices
    )
    balanced = veilflow.automaton_of(data, model="local", balance="least-squares")
    assert balanced.estimated_trips == pytest.approx(balanced.trips)


@pytest.mark.parametrize(
    ("folder", "without", "explanation"),
    [
        ("roads/tntp/SiouxFalls", ("trips",), "Every node is a zone.*Open the trips file"),
        ("roads/tntp/Berlin-Friedrichshain", (), "no volumes.*Open the flow file"),
        ("roads/gmns/lima", (), "no volumes.*simulate"),
        ("roads/gmns/arlington", (), "no volumes.*simulate"),
        ("roads/gmns/cambridge_intersection", (), "no volumes.*simulate"),
        ("sumo/bologna-acosta", (".rou.",), "no traffic.*simulate"),
        ("sumo/berlin-doerpfeldstr", (".rou.",), "Too few links.*4 of 630, with 50 turning shares"),
    ],
)
def test_thin_data_gets_its_explanation_and_no_routes(real_data, folder, without, explanation):
    with pytest.raises(InputError, match=explanation):
        veilflow.mine_routes(opened(real_data, folder, *without))


def test_routes_opened_with_a_few_counts_are_what_is_mined(real_data):
    data = opened(real_data, "sumo/berlin-doerpfeldstr")
    assert (
        veilflow.automaton_of(data, model="local").trips == veilflow.survey_of(data).trips == 2218
    )
