"""Array types, and index arithmetic for rows of unequal length stored end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


def offsets_of(lengths: Ints) -> Ints:
    """Where each row starts, followed by the total: [2, 3] gives [0, 2, 5]."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges laid end to end: starts [5, 0] and lengths [2, 3] give [5, 6, 0, 1, 2]."""
    shifts: Ints = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return np.arange(len(shifts)) + shifts


def sum_by(groups: Ints, values: Floats, size: int) -> Floats:
    """The total of the values in each group from 0 to `size` - 1."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The first of each distinct row, and each row's number among those.

    `np.unique` by rows gives the same, several times more slowly.
    """
    keys, base = np.zeros(len(rows), dtype=np.int64), int(rows.max(initial=0)) + 2
    for column in rows.T:
        if int(keys.max(initial=0)) * base >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column + 1
    _, first, number = np.unique(keys, return_index=True, return_inverse=True)
    return first, number


def places_among(known: Ints, rows: Ints) -> Ints:
    """Where each row first stands among the `known` ones, or -1."""
    first, number = distinct_rows(np.concatenate([known, rows]))
    places = first[number[len(known) :]]
    return np.where(places < len(known), places, -1)
