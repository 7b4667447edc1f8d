"""VᵀGU: how often each slot is entered after a state, by the method that suits the graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints
from veilflow.core.progress import report
from veilflow.core.routes.banded import BandedFactors
from veilflow.core.routes.labels import WORK, Labels

if TYPE_CHECKING:
    from veilflow.core.routes.slots import Slots

# From so many origins on, these methods beat a solve for each.
_MANY_FOR_EXCURSIONS, _MANY_FOR_BAND = 6, 24
# Solves run twice as fast on a batch that stays in the processor's cache.
_CELLS_AT_ONCE = 250_000


def entries_after(slots: Slots, origins: Ints) -> Floats:
    """How often each slot is expected after each of some distinct states, a column for each."""
    solver, column = slots.automaton.solver, np.arange(len(origins))
    if solver.like_a_site and len(origins) >= _MANY_FOR_EXCURSIONS:
        if (entries := _entries_by_excursions(slots, origins)) is not None:
            return entries
    elif len(origins) >= max(_MANY_FOR_BAND, len(slots) / 4) and solver.band:
        return _banded_entries(slots, origins, solver.band)
    if slots.single or not solver.parts.any():
        return _solved_entries(slots, origins, column)
    # Trips in different parts, such as those to different destinations, never meet. One solve
    # therefore serves one origin from each part.
    part = solver.parts[origins]
    order = np.argsort(part, kind="stable")
    column[order] = column - np.searchsorted(part[order], part[order])
    entries = _solved_entries(slots, origins, column)[:, column]
    entries *= solver.parts[slots.state, None] == part
    return entries


def entries_in_chains(slots: Slots) -> Floats:
    """At [j, x], how often slot j is expected after symbol x, in j's chain."""
    if slots.labelled:
        return _labels(slots, np.ones(len(slots)), slots.entering).products()
    if slots.single:
        origins, column = np.unique(slots.state, return_inverse=True)
        return entries_after(slots, origins).take(column, axis=1)
    return _solved_entries(slots, slots.state, slots.owner)


class PairEntries:
    """`entries_in_chains` for chosen pairs only, where the whole table would be too large."""

    def __init__(self, slots: Slots) -> None:
        entering, solver = slots.entering, slots.automaton.solver
        by_symbol = entering.data, entering.indices, entering.indptr[slots.offsets]
        rewards = csr_array(by_symbol, (len(slots.symbols), entering.shape[1]))
        weights = np.maximum(slots.expected, 1e-100)
        self._labels = _labels(slots, weights, rewards)
        self._weights = np.append(weights, np.inf)[slots.chain_slots]
        chain = np.zeros(solver.parts.max() + 1, dtype=np.int64)
        chain[solver.parts[slots.state]] = slots.chain
        self._chain = chain[solver.parts]

    def candidates(self, least: float) -> Iterator[tuple[Ints, Ints]]:
        """Batches of pairs of symbols, with all that a trip is expected to hold `least` times."""
        return self._labels.may_reach(least)

    def of(self, before: Ints, after: Ints) -> Floats:
        """A row for each pair, and a column for each chain."""
        entries: Floats = self._labels.by_part(before, after, self._chain) / self._weights[before]
        return entries


def _labels(slots: Slots, weights: Floats, rewards: csr_array) -> Labels:
    factors, shape = slots.automaton.solver.factors, (len(slots.symbols), rewards.shape[1])
    assert factors is not None
    return Labels.of(factors, csr_array((weights, slots.state, slots.offsets), shape), rewards)


def _solved_entries(slots: Slots, origins: Ints, column: Ints) -> Floats:
    """Each column holds the sum of the entries after its origins."""
    solver, states = slots.automaton.solver, len(slots.automaton.states)
    sharing, step = np.bincount(column), max(8, _CELLS_AT_ONCE // states)
    entries = np.empty((len(slots), len(sharing)))
    for low in range(0, len(sharing), step):
        if low:
            report(WORK, low / len(sharing))
        own, shared = (column >= low) & (column < low + step), sharing[low : low + step]
        starts = np.zeros((states, len(shared)), order="F")
        starts[origins[own], column[own] - low] = 1 / sharing[column[own]]
        entries[:, low : low + step] = slots.entering @ solver.visits_from(starts) * shared
    return entries


def _entries_by_excursions(slots: Slots, origins: Ints) -> Floats | None:
    solver = slots.automaton.solver
    if not _own_states(slots):
        return solver.by_excursions(origins, slots.entering)
    visits = solver.by_excursions(origins, slots.standing)
    return None if visits is None else _but_the_first(visits, slots, origins)


def _own_states(slots: Slots) -> bool:
    """Whether only a slot's own symbol leads to its state, so that entries are visits."""
    ways_in = np.bincount(slots.automaton.target)[slots.state]
    return bool((ways_in == np.diff(slots.entering.indptr)).all())


def _but_the_first(visits: Floats, slots: Slots, origins: Ints) -> Floats:
    _, *first = np.intersect1d(slots.state, origins, assume_unique=True, return_indices=True)
    visits[*first] = np.maximum(visits[*first] - 1, 0)
    return visits


def _banded_entries(slots: Slots, origins: Ints, band: BandedFactors) -> Floats:
    if _own_states(slots):
        return _but_the_first(band.among(slots.state, origins), slots, origins)
    entering = slots.entering
    sources, source = np.unique(entering.indices, return_inverse=True)
    moves = csr_array((entering.data, source, entering.indptr), (len(slots), len(sources)))
    summed: Floats = moves @ band.among(sources, origins)
    return summed
