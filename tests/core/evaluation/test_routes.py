import csv
import io
import json
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.evaluation import route_supports, routes
from veilflow.core.formats.export import export_bytes
from veilflow.core.sequences import Sequences

CROSSING = [["a", "x", "b"]] * 60 + [["c", "x", "d"]] * 40


def holds(trip, pattern):
    steps = iter(trip)
    return all(symbol in steps for symbol in pattern)


def dense_support(automaton, pattern):
    """Walk the automaton until each symbol in turn is first emitted."""
    size, here = len(automaton.states), automaton.start
    for name in pattern:
        hit = automaton.symbol == automaton.symbol_index[name]
        moves = np.zeros((2, size, size))
        np.add.at(moves, (hit * 1, automaton.source, automaton.target), automaton.probability)
        here = np.linalg.solve((np.eye(size) - moves[0]).T, here) @ moves[1]
    return here.sum()


@pytest.mark.parametrize("counters", ["auto", "link", "turn", "turn2", "entry"])
@pytest.mark.parametrize("seed", range(3))
def test_every_row_and_score_matches_literal_counting(seed, counters, monkeypatch):
    monkeypatch.setattr(route_supports, "_MATCHES_AT_ONCE", 20)
    random = np.random.default_rng(seed)
    trips = [random.choice(list("abcde"), random.integers(8)).tolist() for _ in range(25)]
    weights = random.integers(1, 20, len(trips)).astype(float)
    data = Dataset(name="trips", sequences=Sequences.from_lists(trips, weights))
    automaton = veilflow.automaton_of(data, counters=counters)
    supports = {
        pattern: (
            np.average([holds(trip, pattern) for trip in trips], weights=weights),
            dense_support(automaton, pattern),
        )
        for length in (2, 3)
        for pattern in product("abcde", repeat=length)
    }
    # Down and up again, so that what is kept from earlier calls is used.
    for sigma in (0.151, 0.051, 0.101, 0.052):
        score = veilflow.score_routes(data, support=sigma, counters=counters)
        true, mined = ({p for p in supports if supports[p][side] >= sigma} for side in (0, 1))
        rows = {tuple(row["pattern"]): row for row in score.records()}
        assert len(rows) == len(score)
        assert rows.keys() == true | mined
        for pattern, row in rows.items():
            both = row["true_support"], row["estimated_support"]
            assert both == pytest.approx(supports[pattern], abs=1e-9)
            expected = "invented" if pattern not in true else "found"
            assert row["status"] == (expected if pattern in mined else "missed")
        assert score.precision == pytest.approx(len(true & mined) / len(mined))
        assert score.recall == pytest.approx(len(true & mined) / len(true))
        errors = [abs(np.subtract(*supports[pattern])) for pattern in rows]
        assert score.support_error == pytest.approx(np.mean(errors))
        assert (np.diff(errors) < 1e-9).all()
        for length, own in score.by_length.items():
            real, said = ({p for p in side if len(p) == length} for side in (true, mined))
            assert own.f1 == pytest.approx(2 * len(real & said) / (len(real) + len(said)))


@pytest.mark.parametrize("model", ["local", "paper"])
def test_a_town_from_link_counts(model):
    town = veilflow.example("helsinki")
    score = veilflow.score_routes(town, support=0.1, counters="link", model=model)
    trips = town.sequences.to_lists()
    missed = np.flatnonzero(score.status == "missed")
    assert len(missed)
    for row in score.records(np.append(missed[:3], np.flatnonzero(score.status != "missed")[:3])):
        share = np.average(
            [holds(t, row["pattern"]) for t in trips], weights=town.sequences.weights
        )
        assert row["true_support"] == pytest.approx(share)
        exact = veilflow.pattern_support(score.automaton, row["pattern"])
        assert row["estimated_support"] == pytest.approx(exact, abs=1e-9)
    assert len(json.loads(export_bytes(score, "geojson"))["features"]) == len(score)


def test_a_crossing_by_hand():
    score = veilflow.score_routes(veilflow.read(CROSSING), support=0.2, counters="turn")
    rows = csv.DictReader(io.StringIO(export_bytes(score, "csv").decode("utf-8-sig")))
    wrong = {
        row["pattern"]: (row["status"], float(row["true_support"]), float(row["estimated_support"]))
        for row in rows
        if row["length"] == "2" and row["status"] != "found"
    }
    assert wrong == {
        "c > d": ("missed", pytest.approx(0.4), pytest.approx(0.16)),
        "a > d": ("invented", 0, pytest.approx(0.24)),
        "c > b": ("invented", 0, pytest.approx(0.24)),
    }
    assert (score.precision, score.recall, score.f1) == pytest.approx((6 / 10, 6 / 8, 2 / 3))


def test_a_higher_support_does_not_count_again(monkeypatch):
    data, calls, count = veilflow.read(CROSSING), [], route_supports.count_patterns
    monkeypatch.setattr(
        route_supports, "count_patterns", lambda *a, **k: calls.append(k) or count(*a, **k)
    )
    for sigma, counters in ((0.2, "turn"), (0.5, "turn"), (0.3, "link")):
        veilflow.score_routes(data, support=sigma, counters=counters)
    assert len(calls) == 1


def test_nothing_frequent_says_so():
    score = veilflow.score_routes(veilflow.read(CROSSING), support=0.9)
    assert len(score) == 0
    assert "No pattern of 2–3 steps reaches 90%" in score.summary


def test_refusals(monkeypatch):
    with pytest.raises(InputError, match="whole trips"):
        veilflow.score_routes(veilflow.example("figure1"))
    with pytest.raises(ParameterError, match="above max_length"):
        veilflow.score_routes(veilflow.read(CROSSING), min_length=4)
    monkeypatch.setattr(routes, "MOST_PATTERNS", 7)
    with pytest.raises(LimitError, match="takes 7 patterns"):
        veilflow.score_routes(veilflow.read(CROSSING))


def test_the_command():
    flags = ["--support", "3%", "--counters", "link", "--max-length", "2", "--json"]
    printed = json.loads(CliRunner().invoke(main, ["truth", "example:shop", *flags]).stdout)
    score = veilflow.score_routes(
        veilflow.example("shop"), support=0.03, counters="link", max_length=2
    )
    assert printed == score.to_dict()
    assert 0 < printed["f1"] < 1


def test_true_patterns_are_whole_while_another_thread_counts_for_a_higher_support():
    class Overtaken(route_supports.TrueSupports):
        def __setattr__(self, name, value):
            if name == "_frequent" and value[0] < 0.9:
                value = strict._frequent
            super().__setattr__(name, value)

    trips = Sequences.from_lists(CROSSING)
    strict = route_supports.TrueSupports(trips, 1)
    assert strict.frequent(0.9)[1] == pytest.approx([1])
    assert sorted(Overtaken(trips, 1).frequent(0.1)[1]) == pytest.approx([0.4, 0.4, 0.6, 0.6, 1])
