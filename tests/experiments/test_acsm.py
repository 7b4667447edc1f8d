"""What docs/papers.md says of the first paper, on small samples and without Java."""

from collections import Counter

import numpy as np
import pytest

import veilflow
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import OUTSIDE, SILENT

from experiments import acsm
from experiments.acsm_data import random_automaton, sample_and_count, traffic_miner


@pytest.fixture(scope="module")
def town():
    return veilflow.example("helsinki")


def test_the_counters_are_those_of_a_walk_along_each_trip():
    automaton = random_automaton(10, seed=3)
    trips, counters = sample_and_count(automaton, 200, seed=3)
    moves = zip(automaton.source, automaton.symbol, automaton.target, strict=True)
    name, letters = automaton.states, automaton.symbols
    after = {(name[state], letters[symbol]): name[target] for state, symbol, target in moves}
    walked = Counter()
    for trip in trips.to_lists():
        state = "0"
        for letter in trip:
            walked[state, letter] += 1
            state = after[state, letter]
        walked[state, None] += 1
    rows = zip(counters.source, counters.symbol, counters.count, strict=True)
    assert walked == {
        (counters.states[state], None if symbol == SILENT else counters.symbols[symbol]): count
        for state, symbol, count in rows
        if state != OUTSIDE and count
    }


def test_supports_converge_only_on_the_states_that_made_the_trips():
    generating, on_states, on_pairs = acsm.figure_2(10, sizes=(60, 6_000), draws=4).values()
    # A hundred times the trips leave a tenth of a sampling error.
    assert generating[1] < generating[0] / 5
    assert on_states[1] < on_states[0] / 5
    assert on_pairs[1] > 2 * on_states[1]


def test_the_number_of_trips_is_exact_until_counters_fail(town):
    sampled, counted, exact, dead = acsm.figure_3(town, sizes=(1_000,), draws=4).values()
    assert 0.005 < sampled[0] < 0.08
    assert [counted[0], exact[0]] == pytest.approx([0, 0], abs=1e-9)
    assert dead[0] > 0.03


def test_each_of_the_papers_tests_acts_at_one_end_only(town):
    few, many = acsm.figure_5(town, 100, 0.05), acsm.figure_5(town, 20_000, 0.05)
    assert few["α₁ 0.1%"] < few["α₁ 5%"] == few["χ², α₂ 50%"] == few["No test"]
    assert many["α₁ 0.1%"] == many["No test"] > 1_000 * many["χ², α₂ 0.1%"]


def test_larger_samples_cover_more_of_the_automatons_patterns(town):
    trips, counters = traffic_miner(town, 20_000)
    # SPMF's SPAM never returns from a file with an empty sequence.
    assert trips.lengths.min() > 0
    automaton = Automaton.from_counters(counters)
    small, large = (np.mean(acsm.covers(automaton, size, draws=3)) for size in (100, 20_000))
    assert small < 0.8 < 0.9 < large


def test_the_papers_model_misses_most_routes_of_drivers_with_destinations(town):
    recall = {row[:2]: row[4] for row in acsm.against_the_cars(town)}
    assert recall["Draw at each crossroads", "The paper's"] > 0.9
    assert recall["Have destinations", "The paper's"] < 0.3
