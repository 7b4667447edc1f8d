"""The low-rank form of a symbol's transitions, γ(x) = U_x V_xᵀ, that replaces Eq. 4's inverse.

A slot is a symbol with one of the states that it leads to. Streets and pages have one slot each.
In a mixture of chains, such as one for each destination, they have one in each chain.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array

from veilflow.core.arrays import Floats, Ints, offsets_of, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.progress import report, watching
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.entries import PairEntries, entries_after, entries_in_chains
from veilflow.core.routes.visits import NearlyTrappedError

MOST_SLOTS = 30_000
# For chains: slots times symbols in a dense table, and slots with labels.
MOST_ENTRIES, MOST_LABELLED = 80_000_000, 250_000
MOST_NEAR = 20_000_000
# Labels cost as much as solves for this many symbols.
_MANY_FOR_LABELS = 40
_CELLS_AT_ONCE = 4_000_000
_BUSY_PAGES, _PAGES_AT_ONCE = 128, 512
# Iterations each have their own error, which inverting a block of returns above this would swell.
_MOST_RETURNS = 1e3


@dataclass(frozen=True, eq=False)
class Onward:
    """For the symbols from `low` up to `high`, whose slots are `own`: after the i-th of those, a
    trip is expected to enter slot j `entries[j, column[i]]` times."""

    low: int
    high: int
    own: slice
    column: Ints
    entries: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Slots:
    """The slots of some symbols. Those of `symbols[k]` start at `offsets[k]`."""

    automaton: Automaton
    symbols: Ints
    offsets: Ints
    owner: Ints
    state: Ints
    # Row j holds, for each state, the probability of entering slot j in the next step: Uᵀ.
    entering: csr_array
    # How often a trip is expected to enter each slot: ιGU.
    expected: Floats

    @classmethod
    def of(cls, automaton: Automaton, symbols: Ints) -> "Slots":
        """Symbols that no trip emits get no slot and are left out."""
        states = len(automaton.states)
        wanted = np.zeros(len(automaton.symbols), dtype=bool)
        wanted[symbols] = True
        moves = np.flatnonzero(wanted[automaton.symbol])
        symbol, target = automaton.symbol[moves], automaton.target[moves]
        # Symbols into the same state stand together, so that they share one solve.
        lowest_target = np.full(len(wanted), states)
        np.minimum.at(lowest_target, symbol, target)
        moves = moves[np.lexsort((target, symbol, lowest_target[symbol]))]
        symbol, target = automaton.symbol[moves], automaton.target[moves]

        new_symbol = np.diff(symbol, prepend=-1) != 0
        starts = np.flatnonzero(new_symbol | (np.diff(target, prepend=-1) != 0))
        entering = csr_array(
            (automaton.probability[moves], automaton.source[moves], np.append(starts, len(moves))),
            shape=(len(starts), states),
        )
        slots = cls(
            automaton=automaton,
            symbols=symbol[new_symbol],
            offsets=np.append(np.flatnonzero(new_symbol[starts]), len(starts)),
            owner=np.cumsum(new_symbol[starts]) - 1,
            state=target[starts],
            entering=entering,
            expected=entering @ automaton.visits,
        )
        if len(slots) > MOST_SLOTS and (slots.single or not slots.chained):
            raise LimitError(
                f"These settings need {len(slots.symbols):,} streets or pages, which lead to "
                f"{len(slots):,} states, and that is past the limit. Raise the minimum support."
            )
        return slots

    def __len__(self) -> int:
        return len(self.state)

    @property
    def single(self) -> bool:
        """Whether each symbol leads to just one state."""
        return len(self.state) == len(self.symbols)

    @property
    def widths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def standing(self) -> csr_array:
        """Row j marks slot j's state: Vᵀ."""
        cells = np.ones(len(self)), self.state, np.arange(len(self) + 1)
        return csr_array(cells, self.entering.shape)

    @cached_property
    def chain(self) -> Ints:
        """For each slot, the part of the automaton that it is in, or 0 if symbols have one slot."""
        if self.single:
            return np.zeros(len(self), dtype=np.int64)
        return np.unique(self.automaton.solver.parts[self.state], return_inverse=True)[1]

    @property
    def labelled(self) -> bool:
        """Whether these are many symbols of a large road network."""
        return len(self.symbols) > _MANY_FOR_LABELS and self.automaton.solver.factors is not None

    @property
    def fits_table(self) -> bool:
        return 0 < len(self) * len(self.symbols) <= MOST_ENTRIES

    @cached_property
    def chained(self) -> bool:
        """Whether no symbol has two slots in one chain, and the chains are within the limits."""
        if not self.fits_table:
            few = len(self) <= MOST_LABELLED and len(self.symbols) <= MOST_SLOTS
            if not (few and self.labelled and len(self.symbols) * self.chain.max() <= MOST_ENTRIES):
                return False
        return int((self.chain_slots >= 0).sum()) == len(self)

    @cached_property
    def chain_slots(self) -> Ints:
        """Each symbol's slot in each chain, or -1."""
        slot = np.full((len(self.symbols), self.chain.max() + 1), -1)
        slot[self.owner, self.chain] = np.arange(len(self))
        return slot

    def chain_entries(self) -> Floats:
        """VᵀGU of chains: how often slot j is expected after symbol x, in j's chain, at [j, x].

        The largest such table is kept, and serves any of its symbols. It must not be changed.
        """
        memo = self.automaton.memo
        symbols, owner, table = memo.get("entries", (self.symbols[:0], None, None))
        held = np.isin(symbols, self.symbols)
        if held.sum() == len(self.symbols):
            known: Floats = table if held.all() else table[np.ix_(held[owner], held)]
            return known
        if len(symbols) > len(self.symbols):
            return entries_in_chains(self)
        # Two large tables would not fit side by side.
        del table
        memo.pop("entries", None)
        entries = entries_in_chains(self)
        memo["entries"] = self.symbols, self.owner, entries
        return entries

    def within(self, least: int, most: int) -> csr_array:
        """How often slot j is expected after slot i with so many symbols between, at [i, j]."""
        moves, into = self.automaton.moves, self.entering.T.tocsr()
        standing, total = self.standing, csr_array((len(self), len(self)))
        for skipped in range(most + 1):
            if skipped:
                if np.diff(moves.indptr)[standing.indices].sum() > MOST_NEAR:
                    raise LimitError(
                        f"A gap of {skipped} takes more than {MOST_NEAR:,} moves to follow, which "
                        "is the limit. Raise the minimum support, or lower the gap."
                    )
                standing = standing @ moves
            if skipped >= least:
                total += standing @ into
        return total

    def onward(self) -> Iterator[Onward]:
        """VᵀGU, for a batch of whole symbols at a time."""
        solves = np.cumsum(np.diff(self.state, prepend=-1) != 0) - 1
        batch = solves[self.offsets[:-1]] // max(16, _CELLS_AT_ONCE // max(len(self), 1))
        firsts = np.flatnonzero(np.diff(batch, prepend=-1)).tolist()
        for low, high in pairwise([*firsts, len(self.symbols)]):
            own = slice(self.offsets[low], self.offsets[high])
            origins, column = np.unique(self.state[own], return_inverse=True)
            yield Onward(low, high, own, column, entries_after(self, origins))

    def _own_cells(self, low: int, high: int) -> tuple[Ints, Ints]:
        """The (row, column) of each cell in the diagonal blocks of these symbols, row by row."""
        slots = np.arange(self.offsets[low], self.offsets[high])
        widths = self.widths[self.owner[slots]]
        return np.repeat(slots, widths), ranges(self.offsets[self.owner[slots]], widths)

    def returns(self, batch: Onward) -> Floats:
        """The block V_xᵀGU_x of each symbol in the batch, flattened."""
        if self.single:
            rows = columns = np.arange(batch.low, batch.high)
        else:
            rows, columns = self._own_cells(batch.low, batch.high)
        cells: Floats = batch.entries[columns, batch.column[rows - batch.own.start]]
        return cells

    def first_time(self, returns: list[Floats]) -> csr_array:
        """The block-diagonal W_x = (I + V_xᵀGU_x)⁻¹, which turns all entries into first ones."""
        cells, widths = np.concatenate([np.empty(0), *returns]), self.widths
        if self.single:
            each = np.arange(len(self) + 1)
            return csr_array((1 / (1 + cells), each[:-1], each), (len(self),) * 2)
        starts = offsets_of(widths**2)
        for width in np.unique(widths).tolist():
            where = starts[:-1][widths == width, None] + np.arange(width * width)
            blocks = cells[where].reshape(-1, width, width) + np.eye(width)
            if width > 1 and blocks.max() > _MOST_RETURNS and self.automaton.solver.iterative:
                raise NearlyTrappedError
            cells[where] = (np.linalg.inv(blocks) if width > 1 else 1 / blocks).reshape(where.shape)
        _, columns = self._own_cells(0, len(self.symbols))
        matrix = csr_array((cells, columns, offsets_of(widths[self.owner])), shape=(len(self),) * 2)
        matrix.eliminate_zeros()
        return matrix

    def first_time_in(self, chain_entries: Floats) -> csr_array:
        """W of chains, which is diagonal."""
        return diags_array(1 / (1 + chain_entries[np.arange(len(self)), self.owner]), format="csr")

    def first_time_alone(self) -> csr_array:
        if self.labelled and self.chained:
            every = np.arange(len(self.symbols))
            returns = PairEntries(self).of(every, every)[self.owner, self.chain]
            return diags_array(1 / (1 + returns), format="csr")
        if not self.single and self.chained:
            return self.first_time_in(self.chain_entries())
        if self.single and len(self) > 2 * _PAGES_AT_ONCE and self.automaton.solver.like_a_site:
            return self.first_time([self._returns_to_pages()])
        return self.first_time([self.returns(batch) for batch in self.onward()])

    def _returns_to_pages(self) -> Floats:
        """Quiet pages are solved for beside the busiest, at which excursions soon end."""
        returns, by_use = np.zeros(len(self.automaton.symbols)), np.argsort(-self.expected)
        busiest, others = np.split(self.symbols[by_use], [_BUSY_PAGES])
        for low in range(0, len(others), _PAGES_AT_ONCE):
            report("Following clicks", low / len(others))
            some = Slots.of(self.automaton, np.append(busiest, others[low : low + _PAGES_AT_ONCE]))
            with watching(lambda *_: None):
                returns[some.symbols] = np.concatenate(list(map(some.returns, some.onward())))
        return returns[self.symbols]

    def per_symbol(self, values: Floats) -> Floats:
        return sum_by(self.owner, values, len(self.symbols))
