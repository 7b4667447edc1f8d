import itertools
import math

import numpy as np
import pytest

from veilflow.core.errors import InputError
from veilflow.core.routes import visits
from veilflow.core.routes.automaton import TrappedTrafficError
from veilflow.core.routes.balance import UndeterminedError
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.mining import mine
from veilflow.core.routes.models import build_automaton
from veilflow.core.routes.support import pattern_support, symbol_supports

from oracles.automata import LOOP, SEVERAL_TARGETS, figure_one, rows

BLANK = math.nan


def built(counter_rows, model="auto"):
    return build_automaton(Counters.from_rows(counter_rows), model)


def pages(*counts):
    return [(source, target, target, count) for source, target, count in counts]


def test_a_junction_that_does_not_balance_is_named_with_its_gap():
    automaton = built(rows("0aJ:100 Jb1:60 Jc2:30", {"0": 100}, {"1": 60, "2": 30}))
    assert "at J: 100 arrive and 90 leave, a gap of 10" in automaton.notices[0]
    assert automaton.trips == 95


def test_one_blank_is_inferred_and_marked():
    automaton = built(rows("0aJ:100 Jb1:70 Jc2:nan", {"0": 100}, {"1": 70, "2": BLANK}))
    assert pattern_support(automaton, ["a", "c"]) == pytest.approx(0.3)
    assert "30 for J → 2 and 30 for the exit at 2" in automaton.notices[0]


def test_a_blank_into_an_unlisted_exit_is_inferred_from_its_junction():
    automaton = built(rows("Jb1:70 Jc2:nan", {"J": 100}, {}))
    assert pattern_support(automaton, ["c"]) == pytest.approx(0.3)


def test_two_blanks_are_undetermined():
    with pytest.raises(UndeterminedError, match="J → 1 and J → 2"):
        built(rows("0aJ:100 Jb1:nan Jc2:nan", {"0": 100}, {}))


def test_a_blank_that_would_be_negative_is_refused():
    with pytest.raises(InputError, match="would have to be -20"):
        built(rows("Jb1:120 Jc2:nan", {"J": 100}, {}))


def test_a_cycle_with_no_way_out_is_named_without_its_approach():
    with pytest.raises(TrappedTrafficError, match="cycle through X and Y and cannot"):
        built(rows("0a1:5 1bX:5 XcY:9 YdX:9", {"0": 10}, {"0": 5}))


def test_a_dead_end_is_an_exit():
    automaton = built(pages((None, "a", 3), ("a", "b", 3)))
    assert automaton.notices == ("Exits were inferred where more arrives than leaves: 3 at b.",)
    assert pattern_support(automaton, ["a", "b"]) == 1


def test_missing_entries_are_inferred_and_emit_their_page():
    automaton = built(pages(("a", "p", 1), ("p", "b", 3)))
    assert (
        "Entries were inferred where more leaves than arrives: 2 at p and 1 at a"
        in (automaton.notices[0])
    )
    assert automaton.trips == 3
    assert pattern_support(automaton, ["a", "p", "b"]) == pytest.approx(1 / 3)
    assert pattern_support(automaton, ["p"]) == pytest.approx(1)


def test_counts_that_no_entry_reaches_are_reported():
    automaton = built(rows("0a1:5 XcY:9 YdZ:9 ZeX:9", {"0": 5}, {"1": 5}))
    assert automaton.notices == ("No entry leads to X, Y and Z, so the counts there are left out.",)


def test_a_closed_ring_has_no_trips():
    with pytest.raises(InputError, match="No trip enters"):
        built(rows("XcY:9 YdZ:9 ZeX:9", {}, {}))


@pytest.mark.parametrize("loops", [1e13, 1e15, 1e17, 1e30])
def test_traffic_that_almost_never_leaves_is_refused(loops):
    with pytest.raises(visits.NearlyTrappedError):
        mine(built(rows(f"0a1:{loops} 1b2:{loops} 2c0:{loops}", {"0": 1.7}, {"0": 1.7})))


@pytest.mark.parametrize("symbols", ["ew", "mm"])
def test_through_traffic_on_a_two_way_street_does_not_turn_back(symbols):
    east, west = symbols
    street = rows(f"A{east}B:50 B{west}A:50", {"A": 50, "B": 50}, {"A": 50, "B": 50})
    assert pattern_support(built(street), [east, west]) == 0
    assert pattern_support(built(street), [east]) == pytest.approx(1 if east == west else 0.5)
    if east != west:
        assert pattern_support(built(street, "paper"), [east, west]) == pytest.approx(0.1875)


def test_a_dead_end_street_must_turn_back():
    automaton = built(rows("AaJ:100 JdD:20 DuJ:20 JbB:100", {"A": 100}, {"B": 100}))
    assert pattern_support(automaton, ["a", "d", "u", "b"]) == pytest.approx(0.2)
    assert pattern_support(automaton, ["d", "d"]) == 0


@pytest.mark.parametrize("seed", range(20))
def test_fitted_turns_keep_every_street_count(seed):
    random = np.random.default_rng(seed)
    counts = []
    for _ in range(30):
        path = [str(place) for place in random.integers(0, 6, random.integers(2, 5))]
        counts += [(None, path[0], None, 1.0), (path[-1], None, None, 1.0)]
        counts += [(a, b, a + b, 1.0) for a, b in itertools.pairwise(path)]
    fitted, paper = built(counts), built(counts, "paper")
    assert fitted.assumption != paper.assumption
    assert fitted.expected == pytest.approx(paper.expected, abs=1e-9)
    assert fitted.estimated_trips == pytest.approx(30)


@pytest.mark.parametrize(
    "counts",
    [
        LOOP,
        SEVERAL_TARGETS,
        figure_one(),
        pages((None, "a", 5), ("a", "b", 4), ("b", "a", 4), ("a", None, 5)),
    ],
)
def test_what_is_no_two_way_street_is_taken_as_counted(counts):
    settings = {"show": "all", "alpha2": 1, "support": 0.2}
    auto, paper = (mine(built(counts, model), **settings) for model in ("auto", "paper"))
    assert auto.records() == paper.records()


def test_a_web_graph_is_solved_iteratively_to_the_same_values(monkeypatch):
    random = np.random.default_rng(0)
    clicks = random.zipf(1.4, (9000, 2)) % 2000
    counts = pages(*[(str(a), str(b), 1.0) for a, b in clicks])
    counts += pages(*[(str(page), None, 1.0) for page in range(2000)], (None, "1", 2000.0))

    def results():
        automaton = built(counts)
        supports = symbol_supports(automaton, np.arange(30))
        ahead = automaton.solver.total_ahead(np.ones(len(automaton.states)))
        return np.append(supports, ahead), "_band" in vars(automaton.solver)

    iterated, factorised = results()
    assert not factorised
    for name, value in (("_ITERATIONS", 1), ("_LARGE_GRAPH", 10**9)):
        monkeypatch.setattr(visits, name, value)
        direct, factorised = results()
        assert factorised
        assert iterated == pytest.approx(direct, abs=1e-9)
