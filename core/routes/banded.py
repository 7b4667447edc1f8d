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

from veilflow.core.arrays import Floats, Ints, offsets_of

_LEAST_BLOCK, _WIDEST_BLOCK = 24, 160
_MOST_STATES = 10_000


@dataclass(frozen=True, eq=False)
class BandedFactors:
    """Block k spans `edges[k]` to `edges[k + 1]` of the order in which state i has `place[i]`.

    The matrix's inverse is (I − B)⁻¹D(I − F)⁻¹. D's blocks are `inverse`; `forward[k]` is F's block
    from k to k + 1, and `backward[k]` is B's from k + 1 to k.
    """

    place: Ints
    edges: list[int]
    inverse: list[Floats]
    forward: list[Floats]
    backward: list[Floats]

    @classmethod
    def of(cls, matrix: csc_array) -> "BandedFactors | None":
        """None if the band is too wide to pay, or if the matrix is singular."""
        size = matrix.shape[0]
        if size > _MOST_STATES:
            return None
        place = np.empty(size, dtype=np.int64)
        place[reverse_cuthill_mckee(matrix)] = np.arange(size)
        row, column = place[matrix.indices], place.repeat(np.diff(matrix.indptr))
        reach = np.arange(size)
        np.maximum.at(reach, np.minimum(row, column), np.maximum(row, column))
        reach = np.maximum.accumulate(reach)
        edges = [0, min(_LEAST_BLOCK, size)]
        while edges[-1] < size:
            edges.append(min(max(edges[-1] + _LEAST_BLOCK, int(reach[edges[-1] - 1]) + 1), size))
        widths = np.diff(edges)
        if widths.max() > _WIDEST_BLOCK:
            return None

        # A block's rows make a strip, of the columns from the block before it to the block after.
        left, right = np.array([0, *edges[:-2]]), np.array([*edges[2:], size])
        starts, of_row = offsets_of(widths * (right - left)), np.arange(len(left)).repeat(widths)
        row_starts = offsets_of((right - left)[of_row])[:-1] - left[of_row]
        cells = np.zeros(starts[-1])
        cells[row_starts[row] + column] = -matrix.data
        inverse: list[Floats] = []
        forward: list[Floats] = []
        backward: list[Floats] = []
        for (start, end), (low, high), before in zip(
            pairwise(starts.tolist()), pairwise(edges), left.tolist(), strict=True
        ):
            strip = cells[start:end].reshape(high - low, -1)
            lower, block = strip[:, : low - before], -strip[:, low - before : high - before]
            if inverse:
                forward.append(lower @ inverse[-1])
                block -= lower @ backward[-1]
            factors, pivots, singular = dgetrf(block.T, overwrite_a=True)
            if singular:
                return None
            inverse.append(dgetri(factors, pivots, overwrite_lu=True)[0].T)
            backward.append(inverse[-1] @ strip[:, high - before :])
        return cls(place, edges, inverse, forward, backward[:-1])

    def solve(self, columns: Floats, *, transposed: bool) -> Floats:
        factors = self.forward, self.inverse, self.backward
        if transposed:
            backward, inverse, forward = ([block.T for block in blocks] for blocks in factors)
        else:
            forward, inverse, backward = factors
        solved = np.empty(columns.shape)
        solved[self.place] = columns
        blocks = [solved[low:high] for low, high in pairwise(self.edges)]
        for step, (earlier, later) in zip(forward, pairwise(blocks), strict=True):
            later += step @ earlier
        for step, block in zip(inverse, blocks, strict=True):
            block[:] = step @ block
        for step, (later, earlier) in zip(backward[::-1], pairwise(blocks[::-1]), strict=True):
            earlier += step @ later
        return solved[self.place]

    def among(self, rows: Ints, columns: Ints) -> Floats:
        """These rows and columns of the inverse, for a third of the work of solving for each.

        Above the diagonal, a block of the inverse follows from the one below it. Below the
        diagonal, it follows from the one to its right.
        """
        row_order, row, row_edges = self._by_block(rows)
        column_order, column, column_edges = self._by_block(columns)
        cells = np.empty((len(rows), len(columns)))
        diagonal = self.inverse[-1]
        above, below = np.empty((len(diagonal), 0)), np.empty((0, len(diagonal)))
        for block in reversed(range(len(self.inverse))):
            own_rows = slice(*row_edges[block : block + 2])
            own_columns = slice(*column_edges[block : block + 2])
            if block < len(self.forward):
                up, left = self.backward[block], self.forward[block]
                diagonal = self.inverse[block] + up @ diagonal @ left
                above, below = up @ above, below @ left
            above = np.concatenate([diagonal[:, column[own_columns]], above], axis=1)
            cells[own_rows, own_columns.start :] = above[row[own_rows]]
            cells[own_rows.stop :, own_columns] = below[:, column[own_columns]]
            below = np.concatenate([diagonal[row[own_rows]], below])
        cells = cells[row_order].take(column_order, axis=1)
        return np.maximum(cells, 0, out=cells)

    def _by_block(self, states: Ints) -> tuple[Ints, Ints, list[int]]:
        """Each state's rank in the order; by rank, its place in its block; where blocks start."""
        order = self.place[states].argsort()
        places = self.place[states[order]]
        edges = places.searchsorted(self.edges)
        return order.argsort(), places - np.repeat(self.edges[:-1], np.diff(edges)), edges.tolist()
