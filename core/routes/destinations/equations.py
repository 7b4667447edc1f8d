"""Solves with I − W, where W holds the turns' weights. The order of elimination is found once."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import SuperLU, splu

from veilflow.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Factors:
    rank: Ints
    triangles: SuperLU

    def solve(self, links: Ints, rows: Floats, *, transposed: bool = False) -> Floats:
        """The right-hand side is `rows` at these links, and 0 at the others."""
        given = np.zeros((len(self.rank), rows.shape[1]), order="F")
        given[self.rank[links]] = rows
        solved = self.triangles.solve(given, "T" if transposed else "N")
        by_link: Floats = np.ascontiguousarray(solved)[self.rank]
        return by_link


class Equations:
    def __init__(self, source: Ints, target: Ints, size: int) -> None:
        self._size, diagonal = size, np.arange(size)
        cells = np.append(source, diagonal), np.append(target, diagonal)
        slight = np.full(len(source), 1 / (len(source) + 1))
        self._rank = self._factorise(slight, cells, "MMD_AT_PLUS_A").perm_c.copy()
        self._cells = self._rank[cells[0]], self._rank[cells[1]]

    def factorise(self, weight: Floats) -> Factors | None:
        """None if the weights of the ways round some cycles add up without bound."""
        try:
            triangles = self._factorise(weight, self._cells, "NATURAL")
        except RuntimeError:
            return None
        # The series I + W + W² + … converges if and only if this solution is positive.
        converges = (triangles.solve(np.ones(self._size)) > 0).all()
        return Factors(self._rank, triangles) if converges else None

    def _factorise(self, weight: Floats, cells: tuple[Ints, Ints], order: str) -> SuperLU:
        matrix = csc_array((np.append(-weight, np.ones(self._size)), cells), (self._size,) * 2)
        # Without pivoting nothing cancels, so even the tiniest sums keep their precision.
        return splu(
            matrix, order, diag_pivot_thresh=0, options={"SymmetricMode": True}, panel_size=1
        )
