"""The probabilistic automaton that stands in for the trips (the paper's Definition 1)."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.errors import InputError, LimitError
from veilflow.core.results import listing
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.graphs import graph_of, reached_from_last
from veilflow.core.routes.visits import VisitSolver

MOST_STATES = 5_000_000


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
    # What the counts say of `visits`. It is taken only if it proves right, as when they balance.
    counted_visits: Floats | None = None
    assumption: str = ""
    notices: tuple[str, ...] = ()
    # Costly tables that no threshold changes, kept so that a slider does not solve again.
    memo: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_counters(cls, counters: Counters) -> "Automaton":
        """Normalise complete counters (Eq. 1). A state that nothing leaves is an exit."""
        if len(counters.states) > MOST_STATES:
            raise LimitError(
                f"The counters have {len(counters.states):,} states, and the limit is "
                f"{MOST_STATES:,}. Count at a level with less memory, or cut them to a part."
            )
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

        # The outside is one more state, which leads to the entries and follows the exits.
        outside, first, last = len(states), start.nonzero()[0], stop.nonzero()[0]
        graph = graph_of(
            np.concatenate([source, last, np.full(len(first), outside)]),
            np.concatenate([target, np.full(len(last), outside), first]),
            outside + 1,
        )
        reached = reached_from_last(graph)
        _refuse_traps(states, source, target, reached & ~reached_from_last(graph.T.tocsr()))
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
            counted_visits=leaving * reached / entries,
            notices=tuple(notices),
        )

    def described(self, *, trips: float, assumption: str, notices: tuple[str, ...]) -> "Automaton":
        """The same chain with other facts. It keeps the factorisation."""
        copy = replace(self, trips=trips, assumption=assumption, notices=notices)
        vars(copy).update(solver=self.solver, visits=self.visits)
        return copy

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
        if (counted := self.counted_visits) is not None:
            arriving = sum_by(self.target, counted[self.source] * self.probability, len(counted))
            # They are the exact visits of trips whose starts are off by this, with its rounding.
            error = np.abs(self.start + arriving - counted) + 1e-15 * counted
            if error.sum() < 1e-11 and (error <= 1e-12 * counted).all():
                return counted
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


def _refuse_traps(states: tuple[str, ...], source: Ints, target: Ints, trapped: Bools) -> None:
    if not trapped.any():
        return
    graph = graph_of(source, target, len(states))
    graph.sum_duplicates()
    _, component = connected_components(graph, connection="strong")
    # Name the cycle itself, not the streets that only lead into it.
    leads_on = np.isin(component, component[source[component[source] != component[target]]])
    cycle = listing([states[state] for state in np.flatnonzero(trapped & ~leads_on)])
    raise TrappedTrafficError(
        f"Traffic enters the cycle through {cycle} and cannot leave: add an exit or a way out."
    )
