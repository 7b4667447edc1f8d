import math

import numpy as np
import pytest

from veilflow.core.evaluation.itemsets import true_confidences, true_supports
from veilflow.core.rules.estimator import estimate_counts, ratio_interval
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import preview
from veilflow.core.rules.rules import mine_rules

from oracles.rules import baskets_of, correlated_rows, release_of

PAPER = Mechanism.srrcr((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3))


def test_ten_rows_worked_by_hand():
    rows = ["11", "10", "01", "1n", "n0", "00", "11", "00", "11", "0n"]
    table = [[None if cell == "n" else int(cell) for cell in row] for row in rows]
    a, b = release_of(table, "AB", PAPER).cells.counts
    singles, _ = estimate_counts(np.array([[10.0, a], [10.0, b]]), PAPER, 10)
    assert (singles / 10).round(6).tolist() == [0.857143, 0.571429]
    (count,), (variance,) = estimate_counts(np.array([[10.0, a + b, rows.count("11")]]), PAPER, 10)
    share, mean_square = count / 10, (variance + count) / 10
    assert round(share, 6) == 1.306122
    assert round(math.sqrt((mean_square - share**2) / 9), 6) == 0.884249


def test_an_unbounded_ratio_could_be_anything():
    low, high = ratio_interval(*np.array([[1.0], [2.0], [4.0], [4.0], [1.0]]))
    assert (low[0], high[0]) == (0, 1)


@pytest.mark.parametrize(
    ("mechanism", "rows"),
    [(Mechanism.srrcr(), 4000), (Mechanism.mask(0.9), 2000), (PAPER, 100_000)],
    ids=["default", "mask", "paper"],
)
def test_estimates_are_unbiased_and_intervals_cover(mechanism, rows):
    baskets = baskets_of(correlated_rows(rows, seed=1))
    errors, supports, confidences = [], [], []
    for seed in range(1000):
        found = mine_itemsets(preview(baskets, mechanism, seed=seed), support=0.001)
        rules = mine_rules(found, confidence=0)
        # With everything listed, no selection flatters or skews the figures.
        assert (len(found), len(rules)) == (15, 50)
        truth = true_supports(found, baskets)
        errors.append((found.count / rows - truth)[np.lexsort(found.members.T)])
        supports.append((found.low <= truth) & (truth <= found.high))
        truth = true_confidences(rules, baskets)
        confidences.append((rules.confidence_low <= truth) & (truth <= rules.confidence_high))
    bias = np.mean(errors, axis=0) / (np.std(errors, axis=0) / math.sqrt(len(errors)))
    print(f"supports {np.mean(supports):.2%}, confidences {np.mean(confidences):.2%}", end="")
    print(f", largest bias {abs(bias).max():.1f} standard errors")
    assert abs(bias).max() < 3.5
    assert 0.94 <= np.mean(supports) <= 0.96
    assert 0.94 <= np.mean(confidences) <= 0.96
