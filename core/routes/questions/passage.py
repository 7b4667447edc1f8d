"""A trip's first use of any symbol of a set, from the automaton's own factorisation.

With the set's transitions written UVᵀ, W = (I + VᵀGU)⁻¹ turns all uses into first ones.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack
from scipy.sparse.linalg import SuperLU, splu

from veilflow.core.arrays import Floats, Ints, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.slots import Slots

MOST_SYMBOLS = 1_000


@dataclass(frozen=True, eq=False)
class Passage:
    """After slot i, a trip is expected to enter slot j `onward[i, j]` times.

    `first_time` is W for each symbol alone.
    """

    slots: Slots
    onward: csr_array
    first_time: csr_array

    @classmethod
    def of(cls, automaton: Automaton, symbols: Ints) -> "Passage":
        if len(symbols) > MOST_SYMBOLS:
            raise LimitError(
                f"That is {len(symbols):,} links or pages at once, and the limit is "
                f"{MOST_SYMBOLS:,}. Pick some of them."
            )
        slots = Slots.of(automaton, symbols)
        if not slots.single and slots.chained:
            entries = slots.chain_entries()
            end, symbol = np.nonzero(entries)
            origin = slots.chain_slots[symbol, slots.chain[end]]
            onward = csr_array((entries[end, symbol], (origin, end)), (len(slots),) * 2)
            return cls(slots, onward, slots.first_time_in(entries))
        rows, own_returns = [csr_array((0, len(slots)))], []
        for batch in slots.onward():
            rows.append(csr_array(batch.entries.T)[batch.column])
            own_returns.append(slots.returns(batch))
        return cls(slots, vstack(rows, format="csr"), slots.first_time(own_returns))

    def first_use(self, visits: Floats) -> Floats:
        """For trips with these expected visits, the chance that the first use leads to a state."""
        first = self._factors.solve(self.slots.entering @ visits, "T")
        return sum_by(self.slots.state, np.maximum(first, 0), len(visits))

    def chance(self, then: Floats) -> Floats:
        """From each state, the chance of a use, times `then` where the first one leads."""
        reward = self._factors.solve(then[self.slots.state]) @ self.slots.entering
        return self.slots.automaton.solver.total_ahead(reward).clip(0, 1)

    def reach(self, members: Ints) -> float:
        """The share of trips that use any of some of the symbols, numbered as in `slots`."""
        own = ranges(self.slots.offsets[members], self.slots.widths[members])
        factors = _factorised(self.onward[own][:, own])
        return float(factors.solve(self.slots.expected[own], "T").sum())

    @cached_property
    def _factors(self) -> SuperLU:
        return _factorised(self.onward)


def _factorised(onward: csr_array) -> SuperLU:
    return splu((onward + eye_array(onward.shape[0])).tocsc())


def visits_after(automaton: Automaton, arrivals: Floats) -> Floats:
    """The visits expected of trips that stand in each state with these chances."""
    total = arrivals.sum()
    if not total:
        return arrivals
    visits: Floats = automaton.solver.visits_from(arrivals[:, None] / total)[:, 0] * total
    return visits
