"""The table from which the support of any pattern is a product (Eq. 7).

P(x₁…x_l) = first[x₁] · H[x₁, x₂] ⋯ H[x_{l−1}, x_l] · 1, where H[x, y] = V_xᵀGU_yW_y holds the
probability that, after x, the next y leads to each of its states. It is a number if every symbol
leads to one state, a diagonal block in a mixture of such chains, and a full block otherwise.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, sum_by
from veilflow.core.routes.gaps import Gaps
from veilflow.core.routes.slots import Slots

_MOST_FACTORS = 30_000_000

# Where a batch of patterns may stand once complete: a row each over its last symbol's slots, or
# just the supports if symbols have one slot.
Ends: TypeAlias = Floats | csr_array


@dataclass(frozen=True, eq=False, kw_only=True)
class Chains:
    """`Follows` with a column for each chain: `first` by symbol, and `factor` by pair, with a last
    row of zeros for the pairs not held. `entries` is `Slots.chain_entries`, under a maximum gap."""

    slot: Ints
    first: Floats
    factor: Floats
    entries: Floats

    def entries_between(self, before: Ints, after: Ints) -> Floats:
        """In each chain that has both, how often `after` is expected once `before` has passed."""
        return self.entries[self.slot[after], before[..., None]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Follows:
    """H for the pairs of symbols whose support can reach `floor`.

    Symbols are numbered as in `slots`. Pairs are ordered by `before`, then by falling `bound`: no
    pattern keeps more than that share of its support through the pair. H's cells are held pair by
    pair, from slot `cell_from` to slot `cell_to`.

    Under a maximum gap only `support` is a probability. The rest counts the ways in which a trip is
    expected to hold a pattern, which `BoundedSupports` turns into its support.
    """

    floor: float
    gaps: Gaps
    slots: Slots
    first: Floats
    support: Floats
    before: Ints
    after: Ints
    bound: Floats
    pair_support: Floats
    cell_offsets: Ints
    cell_from: Ints
    cell_to: Ints
    cell_value: Floats
    # Under a maximum gap: the chance that a slot's symbol comes again, and what the matcher needs
    # and has found.
    recurrence: Floats | None = None
    chain_entries: Floats | None = None
    matched: dict[bytes, float] = field(default_factory=dict)

    def begin(self, symbols: Ints) -> Ends:
        if self.slots.single:
            return self.first[symbols]
        slots = self.slots
        within = np.arange(len(slots)) - slots.offsets[slots.owner]
        return csr_array((self.first, within, slots.offsets))[symbols]

    def advance(self, ends: Ends, pairs: Ints) -> Ends:
        """Append to each pattern the second symbol of its pair."""
        if isinstance(ends, np.ndarray):
            return ends * self.cell_value[pairs]
        row_offsets, blocks = self._stacked_blocks
        rows = ends.indices + np.repeat(row_offsets[pairs], np.diff(ends.indptr))
        return csr_array((ends.data, rows, ends.indptr), (len(pairs), row_offsets[-1])) @ blocks

    def total(self, ends: Ends) -> Floats:
        """The patterns' supports."""
        return ends if isinstance(ends, np.ndarray) else ends @ np.ones(ends.shape[1])

    def weigh(self, ends: Ends, last: Ints, per_state: Floats) -> Floats:
        """For each pattern, the sum over states of P(it completes there) × `per_state`."""
        per_slot = per_state[self.slots.state]
        if isinstance(ends, np.ndarray):
            return ends * per_slot[last]
        pattern = np.repeat(np.arange(len(last)), np.diff(ends.indptr))
        slot = self.slots.offsets[last[pattern]] + ends.indices
        return sum_by(pattern, ends.data * per_slot[slot], len(last))

    def pair_of(self, before: Ints, after: Ints) -> Ints:
        """The number of each pair, or -1 where it is not held."""
        keys, pairs = self._pair_index
        wanted = before * len(self.support) + after
        found = keys.searchsorted(wanted)
        return np.where(keys[found] == wanted, pairs[found], -1)

    def windows(self, pattern: Ints, per_state: Floats | None = None) -> Floats:
        """Cell [i, j] is the support of `pattern[i : j + 1]`, weighed as in `weigh` if asked."""
        slots, length = self.slots, len(pattern)
        pairs = self.pair_of(pattern[:-1], pattern[1:])
        weight = self._ones if per_state is None else per_state[slots.state]
        if slots.single:
            factors = np.zeros(length)
            factors[1:][pairs >= 0] = self.cell_value[pairs[pairs >= 0]]
            start = np.arange(length)
            grid = np.where(start > start[:, None], factors, 1.0)
            np.fill_diagonal(grid, self.first[pattern])
            supports: Floats = grid.cumprod(axis=1) * weight[pattern] * (start >= start[:, None])
            return supports
        if chains := self.chains:
            ends, grid = chains.first[pattern], np.zeros((length, length))
            weights = weight[chains.slot[pattern]]
            factor = chains.factor[pairs]
            for position in range(length):
                if position:
                    ends[:position] *= factor[position - 1]
                grid[: position + 1, position] = ends[: position + 1] @ weights[position]
            return grid
        grid, ends = np.zeros((length, length)), np.zeros((length, 0))
        for position, symbol in enumerate(pattern.tolist()):
            own = slice(slots.offsets[symbol], slots.offsets[symbol + 1])
            block = np.zeros((ends.shape[1], own.stop - own.start))
            if position and (pair := pairs[position - 1]) >= 0:
                cells = slice(self.cell_offsets[pair], self.cell_offsets[pair + 1])
                rows = self.cell_from[cells] - slots.offsets[pattern[position - 1]]
                block[rows, self.cell_to[cells] - own.start] = self.cell_value[cells]
            ends = ends @ block
            ends[position] = self.first[own]
            grid[:, position] = ends @ weight[own]
        return grid

    @cached_property
    def chains(self) -> Chains | None:
        """None unless the symbols are in chains, and few enough."""
        slots = self.slots
        if not slots.chained or len(self.before) * slots.chain_slots.shape[1] > _MOST_FACTORS:
            return None
        if self.gaps.most is not None and self.chain_entries is None:
            return None
        factor = np.zeros((len(self.before) + 1, slots.chain_slots.shape[1]))
        factor[self._cell_pair, slots.chain[self.cell_to]] = self.cell_value
        return Chains(
            slot=slots.chain_slots,
            first=np.append(self.first, 0)[slots.chain_slots],
            factor=factor,
            entries=np.empty((0, 0)) if self.chain_entries is None else self.chain_entries,
        )

    @cached_property
    def pair_by_chain(self) -> Floats:
        """The support of each pair in each chain."""
        assert self.chains is not None
        return self.chains.first[self.before] * self.chains.factor[:-1]

    @cached_property
    def adjoining(self) -> Bools:
        """Whether a pair's second symbol can come straight after its first."""
        adjoining = np.zeros(len(self.before) + 1, dtype=bool)
        adjoining[self._steps[0]] = True
        return adjoining[:-1]

    @cached_property
    def adjoining_by_chain(self) -> Floats:
        """The chance of that in each chain, laid out as `Chains.factor`."""
        pair, chain, chance = self._steps
        factor = np.zeros((len(self.before) + 1, self.slots.chain_slots.shape[1]))
        factor[pair, chain] = chance * (pair >= 0)
        return factor

    @cached_property
    def _steps(self) -> tuple[Ints, Ints, Floats]:
        slots, steps = self.slots, self.slots.within(0, 0).tocoo()
        pair = self.pair_of(slots.owner[steps.row], slots.owner[steps.col])
        return pair, slots.chain[steps.col], steps.data

    @cached_property
    def distance(self) -> Floats:
        """About how far apart a pair's symbols are: how much nearer its trips get to their end."""
        automaton = self.slots.automaton
        left = automaton.solver.total_ahead(1 - automaton.stop)[self.slots.state]
        steps = np.abs(left[self.cell_from] - left[self.cell_to])
        weighed = self.first[self.cell_from] * self.cell_value * steps
        return (sum_by(self._cell_pair, weighed, len(self.before)) / self.pair_support).round(6)

    @property
    def _cell_pair(self) -> Ints:
        return np.repeat(np.arange(len(self.before)), np.diff(self.cell_offsets))

    @cached_property
    def _ones(self) -> Floats:
        return np.ones(len(self.slots))

    @cached_property
    def _pair_index(self) -> tuple[Ints, Ints]:
        # The last key is larger than any other, so that every search lands on some key.
        keys = np.append(self.before * len(self.support) + self.after, len(self.support) ** 2)
        order = np.argsort(keys)
        return keys[order], order

    @cached_property
    def _stacked_blocks(self) -> tuple[Ints, csr_array]:
        """All blocks of H, one below the other, and the row at which each pair's starts."""
        slots = self.slots
        row_offsets = offsets_of(slots.widths[self.before])
        pair = self._cell_pair
        rows = row_offsets[pair] + self.cell_from - slots.offsets[self.before[pair]]
        columns = self.cell_to - slots.offsets[self.after[pair]]
        shape = (row_offsets[-1], slots.widths.max())
        return row_offsets, csr_array((self.cell_value, (rows, columns)), shape)
