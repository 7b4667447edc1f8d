"""Runs, ranges and stable orders of whole numbers, found with as little sorting as possible."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Ints, offsets_of

# From so many values in a part, a step for each part is quicker than a sort.
_LONG_PART = 50
_CACHED_KEYS = 1 << 18
_ONE = np.ones((), dtype=np.int32)


def run_starts(values: NDArray[Any]) -> Ints:
    """Where each run of equal values starts, followed by their number."""
    is_new = np.empty(len(values) + 1, dtype=np.bool_)
    is_new[0] = is_new[-1] = True
    np.not_equal(values[1:], values[:-1], out=is_new[1:-1])
    return is_new.nonzero()[0]


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys from 0 up, several times faster where key and place fit a word."""
    shift, bits = len(keys).bit_length(), int(keys.max(initial=0)).bit_length()
    # NumPy sorts 16-bit numbers by radix.
    if bits <= 16:
        return np.argsort(keys.astype(np.uint16), kind="stable")
    if bits <= 32 and len(keys) <= _CACHED_KEYS:
        return np.lexsort((keys.astype(np.uint16), (keys >> 16).astype(np.uint16)))
    size = bits + shift
    if size > 63:
        return np.argsort(keys, kind="stable")
    packed: Ints = keys.astype("int32" if size < 32 else "int64")
    packed <<= shift
    packed |= np.arange(len(keys), dtype=packed.dtype)
    packed.sort()
    packed &= (1 << shift) - 1
    return packed.astype(np.int64, copy=False)


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, rising, and each key's place among them. Keys are from 0 up.

    `np.unique` gives the same, several times more slowly.
    """
    if (size := int(keys.max(initial=0)) + 1) <= 2 * len(keys):
        is_used = np.zeros(size, dtype=np.bool_)
        is_used[keys] = True
        return is_used.nonzero()[0], (is_used.cumsum() - 1).take(keys)
    order = stable_order(keys)
    starts, number = run_starts(keys.take(order)), np.empty(len(keys), dtype=np.int64)
    number[order] = np.arange(len(starts) - 1).repeat(np.diff(starts))
    return keys[order[starts[:-1]]].astype(np.int64), number


def in_order_seen(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes as they first appear, and each one's place. The code -1 stays as it is."""
    # It takes the added last place.
    first = np.full(int(codes.max(initial=0)) + 2, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    first[-1] = len(codes)
    seen = codes[np.sort(first[first < len(codes)])]
    places = np.full(len(first), -1)
    places[seen] = np.arange(len(seen))
    return seen, places[codes]


def order_of_words(words: NDArray[np.uint64]) -> Ints:
    """A stable argsort of random words: by their high bits, and then the few that tie there."""
    shift = np.uint64(len(words).bit_length() + 1)
    highs = (words >> shift).view(np.int64)
    order = stable_order(highs)
    highs = highs.take(order)
    same = (highs[1:] == highs[:-1]).nonzero()[0]
    tied = np.union1d(same, same + 1)
    order[tied] = order[tied][np.argsort(words[order[tied]], kind="stable")]
    return order


def earlier_equals(values: Ints, offsets: Ints, size: int) -> tuple[Ints, Ints]:
    """How many equal values precede each, and how often each value below `size` occurs.

    The `offsets` bound parts in which no value repeats.

    >>> [each.tolist() for each in earlier_equals(np.array([0, 2, 2]), np.array([0, 2, 3]), 3)]
    [[0, 0, 1], [1, 0, 2]]
    """
    earlier, seen = np.empty(len(values), dtype=np.int32), np.zeros(size, dtype=np.int32)
    if len(values) < _LONG_PART * len(offsets):
        seen[:] = np.bincount(values, minlength=size)
        earlier[stable_order(values)] = np.arange(len(values)) - offsets_of(seen)[:-1].repeat(seen)
        return earlier, seen
    for begin, end in pairwise(offsets.tolist()):
        part = values[begin:end].astype(np.intp)
        earlier[begin:end] = so_far = seen.take(part)
        seen[part] = so_far + _ONE
    return earlier, seen


def ranges_before(ends: Ints, lengths: Ints, dtype: type[np.int32 | np.intp] = np.intp) -> Ints:
    """As `ranges`, from their ends. One running sum makes them, in place."""
    some = (lengths > 0).nonzero()[0]
    ends, lengths = ends.take(some), lengths.take(some)
    offsets, jumps = offsets_of(lengths), ends - lengths
    jumps[1:] -= ends[:-1] - 1
    steps: Ints = np.ones(offsets[-1], dtype=dtype)
    steps[offsets[:-1]] = jumps
    return steps.cumsum(dtype=dtype, out=steps)
