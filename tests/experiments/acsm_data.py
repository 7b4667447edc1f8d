"""Automata and towns like those of Jacquemont, Jacquenet and Sebban, who published neither."""

from dataclasses import replace

import numpy as np

from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import tally
from veilflow.core.routes.sampling import sample_trips

LETTERS = "abcdef"


def random_automaton(states, seed):
    """Each letter leads to a random state, and a state's probabilities are drawn uniformly."""
    random = np.random.default_rng([states, seed])
    rows = [(None, "0", None, 1)]
    for state in map(str, range(states)):
        stop, *chances = random.dirichlet(np.ones(len(LETTERS) + 1))
        rows.append((state, None, None, stop))
        for letter, chance in zip(LETTERS, chances, strict=True):
            rows.append((state, str(random.integers(states)), letter, chance))
    return Automaton.from_counters(Counters.from_rows(rows))


def sample_and_count(automaton, trips, seed):
    """Trips from an automaton with one initial state, and what counters on it would read."""
    source, target, states = automaton.source, automaton.target, automaton.states
    moves = sample_trips(replace(automaton, symbol=np.arange(len(source))), trips, seed=seed)
    taken = np.bincount(moves.symbols, minlength=len(source))
    arriving, leaving = (np.bincount(ends, taken, len(states)) for ends in (target, source))
    exits = trips * automaton.start + arriving - leaving
    rows = [(None, states[automaton.start.argmax()], None, trips)]
    rows += [(state, None, None, count) for state, count in zip(states, exits, strict=True)]
    rows += [
        (states[before], states[after], automaton.symbols[symbol], count)
        for before, after, symbol, count in zip(
            source, target, automaton.symbol, taken, strict=True
        )
    ]
    return replace(moves, symbols=automaton.symbol[moves.symbols]), Counters.from_rows(rows)


def street_counters(trips, network):
    """TrafficMiner's counters: a state is a crossroads, or an entry gate beside one."""
    gates = tuple(f"gate {junction}" for junction in network.junctions)
    entered = len(gates) + network.tail[trips.symbols[trips.offsets[:-1]]]
    return tally(trips, network.junctions + gates, network.head[trips.symbols], entered)


def traffic_miner(town, cars, seed=0):
    """Cars that draw a street at each crossroads in the town's shares, and their counters."""
    shares = Automaton.from_counters(street_counters(town.sequences, town.network))
    trips = sample_trips(shares, cars, seed=seed)
    return trips, street_counters(trips, town.network)
