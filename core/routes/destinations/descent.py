"""L-BFGS on the dual, guided by the curvature that the same traffic would have with no memory."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from veilflow.core.arrays import Floats, sum_by
from veilflow.core.routes.destinations.dual import GIVE, Dual, Point
from veilflow.core.routes.destinations.moves import Moves

_MEMORY = 20
_LONGEST_STEP = 4.0
_COMMON = 1.0
# The fit is done when this share of all counted traffic, and of the largest GEH of 250, is left.
_TOLERANCE = 0.002
_WORST_GEH = 0.5

Solve = Callable[[Floats], Floats]


def descend(dual: Dual) -> Iterator[Point]:
    """Ever better points, from multipliers of 1 until the counts are met or no step helps."""
    counts = dual.setting.moves.count
    point = dual.at(np.zeros(len(counts)))
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    while point is not None:
        yield point
        misfit = np.abs(point.gradient)
        if (
            misfit.sum() < _TOLERANCE * counts.sum()
            and (misfit < _WORST_GEH * np.sqrt(counts)).all()
        ):
            return
        solve = _memoryless_newton(dual.setting.moves, point)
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
    """Roughly the inverse Hessian of a Markov chain with the same volume on every move.

    Raising all moves out of a link raises all traffic before and after it too. So the part of the
    misfit that those moves have in common calls for a much smaller step than the rest.
    """
    size, volume, adds = len(moves.links), point.flows.volume, moves.adds
    leaving = sum_by(moves.source, volume, size + 1) + 1e-12
    # Far below its count, a multiplier should grow by the logarithm of the ratio, not the ratio.
    fitted = point.fitted + 1e-12
    ratio = np.maximum(point.wanted / fitted, 1 + 1e-6)
    damping = GIVE * point.wanted + fitted * ((ratio - 1) / np.log(ratio) - 1)
    curvature = adds @ (volume * adds.sum(axis=0)) + damping

    def solve(gradient: Floats) -> Floats:
        common = sum_by(moves.source, volume * (gradient / curvature @ adds), size + 1) / leaving
        common[size] = 0
        step: Floats = (gradient - _COMMON * (adds @ (volume * common[moves.source]))) / curvature
        return step

    return solve
