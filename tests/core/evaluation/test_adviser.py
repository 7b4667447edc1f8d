import json
import shlex

import numpy as np
import pytest

import veilflow
from veilflow.core.analysis.rules import public_baskets
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.evaluation.adviser import advise
from veilflow.core.evaluation.forecast import Forecaster
from veilflow.core.evaluation.length_groups import LengthGroups
from veilflow.core.evaluation.spending import mechanism_for
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import preview

from experiments.srrcr_adviser import REAL_FILES, gain_over_mask, simulate
from oracles.rules import baskets_of, clear_itemsets, enumerated_epsilon


def sessions(rows, items=24):
    """Visitors of three tastes, some far keener than others."""
    generator = np.random.default_rng(0)
    chances = 0.5 / (np.arange(items) + 2) * np.where(np.arange(items) % 3 == [[0], [1], [2]], 4, 1)
    keenness = generator.gamma(3, 1 / 3, (rows, 1))
    held = generator.random((rows, items)) < chances[generator.integers(3, size=rows)] * keenness
    return [[f"p{item}" for item in np.flatnonzero(row)] or ["p0"] for row in held]


@pytest.fixture(scope="module")
def data():
    return veilflow.read(sessions(10_000))


def assert_as_predicted(data, advice, draws):
    *scores, error, bias = simulate(public_baskets(data), advice, draws)
    expected = advice.expected
    assert scores == pytest.approx([expected.precision, expected.recall, expected.f1], abs=0.04)
    assert error == pytest.approx(expected.pairs.standard_error, rel=0.1)
    assert bias == pytest.approx(expected.pairs.bias, abs=0.2 * error)


@pytest.mark.parametrize(
    ("unit", "epsilon"),
    [("item", 0.6), ("item", 1.2), ("item", 3), ("session", 6), ("session", 20)],
)
def test_predictions_match_simulation(data, unit, epsilon):
    assert_as_predicted(data, advise(data, support=0.02, epsilon=epsilon, unit=unit), 25)


@pytest.mark.parametrize(("unit", "epsilon"), [("item", 2), ("session", 16)])
def test_predictions_match_simulation_on_groceries(real_data, unit, epsilon):
    groceries = veilflow.read(real_data / REAL_FILES["Groceries"])
    assert_as_predicted(groceries, advise(groceries, support=0.01, epsilon=epsilon, unit=unit), 10)


def test_the_error_on_items_is_that_of_binomial_counts():
    advice = advise(veilflow.read([["a"], ["b"]] * 500), epsilon=1)
    flip = 1 / (1 + np.e)
    expected = (flip * (1 - flip) / 1_000) ** 0.5 / (1 - 2 * flip)
    assert advice.expected.items.standard_error == pytest.approx(expected)


@pytest.mark.parametrize("support", [0.3, 0.1, 0.03, 0.01])
def test_every_frequent_itemset_is_among_the_candidates(support):
    rows = sessions(300, items=9)
    forecaster = Forecaster.of(
        LengthGroups.of(baskets_of(rows), np.arange(9)), support=support, max_length=9
    )
    assert forecaster.frequent == len(clear_itemsets(rows, support - 1e-12))


@pytest.mark.parametrize("unit", ["item", "session"])
@pytest.mark.parametrize("target", [{"f1": 0.8}, {"margin": 0.01}, {"f1": 0.7, "margin": 0.02}])
def test_the_epsilon_for_a_target_is_the_least_that_reaches_it(data, unit, target):
    advice = advise(data, support=0.02, unit=unit, **target)
    assert advice.reached
    assert advice.epsilon == advice.least_epsilon
    less = advise(data, support=0.02, unit=unit, epsilon=0.89 * advice.epsilon, **target)
    assert not less.reached
    enough = advise(data, support=0.02, unit=unit, epsilon=advice.epsilon, **target)
    assert enough.sessions_needed <= 10_000 < less.sessions_needed
    *_, f1, error, bias = simulate(public_baskets(data), advice, 10)
    assert f1 > target.get("f1", 0) - 0.03
    assert bias + 1.96 * error < 1.1 * target.get("margin", 1)


def test_the_sessions_said_to_be_needed_reach_the_target():
    rows = sessions(1_000)
    needed = advise(veilflow.read(rows), support=0.0205, epsilon=1, f1=0.8).sessions_needed
    more = veilflow.read(rows * round(needed / 1_000))
    f1 = simulate(public_baskets(more), advise(more, support=0.0205, epsilon=1), 10)[2]
    assert needed > 10_000
    assert f1 == pytest.approx(0.8, abs=0.03)


def test_a_sample_of_the_size_said_to_be_needed_finds_what_all_sessions_hold():
    rows = sessions(20_000)
    data, asked = veilflow.read(rows), {"support": 0.05, "max_length": 3}
    needed = advise(data, epsilon=6, f1=0.9, **asked).sessions_needed
    truth = {frozenset(one["items"]) for one in veilflow.mine_itemsets(data, **asked).records()}
    scores = []
    for seed in range(20):
        sample = [rows[row] for row in np.random.default_rng(seed).permutation(20_000)[:needed]]
        release = preview(baskets_of(sample), Mechanism.for_epsilon(6), seed=seed)
        found = {frozenset(one["items"]) for one in mine_itemsets(release, **asked).records()}
        scores.append(2 * len(found & truth) / (len(found) + len(truth)))
    assert needed < 10_000
    assert np.mean(scores) == pytest.approx(0.9, abs=0.03)


def test_a_target_out_of_reach_says_so(data):
    advice = advise(data, unit="session", margin=1e-7, epsilon=0.5)
    assert (advice.least_epsilon, advice.sessions_needed, advice.reached) == (None, None, False)
    assert "out of reach" in advice.summary
    assert "no realistic number of sessions" in advice.summary


def test_items_too_rare_to_be_released_count_as_missed():
    data = veilflow.read([["a"]] * 6 + [["b"]] * 4)
    assert advise(data, support=0.3, epsilon=20).expected.recall == pytest.approx(0.5)


@pytest.mark.parametrize("epsilon", [0.7, 5, 33.3, 100])
def test_following_the_flags_stays_within_the_epsilon(data, epsilon):
    advice = advise(data, epsilon=epsilon, unit="session")
    words = shlex.split(advice.flags)
    options = {
        flag[2:].replace("-", "_"): v for flag, v in zip(words[::2], words[1::2], strict=True)
    }
    release = veilflow.randomize(data, **options)
    assert release.mechanism == advice.mechanism
    assert 0.995 * epsilon < release.row_epsilon <= epsilon
    assert json.loads(json.dumps(advice.to_dict(), allow_nan=False))["flags"] == advice.flags


def test_advice_that_a_release_would_refuse_says_so(data):
    assert "would be refused" in advise(data, epsilon=0.01).summary


def test_with_nothing_to_find_no_target_is_met(data):
    advice = advise(data, f1=0.9, support=1)
    assert (advice.reached, advice.least_epsilon) == (False, None)
    assert "No item reaches" in advice.summary


@pytest.mark.parametrize("frequency", [0.5, 0.05, None])
@pytest.mark.parametrize("longest", [None, 1, 2])
def test_a_sessions_epsilon_holds_by_enumeration(frequency, longest):
    table = {"columns": 5, "longest": longest, "frequency": frequency}
    mechanism = mechanism_for(3, unit="session", **table)
    assert 3 - 1e-6 < enumerated_epsilon(mechanism, 5, longest) <= 3
    assert mechanism_for(3, unit="item", **table) == Mechanism.for_epsilon(3)


def test_the_best_mechanism_halves_masks_error_on_sparse_pairs():
    assert gain_over_mask(0.005, 4, draws=2) > 2


def test_unfit_questions_are_refused(data):
    for question in ({}, {"epsilon": 21}, {"f1": 0}, {"epsilon": 1, "unit": "person"}):
        with pytest.raises(ParameterError):
            advise(data, **question)
    with pytest.raises(InputError, match="whole sessions"):
        advise(veilflow.count(data), epsilon=1)
    with pytest.raises(LimitError, match="Raise the support"):
        advise(veilflow.read([list(map(str, range(700)))] * 5), epsilon=1)


def test_advice_does_not_depend_on_the_supports_asked_for_before():
    rows = veilflow.example("shop").sequences.to_lists(5_000)
    used = veilflow.read(rows)
    for support in (0.1, 0.02, 0.05, 0.005, 0.3, 0.01):
        asked = {"support": support, "epsilon": 6, "unit": "session", "f1": 0.8}
        assert veilflow.advise(used, **asked) == veilflow.advise(veilflow.read(rows), **asked)
