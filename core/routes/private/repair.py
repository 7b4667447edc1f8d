"""From noisy counts to counts that balance. Nothing here sees the trips, so it spends no ε."""

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.private.structure import Structure

FLOOR = 1.0


def repaired(structure: Structure, noisy: Ints, scale: float) -> Floats:
    """Counts of at least zero that balance at every state, and that all lie on some trip."""
    rows = np.flatnonzero(noisy > FLOOR * scale)
    counts = np.zeros(len(noisy))
    source, target = structure.source[rows] + 1, structure.target[rows] + 1
    counts[rows] = balanced(source, target, noisy[rows].astype(float), np.ones(len(rows)))
    return counts


def balanced(source: Ints, target: Ints, counts: Floats, variance: Floats) -> Floats:
    """Least squares on the balance equations, again without any row that it takes below zero."""
    places, ends = np.unique(np.r_[0, source, target], return_inverse=True)
    source, target = ends[1:].reshape(2, -1)
    size, rows = len(places), np.arange(len(counts))
    result = np.zeros(len(counts))
    while len(rows := rows[_on_a_trip(source[rows], target[rows], size)]):
        start, end, give = source[rows], target[rows], variance[rows]
        gap = sum_by(end, counts[rows], size) - sum_by(start, counts[rows], size)
        fixed = np.flatnonzero(np.bincount(start, minlength=size) * np.arange(size) == 0)
        laplacian = csc_array(
            (
                np.r_[give, give, -give, -give, np.ones(len(fixed))],
                (np.r_[start, end, start, end, fixed], np.r_[start, end, end, start, fixed]),
            ),
            shape=(size, size),
        )
        price = spsolve(laplacian, gap, permc_spec="MMD_AT_PLUS_A")
        values = (counts[rows] + give * (price[start] - price[end])).round(8)
        if (values > 1e-3).all():
            result[rows] = values
            break
        rows = rows[values > 1e-3]
    return result


def _on_a_trip(source: Ints, target: Ints, size: int) -> Bools:
    graph = csr_array((np.ones(len(source)), (source, target)), shape=(size, size))
    part = connected_components(graph, connection="strong")[1]
    on_a_trip: Bools = (part[source] == part[0]) & (part[target] == part[0])
    return on_a_trip
