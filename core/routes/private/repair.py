"""From noisy counts to counts that balance. Nothing here sees the trips, so it spends no ε."""

import math

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.private.structure import Structure

# The floor lets about this many of a state's empty counters through, however many it has.
_FALSE_STEPS = 1.5
_SMALLEST = 1e-3


def repaired(structure: Structure, noisy: Ints, scale: float) -> Floats:
    """Counts of at least zero that balance at every state, and that all lie on some trip."""
    source, target, size = structure.source + 1, structure.target + 1, structure.size + 2
    kept = noisy > scale * max(1, math.log(len(noisy) / size / (2 * _FALSE_STEPS)))
    # Traffic far above the noise is real, so if it lost its way in or out, it gets them back.
    sure = noisy > scale * math.log(10 * len(noisy))
    sure[kept] &= ~_on_a_trip(source[kept], target[kept], size)
    stranded = np.zeros(size, dtype=bool)
    stranded[source[sure]] = stranded[target[sure]] = True
    kept |= ((source == 0) & stranded[target]) | ((target == 0) & stranded[source])
    counts = np.zeros(len(noisy))
    counts[kept] = _balanced(source[kept], target[kept], np.maximum(noisy[kept], 1.0))
    return counts


def _balanced(source: Ints, target: Ints, counts: Floats) -> Floats:
    """Least squares on the balance equations, again without the rows that it takes to zero.

    All counts have the same variance, so each pass is one solve with the graph's Laplacian. The
    interior-point method for street counts would take dozens.
    """
    places, ends = np.unique(np.r_[0, source, target], return_inverse=True)
    source, target = ends[1:].reshape(2, -1)
    size, rows, result = len(places), np.arange(len(counts)), np.zeros(len(counts))
    while len(rows := rows[_on_a_trip(source[rows], target[rows], size)]):
        start, end = source[rows], target[rows]
        gap = sum_by(end, counts[rows], size) - sum_by(start, counts[rows], size)
        # The outside, and places with no row left, have a price of zero.
        fixed = np.union1d(0, np.flatnonzero(np.bincount(start, minlength=size) == 0))
        signs = np.repeat([1.0, -1.0, 1.0], [2 * len(rows), 2 * len(rows), len(fixed)])
        cells = np.r_[start, end, start, end, fixed], np.r_[start, end, end, start, fixed]
        price = spsolve(csc_array((signs, cells), (size, size)), gap, permc_spec="MMD_AT_PLUS_A")
        values = (counts[rows] + price[start] - price[end]).round(8)
        if (values > _SMALLEST).all():
            result[rows] = values
            break
        rows = rows[values > _SMALLEST]
    return result


def _on_a_trip(source: Ints, target: Ints, size: int) -> Bools:
    """The rows on some way from the outside, which is place 0, and back."""
    graph = csr_array((np.ones(len(source)), (source, target)), shape=(size, size))
    part = connected_components(graph, connection="strong")[1]
    on_a_trip: Bools = (part[source] == part[0]) & (part[target] == part[0])
    return on_a_trip
