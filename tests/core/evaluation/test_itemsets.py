import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.errors import InputError
from veilflow.core.evaluation.itemsets import score_itemsets, true_confidences, true_supports
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.rules import mine_rules

from oracles.rules import baskets_of, clear

TRUTH = baskets_of(["ab", "ab", "0ac", "d"])
MINED = mine_itemsets(clear(["ac", "ac", "b", "b"]), support=0.5)


def test_a_score_worked_by_hand():
    score = score_itemsets(MINED, TRUTH)
    assert MINED.items(np.arange(4)) == [["a"], ["b"], ["c"], ["a", "c"]]
    assert score.true_support.tolist() == true_supports(MINED, TRUTH).tolist()
    assert score.true_support.tolist() == [0.75, 0.5, 0.25, 0.25]
    assert (score.precision, score.recall, score.f1) == pytest.approx((1 / 2, 2 / 3, 4 / 7))
    assert score.support_error == 0.75 / 4
    assert score.truth.items(score.missed) == [["a", "b"]]
    assert MINED.items(score.invented) == [["c"], ["a", "c"]]


def test_finding_nothing_scores_zero():
    score = score_itemsets(mine_itemsets(clear(["a", "b", "c"]), support=0.5), TRUTH)
    assert (score.recall, score.f1, len(score.missed)) == (0, 0, 3)


def test_true_confidences():
    rules = mine_rules(MINED)
    assert [rule["if"] for rule in rules.records()] == [["a"], ["c"]]
    assert true_confidences(rules, TRUTH).tolist() == [1 / 3, 1]
    assert true_confidences(rules, TRUTH, np.array([1])).tolist() == [1]
    assert np.isnan(true_confidences(rules, baskets_of(["a", "c"], [1, 0]))[1])


def test_other_data_is_refused():
    with pytest.raises(InputError, match="no item 'c'"):
        true_supports(MINED, baskets_of(["ab"]))


ROWS = st.lists(st.text("abcdef", max_size=6), min_size=1, max_size=12)


@given(ROWS, ROWS)
def test_a_score_equals_a_comparison_of_sets(mined_rows, true_rows):
    true_rows = [*true_rows, "0abcdef"]
    mined = mine_itemsets(clear(mined_rows), support=0.25)
    score = score_itemsets(mined, baskets_of(true_rows))
    listed, truth = (each.items(np.arange(len(each))) for each in (mined, score.truth))
    assert score.truth.items(score.missed) == [items for items in truth if items not in listed]
    assert mined.items(score.invented) == [items for items in listed if items not in truth]
    held = [sum(set(items) <= set(row) for row in true_rows) for items in listed]
    assert score.true_support.tolist() == [count / len(true_rows) for count in held]
