"""Supports and confidences reconstructed from randomised cells, with their uncertainty.

Null reads as 0. A cell's weight, (shown − force_one) / keep, has its true value as its mean, and
cells are independent, so a row's product of weights is unbiased for holding the whole itemset.
Errors are measured against the table's own true support, not against a population's.
"""

import math
from statistics import NormalDist

import numpy as np

from veilflow.core.arrays import Bools, Floats
from veilflow.core.results import Z_95
from veilflow.core.rules.mechanism import Mechanism

FALSE_DISCOVERY_RATE = 0.05
LEAST_DISCOVERY = -NormalDist().inv_cdf(FALSE_DISCOVERY_RATE)


def estimate_counts(sums: Floats, mechanism: Mechanism, rows: int) -> tuple[Floats, Floats]:
    """The unbiased number of rows that hold each itemset, and its variance.

    `sums[i, j]` adds up, over the subsets of `j` items of itemset `i`, the rows that show 1 on
    all of the subset. Expanding the product of weights leaves only these sums.
    """
    length = sums.shape[1] - 1
    zero, one = _weights(mechanism)
    counts, squares = np.zeros((2, len(sums)))
    for size, column in enumerate(sums.T):
        counts += zero ** (length - size) * (one - zero) ** size * column
        squares += zero ** (2 * (length - size)) * (one**2 - zero**2) ** size * column
    return counts, np.maximum(squares - counts, rows * _least_variance(mechanism, length))


def _weights(mechanism: Mechanism) -> tuple[float, float]:
    """The weights of a shown 0 and of a shown 1."""
    return -mechanism.force_one / mechanism.keep, (1 - mechanism.force_one) / mechanism.keep


def _least_variance(mechanism: Mechanism, length: int) -> float:
    """The least variance any row can have. From few rows, the estimate of it can be negative."""
    absent, present = mechanism.variance(truth=0), 1 + mechanism.variance(truth=1)
    return min(absent**length, absent * present ** (length - 1), present**length - 1)


def z_scores(counts: Floats, variances: Floats) -> Floats:
    """How many standard errors each count lies above 0."""
    scores = np.where(counts > 0, np.inf, 0.0)
    return np.divide(counts, np.sqrt(variances), out=scores, where=variances > 0)


def discovery_cutoff(scores: Floats, tested: int) -> float:
    """The lowest z-score that passes Benjamini–Hochberg against a support of 0.

    Of the `tested`, those below `LEAST_DISCOVERY` need not be among the `scores`.
    """
    while len(scores):
        needed = -NormalDist().inv_cdf(FALSE_DISCOVERY_RATE * len(scores) / tested)
        if (lowest := float(scores.min())) >= needed:
            return lowest
        scores = scores[scores >= needed]
    return math.inf


def surely_reach(share: Floats, error: Floats, *, support: float, tested: int) -> Bools:
    """Whether the 95% interval, widened for all `tested` itemsets (Bonferroni), clears support."""
    return share + NormalDist().inv_cdf(0.025 / max(tested, 1)) * error >= support


def rule_covariances(counts: Floats, mechanism: Mechanism) -> Floats:
    """The covariance of an itemset's estimated count with that of each of its subsets.

    `counts[i, mask]` is the estimate for the subset of itemset `i` that the bit mask picks. The
    covariance is Σ w(subset)² w(rest) − count(itemset). A weight takes only two values, so its
    square is linear in it, and one pass for each item turns the counts into those sums.
    """
    zero, one = _weights(mechanism)
    sums = counts.copy()
    for place in range(counts.shape[1].bit_length() - 1):
        halves = sums.reshape(len(sums), -1, 2, 1 << place)
        squared = (zero + one) * halves[:, :, 1] - zero * one * halves[:, :, 0]
        halves[:, :, 0] = halves[:, :, 1]
        halves[:, :, 1] = squared
    return sums - counts[:, -1:]


def ratio_interval(
    top: Floats, bottom: Floats, top_variance: Floats, bottom_variance: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """Fieller's 95% interval for a ratio within [0, 1]; all of [0, 1] where it is unbounded."""
    largest = np.sqrt(top_variance * bottom_variance)
    square = bottom**2 - Z_95**2 * bottom_variance
    middle = top * bottom - Z_95**2 * np.clip(covariance, -largest, largest)
    spread = np.sqrt(np.maximum(middle**2 - square * (top**2 - Z_95**2 * top_variance), 0))
    low = np.divide(middle - spread, square, out=np.zeros_like(top), where=square > 0)
    high = np.divide(middle + spread, square, out=np.ones_like(top), where=square > 0)
    return np.clip(low, 0, 1), np.clip(high, 0, 1)
