"""Visits on a web graph, from the excursions that trips make between its busiest pages.

A trip soon ends or meets another of those hubs, so the series over the other pages converges fast
and serves many hubs at once. What remains is a small dense chain on the hubs alone.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgesv
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.progress import report

# Excursions are followed until this share is still under way. Below the first figure, single
# precision is accurate enough, and twice as fast.
_FINE, _UNFOLLOWED = 1e-5, 1e-12
_LEAK_TOLERANCE = 1e-10
_MOST_SWEEPS = 80
# A sweep updates the pages in blocks, each from the newest values, which saves a third of them.
_BLOCKS, _MOVES_IN_BLOCK = 8, 2_500
_HUBS_AT_ONCE = 64

Sweep = list[tuple[slice, csr_array]]


class Excursions:
    """States are renumbered, the hubs first. A loop on one state only scales its visits."""

    def __init__(
        self, source: Ints, target: Ints, probability: Floats, stop: Floats, hubs: Ints
    ) -> None:
        size, self._hubs = len(stop), len(hubs)
        moving = probability * (source != target)
        self._leaving, self._stop = stop + sum_by(source, moving, size), stop
        busy = sum_by(target, moving, size)
        busy[hubs] = np.inf
        self._place = np.empty(size, dtype=np.int32)
        self._place[np.argsort(-busy, kind="stable")] = np.arange(size)
        self._place[hubs] = np.arange(len(hubs))
        self._leaving[self._leaving == 0] = 1
        cells = self._place[target], self._place[source]
        self._onto = csr_array((moving / self._leaving[source], cells), (size, size))

    def totals(self, rewards: csr_array) -> tuple[Floats, float] | None:
        """`rewards @ visits` from each hub on, and the most steps that a trip from one expects."""
        hubs, onto = self._hubs, self._onto
        per_arrival = rewards.data / self._leaving[rewards.indices]
        rewards = csr_array(
            (per_arrival, self._place[rewards.indices], rewards.indptr), rewards.shape
        )
        steps_and_ends = np.empty((2, len(self._stop)))
        steps_and_ends[:, self._place] = 1 / self._leaving, self._stop / self._leaving
        to_hubs, first, onward = onto[:hubs], onto[hubs:, :hubs].tocsc(), onto[hubs:, hubs:]
        sweep = _in_blocks(onward)
        coarse_sweep = [(rows, block.astype(np.float32)) for rows, block in sweep]
        among, gained = np.empty((hubs, hubs)), np.empty((rewards.shape[0] + 2, hubs))
        for own in np.array_split(np.arange(hubs), -(-hubs // _HUBS_AT_ONCE)):
            report("Following clicks", own[0] / hubs)
            arrivals = np.zeros((len(self._stop), len(own)))
            arrivals[own, np.arange(len(own))] = 1
            own = slice(own[0], own[-1] + 1)
            total = arrivals[hubs:]
            step = first[:, own].toarray(order="C")
            for rows, block in sweep:
                total[rows] = step[rows] + block @ total
            step[:] = total
            if not _add_sweeps(total, step, sweep, _FINE):
                return None
            tail = np.zeros(total.shape, dtype=np.float32)
            if not _add_sweeps(tail, step.astype(np.float32), coarse_sweep, _UNFOLLOWED):
                return None
            total += tail
            among[:, own] = to_hubs @ arrivals
            gained[:-2, own], gained[-2:, own] = rewards @ arrivals, steps_and_ends @ arrivals
        among = np.eye(hubs) - among
        *_, solved, singular = dgesv(among.T, gained.T, overwrite_a=True, overwrite_b=True)
        totals = solved.T
        # Every trip must end exactly once.
        if singular or not (np.abs(totals[-1] - 1) < _LEAK_TOLERANCE).all():
            return None
        return np.maximum(totals[:-2], 0), float(totals[-2].max())


def _in_blocks(onward: csr_array) -> Sweep:
    blocks = min(onward.nnz // _MOVES_IN_BLOCK + 1, _BLOCKS)
    inner = np.searchsorted(onward.indptr, np.arange(1, blocks) * onward.nnz // blocks)
    edges = [0, *inner.tolist(), onward.shape[0]]
    return [(slice(low, high), onward[low:high]) for low, high in pairwise(edges)]


def _add_sweeps(total: NDArray[Any], step: NDArray[Any], sweep: Sweep, least: float) -> bool:
    """Add the terms after `step`, which is left as the last one. False if they fall too slowly."""
    ones = np.ones(len(step), dtype=step.dtype)
    for _ in range(_MOST_SWEEPS):
        if (ones @ step).max() < least:
            return True
        for rows, block in sweep:
            step[rows] = block @ step
        total += step
    return False
