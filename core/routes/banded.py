"""Solve with I − τ as a chain of dense blocks.

A district's streets can be ordered so that each touches only its near neighbours in the order. The
solve is then a few dense products, which run several times faster than sparse factors do.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetri
from scipy.sparse import csc_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from veilflow.core.arrays import Floats, Ints

_LEAST_BLOCK, _WIDEST_BLOCK = 24, 160
_MOST_STATES = 10_000


@dataclass(frozen=True, eq=False)
class BandedFactors:
    """Block k spans `edges[k]` to `edges[k + 1]` of the order in which state i has `place[i]`."""

    place: Ints
    edges: list[int]
    forward: list[Floats]
    backward: list[Floats]

    @classmethod
    def of(cls, matrix: csc_array) -> "BandedFactors | None":
        """None if the band is too wide to pay, or if the matrix is singular."""
        size = matrix.shape[0]
        if size > _MOST_STATES:
            return None
        place = np.argsort(reverse_cuthill_mckee(matrix))
        row, column = place[matrix.indices], np.repeat(place, np.diff(matrix.indptr))
        reach = np.arange(size)
        np.maximum.at(reach, np.minimum(row, column), np.maximum(row, column))
        reach = np.maximum.accumulate(reach)
        edges = [0, min(_LEAST_BLOCK, size)]
        while edges[-1] < size:
            edges.append(min(max(edges[-1] + _LEAST_BLOCK, int(reach[edges[-1] - 1]) + 1), size))
        widest = int(np.diff(edges).max())
        if widest > _WIDEST_BLOCK:
            return None

        # Each row keeps the columns from the block before its own to the block after.
        left = np.repeat([0, *edges[:-2]], np.diff(edges))
        band = np.zeros((size, 3 * widest))
        band[row, column - left[row]] = matrix.data
        forward: list[Floats] = []
        backward: list[Floats] = []
        for before, low, high, after in zip(
            [0, *edges[:-2]], edges[:-1], edges[1:], [*edges[2:], size], strict=True
        ):
            strip, own = band[low:high], slice(low - before, high - before)
            block, lower = strip[:, own], strip[:, : own.start]
            if backward:
                step = lower @ backward[-1]
                forward.append(step[:, : own.start])
                block = block + step[:, own.start :]
            factors, pivots, singular = dgetrf(block)
            if singular:
                return None
            inverse = dgetri(factors, pivots)[0]
            backward.append(np.hstack([inverse, -inverse @ strip[:, own.stop : after - before]]))
        return cls(place, edges, forward, backward)

    def solve(self, columns: Floats) -> Floats:
        solved = np.empty(columns.shape)
        solved[self.place] = columns
        blocks = list(pairwise(self.edges))
        for step, (before, low), (_, high) in zip(self.forward, blocks, blocks[1:], strict=False):
            solved[low:high] -= step @ solved[before:low]
        for step, (low, high) in zip(self.backward[::-1], blocks[::-1], strict=True):
            solved[low:high] = step @ solved[low : low + step.shape[1]]
        return solved[self.place]
