"""Visits on a web graph, from the excursions that trips make between its busiest pages.

A trip soon ends or meets another of those hubs, so the series over the other pages converges fast
and serves many hubs at once. What remains is a small dense chain on the hubs alone.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgesv
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.progress import report
from veilflow.core.routes.graphs import rows_by

# Excursions are followed in single precision, which is twice as fast, until the first share is
# still under way. Then what is left over in double precision is followed, down to the second.
_COARSE, _UNFOLLOWED = 3e-6, 1e-12
_LEAK_TOLERANCE = 1e-10
_MOST_SWEEPS = 80
# A sweep updates the pages in blocks, each from the newest values, which saves a third of them.
_BLOCKS, _MOVES_IN_BLOCK = 8, 2_000
_HUBS_AT_ONCE = 64
# So many layers of pages that only lead into cycles, and out of them, are left out of the sweeps.
_LAYERS = 3

Sweep = list[tuple[slice, csr_array]]


class Excursions:
    """States are renumbered: the hubs, the layers into the core of cycles, the core, and the layers
    out of it. A loop on one state only scales its visits."""

    def __init__(
        self, source: Ints, target: Ints, probability: Floats, stop: Floats, hubs: Ints
    ) -> None:
        size, self._hubs = len(stop), len(hubs)
        moving = probability * (source != target)
        self._leaving, self._stop = stop + sum_by(source, moving, size), stop
        self._leaving[self._leaving == 0] = 1
        layer = _layers(source, target, hubs, size)
        rank = 1 / (2 + sum_by(target, moving, size)) + layer
        rank[hubs] = np.arange(len(hubs)) - len(hubs)
        self._place = np.empty(size, dtype=np.int32)
        self._place[np.argsort(rank)] = np.arange(size)
        self._edges = np.bincount(layer, minlength=2 * _LAYERS + 2).cumsum().tolist()
        shares = moving / self._leaving[source]
        self._onto = rows_by(self._place[target], self._place[source], shares, size)

    def totals(self, rewards: csr_array) -> tuple[Floats, float] | None:
        """`rewards @ visits` from each hub on, and the most steps that a trip from one expects."""
        hubs, onto = self._hubs, self._onto
        per_arrival = rewards.data / self._leaving[rewards.indices]
        rewards = csr_array(
            (per_arrival, self._place[rewards.indices], rewards.indptr), rewards.shape
        )
        steps_and_ends = np.empty((2, len(self._stop)))
        steps_and_ends[:, self._place] = 1 / self._leaving, self._stop / self._leaving
        layers = [slice(*ends) for ends in pairwise(self._edges)]
        core = layers[_LAYERS]
        steps = [(own, onto[own]) for own in layers if own is not core and own.stop > own.start]
        to_hubs, to_core = onto[:hubs], onto[core]
        from_before, within = to_core[:, : core.start], to_core[:, core]
        sweep = _in_blocks(within)
        among, gained = np.empty((hubs, hubs)), np.empty((rewards.shape[0] + 2, hubs))
        for batch in np.array_split(np.arange(hubs), -(-hubs // _HUBS_AT_ONCE)):
            report("Following clicks", batch[0] / hubs)
            own, arrivals = slice(batch[0], batch[-1] + 1), np.zeros((len(self._stop), len(batch)))
            arrivals[batch, np.arange(len(batch))] = 1
            for rows, block in steps:
                if rows.stop <= core.start:
                    arrivals[rows] = block @ arrivals
            left = from_before @ arrivals[: core.start]
            if (coarse := _series(left, sweep, _COARSE)) is None:
                return None
            arrivals[core] = coarse
            left -= arrivals[core]
            left += within @ arrivals[core]
            if (rest := _series(left, sweep, _UNFOLLOWED)) is None:
                return None
            arrivals[core] += rest
            for rows, block in steps:
                if rows.start >= core.stop:
                    arrivals[rows] = block @ arrivals
            among[:, own] = to_hubs @ arrivals
            gained[:-2, own], gained[-2:, own] = rewards @ arrivals, steps_and_ends @ arrivals
        among = np.eye(hubs) - among
        *_, solved, singular = dgesv(among.T, gained.T, overwrite_a=True, overwrite_b=True)
        totals = solved.T
        # Every trip must end exactly once.
        if singular or not (np.abs(totals[-1] - 1) < _LEAK_TOLERANCE).all():
            return None
        return np.maximum(totals[:-2], 0), float(totals[-2].max())


def _layers(source: Ints, target: Ints, hubs: Ints, size: int) -> Ints:
    """0 for the hubs. Other moves lead to a higher layer, or stay in the middle one."""
    core = _LAYERS + 1
    layer = np.full(size, core)
    layer[hubs] = 0
    for number in (*range(1, core), *range(core + _LAYERS, core, -1)):
        inside = layer == core
        among = np.flatnonzero(inside[source] & inside[target] & (source != target))
        source, target = source[among], target[among]
        inside[target if number < core else source] = False
        layer[inside] = number
    return layer


def _in_blocks(within: csr_array) -> Sweep:
    blocks = min(within.nnz // _MOVES_IN_BLOCK + 1, _BLOCKS)
    inner = np.searchsorted(within.indptr, np.arange(1, blocks) * within.nnz // blocks)
    edges = [0, *inner.tolist(), within.shape[0]]
    single = csr_array(
        (within.data.astype(np.float32), within.indices, within.indptr), within.shape
    )
    return [(slice(low, high), single[low:high]) for low, high in pairwise(edges)]


def _series(first: Floats, sweep: Sweep, least: float) -> NDArray[np.float32] | None:
    """The arrivals that follow from these first ones. None if the terms fall too slowly."""
    given, step = first.astype(np.float32), np.zeros(first.shape, dtype=np.float32)
    for rows, block in sweep:
        np.add(given[rows], block @ step, out=step[rows])
    total, ones = step.copy(), np.ones(len(step), dtype=np.float32)
    for _ in range(_MOST_SWEEPS):
        # Terms of both signs can cancel in the quick sum.
        if (ones @ step).max() < least and (ones @ np.abs(step)).max() < least:
            return total
        for rows, block in sweep:
            step[rows] = block @ step
        total += step
    return None
