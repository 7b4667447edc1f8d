from dataclasses import replace

import pytest

import veilflow
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.evaluation.itemsets import score_itemsets
from veilflow.core.evaluation.trial import try_mechanism
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import preview

from oracles.rules import correlated_rows


@pytest.mark.parametrize("remembered_words", [1, 10**9])
def test_a_score_does_not_depend_on_the_supports_tried_before(remembered_words, monkeypatch):
    for module in ("evaluation.trial", "rules.counting"):
        monkeypatch.setattr(f"veilflow.core.{module}.REMEMBERED_WORDS", remembered_words)
    shop = replace(veilflow.example("shop"))
    for support in (0.05, 0.04, 0.02, 0.011, 0.2, 0.002, 0.001, 0.03):
        trial = try_mechanism(shop, Mechanism.srrcr(), support=support, limit=800)
        fresh = score_itemsets(trial.rules.itemsets, baskets_of(shop))
        assert trial.score.truth.records() == fresh.truth.records()
        assert (trial.score.f1, trial.score.complete) == (fresh.f1, fresh.complete)


def test_the_truth_is_whole_where_packed_cells_would_take_too_much_work(monkeypatch):
    monkeypatch.setattr("veilflow.core.evaluation.trial.REMEMBERED_WORDS", 1)
    monkeypatch.setattr("veilflow.core.rules.counting.MAX_WORK", 3_000_000)
    data = veilflow.read([[f"a{n % 500}", f"b{n % 500}"] for n in range(20_000)])
    truth = try_mechanism(data, Mechanism.for_epsilon(20), support=0.001).score.truth
    assert (len(truth), truth.complete) == (1_500, True)


def test_a_trial_does_not_depend_on_the_trial_before():
    rows = correlated_rows(3_000, seed=1)
    data, noisy, clear = veilflow.read(rows), Mechanism.srrcr(), Mechanism.clear()
    for mechanism, support, confidence in [
        (noisy, 0.1, 0.5),
        (noisy, 0.1, 0.7),
        (noisy, 0.2, 0.7),
        (clear, 0.2, 0.7),
        (clear, 0.1, 0.5),
        (noisy, 0.1, 0.5),
    ]:
        trial = try_mechanism(data, mechanism, support=support, confidence=confidence)
        release = preview(baskets_of(veilflow.read(rows)), mechanism)
        fresh = veilflow.mine_rules(release, support=support, confidence=confidence)
        assert trial.rules.records() == fresh.records()
        assert trial.rules.settings == fresh.settings
        assert trial.score.f1 == score_itemsets(fresh.itemsets, baskets_of(data)).f1


def test_a_trial_with_cut_sessions_is_scored_against_whole_ones():
    data, faint = veilflow.read([["a", "b", "c", "d"]] * 4_000), Mechanism.for_epsilon(8)
    for longest, support, row_epsilon in [(None, 1, 32), (1, 0.25, 16), (2, 0.5, 32)]:
        trial = try_mechanism(data, faint, support=0.1, max_length=1, max_items=longest)
        assert trial.rules.itemsets.support.tolist() == pytest.approx([support] * 4, abs=0.03)
        assert trial.score.support_error == pytest.approx(1 - support, abs=0.01)
        assert trial.release.row_epsilon == pytest.approx(row_epsilon)
    clear = try_mechanism(data, Mechanism.clear(), support=0.1, max_length=1, max_items=1)
    assert clear.rules.itemsets.support.tolist() == [1] * 4
