from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.routes import contexts
from veilflow.core.sequences import Sequences

from benchmarks.click_files import sessions_in
from benchmarks.clicks import measure


def crossing(each, middle="x"):
    return veilflow.read([["a", *middle, "b"]] * each + [["c", *middle, "d"]] * each)


def support(data, pattern, **options):
    return veilflow.pattern_support(veilflow.automaton_of(data, **options), pattern)


def wanderers(seed, count=1500):
    """Sessions that like the pages near their first, and now and then see a page of their own."""
    random = np.random.default_rng(seed)
    sessions = []
    for number in range(count):
        pages = (random.integers(6) + random.geometric(0.6, random.integers(9))) % 6
        sessions.append([f"own{number}" if random.random() < 0.1 else f"p{p}" for p in pages])
    return sessions


@pytest.mark.parametrize("middle", ["x", "xy"])
def test_ten_sessions_are_remembered_and_nine_are_not(middle):
    assert support(crossing(10, middle), "ad") == 0
    assert support(crossing(9, middle), "ad") == pytest.approx(0.25)


@pytest.mark.parametrize("options", [{"counters": "turn"}, {"model": "paper"}])
def test_an_explicit_level_or_the_paper_stays_as_counted(options):
    assert support(crossing(50), "ad", **options) == pytest.approx(0.25)
    assert "context" not in veilflow.mine_routes(crossing(50), **options).automaton.assumption


def test_sessions_with_one_step_of_memory_get_few_contexts(monkeypatch):
    random = np.random.default_rng(0)
    sessions = [(random.integers(3, size=random.geometric(0.3)).cumsum() % 6) for _ in range(5000)]
    named = [list(map(str, session)) for session in sessions]
    tested = len(veilflow.automaton_of(veilflow.read(named)).states)
    monkeypatch.setattr(contexts, "EVIDENCE", 0)
    assert tested < len(veilflow.automaton_of(veilflow.read(named)).states) / 5


def test_the_assumption_names_the_contexts():
    assumption = veilflow.mine_routes(crossing(50)).automaton.assumption
    assert "in 2 contexts of at least 10 sessions each" in assumption


def test_repeats_within_a_session_do_not_back_a_context():
    data = veilflow.read([["a", *"xy" * 40, "b"]] * 3 + [["c", "x", "d"]] * 6)
    assert not any("context" in state for state in veilflow.automaton_of(data).states)


@pytest.mark.parametrize("seed", range(4))
def test_every_state_is_backed_by_ten_sessions(seed, monkeypatch):
    sessions, labels, tally = wanderers(seed), [], contexts.tally
    monkeypatch.setattr(contexts, "tally", lambda *given: labels.append(given) or tally(*given))
    veilflow.automaton_of(veilflow.read(sessions))
    ((trips, names, state, _),) = labels
    behind = defaultdict(set)
    for session, own in enumerate(np.split(state, trips.offsets[1:-1])):
        for one in own:
            behind[names[one]].add(session)
    assert sum("context" in name for name in behind) > 5
    assert min(trips.weights[list(own)].sum() for own in behind.values()) >= 10


def test_views_entries_and_exits_stay_as_counted():
    sessions = wanderers(0)
    data = Dataset(name="", sequences=Sequences.from_lists(sessions))
    automaton = veilflow.automaton_of(data)
    views = Counter(page for session in sessions for page in session)
    assert automaton.trips == len(sessions)
    assert automaton.expected * len(sessions) == pytest.approx(
        [views[p] for p in automaton.symbols]
    )
    ends = Counter()
    for row in veilflow.trip_matrix(data).records():
        ends["entry", row["entry"]] += row["trips"]
        ends["exit", row["exit"]] += row["trips"]
    for (kind, place), page in product((("entry", 0), ("exit", -1)), ("p0", "p3")):
        assert ends[kind, page] == pytest.approx(sum(s[place] == page for s in sessions if s))


def test_rare_pages_do_not_change_the_supports_of_the_others():
    sessions = wanderers(1)
    without = [[page for page in session if page[0] == "p"] for session in sessions]
    whole, cleaned = (
        Dataset(name="", sequences=Sequences.from_lists(own)) for own in (sessions, without)
    )
    for pattern in product(["p0", "p1", "p4"], repeat=3):
        assert support(whole, pattern) == pytest.approx(support(cleaned, pattern))


def test_weights_count_as_sessions():
    weighted = Sequences.from_lists(["axb", "cxd", "axd"], np.array([30.0, 10, 0]))
    data = Dataset(name="", sequences=weighted)
    assert [support(data, pattern) for pattern in ("ab", "ad")] == pytest.approx([0.75, 0])


def test_a_question_about_rare_pages_remembers_them():
    data = veilflow.read([["a", "b"]] * 2000 + [["a", "r", "s"]] * 5)
    assert "5 or fewer sessions" in veilflow.mine_routes(data).automaton.assumption
    low = veilflow.mine_routes(data, support=0.002, alpha1=1, alpha2=1, show="all")
    supports = {tuple(row["pattern"]): row["trips"] for row in low.records()}
    assert supports["a", "r", "s"] == pytest.approx(5)
    assert veilflow.select_link(data, ["r", "s"]).trips == pytest.approx(5)


def test_it_gains_on_sessions_that_it_never_saw(real_data):
    sessions = sessions_in(real_data / "clicks/spmf/BMS2.txt.gz")
    _, _, _, turn, auto, *_ = measure(sessions, 0.004, seed=0)
    assert auto > turn + 0.03
