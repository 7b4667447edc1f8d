import itertools
from dataclasses import replace

import numpy as np
import pytest

from veilflow.core.analysis.counts import automaton_of, survey_of
from veilflow.core.examples.helsinki import helsinki_streets
from veilflow.core.routes.balance import complete, flows
from veilflow.core.routes.counters import OUTSIDE, Counters
from veilflow.core.routes.counts.survey import Status
from veilflow.core.routes.simulation import drive_to_destinations
from veilflow.core.routes.street_counts import StreetCounts

from oracles.counts import balanced_counts, count_streets, dataset, determined_links, streets


def random_town(random):
    """Random streets with some turns banned, and the exact counts of trips between a few links."""
    pairs = ["".join(pair) for pair in itertools.permutations("ABCDEFGHI", 2)]
    links = random.choice(pairs, 20, replace=False).tolist()
    banned = [a + b[1] for a in links for b in links if a[1] == b[0] and random.random() < 0.2]
    network = streets(" ".join(links), banned=" ".join(banned))
    entries, exits = random.random((2, 20)) < 0.3
    entries[0] = exits[0] = True
    trips = drive_to_destinations(network, 300, seed=1, entries=entries, exits=exits)
    return network, count_streets(network, trips)


def thinned(values, share, random):
    return np.where(random.random(len(values)) < share, np.nan, values)


@pytest.mark.parametrize("seed", range(60))
def test_exactly_the_determined_links_are_inferred_and_equal_the_truth(seed):
    random = np.random.default_rng(seed)
    network, truth = random_town(random)
    counts = replace(
        truth,
        volume=thinned(truth.volume, random.uniform(0.3, 0.8), random),
        departed=None,
        arrived=None,
        turn_volume=thinned(truth.turn_volume, random.choice([0.7, 1]), random),
        turn_share=thinned(truth.turn_share, random.choice([0.6, 1]), random),
    )
    # With nothing but zeros there is no survey to make.
    counts.volume[truth.volume.argmax()] = truth.volume.max()
    survey = survey_of(dataset(network, counts))
    inferred = determined_links(network, counts) & np.isnan(counts.volume)
    assert (survey.status == Status.INFERRED).tolist() == inferred.tolist()
    assert survey.volume[inferred] == pytest.approx(truth.volume[inferred], abs=1e-6)
    assert not np.nan_to_num(survey.imbalance).any()


@pytest.mark.parametrize("seed", range(30))
def test_fitted_turns_are_allowed_and_carry_every_count(seed):
    network, truth = random_town(np.random.default_rng(seed))
    counts = StreetCounts(volume=truth.volume, departed=truth.departed, arrived=truth.arrived)
    fitted = survey_of(dataset(network, counts)).fitted
    moves = (fitted.source != OUTSIDE) & (fitted.target != OUTSIDE)
    used = set(zip(fitted.source[moves], fitted.target[moves], strict=True))
    assert used <= set(map(tuple, network.turns))
    for side in flows(fitted):
        assert side == pytest.approx(truth.volume, abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_least_squares_agrees_with_a_dense_solver(seed):
    random = np.random.default_rng(seed)
    ends = [None, *"ABCDEF"]
    pairs = [pair for pair in itertools.permutations(ends, 2) if random.random() < 0.35]
    pairs += itertools.pairwise([*ends, None])
    counters = Counters.from_rows(
        (a, b, a and b and a + b, float(random.choice([1, 3, 40, 500]))) for a, b in pairs
    )
    balanced, notices = complete(counters, "least-squares")
    expected = balanced_counts(counters.source, counters.target, counters.count)
    assert balanced.count == pytest.approx(expected, abs=1e-4)
    assert np.subtract(*flows(balanced)) == pytest.approx(0, abs=1e-6)
    assert "Least squares moved" in notices[-1]


@pytest.mark.parametrize("seed", range(40))
def test_wildly_wrong_counts_of_any_kind_give_balanced_flows_or_an_obstacle(seed):
    random = np.random.default_rng(seed)
    network, truth = random_town(random)

    def spoiled(values):
        return thinned(values * random.lognormal(0, 0.5, len(values)), 0.2, random)

    kinds = [(), ("departed", "arrived"), ("entries", "exits"), ("turn_volume",), ("turn_share",)]
    taken = {name: spoiled(getattr(truth, name)) for name in ("volume", *kinds[seed % 5])}
    survey = survey_of(
        dataset(network, StreetCounts(turns=truth.turns, **taken)), balance="least-squares"
    )
    assert (survey.counters is None) != (survey.obstacle is None)
    assert (np.nan_to_num(survey.volume) >= 0).all()
    if survey.counters is not None:
        assert np.subtract(*flows(survey.fitted or survey.counters)) == pytest.approx(0, abs=1e-3)


@pytest.fixture(scope="module")
def helsinki():
    network = helsinki_streets()
    counts = count_streets(network, drive_to_destinations(network, 5000, seed=1))
    return network, StreetCounts(volume=counts.volume, entries=counts.entries, exits=counts.exits)


def error(volume, truth):
    return np.abs(volume - truth.volume).sum() / truth.volume.sum()


def test_a_town_with_three_links_in_ten_missing_is_estimated_and_balances(helsinki):
    network, truth = helsinki
    volume = thinned(truth.volume, 0.3, np.random.default_rng(0))
    data = dataset(network, replace(truth, volume=volume))
    survey, automaton = survey_of(data), automaton_of(data, model="local")
    assert survey.coverage[Status.ESTIMATED] > 0
    assert error(survey.volume, truth) < 0.03
    assert automaton.expected * automaton.trips == pytest.approx(survey.volume, abs=1e-3)


def test_a_town_with_one_link_in_twenty_counted_gets_no_routes(helsinki):
    network, truth = helsinki
    volume = thinned(truth.volume, 0.95, np.random.default_rng(0))
    assert "Too few links" in survey_of(dataset(network, StreetCounts(volume=volume))).obstacle


@pytest.mark.parametrize("missing", [0, 0.3])
def test_balancing_a_noisy_town_balances_it_and_lowers_the_error(helsinki, missing):
    network, truth = helsinki
    random = np.random.default_rng(0)
    volume = thinned(truth.volume * random.normal(1, 0.1, len(truth.volume)), missing, random)
    data = dataset(network, replace(truth, volume=volume))
    raw, balanced = survey_of(data), survey_of(data, balance="least-squares")
    assert error(balanced.volume, truth) < 0.85 * error(raw.volume, truth)
    for side in flows(balanced.fitted):
        assert side == pytest.approx(balanced.volume, abs=1e-3)
