"""L-BFGS on the dual, guided by the curvature that the same traffic would have with no memory."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, eye_array
from scipy.sparse.linalg import splu

from veilflow.core.arrays import Floats, sum_by
from veilflow.core.routes.destinations.dual import GIVE, Dual, Point
from veilflow.core.routes.destinations.moves import Moves

_MEMORY = 20
_LONGEST_STEP = 4.0
_REFRESH = 6
# The fit is done when this share of all counted traffic, and of the largest GEH of 250, is left.
_TOLERANCE = 0.002
_WORST_GEH = 0.5

Solve = Callable[[Floats], Floats]


def descend(dual: Dual) -> Iterator[Point]:
    """Ever better points, from multipliers of 1 until the counts are met or no step helps."""
    counts = dual.moves.count
    point = dual.at(np.zeros(len(counts)))
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    for number in count():
        if point is None:
            return
        yield point
        misfit = np.abs(point.gradient)
        if (
            misfit.sum() < _TOLERANCE * counts.sum()
            and (misfit < _WORST_GEH * np.sqrt(counts)).all()
        ):
            return
        if number < 3 or number % _REFRESH == 0:
            solve = _memoryless_newton(dual.moves, point)
        better = _line_search(dual, point, _direction(point.gradient, history, solve))
        if better is not None:
            step, change = better.push - point.push, better.gradient - point.gradient
            if step @ change > 0:
                history.append((step, change))
        point = better


def _direction(gradient: Floats, history: deque[tuple[Floats, Floats]], solve: Solve) -> Floats:
    direction, shares = -gradient, []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction -= shares[-1] * change
    direction = solve(direction)
    if history:
        step, change = history[-1]
        direction *= step @ change / (change @ solve(change))
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction += step * (share - change @ direction / (step @ change))
    return direction


def _line_search(dual: Dual, point: Point, direction: Floats) -> Point | None:
    step = direction * min(1, _LONGEST_STEP / np.abs(direction).max())
    for _ in range(25):
        trial = dual.at(point.push + step)
        if trial is not None and trial.value < point.value + 1e-4 * min(point.gradient @ step, 0):
            return trial
        step = 0.4 * step
    return None


def _memoryless_newton(moves: Moves, point: Point) -> Solve:
    """Solves with the Hessian of the Markov chain that has the same volume on every move.

    That Hessian is dense, but it is the Schur complement of a sparse matrix with two more unknowns
    for each link: the push expected after it, and before it.
    """
    size, volume = len(moves.links), point.flows.volume + 1e-9
    move, shape = np.arange(len(volume)), (size + 1, len(volume))
    share = volume / sum_by(moves.source, volume, size + 1)[moves.source]
    leaving = csr_array((share, (moves.source, move)), shape)[:size]
    arriving = csr_array((np.ones(len(move)), (moves.target, move)), shape)[:size].T
    weighted = moves.adds @ diags_array(volume)
    before, after = weighted @ arriving, leaving @ moves.adds.T
    chain = leaving @ arriving - eye_array(size)
    # Far below its count, a multiplier should grow by the logarithm of the ratio, not the ratio.
    fitted = point.fitted + 1e-12
    ratio = np.maximum(point.wanted / fitted, 1 + 1e-6)
    damping = GIVE * point.wanted + fitted * ((ratio - 1) / np.log(ratio) - 1)
    own = weighted @ moves.adds.T + diags_array(damping)
    matrix = block_array(
        [[own, after.T, before], [before.T, chain.T, None], [after, None, chain]], format="csc"
    )
    factors = splu(
        matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return lambda gradient: factors.solve(np.append(gradient, np.zeros(2 * size)))[: len(gradient)]
