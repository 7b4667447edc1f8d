"""Equal rows counted once: packed columns in which each word has a weight.

A row that occurs n times is listed once for each 1 bit of n, so that the 64 rows of a word can
share a weight, which is a power of 2.
"""

from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Floats, Ints, ranges
from veilflow.core.ordering import run_starts
from veilflow.core.progress import report
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import Bits, transpose, words_for

# A table is merged by neighbours if that leaves at most one row in so many.
_LEAST_GAIN = 8
_ROWS_A_SLOT = 4
_STEP = 1 << 16
# 2⁶⁴ over the golden ratio, which spreads any bits over the highest.
_MIXER = 0x9E3779B97F4A7C15


def merge_neighbours(baskets: Baskets, items: Ints, most_cells: int) -> tuple[Bits, Floats] | None:
    """Merge runs of equal rows, as weighted sessions make. None where there are too few."""
    rarest = baskets.holders_of(items[-1:])
    if 2 * np.count_nonzero(np.diff(rarest) == 1) < len(rarest):
        return None
    holders, ends = baskets.holders_of(items), baskets.counts[items].cumsum()
    is_last = np.empty(len(holders), dtype=np.bool_)
    for start in range(0, len(holders), _STEP):
        if start // _STEP % 256 == 255:
            report("Merging equal rows", start / len(holders))
        is_last[:-1][start : start + _STEP] = np.diff(holders[start : start + _STEP + 1]) != 1
    is_last[ends - 1] = True
    lasts = np.flatnonzero(is_last)
    if _LEAST_GAIN * len(lasts) > len(holders):
        return None
    spans = np.stack([holders[np.append(0, lasts[:-1] + 1)], holders[lasts] + 1])
    cuts, places = np.unique(spans, return_inverse=True)
    if _LEAST_GAIN * len(cuts) > baskets.rows or len(cuts) * len(items) > most_cells:
        return None
    starts, stops = places.reshape(spans.shape)
    ranks = np.repeat(np.searchsorted(ends, lasts, side="right"), stops - starts)
    rows = np.zeros((words_for(len(items)), len(cuts) - 1), dtype=np.uint64)
    bits = np.uint64(1) << (ranks & 63).astype(np.uint64)
    np.add.at(rows.reshape(-1), (ranks >> 6) * rows.shape[1] + ranges(starts, stops - starts), bits)
    return _weighted(rows, np.diff(cuts), len(items))


def merge_equal(columns: Bits) -> tuple[Bits, Floats]:
    """Merge all equal rows of at most 64 columns. Only those that lose a hash slot are sorted."""
    bits = 32 if len(columns) <= 32 else 64
    words = np.ascontiguousarray(columns).view(f"uint{bits}")
    squares = np.zeros((bits, words.shape[1]), dtype=words.dtype)
    squares[: len(columns)] = words
    transpose(squares)
    rows, size = squares.reshape(-1), (squares.size // _ROWS_A_SLOT).bit_length()
    table = np.zeros(1 << size, dtype=rows.dtype)
    hashes = rows * (_MIXER >> 64 - bits | 1)
    hashes >>= bits - size
    slots = hashes.astype(np.intp)
    table[slots] = rows
    losers = (table.take(slots) != rows).nonzero()[0]
    copies = np.bincount(slots, minlength=len(table))
    np.subtract.at(copies, slots.take(losers), 1)
    used = (copies > 0).nonzero()[0]
    others = np.sort(rows.take(losers))
    starts = run_starts(others)
    rows = np.concatenate([table.take(used), others.take(starts[:-1])], dtype=np.uint64)
    return _weighted(rows[None], np.append(copies.take(used), np.diff(starts)), len(columns))


def _weighted(rows: Bits, copies: Ints, items: int) -> tuple[Bits, Floats]:
    """The columns and each word's weight, where `rows[s, i]` has items from 64 s up of row `i`."""
    groups = [
        np.flatnonzero(copies >> bit & 1 != 0) for bit in range(int(copies.max()).bit_length())
    ]
    sizes = [words_for(len(group)) for group in groups]
    listed = np.zeros((len(rows), 64 * sum(sizes)), dtype=np.uint64)
    for group, (start, _) in zip(groups, pairwise(np.cumsum([0, *sizes]).tolist()), strict=True):
        listed[:, 64 * start : 64 * start + len(group)] = rows.take(group, axis=1)
    squares = np.ascontiguousarray(listed.reshape(-1, 64).T)
    transpose(squares)
    columns = squares.reshape(64, len(rows), -1).swapaxes(0, 1).reshape(-1, sum(sizes))
    return np.ascontiguousarray(columns[:items]), np.repeat(np.exp2(np.arange(len(sizes))), sizes)
