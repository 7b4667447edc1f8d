"""Itemsets from counters: the probability that a trip holds all of some symbols, in any order."""

from itertools import combinations

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.errors import LimitError
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.slots import Slots
from veilflow.core.routes.thresholds import INCLUSIVE

MOST_SYMBOLS = 1_000
MOST_CANDIDATES = 1_000_000
_STARTS_AT_ONCE = 64


def contained_sets(
    automaton: Automaton, support: float, longest: int
) -> list[tuple[Ints, Floats]] | None:
    """For each length, the sets of symbols that reach the support, and their exact probabilities.

    None unless the symbols that could reach it are few, and each leads to one state.
    """
    floor = support * INCLUSIVE
    symbols = np.flatnonzero(automaton.expected >= floor)
    if len(symbols) > MOST_SYMBOLS or not (slots := Slots.of(automaton, symbols)).single:
        return None
    later = _expected_later(slots)
    sets, levels = np.arange(len(slots))[:, None], []
    together = np.triu(np.ones((len(slots),) * 2, dtype=bool), 1)
    for length in range(1, longest + 1):
        chances = _holds_all(slots.expected, later, sets)
        sets = sets[chances >= floor]
        levels.append((slots.symbols[sets], np.minimum(chances[chances >= floor], 1)))
        if length == longest:
            break
        if length == 1:
            together[:, np.setdiff1d(np.arange(len(slots)), sets)] = False
        elif length == 2:
            together[:] = False
            together[*sets.T] = True
        sets = _extended(sets, together)
    return levels


def _expected_later(slots: Slots) -> Floats:
    """At [y, x], how often y is expected after x."""
    automaton, later = slots.automaton, np.empty((len(slots),) * 2)
    for low in range(0, len(slots), _STARTS_AT_ONCE):
        states = slots.state[low : low + _STARTS_AT_ONCE]
        starts = np.zeros((len(automaton.states), len(states)))
        starts[states, np.arange(len(states))] = 1
        later[:, low : low + len(states)] = slots.entering @ automaton.solver.visits_from(starts)
    return later


def _holds_all(expected: Floats, later: Floats, sets: Ints) -> Floats:
    """Inclusion and exclusion, over the chances of meeting any symbol of each subset.

    A symbol's expected uses are those after whichever of the subset comes first, and that first
    one itself. This is a small linear system for the chances of coming first.
    """
    chances, length = np.zeros(len(sets)), sets.shape[1]
    for size in range(1, length + 1):
        for places in combinations(range(length), size):
            subset = sets[:, places]
            system = later[subset[:, :, None], subset[:, None, :]] + np.eye(size)
            chances -= (-1) ** size * np.linalg.solve(system, expected[subset, None]).sum((1, 2))
    return chances


def _extended(sets: Ints, together: Bools) -> Ints:
    """Each set with each later symbol that may go together with all of its members."""
    fitting = np.packbits(together, axis=1)[sets]
    fitting = np.bitwise_and.reduce(fitting, axis=1)
    if np.bitwise_count(fitting).sum() > MOST_CANDIDATES:
        raise LimitError(
            f"Itemsets from counters stop at {MOST_CANDIDATES:,} candidates of one length. Raise "
            "the minimum support, or lower the maximum length."
        )
    row, symbol = np.nonzero(np.unpackbits(fitting, axis=1))
    return np.column_stack([sets[row], symbol])
