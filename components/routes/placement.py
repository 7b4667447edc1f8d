"""Positions for a graph that has no coordinates."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from veilflow.core.arrays import Floats, Ints

_PIVOTS = 50
_MOST_FOR_STRESS = 1_200
_STRESS_PASSES = 80


def spread_out(source: Ints, target: Ints, size: int, lengths: Floats | None = None) -> Floats:
    """Points whose distances follow those in the graph: pivot scaling, then stress majorisation."""
    lengths = np.ones(len(source)) if lengths is None else lengths
    links = np.unique(source * size + target, return_index=True)[1]
    graph = csr_array((lengths[links], (source[links], target[links])), shape=(size, size))
    exact = size <= _MOST_FOR_STRESS
    pivots = np.arange(size) if exact else np.linspace(0, size - 1, _PIVOTS).astype(int)
    distance = shortest_path(graph, directed=False, indices=pivots)
    distance[np.isinf(distance)] = distance[np.isfinite(distance)].max() + 1

    squares = distance[:: max(1, len(pivots) // _PIVOTS)].T ** 2
    squares = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    axes, strengths, _ = np.linalg.svd(squares, full_matrices=False)
    # The jitter parts nodes that the graph cannot tell apart.
    points = np.random.default_rng(0).normal(0, 1e-3, (size, 2))
    points[:, : axes.shape[1]] += (axes * np.sqrt(strengths))[:, :2]
    if exact and size > 1:
        weight = np.divide(1, distance**2, out=np.zeros_like(distance), where=distance > 0)
        for _ in range(_STRESS_PASSES):
            push = weight * distance / np.maximum(cdist(points, points), 1e-9)
            pulled = (weight - push) @ points + push.sum(axis=1, keepdims=True) * points
            points = (points + 3 * pulled / weight.sum(axis=1, keepdims=True)) / 4
    centred: Floats = points - points.mean(axis=0)
    return centred


def flowing_right(points: Floats, entries: Floats) -> Floats:
    """Turned so that the entries lie on the left."""
    x, y = entries @ points / max(entries.sum(), 1e-12)
    if math.hypot(x, y) < 0.1 * np.abs(points).max():
        return points
    angle = math.pi - math.atan2(y, x)
    cos, sin = math.cos(angle), math.sin(angle)
    turned: Floats = points @ np.array([[cos, sin], [-sin, cos]])
    return turned


def on_grid(points: Floats, width: float, height: float) -> Floats:
    """Each point in a cell of its own, so that labels never overlap. Rows are staggered."""
    cells = math.ceil(1.6 * len(points))
    columns = max(2, round(math.sqrt(cells * height / width) - 0.2))
    row, column = np.divmod(np.arange(columns * math.ceil(cells / columns)), columns)
    grid = np.column_stack([(column + row % 2 / 2) * width, row * height])
    # Ranks spread a crowded centre evenly over the grid.
    ranks = points.argsort(axis=0).argsort(axis=0) / max(len(points) - 1, 1)
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    wanted = (ranks + scaled) / 2 * grid.max(axis=0)
    placed: Floats = grid[linear_sum_assignment(cdist(wanted, grid, "sqeuclidean"))[1]]
    return placed
