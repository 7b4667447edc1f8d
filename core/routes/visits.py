"""Expected visits to each state, G = (I − τ)⁻¹, without ever forming the inverse."""

from functools import cached_property, partial

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, bicgstab

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.errors import InputError, LimitError
from veilflow.core.progress import report
from veilflow.core.routes.banded import BandedFactors
from veilflow.core.routes.excursions import Excursions
from veilflow.core.routes.factors import Lasting, factorised

# Rounding errors grow in step with the length of a trip. Up to this they stay below 10⁻⁸.
LONGEST_TRIP = 1e7
# The most states that hang together in a sparse factorisation: of roads, and of a web graph.
MOST_FACTORISED, MOST_FACTORISED_PAGES = 1_000_000, 30_000
# A graph with hubs or many links, as a web site has, fills its LU factors in but mixes fast, which
# suits an iterative method. Roads are the reverse.
_SMALL_GRAPH, _LARGE_GRAPH = 300, 1_500
_HUB_DEGREE, _MANY_LINKS = 100, 5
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
        self._stop, self._checked = stop, False
        # A first step, out of a state that nothing leads to, is taken before solving. Left in,
        # the state from which all trips start would be a dense row that slows the factorisation.
        ways_in = np.bincount(target, minlength=size)
        first = ways_in[source] == 0
        self._first_steps = source[first], target[first], probability[first, None]
        self._first_states = np.flatnonzero(np.bincount(source[first]))
        self._moves = source[~first], target[~first], probability[~first]
        ways = ways_in + np.bincount(self._moves[0], minlength=size)
        self._many_links = len(self._moves[0]) > _MANY_LINKS * size
        self.like_a_site = size > _SMALL_GRAPH and (self._many_links or ways.max() > _HUB_DEGREE)
        self.iterative = self.like_a_site and size > _LARGE_GRAPH

    def visits_from(self, starts: Floats) -> Floats:
        """For each column, a distribution over states, the visits expected from there on."""
        self._check()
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
        self._check()
        source, target, probability = self._first_steps
        total = self._solve(reward[:, None], "T")
        np.add.at(total, source, probability * total[target])
        return total[:, 0]

    def by_excursions(self, origins: Ints, rewards: csr_array) -> Floats | None:
        """`rewards @ visits` from each of these distinct states, to which some move leads. None if
        that way does not converge."""
        found = Excursions(*self._moves, self._stop, origins).totals(rewards)
        return found[0] if found and found[1] < LONGEST_TRIP else None

    @cached_property
    def parts(self) -> Ints:
        """For each state, the part of the automaton that a trip stays in after its first step."""
        parts: Ints = connected_components(self._transposed, directed=False)[1]
        return parts

    @property
    def band(self) -> BandedFactors | None:
        """The factors of (I − τ)ᵀ, if the graph is a district's."""
        self._check()
        return None if self.iterative else self._band

    @property
    def factors(self) -> SuperLU | None:
        """The factors of (I − τ)ᵀ, if the graph is a larger road network's."""
        return None if self.like_a_site or self.band else self._factors

    def _check(self) -> None:
        """Refuse unless trips from every state are short, however seldom one gets there.

        The solve is not trusted: positive lengths that fall by about 1 a step bound the true ones.
        """
        if self._checked:
            return
        source, target, probability = self._moves
        steps = self._solve(np.ones((len(self._stop), 1)), "T")[:, 0]
        if not 0 < steps.min() <= steps.max() < LONGEST_TRIP:
            raise NearlyTrappedError
        if (steps - sum_by(source, probability * steps[target], len(steps))).min() < 0.5:
            raise NearlyTrappedError
        self._checked = True

    def _solve(self, columns: Floats, transpose: str) -> Floats:
        if self.iterative and (solved := self._iterate(columns, transpose)) is not None:
            return solved
        if self._band:
            return self._band.solve(columns, transposed=transpose == "T")
        direct: Floats = self._factors.solve(columns, transpose)
        return direct

    def _iterate(self, columns: Floats, transpose: str) -> Floats | None:
        matrix = self._transposed.T if transpose == "T" else self._transposed
        solved = np.empty_like(columns)
        # A dense first guess: from a unit vector's own residual, BiCGSTAB breaks down at once.
        guess = np.linspace(1, 2, len(columns)) / len(columns)
        for index, column in enumerate(columns.T):
            solved[:, index], failed = bicgstab(
                matrix, column, guess, rtol=1e-13, maxiter=_ITERATIONS
            )
            if failed:
                if self._many_links and len(columns) > MOST_FACTORISED_PAGES:
                    raise NearlyTrappedError
                self.iterative = False
                return None
        return solved

    @cached_property
    def _transposed(self) -> csc_array:
        source, target, probability = self._moves
        diagonal = np.arange(size := len(self._stop))
        cells = np.concatenate([target, diagonal]), np.concatenate([source, diagonal])
        return csc_array((np.concatenate([-probability, np.ones(size)]), cells), (size, size))

    @cached_property
    def _band(self) -> BandedFactors | None:
        return BandedFactors.of(self._transposed)

    @property
    def _factors(self) -> SuperLU:
        return self._lasting.factors

    @cached_property
    def _lasting(self) -> Lasting:
        if len(self._stop) > MOST_FACTORISED and np.bincount(self.parts).max() > MOST_FACTORISED:
            raise LimitError(
                f"The road network has more than {MOST_FACTORISED:,} connected states, which is "
                "the limit. Cut it to a smaller area."
            )
        report("Solving the network", 0)
        try:
            return Lasting(partial(factorised, self._transposed, "MMD_AT_PLUS_A"))
        except RuntimeError as singular:
            raise NearlyTrappedError from singular
