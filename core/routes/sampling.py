"""Trips drawn from an automaton, junction by junction, as in the paper's TrafficMiner."""

import numpy as np

from veilflow.core.arrays import offsets_of
from veilflow.core.routes.automaton import Automaton
from veilflow.core.sequences import Sequences


def sample_trips(automaton: Automaton, trips: int, *, seed: int) -> Sequences:
    random = np.random.default_rng(seed)
    moves = np.argsort(automaton.source, kind="stable")
    first_move = offsets_of(np.bincount(automaton.source, minlength=len(automaton.states)))
    # The moves of all states lie end to end on one line, so that one search draws every next step.
    edges = np.append(0, np.cumsum(automaton.probability[moves]))
    trip = np.arange(trips)
    state = random.choice(len(automaton.states), trips, p=automaton.start)
    lengths, steps = np.zeros(trips, dtype=np.int64), []
    while len(trip):
        point = edges[first_move[state]] + random.random(len(trip))
        drawn = np.searchsorted(edges, point, side="right") - 1
        going_on = drawn < first_move[state + 1]
        trip, move = trip[going_on], moves[drawn[going_on]]
        state = automaton.target[move]
        lengths[trip] += 1
        steps.append((trip, automaton.symbol[move]))
    offsets = offsets_of(lengths)
    symbols = np.empty(offsets[-1], dtype=np.int32)
    for position, (trip, symbol) in enumerate(steps):
        symbols[offsets[trip] + position] = symbol
    return Sequences(symbols, offsets, automaton.symbols)
