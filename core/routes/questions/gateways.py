"""Where trips enter and leave, told from their first and last moves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.contexts import RARE_EXIT
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import symbol_links
from veilflow.core.routes.questions.answer import NEGLIGIBLE
from veilflow.core.routes.wording import junction_label

OTHER = -1
# States that a model adds. They say nothing about where a trip began.
_ADDED_STATES = {"(start)", "(gate)", "(anywhere)"}


@dataclass(frozen=True, eq=False)
class Gateways:
    """A trip whose first move is `i` enters at gate `entry[i]`; if it is its last, it leaves at
    `exit[i]`. A trip that takes no step in state `s` enters and leaves at `idle[s]`.

    Gates are junctions on a network, the counted states if trips start in them, else symbols.
    """

    automaton: Automaton
    network: Network | None
    ids: tuple[str, ...]
    entry: Ints
    exit: Ints
    idle: Ints

    @classmethod
    def of(cls, automaton: Automaton, network: Network | None) -> "Gateways":
        states = automaton.states
        if network:
            link = symbol_links(automaton, network)[automaton.symbol]
            ids, entry, exit_ = network.junctions, network.tail[link], network.head[link]
        elif any(states[state] in _ADDED_STATES for state in np.flatnonzero(automaton.start)):
            ids, entry, exit_ = automaton.symbols, automaton.symbol, _last_pages(automaton)
        else:
            own = np.arange(len(states))
            return cls(automaton, None, states, automaton.source, automaton.target, own)
        idle = np.full(len(states), len(ids))
        return cls(automaton, network, (*ids, "(no step)"), entry, exit_, idle)

    def entering(self, first_moves: Floats) -> Floats:
        """By gate, given how many trips begin with each move."""
        return sum_by(self.entry, first_moves, len(self.ids))

    def leaving(self, moves: Floats) -> Floats:
        """By gate, given how often trips that are free to end take each move."""
        return sum_by(self.exit, moves * self.automaton.stop[self.automaton.target], len(self.ids))

    def name(self, gate: int) -> str:
        return "(other)" if gate == OTHER else self.ids[gate]

    def label(self, gate: int) -> str:
        if self.network and 0 <= gate < len(self.network.junctions):
            return junction_label(gate, self.network)
        return self.name(gate)

    def records(self, trips: Floats) -> list[dict[str, Any]]:
        """The gates with any of these trips, busiest first."""
        total = float(trips.sum())
        return [
            {
                "gate": self.name(gate),
                "label": self.label(gate),
                "trips": float(trips[gate]),
                "share": float(trips[gate]) / total,
            }
            for gate in busiest_first(trips / self.automaton.trips).tolist()
        ]


def busiest_first(shares: Floats) -> Ints:
    """The places with any traffic. Rounding never decides between equals."""
    used = np.flatnonzero(shares > NEGLIGIBLE)
    return used[np.argsort(-shares[used].round(12), kind="stable")]


def _last_pages(automaton: Automaton) -> Ints:
    """A rare page that leaves the state as it was is no exit: the state's own page is."""
    if RARE_EXIT not in automaton.states:
        return automaton.symbol
    moving, page = automaton.source != automaton.target, np.zeros(len(automaton.states), dtype=int)
    page[automaton.target[moving]] = automaton.symbol[moving]
    return np.where(moving, automaton.symbol, page[automaton.target])
