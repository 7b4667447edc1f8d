import numpy as np
import pytest

from veilflow.core.rules import noise
from veilflow.core.rules.bits import count_ones, unpack
from veilflow.core.rules.mechanism import SCALE


def integers_of(planes):
    digits = 1 - unpack(planes, 64 * planes.shape[1]).astype(np.int64)
    return (digits << np.arange(len(planes))[:, None]).sum(axis=0).reshape(-1, 64)


def test_secure_draws_compare_like_whole_integers():
    words, generator = 900, np.random.SFC64(3)
    high, low = generator.random_raw((12, words)), generator.random_raw((20, words))
    integers = integers_of(np.vstack([low, high]))
    thresholds = np.array([0, 1, integers[3, 7], integers[3, 7] + 1, SCALE // 3, SCALE - 1])
    tied = np.isin(integers >> 20, thresholds >> 20).any(axis=1)
    answers = [high.ravel(), low[:, tied].ravel()]

    def entropy(size):
        assert size == len(answers[0])
        return answers.pop(0)

    (below,) = noise.SecureDraws(words, entropy).below(thresholds.tolist())
    assert 0 < tied.mean() < 0.1
    assert np.array_equal(
        unpack(np.array(below), 64 * words), integers.ravel() < thresholds[:, None]
    )


@pytest.mark.parametrize("threshold", [1 << 17, 3 << 19, SCALE - (1 << 18)])
def test_chances_that_rest_on_the_low_bits_are_met(threshold):
    words, chance = 500_000, threshold / SCALE
    blocks = noise.SecureDraws(words, np.random.SFC64(threshold).random_raw).below([threshold])
    hits = sum(int(count_ones(np.array(block))[0]) for block in blocks)
    assert abs(hits - 64 * words * chance) < 4 * np.sqrt(64 * words * chance * (1 - chance))
