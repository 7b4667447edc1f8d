"""Exact discrete Laplace noise, from random words and integer arithmetic alone.

Canonne, Kamath and Steinke, "The Discrete Gaussian for Differential Privacy", 2020, Algorithms 1
and 2, on arrays. A floating-point logarithm would leave gaps that betray the true count.
"""

import math
from fractions import Fraction
from itertools import count

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.entropy import Entropy

_GRAIN = 2**12
_BLOCK = 2**15


def scale_for(sensitivity: int, epsilon: Fraction) -> Fraction:
    """Sensitivity / ε, rounded up to a fraction whose terms are small."""
    return Fraction(math.ceil(sensitivity / epsilon * _GRAIN), _GRAIN)


def discrete_laplace(scale: Fraction, size: int, words: Entropy) -> Ints:
    """Whole numbers k with chances in proportion to exp(−|k| / scale)."""
    noise = np.empty(size, dtype=np.int64)
    for start in range(0, size, _BLOCK):
        up, down = _geometric(scale, 2 * min(_BLOCK, size - start), words).reshape(2, -1)
        noise[start : start + _BLOCK] = up - down
    return noise


def _geometric(scale: Fraction, size: int, words: Entropy) -> Ints:
    """From 0 up, with chances in proportion to exp(−k / scale)."""
    unit, batch = scale.numerator, size * 5 // 3 + 32
    remainders, trials = np.empty(0, dtype=np.int64), np.empty(0, dtype=bool)
    while len(remainders) < size:
        proposed = uniform_below(unit, batch, words)
        remainders = np.append(remainders, proposed[_bernoulli_exp(proposed, unit, words)])
    while np.count_nonzero(~trials) < size:
        trials = np.append(trials, _bernoulli_exp(np.ones(batch, dtype=np.int64), 1, words))
    # Each run of successes, at a chance of 1/e each, is a number of whole units.
    units = np.diff(np.flatnonzero(~trials)[:size], prepend=-1) - 1
    values: Ints = (remainders[:size] + unit * units) // scale.denominator
    return values


def _bernoulli_exp(numerators: Ints, denominator: int, words: Entropy) -> Bools:
    """True with the chance exp(−x), for each x = numerator / denominator from 0 to 1."""
    result, going = np.ones(len(numerators), dtype=bool), np.arange(len(numerators))
    for term in count(1):
        going = going[uniform_below(denominator * term, len(going), words) < numerators[going]]
        if not len(going):
            break
        result[going] = term % 2 == 0
    return result


def uniform_below(bound: int, size: int, words: Entropy) -> Ints:
    if bound == 1:
        return np.zeros(size, dtype=np.int64)
    values = words(size) // np.uint64(2**64 // bound)
    # The words past the last whole multiple would favour some values, so they are drawn again.
    if (over := values >= bound).any():
        values[over] = uniform_below(bound, int(over.sum()), words)
    return values.view(np.int64)
