import json
from itertools import product

import pytest
from click.testing import CliRunner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import veilflow
from veilflow.cli import main
from veilflow.core.errors import LimitError, ParameterError
from veilflow.core.routes import matching, slots
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.mining import mine
from veilflow.core.routes.questions.explanation import explain
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.routes.support import pattern_support

from oracles import gaps as literal
from oracles import routes as oracle
from oracles.automata import CHAIN, LOOP, ONE_STATE, SEVERAL_TARGETS, random_rows

KINDS = ["any", "streets", "corridors", "pages", "mixture"]
GAPS = [(None, 0), (0, 0), (0, 1), (1, 1), (1, 2), (0, 3), (1, None), (2, None)]
seeds = st.integers(0, 10**6)
gap_limits = st.sampled_from([{"min_gap": least, "max_gap": most} for least, most in GAPS])
thresholds = st.fixed_dictionaries(
    {
        "support": st.sampled_from([0.07, 0.15, 0.31]),
        "alpha1": st.sampled_from([1, 0.05]),
        "alpha2": st.sampled_from([1, 1, 0.7, 0.05]),
        "dependence": st.sampled_from(["majority", "majority", "chi2"]),
        "confidence": st.sampled_from([0.5, 0.2]),
        "max_length": st.sampled_from([5, 5, 1, 3]),
    }
)


def automaton(rows):
    return Automaton.from_counters(Counters.from_rows(rows))


def supports(found):
    return {tuple(row["pattern"]): row["support"] for row in found.records()}


def test_the_values_worked_out_for_one_state():
    assert pattern_support(automaton(ONE_STATE), "aa", max_gap=0) == pytest.approx(1 / 5)
    assert pattern_support(automaton(ONE_STATE), "ab", min_gap=1) == pytest.approx(1 / 6)


@pytest.mark.parametrize("rows", [ONE_STATE, SEVERAL_TARGETS, LOOP])
def test_supports_agree_with_a_search_of_sampled_trips(rows):
    fast = automaton(rows)
    trips = ["".join(trip) for trip in sample_trips(fast, 20_000, seed=1).to_lists()]
    for pattern, (least, most) in product(["ab", "aa", "aba", "aab", "abab"], GAPS[1:]):
        share = pattern_support(fast, pattern, min_gap=least, max_gap=most)
        error = (share * (1 - share) / len(trips)) ** 0.5
        counted = literal.counted_support(trips, pattern, least, most)
        assert counted == pytest.approx(share, abs=4.5 * error + 1e-9)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(seed=seeds, gaps=gap_limits, picks=st.lists(st.integers(0, 2), min_size=1, max_size=5))
def test_any_pattern_equals_the_product_with_a_matcher(kind, seed, gaps, picks):
    rows = random_rows(seed, kind)
    fast, dense = automaton(rows), literal.GappedAutomaton(rows, **gaps)
    busiest = [fast.symbols[symbol] for symbol in (-fast.expected).argsort()]
    pattern = [busiest[pick % len(busiest)] for pick in picks]
    assert pattern_support(fast, pattern, **gaps) == pytest.approx(dense.support(pattern), abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(seed=seeds, gaps=gap_limits, chosen=thresholds)
def test_every_view_equals_the_product_with_a_matcher(kind, seed, gaps, chosen):
    rows, bounded = random_rows(seed, kind), gaps["max_gap"] is not None
    if bounded:
        chosen["dependence"] = "majority"
    fast = automaton(rows)
    assume(mine(fast, show="all", limit=50, **gaps, **chosen).complete)
    truth = literal.GappedAutomaton(rows, **gaps).acsm(**chosen)
    is_part = literal.is_stretch if bounded else oracle.is_part
    closed, maximal = oracle.closed(truth, is_part), oracle.maximal(truth, is_part)
    for show, expected in {"all": truth, "closed": closed, "maximal": maximal}.items():
        found = supports(mine(fast, show=show, **gaps, **chosen))
        assert found == pytest.approx(expected, abs=1e-9)

    found = mine(fast, **gaps, **chosen)
    routes = supports(found)
    assert routes == pytest.approx({route: truth[route] for route in routes}, abs=1e-9)
    assert routes.keys() == oracle.maximal(routes).keys()
    assert {x for route in routes for x in route} == {x for pattern in truth for x in pattern}
    for row in found.records():
        if len(route := tuple(row["pattern"])) > 1:
            assert row["confidence"] == pytest.approx(truth[route] / truth[route[:-1]])


@pytest.mark.parametrize("show", ["routes", "all", "closed", "maximal"])
def test_a_filter_reaches_past_the_maximum_gap(show):
    found = mine(automaton(CHAIN), start="a", end="c", max_gap=0, show=show)
    assert supports(found) == {("a", "b", "c"): pytest.approx(0.49)}


def test_the_ways_to_hold_a_pattern_may_grow_while_its_support_falls():
    rows = [(None, "0", None, 100), ("0", "0", "a", 900), ("0", None, None, 100)]
    found = mine(automaton(rows), support=0.5, max_gap=3)
    assert supports(found) == {("a",) * 6: pytest.approx(0.9**6)}


def test_explain_takes_the_gaps():
    fast = automaton(CHAIN)
    assert "no trip takes it with these gaps" in explain(fast, ["a", "c"], max_gap=0).summary
    assert explain(fast, ["a", "c"], min_gap=1, alpha2=1).listed
    reasons = explain(automaton(ONE_STATE), ["a", "a"], max_gap=0, support=0.21)
    assert (reasons.support, reasons.passes) == (pytest.approx(1 / 5), False)


def test_the_library_and_the_command_take_the_gaps():
    trips = veilflow.read([["a", "b", "c"]] * 70 + [["a", "c"]] * 30)
    found = supports(veilflow.mine_routes(trips, max_gap=0, show="all", alpha2=1))
    assert found["a", "c"] == pytest.approx(0.3)
    flags = ["--min-gap", "1", "--max-gap", "2", "--json"]
    printed = json.loads(CliRunner().invoke(main, ["routes", "example:figure1", *flags]).stdout)
    same = veilflow.mine_routes(veilflow.example("figure1"), min_gap=1, max_gap=2)
    assert printed["patterns"] == same.records()
    assert (printed["settings"]["min_gap"], printed["settings"]["max_gap"]) == (1, 2)


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"min_gap": 2, "max_gap": 1}, "min_gap must be at most max_gap"),
        ({"max_gap": -1}, "max_gap must be a whole number from 0"),
        ({"max_gap": 0, "dependence": "chi2"}, "Use the majority test"),
    ],
)
def test_settings_that_cannot_hold_are_refused(chosen, message):
    with pytest.raises(ParameterError, match=message):
        mine(automaton(CHAIN), **chosen)


@pytest.mark.parametrize(("module", "limit"), [(matching, "MOST_MOVES"), (slots, "MOST_NEAR")])
def test_work_past_its_limit_is_refused(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(LimitError, match="Raise the minimum support"):
        mine(automaton(SEVERAL_TARGETS), max_gap=2)


def test_the_matcher_is_not_needed_without_loops_or_for_contiguous_streets(monkeypatch):
    monkeypatch.setattr(matching, "MOST_MOVES", 0)
    assert supports(mine(automaton(CHAIN), max_gap=1)) == {tuple("abc"): pytest.approx(0.49)}
    found = supports(mine(automaton(LOOP), max_gap=0, show="all", alpha2=1))
    assert found[tuple("abra")] == pytest.approx(0.2)
