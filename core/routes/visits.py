"""Expected visits to each state, G = (I − τ)⁻¹, without ever forming the inverse."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, bicgstab, splu

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.errors import InputError
from veilflow.core.routes.banded import BandedFactors
from veilflow.core.routes.reduced import trailing_inverse

# A large graph with hubs, as a web site has, fills its LU factors in but mixes fast, which suits
# an iterative method. Roads are the reverse.
_LARGE_GRAPH = 1_500
_HUB_DEGREE = 100
_ITERATIONS = 300
_LEAK_TOLERANCE = 1e-7


class NearlyTrappedError(InputError):
    """Traffic circles so long that rounding errors would swamp the probabilities."""

    def __init__(self) -> None:
        super().__init__(
            "Some traffic circles almost for ever, so its probabilities cannot be computed. "
            "Check the counts of exits against those of loops."
        )


class VisitSolver:
    """Solves with I − τ, factorising it at most once."""

    def __init__(self, source: Ints, target: Ints, probability: Floats, stop: Floats) -> None:
        size = len(stop)
        diagonal = np.arange(size)
        self._stop = stop
        # A first step, out of a state that nothing leads to, is taken before solving. Left in,
        # the state from which all trips start would be a dense row that slows the factorisation.
        first = np.bincount(target, minlength=size)[source] == 0
        self._first_steps = source[first], target[first], probability[first, None]
        self._first_states = np.unique(source[first])
        source, target, probability = source[~first], target[~first], probability[~first]
        self._transposed = csc_array(
            (
                np.append(-probability, np.ones(size)),
                (np.append(target, diagonal), np.append(source, diagonal)),
            ),
            shape=(size, size),
        )
        ways = np.bincount(np.append(source, target), minlength=1)
        self.iterative = size > _LARGE_GRAPH and ways.max() > _HUB_DEGREE

    def visits_from(self, starts: Floats) -> Floats:
        """For each column, a distribution over states, the visits expected from there on."""
        source, target, probability = self._first_steps
        if starts[self._first_states].any():
            starts = starts.copy()
            np.add.at(starts, target, probability * starts[source])
        visits = self._solve(starts, "N")
        # Every trip must end exactly once.
        if not (np.abs(self._stop @ visits - 1) < _LEAK_TOLERANCE).all():
            raise NearlyTrappedError
        return np.maximum(visits, 0, out=visits)

    def total_ahead(self, reward: Floats) -> Floats:
        """From each state, the expected sum of `reward` over the states visited: G · reward."""
        source, target, probability = self._first_steps
        total = self._solve(reward[:, None], "T")
        np.add.at(total, source, probability * total[target])
        return total[:, 0]

    def visits_among(self, states: Ints) -> Iterator[tuple[Ints, Floats]]:
        """For each part: which of these distinct states are in it, and at [j, i] the visits that
        the j-th of those expects from the i-th on."""
        position = np.full(len(self.parts), -1)
        position[states] = np.arange(len(states))
        order = np.lexsort((self._factors.perm_c, position >= 0, self.parts))
        edges = offsets_of(np.bincount(self.parts))
        place = np.argsort(order)
        for part in np.unique(self.parts[states]).tolist():
            members = order[edges[part] : edges[part + 1]]
            own, block = position[members], self._transposed[:, members]
            cells = block.data, place[block.indices] - edges[part], block.indptr
            own = own[own >= 0]
            yield own, trailing_inverse(csc_array(cells, (len(members),) * 2), len(own))

    @cached_property
    def parts(self) -> Ints:
        """For each state, the part of the automaton that a trip stays in after its first step."""
        parts: Ints = connected_components(self._transposed, directed=False)[1]
        return parts

    def _solve(self, columns: Floats, transpose: str) -> Floats:
        solved = None
        if self.iterative:
            solved = self._iterate(columns, transpose)
        elif transpose == "N" and self._band:
            solved = self._band.solve(columns)
        return self._factors.solve(columns, transpose) if solved is None else solved

    def _iterate(self, columns: Floats, transpose: str) -> Floats | None:
        matrix = self._transposed.T if transpose == "T" else self._transposed.tocsr()
        solved = np.empty_like(columns)
        # A dense first guess: from a unit vector's own residual, BiCGSTAB breaks down at once.
        guess = np.linspace(1, 2, len(columns)) / len(columns)
        for index, column in enumerate(columns.T):
            solved[:, index], failed = bicgstab(
                matrix, column, guess, rtol=1e-13, maxiter=_ITERATIONS
            )
            if failed:
                self.iterative = False
                return None
        return solved

    @cached_property
    def _band(self) -> BandedFactors | None:
        return BandedFactors.of(self._transposed)

    @cached_property
    def _factors(self) -> SuperLU:
        try:
            # Diagonal dominance makes pivoting needless, which keeps the factors sparse.
            return splu(
                self._transposed,
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0,
                options={"SymmetricMode": True},
                panel_size=1,
            )
        except RuntimeError as singular:
            raise NearlyTrappedError from singular
