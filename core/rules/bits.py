"""Columns of a 0/1 table packed 64 rows to a word, and counting on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Ints

Bits = NDArray[np.uint64]

# The most cells that are ever packed at once: 250 MB.
MAX_PACKED_CELLS = 2_000_000_000
# Words handled in one step, so that the operands stay in the processor's cache.
_STEP_WORDS = 1 << 15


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


def count_ones(columns: Bits) -> Ints:
    counts: Ints = np.bitwise_count(columns).sum(axis=1, dtype=np.uint32).astype(np.int64)
    return counts


def count_extensions(columns: Bits, prefixes: Ints, prefix: Ints, item: Ints) -> Ints:
    """For each `i`, the rows with a 1 in column `item[i]` and in all of `prefixes[prefix[i]]`.

    Neighbours that share a prefix share the work of intersecting it.
    """
    counts = np.empty(len(item), dtype=np.int64)
    step = max(1, _STEP_WORDS // columns.shape[1])
    is_new = np.diff(prefix, prepend=-1) != 0
    starts = np.append(np.flatnonzero(is_new), len(item))
    group = np.cumsum(is_new) - 1
    for first in range(0, len(starts) - 1, step):
        bounds = starts[first : first + step + 1]
        members = prefixes[prefix[bounds[:-1]]].T
        shared = columns[members[0]]
        for member in members[1:]:
            shared &= columns[member]
        for start in range(bounds[0], bounds[-1], step):
            part = slice(start, min(start + step, bounds[-1]))
            owners = group[part] - first
            both = columns[item[part]]
            both &= shared[owners[0]] if owners[0] == owners[-1] else shared[owners]
            counts[part] = count_ones(both)
    return counts
