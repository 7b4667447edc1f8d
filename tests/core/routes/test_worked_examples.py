from itertools import product

import pytest
from scipy.stats import chi2

from veilflow.core.errors import ParameterError
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.mining import mine
from veilflow.core.routes.significance import acceptance_cut, proportion_floor, required_trips
from veilflow.core.routes.support import pattern_support

from oracles.automata import CHAIN, LOOP, ONE_STATE, SEVERAL_TARGETS, figure_one


def automaton(rows):
    return Automaton.from_counters(Counters.from_rows(rows))


def mined(rows, **settings):
    found = mine(automaton(rows), **{"show": "all", "alpha1": 1, **settings})
    return {"".join(row["pattern"]): row for row in found.records()}


@pytest.mark.parametrize("targets", list(product("012", repeat=2)))
def test_figure_one_gives_the_papers_value_whatever_the_omitted_targets(targets):
    assert pattern_support(automaton(figure_one(*targets)), ["a"]) == pytest.approx(
        0.634627, abs=5e-7
    )


@pytest.mark.parametrize(
    ("rows", "supports"),
    [
        (figure_one(), {"b": 0.592987, "ab": 0.439876, "ba": 0.496475, "aa": 0.469722}),
        (CHAIN, {"ab": 0.7, "ac": 0.49, "abc": 0.49}),
        (LOOP, {"aa": 0.2, "bc": 0.1}),
        (SEVERAL_TARGETS, {"a": 0.703704, "cc": 0.216608, "ab": 0.5, "abc": 0.232225}),
        (ONE_STATE, {"ab": 0.25}),
    ],
)
def test_supports(rows, supports):
    found = mined(rows, support=0.1, alpha2=1)
    for pattern, support in supports.items():
        assert found[pattern]["support"] == pytest.approx(support, abs=5e-7)
        assert pattern_support(automaton(rows), list(pattern)) == pytest.approx(support, abs=5e-7)


def test_impossible_patterns_have_no_support():
    assert pattern_support(automaton(CHAIN), ["b", "a"]) == 0
    assert pattern_support(automaton(CHAIN), ["a", "unknown"]) == 0


def test_the_majority_test_keeps_the_chain_and_drops_the_jump():
    every = mined(CHAIN, support=0.1, alpha2=1)
    p_values = [every[pattern]["p_value"] for pattern in ("ab", "bc", "ac")]
    assert p_values == pytest.approx([3.92507e-5, 5.46622e-4, 0.617823], rel=1e-5)
    assert set(mined(CHAIN, support=0.1)) == {"a", "b", "c", "ab", "bc", "abc"}


def test_the_published_chi_square():
    p_value = mined(CHAIN, support=0.1, alpha2=1, dependence="chi2")["ab"]["p_value"]
    assert chi2.isf(p_value, 7) == pytest.approx(84.294118, abs=5e-7)
    assert set(mined(CHAIN, support=0.1, dependence="chi2")) == {"a", "b", "c"}


def test_a_row_has_every_measure():
    rows = mined(CHAIN, support=0.1)
    assert rows["ab"] == {
        "pattern": ["a", "b"],
        "length": 2,
        "support": pytest.approx(0.7),
        "trips": pytest.approx(70),
        "low": pytest.approx(0.604151, abs=1e-6),
        "high": pytest.approx(0.781051, abs=1e-6),
        "confidence": pytest.approx(0.7),
        "lift": pytest.approx(1),
        "p_value": pytest.approx(3.92507e-5, rel=1e-5),
    }
    assert [rows["a"][key] for key in ("confidence", "lift", "p_value")] == [None] * 3


def test_a_support_equal_to_the_threshold_is_frequent():
    assert len(mined(LOOP, support=0.2, alpha2=1)) == 20


@pytest.mark.parametrize(
    ("rows", "length", "trips"), [(LOOP, 3.25, 100), (SEVERAL_TARGETS, 13 / 3, 15)]
)
def test_balanced_counters_give_back_the_number_of_trips(rows, length, trips):
    assert automaton(rows).mean_length == pytest.approx(length)
    assert automaton(rows).estimated_trips == pytest.approx(trips)


def test_theorem_one():
    assert required_trips(0.1, 0.08, 0.05, 0.05) == 2208
    assert acceptance_cut(0.1, 2208, 0.05) == pytest.approx(0.089499, abs=5e-7)
    assert required_trips(0.1, 0.05, 0.05, 0.05) == 291
    with pytest.raises(ParameterError, match="must be below"):
        required_trips(0.1, 0.1)


def test_the_proportion_test_is_a_floor_that_vanishes_from_one_half():
    assert proportion_floor(100, 0.05) == pytest.approx(2.705543 / 102.705543)
    assert proportion_floor(100, 0.5) == proportion_floor(100, 1) == 0
