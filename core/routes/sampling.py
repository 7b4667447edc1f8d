"""Trips drawn from an automaton, junction by junction, as in the paper's TrafficMiner."""

import numpy as np

from veilflow.core.arrays import Ints, offsets_of
from veilflow.core.progress import report
from veilflow.core.routes.automaton import Automaton
from veilflow.core.sequences import Sequences

_CELLS = 16


def sample_trips(automaton: Automaton, trips: int, *, seed: int) -> Sequences:
    random = np.random.default_rng(seed)
    moves = np.argsort(automaton.source, kind="stable")
    first_move = offsets_of(np.bincount(automaton.source, minlength=len(automaton.states)))
    # The moves of all states lie end to end on one line, so that one search draws every next step.
    edges = np.append(0, np.cumsum(automaton.probability[moves]))
    # Most points share their cell of the line with no edge, and need no search.
    cells = np.arange((edges[-1] + 2) * _CELLS) / _CELLS
    move_at, ends = np.searchsorted(edges, cells, side="right") - 1, np.append(edges[1:], np.inf)
    trip = np.arange(trips, dtype=np.int32)
    state = random.choice(len(automaton.states), trips, p=automaton.start)
    lengths = np.zeros(trips, dtype=np.int64)
    steps: list[tuple[Ints, Ints]] = []
    while len(trip):
        report("Driving", 1 - len(trip) / trips)
        point = edges[first_move[state]] + random.random(len(trip))
        drawn = move_at[(point * _CELLS).astype(np.int64)]
        beyond = np.flatnonzero(point >= ends[drawn])
        drawn[beyond] = np.searchsorted(edges, point[beyond], side="right") - 1
        going_on = drawn < first_move[state + 1]
        trip, move = trip[going_on], moves[drawn[going_on]]
        state = automaton.target[move]
        lengths[trip] = len(steps) + 1
        steps.append((trip, automaton.symbol[move].astype(np.int32)))
    offsets = offsets_of(lengths)
    symbols = np.empty(offsets[-1], dtype=np.int32)
    for position, (trip, symbol) in enumerate(steps):
        symbols[offsets[trip] + position] = symbol
    return Sequences(symbols, offsets, automaton.symbols)
