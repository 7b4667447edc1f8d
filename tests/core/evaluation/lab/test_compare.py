import json
import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.analysis.private_counts import preview_counters
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.evaluation.lab import judges
from veilflow.core.evaluation.lab.parameters import METHOD_LABELS
from veilflow.core.evaluation.lab.sweep import Sweep
from veilflow.core.progress import watching
from veilflow.core.rules.cutting import cut_baskets
from veilflow.core.rules.release import preview

SUPPORT = 0.05
SETTINGS = {"support": SUPPORT, "epsilon": [1, 6], "draws": 2}


@pytest.fixture(scope="module")
def sessions():
    return veilflow.example("shop").sequences.to_lists(4000)


@pytest.fixture(scope="module")
def data(sessions):
    return veilflow.read(sessions)


@pytest.fixture(scope="module")
def result(data):
    return veilflow.compare(data, only=list(METHOD_LABELS), **SETTINGS)


def point_of(result, key):
    return next(point for point in result.points if point.option.key == key)


def shares(sessions, *, ordered):
    counts = Counter(
        pattern
        for session in sessions
        for length in (1, 2, 3)
        for pattern in set(combinations(session if ordered else sorted(set(session)), length))
    )
    return {pattern: count / len(sessions) for pattern, count in counts.items()}


def check_scores(draw, reported, true):
    for length, score in enumerate(draw):
        listed = {one for one in reported if length in (0, len(one))}
        wanted = {one for one in true if true[one] >= SUPPORT and length in (0, len(one))}
        counts = len(listed & wanted), len(wanted - listed), len(listed - wanted)
        assert (score.found, score.missed, score.invented) == counts
        errors = [abs(reported[one] - true.get(one, 0)) for one in listed]
        assert score.support_error == pytest.approx(np.mean(errors or math.nan), nan_ok=True)


@pytest.mark.parametrize("key", ["mask:item:1", "best:session:6", "srrcr-paper:item:example"])
def test_releases_score_as_sets_of_names_do(result, data, sessions, key):
    point = point_of(result, key)
    for seed, draw in enumerate(point.draws):
        baskets = baskets_of(data)
        if point.option.max_items:
            baskets = cut_baskets(baskets, point.option.max_items, seed=seed)
        release = preview(baskets, point.option.mechanism, seed=seed)
        found = veilflow.mine_itemsets(release, support=SUPPORT, max_length=3).records()
        reported = {tuple(row["items"]): row["support"] for row in found}
        check_scores(draw, reported, shares(sessions, ordered=False))
    assert point.draws[0] != point.draws[1]
    assert point.draws[0][0].missed == (point.errors.status == "missed").sum()


def test_routes_score_as_sets_of_names_do(data, sessions):
    result = veilflow.compare(data, patterns="routes", **SETTINGS)
    assert {point.option.method for point in result.points} == {
        "true",
        "counters",
        "private-counters",
    }
    counted = preview_counters(data, epsilon=3, seed=1)
    options = {"support": SUPPORT, "alpha1": 1, "alpha2": 1, "show": "all", "max_length": 3}
    found = veilflow.mine_routes(counted, **options).records()
    reported = {tuple(row["pattern"]): row["support"] for row in found}
    draw = point_of(result, "private-counters:session:6").draws[1]
    check_scores(draw, reported, shares(sessions, ordered=True))


def test_sampled_itemsets_agree_with_the_exact_ones(data, monkeypatch):
    judge = judges.ItemsetJudge(data, SUPPORT, 3)

    def estimates():
        verdict = judge.of_counters(data, "turn")
        return dict(zip(map(tuple, verdict.patterns.to_lists()), verdict.estimate, strict=True))

    exact = estimates()
    monkeypatch.setattr(judges, "contained_sets", lambda *_: None)
    sampled = estimates()
    clear = [one for one, share in exact.items() if share > SUPPORT + 0.002]
    assert len(clear) > 20
    assert [sampled[one] for one in clear] == pytest.approx([exact[o] for o in clear], abs=0.003)
    assert sampled != exact


def test_no_mechanism_reveals_more_than_its_place_on_the_axis(result):
    local = [point.option for point in result.points if point.option.local]
    assert {option.unit for option in local} == {"item", "session"}
    for option in local:
        ratio = {
            (truth, shown): option.mechanism.chance(shown, truth=truth)
            / option.mechanism.chance(shown, truth=1 - truth)
            for truth, shown in product((0, 1), repeat=2)
        }
        one, zero = math.log(ratio[1, 1]), math.log(ratio[0, 0])
        if option.unit == "item":
            worst = max(one, zero)
        else:
            worst = option.max_items * (one + zero) if option.max_items else 28 * max(one, zero)
        assert option.epsilon * 0.99 < worst <= option.epsilon * (1 + 1e-9), option.key


def test_only_methods_with_a_guarantee_have_an_axis(result):
    rows = result.to_dict()["methods"]
    assert {row["name"] for row in rows} == set(METHOD_LABELS)
    for row in rows:
        assert (row["epsilon"] is None) == (row["name"] in ("true", "counters"))
    counters = [row for row in rows if row["name"] == "private-counters"]
    assert [(row["unit"], row["local"], row["settings"]["epsilon"]) for row in counters] == [
        ("session", False, 0.5),
        ("session", False, 3),
    ]
    assert rows[0]["f1"] == 1


def test_a_mechanism_with_an_infinite_epsilon_stands_apart(data):
    result = veilflow.compare(data, p=(0.9, 0.1, 0, 0), only="srrcr", **SETTINGS)
    assert [(point.option.unit, point.option.epsilon) for point in result.points] == [(None, None)]
    assert result.recommended is None
    json.dumps(result.to_dict(), allow_nan=False)


def test_the_floor_is_the_best_list_of_everything(result, sessions):
    true = {one for one, share in shares(sessions, ordered=False).items() if share >= SUPPORT}
    names, guess, scores = sorted({page for one in sessions for page in one}), set(), []
    for length in (1, 2, 3):
        guess |= set(combinations(names, length))
        scores.append(2 * len(guess & true) / (len(guess) + len(true)))
    assert result.floor[0].f1 == pytest.approx(max(scores))
    assert result.frequent[0] == len(true)


@pytest.mark.parametrize("unit", ["item", "session"])
def test_nothing_beats_the_frontier(result, unit):
    own = {(p.option.epsilon, p.f1) for p in result.points if p.option.unit == unit}
    unbeaten = [a for a in own if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in own)]
    assert [(p.option.epsilon, p.f1) for p in result.frontier(unit)] == sorted(unbeaten)


def test_the_recommendation_is_the_strongest_that_is_enough(data):
    def recommended(f1, **more):
        return veilflow.compare(data, f1=f1, **SETTINGS | {"only": "best"} | more)

    assert recommended(0.01).recommended.point.option.key == "best:session:1"
    assert recommended(0.95).recommended.point.option.key == "best:item:6"
    hopeless = recommended(0.99, epsilon=[0.5, 50])
    assert hopeless.recommended.point.option.epsilon == 0.5
    assert hopeless.summary.startswith("Nothing with an ε of at most 8 reaches an F1 of 0.99.")


def test_a_cancelled_sweep_says_so_and_ends_with_the_same_numbers(data, result):
    def cancel(work, done):
        if done > 0.3:
            raise KeyboardInterrupt

    sweep = Sweep(data, only=list(METHOD_LABELS), **SETTINGS)
    with pytest.raises(KeyboardInterrupt), watching(cancel):
        sweep.run()
    assert 0 < len(sweep.result()) < len(result)
    assert not sweep.result().complete
    sweep.run()
    assert sweep.result().to_dict() == result.to_dict()


def test_progress_is_that_of_the_whole_sweep(data):
    told = []
    with watching(lambda *step: told.append(step)):
        veilflow.compare(data, only="best", **SETTINGS)
    works, shares_done = zip(*told, strict=True)
    assert set(works) == {"Comparing methods"}
    assert list(shares_done) == sorted(shares_done)
    assert shares_done[-1] == 1


def test_a_method_past_a_limit_is_left_out_by_name(data, monkeypatch):
    monkeypatch.setattr("veilflow.core.routes.containing.MOST_CANDIDATES", 3)
    result = veilflow.compare(data, only="mask,private-counters", support=SUPPORT, epsilon=6)
    assert not result.complete
    assert result.notices[-1].startswith("Left out private-counters:session:6.")
    assert {point.option.method for point in result.points} == {"mask"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"support": 0.99}, "nothing to find"),
        ({"only": "magic"}, "one or more of"),
        ({"only": "mask", "patterns": "routes"}, "no order"),
        ({"epsilon": [1, 0]}, "epsilon must be"),
    ],
)
def test_settings_that_cannot_work_are_explained(data, settings, message):
    with pytest.raises(ParameterError, match=message):
        veilflow.compare(data, **settings)


def test_counters_alone_have_no_truth():
    with pytest.raises(InputError, match="needs whole sessions"):
        veilflow.compare(veilflow.example("figure1"))


def test_a_release_is_measured_without_the_items_that_it_would_leave_out():
    data = veilflow.read([["a", "b"]] * 40 + [["a", "rare"]] * 4)
    found = veilflow.compare(data, support="5%", only="mask", epsilon=20, draws=1)
    point = point_of(found, "mask:item:20")
    assert point.revealed.columns == len(veilflow.randomize(data, epsilon=20).names) == 2
    assert point.scores()["recall"] == pytest.approx(3 / 5)


@pytest.mark.parametrize("patterns", ["itemsets", "routes"])
def test_a_page_named_other_is_scored_like_any_page(patterns):
    # Three pages and two pairs.
    data = veilflow.read([["(other)", "b"], ["a", "b"]] * 40)
    found = veilflow.compare(data, patterns=patterns, only="true,counters")
    for key in ("true", "counters:one step of memory"):
        score = point_of(found, key).draws[0][0]
        assert (score.found, score.missed, score.invented) == (5, 0, 0)


@pytest.fixture
def run(sessions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "FILE").write_text("\n".join(",".join(one) for one in sessions))

    def run(command):
        outcome = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output
        return outcome.stdout

    return run


def test_the_command_gives_the_same_numbers(run, result):
    flags = f"--support 5% --epsilon 1 --epsilon 6 --draws 2 --only {','.join(METHOD_LABELS)}"
    assert json.loads(run(f"compare FILE {flags} --json"))["methods"] == result.to_dict()["methods"]


def test_a_points_command_makes_what_was_measured(run, result):
    option = point_of(result, "best:session:6").option
    run(option.command.removeprefix("veilflow"))
    made = veilflow.read("release.csv").release
    assert made.mechanism.to_dict() == pytest.approx(option.mechanism.to_dict(), rel=1e-3)
    assert 5.99 < made.mechanism.row_epsilon(len(made.names), longest=option.max_items) <= 6
    run(point_of(result, "private-counters:session:6").option.command.removeprefix("veilflow"))
    assert veilflow.automaton_of(veilflow.read("counters.csv")).trips == pytest.approx(4000, 0.1)


@pytest.mark.parametrize(
    "name", ["baskets/groceries.csv.gz", "clicks/paths/govuk_ga_journeys.csv.gz"]
)
def test_real_data_gets_an_answer_well_above_the_floor(real_data, name):
    result = veilflow.compare(veilflow.read(real_data / name), epsilon=4, draws=1)
    assert result.complete
    assert result.recommended.point.f1 > max(0.85, result.floor[0].f1 + 0.3)


def test_counters_are_compared_where_no_item_is_common_enough_for_a_release():
    found = veilflow.compare(veilflow.read([["a", "b"], ["a", "c"], ["a", "b"]]), draws=1)
    assert {point.option.method for point in found.points} >= {"true", "counters"}
    assert not any(point.option.local for point in found.points)
    assert not found.complete
    assert "a release would hold nothing" in found.notices[-1]
