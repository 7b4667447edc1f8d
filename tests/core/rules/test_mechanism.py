import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.errors import ParameterError
from veilflow.core.rules.mechanism import Mechanism

PAPER = Mechanism.srrcr((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3))
TABLE_9 = [
    ((0.2, 0.3, 0.4, 0.1), (0.2, 0.3, 0.2, 0.3)),
    ((0.1, 0.5, 0.2, 0.2), (0.2, 0.3, 0.4, 0.1)),
    ((0.2, 0.2, 0.3, 0.3), (0.2, 0.4, 0.2, 0.2)),
    ((0.4, 0.1, 0.2, 0.3), (0.3, 0.1, 0.4, 0.2)),
]
shares = (
    st.lists(st.integers(0, 9), min_size=4, max_size=4)
    .filter(sum)
    .map(lambda parts: [part / sum(parts) for part in parts])
)


def test_the_papers_example():
    chances = (PAPER.keep, PAPER.force_zero, PAPER.force_one, PAPER.null)
    assert chances == pytest.approx((0.35, 0.30, 0.20, 0.15), abs=1e-9)
    assert (round(PAPER.epsilon_one, 4), round(PAPER.epsilon_zero, 4)) == (1.0116, 0.7732)
    beliefs = [round(PAPER.belief(shown, prior=2.8 / 11), 4) for shown in (1, 0, None)]
    assert beliefs == [0.4843, 0.1361, round(2.8 / 11, 4)]


def test_table_9():
    mechanisms = [Mechanism.srrcr(p, r) for p, r in TABLE_9]
    assert [round(each.epsilon, 3) for each in mechanisms] == [0.511, 0.405, 0.595, 1.562]
    needed = [each.rows_needed(margin=0.01, length=2, frequency=2.8 / 11) for each in mechanisms]
    rounded = [round(rows, digits) for rows, digits in zip(needed, (-5, -5, -3, -3), strict=True)]
    assert rounded == [1_000_000, 4_700_000, 518_000, 43_000]


def test_masks_privacy_measure():
    measures = [round(Mechanism.mask(p).mask_privacy(prior=0.01), 2) for p in (0.5, 0.7, 0.9)]
    assert measures == [89.20, 88.53, 83.33]


def test_a_rows_epsilon():
    assert PAPER.row_epsilon(11) == pytest.approx(11 * 1.0116, abs=1e-3)
    assert PAPER.row_epsilon(11, longest=3) == pytest.approx(3 * (1.0116 + 0.7732), abs=1e-3)
    assert PAPER.row_epsilon(11, longest=9) == PAPER.row_epsilon(11)


@given(shares, shares)
def test_epsilon_is_the_worst_likelihood_ratio(p, r):
    mechanism = Mechanism.srrcr(p, r)
    assert (mechanism.keep == 0) == (p[0] + p[3] * r[0] == 0)
    assert (mechanism.null == 0) == (p[3] * r[3] == 0)
    pairs = [sorted(mechanism.chance(y, truth=x) for x in (0, 1)) for y in (0, 1, None)]
    worst = max(math.log(high / low) if low else math.inf for low, high in pairs if high)
    assert mechanism.epsilon == pytest.approx(worst)


@given(st.floats(1e-12, 20))
def test_rounding_never_exceeds_the_epsilon_asked_for(epsilon):
    mechanism = Mechanism.for_epsilon(epsilon)
    assert mechanism.epsilon_zero == mechanism.epsilon_one <= epsilon
    assert mechanism.force_one == pytest.approx(1 / (1 + math.exp(epsilon)), abs=1e-9)


def test_shares_may_be_text():
    assert Mechanism.srrcr("20%, 20%,10%,50%", "0.3,0.2,0.2,0.3") == PAPER


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ((0.2, 0.4, 0.3, 0.3), "add up to 1, not 1.2"),
        ("0.5,0.5", "4 shares"),
        (0.7, "4 shares"),
        ((1.2, -0.2, 0, 0), "p1 must be a share"),
        ("0.7,,0.2,0.1", "p2 .* not blank"),
    ],
)
def test_bad_shares(p, message):
    with pytest.raises(ParameterError, match=message):
        Mechanism.srrcr(p)


def test_chances_that_cannot_be_drawn_are_refused():
    with pytest.raises(ParameterError, match="multiples"):
        Mechanism(0.7, 0.1, 0.1, 0.1)


def test_the_parameters_load_without_numpy():
    code = "import sys, veilflow.core.rules.parameters; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@given(st.floats(1e-12, 60), st.floats(0, 1))
def test_the_best_mechanism_spends_its_budget_and_no_more(budget, frequency):
    best = Mechanism.for_budget(budget, frequency=frequency)
    spent = best.epsilon_one + best.epsilon_zero
    assert spent <= budget
    if budget < 12:
        assert spent == pytest.approx(budget, abs=1e-4)


@pytest.mark.parametrize("budget", [0.5, 2, 6])
@pytest.mark.parametrize("frequency", [0, 0.02, 0.5, 0.9])
def test_no_mechanism_within_the_budget_has_less_variance(budget, frequency):
    def variance(one, keep):
        return (
            (1 - frequency) * one * (1 - one) + frequency * (one + keep) * (1 - one - keep)
        ) / keep**2

    steps = np.linspace(0.002, 0.998, 250)
    one, zero, null = np.meshgrid(steps, steps, [0, 0.05, 0.2])
    one, zero, keep = (
        each[one + zero + null < 0.999] for each in (one, zero, 1 - one - zero - null)
    )
    allowed = np.log1p(keep / one) + np.log1p(keep / zero) <= budget
    best = Mechanism.for_budget(budget, frequency=frequency)
    ratio = variance(one, keep)[allowed].min() / variance(best.force_one, best.keep)
    assert 1 - 1e-6 <= ratio < 1.1


@given(shares, shares)
def test_shares_give_the_same_mechanism(p, r):
    mechanism = Mechanism.srrcr(p, r)
    assert Mechanism.srrcr(*mechanism.shares()) == mechanism


@pytest.mark.parametrize(("budget", "frequency"), [(0, 0.1), (math.nan, 0.1), (1, 2), (1, None)])
def test_unfit_budgets_are_refused(budget, frequency):
    with pytest.raises(ParameterError):
        Mechanism.for_budget(budget, frequency=frequency)
