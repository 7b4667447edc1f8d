"""Filters, explanations, threshold curves and Theorem 1."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from veilflow.core.routes import slots
from veilflow.core.routes.mining import mine
from veilflow.core.routes.questions import curves
from veilflow.core.routes.questions.curves import threshold_curves
from veilflow.core.routes.questions.enough import enough_data
from veilflow.core.routes.questions.explanation import explain
from veilflow.core.routes.significance import required_trips

from oracles import routes as oracle
from oracles.automata import CHAIN, grid_rows, rows
from oracles.questions import KINDS, automaton, kept_by, rows_of

thresholds = st.fixed_dictionaries(
    {
        "support": st.sampled_from([0.07, 0.15, 0.31]),
        "alpha1": st.sampled_from([1, 0.05, 0.001]),
        "alpha2": st.sampled_from([1, 1, 0.7, 0.3, 0.05, 1e-4]),
        "dependence": st.sampled_from(["majority", "majority", "chi2"]),
        "confidence": st.sampled_from([0.5, 0.2]),
        "max_length": st.sampled_from([None, None, 3]),
    }
)
seeds = st.integers(0, 10**6)


def supports(found):
    return {tuple(row["pattern"]): row["support"] for row in found.records()}


def small_case(seed, kind, chosen):
    counted = rows_of(seed, kind)
    fast = automaton(counted)
    everything = mine(fast, show="all", limit=200, **chosen)
    assume(everything.complete and everything.lengths.max(initial=0) <= 10)
    dense = oracle.DenseAutomaton(counted)
    return fast, dense, dense.acsm(**chosen)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=50)
@given(seed=seeds, chosen=thresholds)
def test_filtered_views_condense_the_patterns_that_the_filters_keep(kind, seed, chosen):
    fast, dense, truth = small_case(seed, kind, chosen)
    random = np.random.default_rng(seed)
    pool = [symbol for pattern in truth for symbol in pattern] + dense.symbols[:1]
    filters = {
        name: random.choice(pool, random.integers(1, 3)).tolist()
        for name in ("start", "end", "through")
        if random.random() < 0.45
    }
    filters["min_length"] = [None, None, 2, 3][random.integers(4)]
    kept = {pattern: truth[pattern] for pattern in truth if kept_by(pattern, **filters)}
    views = {"all": kept, "closed": oracle.closed(kept), "maximal": oracle.maximal(kept)}
    for show, expected in views.items():
        assert supports(mine(fast, show=show, **chosen, **filters)) == pytest.approx(expected)

    found = mine(fast, **chosen, **filters)
    routes = supports(found)
    assert routes == pytest.approx({route: kept[route] for route in routes})
    assert routes.keys() == oracle.maximal(routes).keys()
    if truth and not routes:
        assert "The filter" in found.notices[-1]
    if kind not in ("any", "mixture", "parts") and chosen["alpha2"] == 1:
        assert set().union(*routes) == set().union(*kept)
        if len(filters) > 1:
            assert max(map(len, routes), default=0) == max(map(len, kept), default=0)


def test_routes_start_at_the_filter_even_in_the_middle_of_a_longer_route():
    chain = automaton(CHAIN)
    assert supports(mine(chain, start="b")) == pytest.approx({("b", "c"): 0.49})
    assert supports(mine(chain, end="2")) == pytest.approx({("a", "b"): 0.7})


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"start": "b", "end": "a", "min_length": 2}, "end = a leaves none of the routes with st"),
        ({"start": "a", "min_length": 4}, "min_length = 4 leaves none"),
        ({"start": "a", "through": "c", "support": 0.6}, "through = c leaves nothing: too few"),
    ],
)
@pytest.mark.parametrize("show", ["routes", "all", "maximal"])
def test_an_empty_result_names_its_filter(filters, cause, show):
    found = mine(automaton(CHAIN), show=show, **filters)
    assert (len(found), found.complete) == (0, True)
    assert cause in found.notices[-1]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(seed=seeds, chosen=thresholds)
def test_a_pattern_passes_exactly_if_algorithm_one_finds_it(kind, seed, chosen):
    fast, dense, truth = small_case(seed, kind, chosen)
    random = np.random.default_rng(seed)
    near = [(*pattern, symbol) for pattern in [(), *truth] for symbol in dense.symbols]
    near += [(symbol, *pattern) for pattern in truth for symbol in dense.symbols]
    picks = [pool[at] for pool in (near, list(truth)) for at in random.permutation(len(pool))[:4]]
    show = ["routes", "all", "closed", "maximal"][seed % 4]
    view = list(supports(mine(fast, show=show, **chosen)))
    for pattern in picks:
        found = explain(fast, pattern, show=show, **chosen)
        assert (found.passes, found.listed) == (pattern in truth, pattern in view)
        assert found.support == pytest.approx(dense.support(pattern), abs=1e-9)
        if found.row is not None:
            assert view[found.row] == found.within
            assert found.listed or oracle.is_part(pattern, found.within)
        elif found.passes:
            assert show == "routes"
            assert not any(oracle.is_part(pattern, route) for route in view)
        for check in found.checks:
            if check.part and check.threshold is not None:
                test = chosen["dependence"], chosen["confidence"]
                assert check.value == pytest.approx(dense.p_value(check.part, *test), abs=1e-6)
                assert check.passed == (check.margin >= 0)
        if not found.passes and found.support > 0.02:
            admitting = {**chosen, **found.admit, "max_length": len(pattern)}
            assert mine_holds(fast, pattern, admitting)


def mine_holds(fast, pattern, chosen):
    found = mine(fast, show="all", start=pattern[0], end=pattern[-1], **chosen)
    numbers = np.array([fast.symbol_index[symbol] for symbol in pattern])
    return found.tree.holding(numbers)[found.nodes].any() or not found.complete


def test_the_sentence_gives_the_test_and_the_setting():
    chain = automaton(CHAIN)
    assert explain(chain, ["a", "c"]).summary == (
        "a … c is not listed: 49% of the trips go on to the last step, and the test that more than "
        "50% do gives p = 0.62, where α₂ asks for at most 0.05; confidence = 0.403 would admit it."
    )
    assert "within row 1: a … b … c" in explain(chain, ["b", "c"]).summary
    assert "no trip takes it" in explain(chain, ["c", "a"]).summary
    assert "no start filter would admit it" in explain(chain, ["a"], start="b").summary


def test_the_part_that_fails_under_merge_is_named():
    weak_start = automaton(rows("0a1:100 1b2:30 2c3:30", {"0": 100}, {"1": 70, "3": 30}))
    (failed,) = (check for check in explain(weak_start, list("abc")).checks if not check.passed)
    assert (failed.check, failed.part) == ("parts", ("a", "b"))


def test_a_street_with_a_count_of_zero_has_no_support():
    closed = automaton([*CHAIN, ("1", "3", "z", 0)])
    assert [explain(closed, pattern).support for pattern in ("z", ["a", "z", "b"])] == [0, 0]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(seed=seeds, chosen=thresholds, limit=st.sampled_from([5, 60, 2000]))
def test_each_point_of_the_curves_is_what_mining_finds(kind, seed, chosen, limit):
    fast = automaton(rows_of(seed, kind))
    for point in threshold_curves(fast, limit=limit, **chosen).records():
        found = mine(fast, show="all", limit=limit, **{**chosen, point["setting"]: point["value"]})
        assert (point["patterns"], point["lower_bound"]) == (len(found), not found.complete)


@pytest.mark.parametrize("limit", ["slots", "work"])
def test_points_too_costly_to_solve_are_lower_bounds(limit, monkeypatch):
    counted, chosen = grid_rows(4, 0), {"support": 0.2, "alpha2": 1}
    _, truth, _ = threshold_curves(automaton(counted), **chosen).curve("support")
    if limit == "slots":
        monkeypatch.setattr(slots, "MOST_SLOTS", int((automaton(counted).expected >= 0.15).sum()))
    else:
        monkeypatch.setattr(curves, "MOST_WORK", 1)
    _, counts, bounded = threshold_curves(automaton(counted), **chosen).curve("support")
    assert bounded[0]
    assert (counts[bounded] <= truth[bounded]).all()
    assert (counts[~bounded] == truth[~bounded]).all()


def with_trips(trips):
    return automaton(rows(f"0a1:{trips}", {"0": trips}, {"1": trips}))


def test_theorem_one_beside_the_actual_trips():
    found = enough_data(with_trips(2208), support=0.1)
    assert (found.trips_needed, found.enough) == (2208, True)
    assert (found.cut, found.told_apart) == pytest.approx((0.089499, 0.08), abs=5e-6)
    assert found.lowest_support == pytest.approx(0.1, abs=1e-4)
    assert not enough_data(with_trips(2207), support=0.1).enough
    assert enough_data(with_trips(100), support=0.1, rarer=0.5).trips_needed == 291


def test_the_two_risks_are_those_of_binomial_counts():
    found = enough_data(with_trips(10**6), support=0.2, miss_risk="1%", false_risk="10%")
    assert stats.binom.cdf(found.cut * 10**6, 10**6, 0.2) == pytest.approx(0.01, rel=0.01)
    assert stats.binom.sf(found.cut * 10**6, 10**6, found.told_apart) == pytest.approx(0.1, 0.01)
    assert found.trips_needed == required_trips(0.2, 0.16, 0.01, 0.1)


def test_a_handful_of_trips_tells_nothing_apart():
    found = enough_data(with_trips(5))
    assert (found.told_apart, found.lowest_support) == (None, None)
    assert "too few" in found.summary
