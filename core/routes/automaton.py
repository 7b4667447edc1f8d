"""The probabilistic automaton that stands in for the trips (the paper's Definition 1)."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, sum_by
from veilflow.core.errors import InputError
from veilflow.core.results import listing
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.visits import VisitSolver


class TrappedTrafficError(InputError):
    """Traffic enters a cycle that it cannot leave, so no probability is defined."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Automaton:
    """Transition `i` goes from `source[i]` to `target[i]` with `probability[i]` and `symbol[i]`.

    A trip starts in a state with `start` (ι) and ends there with `stop` (π_F). Only transitions
    that trips can reach are held, and every state that they reach can exit.
    """

    states: tuple[str, ...]
    symbols: tuple[str, ...]
    source: Ints
    target: Ints
    symbol: Ints
    probability: Floats
    start: Floats
    stop: Floats
    trips: float
    counted_steps: float
    assumption: str = ""
    notices: tuple[str, ...] = ()
    # Costly tables that no threshold changes, kept so that a slider does not solve again.
    memo: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_counters(cls, counters: Counters) -> "Automaton":
        """Normalise complete counters (Eq. 1). A state that nothing leaves is an exit."""
        used = counters.count > 0
        source, target = counters.source[used], counters.target[used]
        symbol, count = counters.symbol[used], counters.count[used]
        entering, exiting = source == OUTSIDE, target == OUTSIDE
        entries, exits = count[entering].sum(), count[exiting].sum()
        if entries == 0:
            raise InputError(
                "No trip enters: that takes a row with an empty `from` and a count above 0."
            )

        states = counters.states
        start = sum_by(
            target[entering], count[entering] * (symbol[entering] == SILENT), len(states)
        )
        if (symbol[entering] != SILENT).any():
            # An entry that emits is a move out of an extra state, where those trips start.
            source = np.where(entering, len(states), source)
            states, start = (*states, "(start)"), np.append(start, entries - start.sum())

        moves = symbol != SILENT
        stops = sum_by(source[exiting], count[exiting], len(states))
        source, target, symbol, count = source[moves], target[moves], symbol[moves], count[moves]
        leaving = stops + sum_by(source, count, len(states))
        stop = np.divide(stops, leaving, out=np.ones(len(states)), where=leaving > 0)

        reached = _reachable(source, target, start > 0)
        _refuse_traps(states, source, target, reached & ~_reachable(target, source, stop > 0))
        live = reached[source]
        notices = []
        if not live.all():
            cut_off = listing([states[state] for state in np.unique(source[~live])])
            notices.append(f"No entry leads to {cut_off}, so the counts there are left out.")
        return cls(
            states=states,
            symbols=counters.symbols,
            source=source[live],
            target=target[live],
            symbol=symbol[live],
            probability=count[live] / leaving[source[live]],
            start=start / entries,
            stop=stop,
            trips=float(entries + exits) / 2,
            counted_steps=float(count[live].sum()),
            notices=tuple(notices),
        )

    @cached_property
    def symbol_index(self) -> dict[str, int]:
        return {symbol: index for index, symbol in enumerate(self.symbols)}

    @cached_property
    def solver(self) -> VisitSolver:
        return VisitSolver(self.source, self.target, self.probability, self.stop)

    @cached_property
    def moves(self) -> csr_array:
        """τ: the probability of going from each state to each other in one step."""
        return csr_array((self.probability, (self.source, self.target)), (len(self.states),) * 2)

    @cached_property
    def visits(self) -> Floats:
        """How often a trip is expected in each state: ιG."""
        return self.solver.visits_from(self.start[:, None])[:, 0]

    @cached_property
    def uses(self) -> Floats:
        """How often a trip is expected to take each transition."""
        return self.visits[self.source] * self.probability

    @cached_property
    def expected(self) -> Floats:
        """How often a trip is expected to emit each symbol: E[x], a bound on its support."""
        return sum_by(self.symbol, self.uses, len(self.symbols))

    @property
    def mean_length(self) -> float:
        """μ (Eq. 12)."""
        return float(self.uses.sum())

    @property
    def estimated_trips(self) -> float:
        """N̂ (Eq. 14). It equals `trips` if the counters balance, and can be far off if not."""
        return self.counted_steps / self.mean_length if self.counted_steps else self.trips


def _graph(source: Ints, target: Ints, size: int) -> csr_array:
    heads = target[np.argsort(source, kind="stable")]
    rows = offsets_of(np.bincount(source, minlength=size))
    return csr_array((np.ones(len(heads)), heads, rows), shape=(size, size))


def _reachable(source: Ints, target: Ints, origins: Bools) -> Bools:
    root, first = len(origins), np.flatnonzero(origins)
    graph = _graph(np.append(source, np.full(len(first), root)), np.append(target, first), root + 1)
    reached = np.zeros(root + 1, dtype=bool)
    reached[breadth_first_order(graph, root, return_predecessors=False)] = True
    return reached[:root]


def _refuse_traps(states: tuple[str, ...], source: Ints, target: Ints, trapped: Bools) -> None:
    if not trapped.any():
        return
    graph = _graph(source, target, len(states))
    graph.sum_duplicates()
    _, component = connected_components(graph, connection="strong")
    # Name the cycle itself, not the streets that only lead into it.
    leads_on = np.isin(component, component[source[component[source] != component[target]]])
    cycle = listing([states[state] for state in np.flatnonzero(trapped & ~leads_on)])
    raise TrappedTrafficError(
        f"Traffic enters the cycle through {cycle} and cannot leave: add an exit or a way out."
    )
