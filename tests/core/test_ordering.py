from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core import ordering


@pytest.mark.parametrize("bits", [3, 16, 17, 32, 33, 62])
@pytest.mark.parametrize("cached", [0, 1_000])
def test_a_stable_order_equals_pythons(monkeypatch, bits, cached):
    monkeypatch.setattr(ordering, "_CACHED_KEYS", cached)
    generator = np.random.default_rng(bits)
    keys = generator.choice([*generator.integers(0, 1 << bits, 40), (1 << bits) - 1], 300)
    assert ordering.stable_order(keys).tolist() == sorted(range(300), key=keys.__getitem__)


@given(st.lists(st.integers(0, 20) | st.integers(2**64 - 9, 2**64 - 1) | st.integers(0, 2**64 - 1)))
def test_words_that_differ_only_in_their_low_bits_are_ordered_too(words):
    order = ordering.order_of_words(np.array(words, dtype=np.uint64))
    assert order.tolist() == sorted(range(len(words)), key=words.__getitem__)


@pytest.mark.parametrize("long_part", [0, 1e9])
def test_earlier_equals_are_counted_either_way(monkeypatch, long_part):
    monkeypatch.setattr(ordering, "_LONG_PART", long_part)
    generator = np.random.default_rng(0)
    parts = [generator.permutation(30)[:size] for size in (5, 0, 30, 12, 1)]
    values = np.concatenate(parts).tolist()
    earlier, totals = ordering.earlier_equals(np.array(values), np.array([0, 5, 5, 35, 47, 48]), 32)
    assert earlier.tolist() == [values[:place].count(value) for place, value in enumerate(values)]
    assert totals.tolist() == [Counter(values)[value] for value in range(32)]


@pytest.mark.parametrize("size", [0, 1, 300])
@pytest.mark.parametrize("highest", [1, 400, 60_000, 2**30, 2**50, 2**62])
def test_keys_are_numbered_in_rising_order(size, highest):
    random = np.random.default_rng(size)
    keys = random.choice(random.integers(highest, size=100), size)
    distinct, number = ordering.numbered(keys)
    assert distinct.tolist() == sorted(set(keys.tolist()))
    assert distinct[number].tolist() == keys.tolist()
