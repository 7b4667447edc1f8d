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
