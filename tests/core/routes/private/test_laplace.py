import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from veilflow.core.entropy import secure_words
from veilflow.core.routes.private.laplace import discrete_laplace, scale_for, uniform_below

from oracles.privacy import laplace


def fit(noise, scale):
    """The p-value of χ² against the exact chances, in up to 100 bins."""
    edges = np.unique(laplace(scale).ppf(np.linspace(0.001, 0.999, 100)))
    expected = np.diff(np.r_[0, laplace(scale).cdf(edges), 1]) * len(noise)
    seen = np.bincount(edges.searchsorted(noise), minlength=len(expected))
    return stats.chisquare(seen, expected).pvalue


@pytest.mark.parametrize("scale", ["1/3", "1", "7/2", "43121/4096", "42", "16800001/1024"])
def test_noise_has_the_exact_chances(scale):
    scale = Fraction(scale)
    noise = discrete_laplace(scale, 200_000, np.random.PCG64(1).random_raw)
    assert fit(noise, scale) > 0.001
    assert fit(noise, scale * Fraction(103, 100)) < 1e-4
    assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.01


def test_both_tails_are_as_heavy_as_they_must_be():
    noise = discrete_laplace(Fraction(5, 2), 1_500_000, np.random.PCG64(2).random_raw)
    for far in (10, 20, 27):
        chance = math.exp(-far / 2.5) / (1 + math.exp(-1 / 2.5))
        for side in (noise, -noise):
            assert stats.binomtest(int((side >= far).sum()), len(noise), chance).pvalue > 0.001


def test_short_calls_have_the_same_chances():
    words = np.random.PCG64(3).random_raw
    noise = np.concatenate([discrete_laplace(Fraction(3), 2, words) for _ in range(1_500)])
    assert fit(noise, 3) > 0.001


def test_words_past_the_last_whole_multiple_are_drawn_again():
    given = iter([[0, 2**64 - 1, 2**64 - 2], [2**64 // 3]])
    assert uniform_below(3, 3, lambda _: np.array(next(given), np.uint64)).tolist() == [0, 1, 2]


def test_a_scale_is_only_rounded_up():
    for epsilon in map(Fraction, ("0.001", "0.3", "1", "7.77", "1000")):
        assert 0 <= scale_for(11, epsilon) - 11 / epsilon < 0.001


def test_secure_noise_fits_and_never_repeats():
    first, second = (discrete_laplace(Fraction(9), 50_000, secure_words) for _ in range(2))
    assert fit(first, 9) > 1e-9
    assert (first == second).mean() < 0.05


def test_noise_agrees_with_opendp():
    dp = pytest.importorskip("opendp.prelude")
    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T=int)), dp.l1_distance(T=int)
    peer = dp.m.make_laplace(*space, scale=float(scale_for(7, Fraction(2))))
    assert peer.map(7) == pytest.approx(2)
    ours = discrete_laplace(Fraction(7, 2), 30_000, np.random.PCG64(4).random_raw)
    table = [np.bincount(np.clip(noise, -12, 12) + 12) for noise in (ours, peer([0] * 30_000))]
    # OpenDP takes no seed, hence the wide margin.
    assert stats.chi2_contingency(table).pvalue > 1e-9
