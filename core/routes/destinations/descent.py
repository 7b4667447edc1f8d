"""L-BFGS on the dual, with short steps that keep clear of where cycles diverge."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.routes.destinations.dual import GIVE, Dual, Point

_MEMORY = 20
# No multiplier's logarithm changes by more than this in one step.
_LONGEST_STEP = 0.7
_SHORTEST_STEP = 1e-8
# The fit is done when only this share of all counted traffic is amiss, and no count is far off.
_TOLERANCE = 0.002
_WORST_GEH = 0.5

_History = deque[tuple[Floats, Floats]]


def descend(dual: Dual) -> Iterator[Point]:
    """The best point after each trial, from multipliers of 1 until the counts are met."""
    counts = dual.setting.moves.count
    point = dual.at(np.zeros(len(counts)))
    assert point is not None
    history: _History = deque(maxlen=_MEMORY)
    length = 1.0
    yield point
    while length > _SHORTEST_STEP and not _meets(point, counts):
        step = _LONGEST_STEP * np.tanh(length * _direction(point, history) / _LONGEST_STEP)
        trial = dual.at(point.push + step)
        if trial is not None and _improves(point, trial, step):
            change = trial.gradient - point.gradient
            if step @ change > 0:
                history.append((step, change))
            point, length = trial, min(2 * length, 1)
        else:
            length *= 0.4
        yield point


def _meets(point: Point, counts: Floats) -> bool:
    misfit = np.abs(point.gradient)
    return bool(
        misfit.sum() < _TOLERANCE * counts.sum() and (misfit < _WORST_GEH * np.sqrt(counts)).all()
    )


def _improves(point: Point, trial: Point, step: Floats) -> bool:
    """Lower, and not far up the other side, where traffic has begun to circle."""
    slope = point.gradient @ step
    return bool(trial.value < point.value + 1e-4 * slope and trial.gradient @ step < -slope / 2)


def _direction(point: Point, history: _History) -> Floats:
    # Far below its count, a multiplier should grow by the logarithm of the ratio, not the ratio.
    fitted = point.fitted + 1e-12
    ratio = np.maximum(point.wanted / fitted, 1 + 1e-6)
    curvature = fitted * (ratio - 1) / np.log(ratio) + GIVE * point.wanted

    direction, shares = -point.gradient, []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction -= shares[-1] * change
    direction /= curvature
    if history:
        step, change = history[-1]
        direction *= step @ change / (change @ (change / curvature))
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction += step * (share - change @ direction / (step @ change))
    return direction
