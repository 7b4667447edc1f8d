import json
import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veilflow.core.rules import rules as rules_module
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import preview
from veilflow.core.rules.rules import mine_rules

from oracles import rules as oracle
from oracles.rules import PAPER_SESSIONS, baskets_of, clear, correlated_rows


def listed(rules):
    return {(tuple(rule["if"]), tuple(rule["then"])): rule for rule in rules.records()}


@given(
    st.lists(st.text("abcdef", max_size=8), min_size=1, max_size=30),
    st.integers(1, 10),
    st.integers(0, 20),
)
def test_clear_rules_equal_the_oracle(rows, support, confidence):
    counts = oracle.clear_itemsets(rows, Fraction(support, 20))
    expected = oracle.clear_rules(counts, Fraction(confidence, 20))
    rules = mine_rules(mine_itemsets(clear(rows), support=support / 20), confidence=confidence / 20)
    assert len(rules) == len(expected)
    assert rules.leverage.tolist() == sorted(rules.leverage, reverse=True)
    for (antecedent, consequent), rule in listed(rules).items():
        sure = expected[antecedent, consequent]
        first, then = (Fraction(counts[side], len(rows)) for side in (antecedent, consequent))
        assert (
            rule["confidence_low"] == rule["confidence"] == rule["confidence_high"] == float(sure)
        )
        assert rule["support"] == float(sure * first)
        assert math.isclose(rule["lift"], sure / then)
        assert math.isclose(rule["leverage"], first * (sure - then), abs_tol=1e-12)
        assert rule["conviction"] == (None if sure == 1 else pytest.approx((1 - then) / (1 - sure)))


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(150, 400), st.floats(0.6, 0.9))
def test_noisy_confidences_equal_the_oracle(seed, rows, keep):
    mechanism = Mechanism.srrcr((keep, 0, 0, 1 - keep), (0, 0.5, 0.3, 0.2))
    release = preview(baskets_of(correlated_rows(rows, seed)), mechanism, seed=seed)
    estimates = oracle.noisy_itemsets(release, 0.05)
    ratios = {
        (antecedent, consequent): (whole, estimates[whole][0] / estimates[antecedent][0])
        for whole, antecedent, consequent in oracle.splits(estimates)
    }
    found = listed(mine_rules(mine_itemsets(release, support=0.05), confidence=0.4321))
    assert found.keys() == {sides for sides, (_, ratio) in ratios.items() if ratio >= 0.4321}
    for sides, rule in found.items():
        whole, ratio = ratios[sides]
        assert rule["confidence"] == pytest.approx(min(ratio, 1))
        interval = oracle.confidence_interval(release, whole, sides[0])
        assert (rule["confidence_low"], rule["confidence_high"]) == pytest.approx(interval)


@pytest.mark.parametrize(("rows", "confidence"), [(["abb", "a"], 0.5), (["ab"] * 3 + ["a"], 0.75)])
def test_a_confidence_met_exactly_is_kept(rows, confidence):
    rules = mine_rules(mine_itemsets(clear(rows)), confidence=confidence)
    assert listed(rules)[("a",), ("b",)]["confidence"] == confidence


def test_one_basket_of_twenty_items_stops_at_the_limits():
    itemsets = mine_itemsets(clear(["abcdefghijklmnopqrst"]), support=1)
    rules = mine_rules(itemsets)
    assert (len(itemsets), len(rules), rules.complete) == (100_000, 100_000, False)
    assert "limit of 100,000 itemsets" in rules.notices[0]
    assert "limit of 100,000 rules" in rules.notices[1]


def test_limits_cut_only_when_passed(monkeypatch):
    itemsets = mine_itemsets(clear(["abc"]))
    assert [mine_rules(itemsets, limit=limit).complete for limit in (11, 12)] == [False, True]
    monkeypatch.setattr(rules_module, "MAX_SPLITS", 12)
    rules = mine_rules(itemsets)
    assert (len(rules), rules.complete) == (6, False)
    assert "work limit" in rules.notices[0]


@pytest.mark.parametrize(
    ("settings", "confidence", "advice"),
    [
        ({"support": 0.9}, 0.5, "the best support is 66.6%"),
        ({"support": 0.5}, 0.5, "a support of 33.3% finds a pair"),
        ({"support": 0.3}, 0.9, "the best confidence is 50%"),
        ({"support": 0.3, "max_length": 1}, 0.5, "the maximum length is 1"),
    ],
)
def test_an_empty_result_says_what_would_help(settings, confidence, advice):
    rules = mine_rules(mine_itemsets(clear(["ab", "a", "b"]), **settings), confidence=confidence)
    assert rules.to_frame().empty
    (notice,) = rules.notices
    assert advice in notice


def test_pairs_lost_in_noise_call_for_less_noise():
    baskets = baskets_of(["ab", "a", "b"], [20, 1000, 1000])
    itemsets = mine_itemsets(preview(baskets, Mechanism.for_epsilon(1), seed=1), support=0.001)
    assert "try less noise" in mine_rules(itemsets).notices[-1]


def test_json():
    rules = mine_rules(mine_itemsets(clear(PAPER_SESSIONS), support=0.4), confidence=1)
    printed = json.loads(json.dumps(rules.to_dict(), allow_nan=False))
    assert (printed["rows"], printed["complete"], printed["notices"]) == (5, True, [])
    assert printed["settings"].items() >= {"support": 0.4, "confidence": 1}.items()
    first = {"items": ["1"], "support": 0.6, "low": 0.6, "high": 0.6, "status": "frequent"}
    assert first.items() <= printed["itemsets"][0].items()
    best = printed["rules"][0]
    assert (best["if"], best["then"], best["lift"]) == (["3"], ["1", "5"], 2.5)
