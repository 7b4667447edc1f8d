import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from veilflow.core.errors import LimitError
from veilflow.core.routes import banded, enumeration, slots, support, tables
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.mining import mine

from oracles import routes as oracle
from oracles.automata import CHAIN, ONE_STATE, grid_rows, random_rows

KINDS = ["any", "streets", "corridors", "pages", "mixture"]
thresholds = st.fixed_dictionaries(
    {
        "support": st.sampled_from([0.07, 0.15, 0.31]),
        "alpha1": st.sampled_from([1, 0.05, 0.001]),
        "alpha2": st.sampled_from([1, 1, 0.7, 0.3, 0.05, 1e-4]),
        "dependence": st.sampled_from(["majority", "majority", "chi2"]),
        "confidence": st.sampled_from([0.5, 0.2]),
        "max_length": st.sampled_from([None, None, 1, 3]),
    }
)
seeds = st.integers(0, 10**6)


def automaton(rows):
    return Automaton.from_counters(Counters.from_rows(rows))


def supports(found):
    listed = {tuple(row["pattern"]): row["support"] for row in found.records()}
    assert len(listed) == len(found)
    return listed


def small_case(seed, kind, chosen):
    """The automaton and its oracle, if the oracle can list its patterns in reasonable time."""
    rows = random_rows(seed, kind)
    everything = mine(automaton(rows), show="all", limit=250, **chosen)
    assume(everything.complete and everything.lengths.max(initial=0) <= 12)
    return automaton(rows), oracle.DenseAutomaton(rows)


def corridor(length, count=100):
    streets = [(str(n), str(n + 1), f"s{n}", count) for n in range(length)]
    return [(None, "0", None, count), *streets, (str(length), None, None, count)]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=80)
@given(seed=seeds, chosen=thresholds)
def test_every_view_equals_the_dense_oracle(kind, seed, chosen):
    fast, dense = small_case(seed, kind, chosen)
    truth = dense.acsm(**chosen)
    views = {"all": truth, "closed": oracle.closed(truth), "maximal": oracle.maximal(truth)}
    for show, expected in views.items():
        assert supports(mine(fast, show=show, **chosen)) == pytest.approx(expected, abs=1e-9)

    routes = supports(mine(fast, show="routes", **chosen))
    assert routes == pytest.approx({route: truth[route] for route in routes}, abs=1e-9)
    assert routes.keys() == oracle.maximal(routes).keys()
    assert {x for route in routes for x in route} == {x for pattern in truth for x in pattern}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("show", ["all", "routes"])
@settings(max_examples=20)
@given(seed=seeds, chosen=thresholds)
def test_measures_equal_the_dense_oracle(kind, show, seed, chosen):
    fast, dense = small_case(seed, kind, chosen)
    assert fast.trips == pytest.approx(dense.trips)
    for row in mine(fast, show=show, **chosen).records()[-15:]:
        if len(pattern := row["pattern"]) > 1:
            confidence = dense.support(pattern) / dense.support(pattern[:-1])
            p_value = dense.p_value(pattern, chosen["dependence"], chosen["confidence"])
            assert row["confidence"] == pytest.approx(confidence, abs=1e-9)
            assert row["lift"] == pytest.approx(confidence / dense.support(pattern[-1:]))
            assert row["p_value"] == pytest.approx(p_value, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_the_estimate_of_n_equals_the_papers_series(kind, seed):
    rows = random_rows(seed, kind)
    dense = oracle.DenseAutomaton(rows)
    assert automaton(rows).estimated_trips == pytest.approx(dense.letters / dense.mean_length())


@pytest.mark.parametrize("kind", ["streets", "corridors", "pages"])
@settings(max_examples=40)
@given(seed=seeds)
def test_the_busiest_symbol_gets_the_longest_pattern_through_it(kind, seed):
    chosen = {"support": 0.12, "alpha1": 1, "alpha2": 1}
    fast, dense = small_case(seed, kind, chosen)
    truth = dense.acsm(**chosen)
    assume(truth)
    routes = supports(mine(fast, **chosen))

    def longest(patterns, symbol):
        return max(len(pattern) for pattern in patterns if symbol in pattern)

    busiest = [w[0] for w in truth if len(w) == 1 and truth[w] > max(truth.values()) - 1e-9]
    assert any(longest(routes, symbol) == longest(truth, symbol) for symbol in busiest)


@pytest.mark.parametrize("show", ["routes", "closed", "maximal"])
def test_a_long_corridor_is_one_row(show):
    found = mine(automaton(corridor(80)), show=show)
    assert supports(found) == {tuple(f"s{n}" for n in range(80)): pytest.approx(1)}
    assert found.complete


def test_too_many_patterns_stop_at_the_limit_and_say_so():
    found = mine(automaton(corridor(80)), show="all", limit=5000)
    assert (len(found), found.complete) == (5000, False)
    assert "limit of 5,000 patterns" in found.notices[0]


def test_a_limit_that_is_just_met_cuts_nothing():
    assert mine(automaton(corridor(4)), show="all", limit=15).complete
    assert not mine(automaton(corridor(4)), show="all", limit=14).complete


@pytest.mark.parametrize("show", ["closed", "maximal"])
def test_a_cut_view_lists_only_rows_of_the_whole_view(show):
    chosen = {"support": 0.01, "alpha1": 1, "alpha2": 1, "show": show}
    fast = automaton([(a, b, x and f"g{int(x) % 30}", n) for a, b, x, n in grid_rows(5, seed=2)])
    whole = mine(fast, **chosen)
    cut = mine(fast, limit=len(mine(fast, **{**chosen, "show": "all"})) - 30, **chosen)
    assert len(cut) > 10
    assert (cut.complete, whole.complete) == (False, True)
    assert supports(cut).keys() <= supports(whole).keys()


@pytest.mark.parametrize("show", ["routes", "all"])
def test_an_almost_endless_loop_stops_at_the_longest_length(show):
    rows = [(None, "0", None, 100), ("0", "0", "a", 10**6), ("0", None, None, 100)]
    found = mine(automaton(rows), show=show)
    assert (found.lengths.max(), found.complete) == (500, False)
    assert "500 steps" in found.notices[0]


@pytest.mark.parametrize("show", ["routes", "all", "closed", "maximal"])
def test_an_empty_result_names_the_threshold_that_emptied_it(show):
    found = mine(automaton(ONE_STATE), support=0.9, show=show)
    assert (len(found), len(found.to_frame()), found.complete) == (0, 0, True)
    assert "the best support is 50%" in found.notices[0]
    few = [(source, target, symbol, count / 100) for source, target, symbol, count in ONE_STATE]
    assert "Raise α₁" in mine(automaton(few), show=show).notices[0]


def test_a_test_that_leaves_only_single_steps_says_what_would_help():
    assert "In the strongest pair, 50% go on" in mine(automaton(ONE_STATE)).notices[0]


def test_a_limit_on_length_changes_no_support():
    whole = supports(mine(automaton(CHAIN), show="all", alpha2=1))
    short = supports(mine(automaton(CHAIN), show="all", alpha2=1, max_length=2))
    assert short == {pattern: whole[pattern] for pattern in whole if len(pattern) <= 2}


@pytest.mark.parametrize("show", ["routes", "all", "maximal"])
def test_rows_and_their_order_do_not_depend_on_earlier_thresholds(show):
    rows, chosen = grid_rows(8, seed=1), {"support": 0.05, "alpha2": 1, "show": show}
    used = automaton(rows)
    mine(used, support=0.01)
    table = support.frequent_follows(used, 0.01)
    again, fresh = supports(mine(used, **chosen)), supports(mine(automaton(rows), **chosen))
    assert list(again) == list(fresh)
    assert len(fresh) > 10
    assert support.frequent_follows(used, 0.05) is table


@pytest.mark.parametrize("kind", ["any", "pages"])
def test_sparse_factors_and_small_batches_change_nothing(kind, monkeypatch):
    rows = grid_rows(5, seed=2)
    if kind == "any":
        rows = [(a, b, symbol and f"g{int(symbol) % 30}", n) for a, b, symbol, n in rows]
    chosen = {"support": 0.02, "alpha2": 1, "show": "all"}
    whole = supports(mine(automaton(rows), **chosen))
    monkeypatch.setattr(banded, "_MOST_STATES", 0)
    monkeypatch.setattr(slots, "_CELLS_AT_ONCE", 1)
    monkeypatch.setattr(enumeration, "_CANDIDATES_AT_ONCE", 7)
    assert supports(mine(automaton(rows), **chosen)) == pytest.approx(whole, abs=1e-12)
    dense = oracle.DenseAutomaton(rows)
    assert whole == pytest.approx({pattern: dense.support(pattern) for pattern in whole}, abs=1e-9)
    assert max(map(len, whole)) >= 4


@pytest.mark.parametrize(("module", "limit"), [(slots, "MOST_SLOTS"), (tables, "MOST_CELLS")])
def test_a_table_past_its_limit_is_refused(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(LimitError, match="Raise the minimum support"):
        mine(automaton(corridor(20)))


def test_rows_come_by_falling_support():
    found = mine(automaton(grid_rows(6, seed=3)), support=0.02, alpha2=1, show="all")
    assert (np.diff(found.support) < 1e-10).all()


def towards(destination, streets, count):
    states = [None, *(f"{street} towards {destination}" for street in streets), None]
    return [(*states[at : at + 2], street, count) for at, street in enumerate([*streets, None])]


def test_a_route_of_a_mixture_follows_one_kind_of_driver_from_end_to_end():
    rows = towards("east", "abxcd", 500) + towards("west", "pqxrs", 300) + towards("", "ux", 200)
    expected = {tuple("abxcd"): 0.5, tuple("pqxrs"): 0.3, tuple("ux"): 0.2}
    assert supports(mine(automaton(rows), alpha2=1)) == pytest.approx(expected)


def test_a_route_of_a_mixture_leaves_a_gap_only_where_no_way_through_is_frequent():
    rows = [row for way in "xyz" for row in towards(way, f"ab{way}cd", 100)]
    assert list(supports(mine(automaton(rows), support=0.5))) == [tuple("abcd")]
    found = supports(mine(automaton(rows), support=0.3, alpha2=1))
    assert set(found) == {tuple(f"ab{way}cd") for way in "xyz"}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("way", ["labels", "as any automaton"])
def test_the_other_ways_to_solve_a_mixture_equal_the_dense_oracle(seed, way, monkeypatch):
    if way == "labels":
        monkeypatch.setattr(banded, "_MOST_STATES", 0)
        monkeypatch.setattr(slots, "_MANY_FOR_LABELS", 0)
        monkeypatch.setattr(support, "_HEADROOM", ())
    else:
        monkeypatch.setattr(slots, "MOST_ENTRIES", 0)
    rows = random_rows(seed, "mixture")
    chosen = {"support": 0.3, "alpha1": 1, "alpha2": 1, "max_length": 3}
    expected = oracle.DenseAutomaton(rows).acsm(**chosen)
    assert supports(mine(automaton(rows), show="all", **chosen)) == pytest.approx(
        expected, abs=1e-9
    )


def test_lowering_the_support_step_by_step_seldom_makes_a_new_table():
    fast = automaton(grid_rows(8, seed=1))
    made = {support.frequent_follows(fast, floor) for floor in np.geomspace(0.1, 0.005, 30)}
    assert len(made) <= 3
