"""Columns of a 0/1 table packed 64 rows to a word, and counting on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise
from operator import and_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Floats, Ints
from veilflow.core.ordering import run_starts

Bits = NDArray[np.uint64]
ALL_ONES = np.uint64(2**64 - 1)

# The most cells that are ever packed at once: 250 MB.
MAX_PACKED_CELLS = 2_000_000_000
# Words handled in one step, so that the operands stay in the processor's cache.
_STEP_WORDS = 1 << 15
# From so many words in a run of columns, a step for each run beats copying them into batches.
_LONG_WORDS = 6_000
_SUMMED_STEPS = 8
_NARROW = np.ones(256, dtype=np.float32)


@contextmanager
def short_buffers() -> Iterator[None]:
    """NumPy copies rows that are shorter than its buffer, which doubles the cost of bit work."""
    with np.errstate():
        np.setbufsize(1024)
        yield


def words_for(rows: int) -> int:
    return -(-rows // 64)


def pack(cells: NDArray[Any]) -> Bits:
    """A table of items by rows, packed. The bits past the last row are 0."""
    items, rows = cells.shape
    packed = np.zeros((items, 8 * words_for(rows)), dtype=np.uint8)
    packed[:, : -(-rows // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack(columns: Bits, rows: int) -> NDArray[np.uint8]:
    """The first `rows` rows of packed columns, as a table of items by rows."""
    words = np.ascontiguousarray(columns[:, : words_for(rows)])
    return np.unpackbits(words.view(np.uint8), axis=1, count=rows, bitorder="little")


def count_ones(columns: Bits, weights: Floats | None = None) -> Ints:
    """The 1s of each column. With `weights`, those of word `i` count `weights[i]` times."""
    ones, words = np.bitwise_count(columns), columns.shape[1]
    counts: NDArray[Any]
    if weights is not None:
        counts = ones.astype(np.float64) @ weights
    elif words <= len(_NARROW):
        # NumPy is slow to add up short rows, and a product is not. It is exact below 2**24.
        counts = ones.astype(np.float32) @ _NARROW[:words]
    else:
        counts = np.add.reduce(ones, axis=1, dtype=np.min_scalar_type(64 * words))
    return counts.astype(np.int64)


def count_extensions(
    columns: Bits, prefixes: Ints, prefix: Ints, item: Ints, weights: Floats | None = None
) -> Ints:
    """For each `i`, the rows with a 1 in column `item[i]` and in all of `prefixes[:, prefix[i]]`.

    Neighbours that share a prefix share the work of intersecting it.
    """
    step = max(1, _STEP_WORDS // columns.shape[1])
    if weights is None and 2 * columns.shape[1] >= _LONG_WORDS:
        breaks = (item[1:] != item[:-1] + 1) | (prefix[1:] != prefix[:-1])
        breaks[step - 1 :: step] = True
        runs = np.concatenate([[0], breaks.nonzero()[0] + 1, [len(item)]])
        if len(item) * columns.shape[1] >= _LONG_WORDS * (len(runs) - 1):
            return _count_runs(columns, prefixes.take(prefix[runs[:-1]], 1), item, runs, step)
    counts = np.empty(len(item), dtype=np.int64)
    if (len(prefixes) - 1) * len(item) <= step:
        # There is too little to share.
        prefixes = prefixes.take(prefix, axis=1)
        for start in range(0, len(item), step):
            both = columns.take(item[start : start + step], axis=0)
            for member in prefixes[:, start : start + step]:
                both &= columns.take(member, axis=0)
            counts[start : start + step] = count_ones(both, weights)
        return counts
    starts = run_starts(prefix)
    group = np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])
    prefixes = prefixes.take(prefix[starts[:-1]], axis=1)
    for first in range(0, len(starts) - 1, step):
        begin, end = starts[first], starts[min(first + step, len(starts) - 1)]
        members = prefixes[:, first : first + step]
        shared, owners = columns.take(members[0], axis=0), group[begin:end] - first
        for member in members[1:]:
            shared &= columns.take(member, axis=0)
        for start in range(begin, end, step):
            own = owners[start - begin : start - begin + step]
            both = columns.take(item[start : start + len(own)], axis=0)
            both &= shared[own[0]] if own[0] == own[-1] else shared.take(own, axis=0)
            counts[start : start + len(own)] = count_ones(both, weights)
    return counts


def _count_runs(columns: Bits, prefixes: Ints, item: Ints, runs: Ints, step: int) -> Ints:
    """Runs of adjacent columns, each with one prefix and within one `step`, need no copying."""
    counts, words = np.empty(len(item), dtype=np.int64), columns.shape[1]
    both, shared = np.empty((step, words), dtype=np.uint64), columns[0]
    held: list[int] = []
    ones = np.zeros((_SUMMED_STEPS * step, words + -words % 3), dtype=np.uint8)
    each = zip(pairwise(runs.tolist()), prefixes.T.tolist(), item[runs[:-1]].tolist(), strict=True)
    for (start, end), members, first in each:
        if members != held:
            shared, held = reduce(and_, [columns[member] for member in members]), members
        size, place = end - start, start % len(ones)
        np.bitwise_and(columns[first : first + size], shared, both[:size])
        np.bitwise_count(both[:size], ones[place : place + size, :words])
        if place + size == len(ones) or end == len(item):
            # Three counts fit a byte, and bytes add up faster than they widen.
            thirds = ones[: place + size].reshape(place + size, 3, -1).sum(1, dtype=np.uint8)
            counts[start - place : end] = thirds.sum(1, dtype=np.uint32)
    return counts


def transpose(squares: NDArray[np.unsignedinteger[Any]]) -> None:
    """In each column, swap bit `i` of word `j` with bit `j` of word `i`. It has a word a bit."""
    word, shift = squares.dtype.type, len(squares)
    while shift := shift // 2:
        low, high = squares.reshape(-1, 2, shift * squares.shape[1]).swapaxes(0, 1)
        moved = low >> word(shift)
        moved ^= high
        moved &= word((2 ** len(squares) - 1) // (2**shift + 1))
        high ^= moved
        moved <<= word(shift)
        low ^= moved
