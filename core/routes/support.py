"""Exact probabilities of gapped patterns (Eq. 7), from one factorisation.

P(x₁…x_l) = first[x₁] · H[x₁, x₂] ⋯ H[x_{l−1}, x_l] · 1, where H[x, y] = V_xᵀGU_yW_y holds the
probability that, after x, the next y leads to each of its states. It is a number if every symbol
leads to one state, and a block otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints, offsets_of, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.slots import Onward, Slots

MOST_CELLS = 20_000_000
# Bounds are compared with this much room, so that rounding never prunes a frequent pattern.
_ROOM = 1 - 1e-9

# Where a batch of patterns may stand once complete: a row each over its last symbol's slots, or
# just the supports if symbols have one slot.
Ends: TypeAlias = Floats | csr_array


@dataclass(frozen=True, eq=False, kw_only=True)
class Follows:
    """H for the pairs of symbols whose support can reach `floor`.

    Symbols are numbered as in `slots`. Pairs are ordered by `before`, then by falling `bound`: no
    pattern keeps more than that share of its support through the pair. H's cells are held pair by
    pair, from slot `cell_from` to slot `cell_to`.
    """

    floor: float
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
        found = np.searchsorted(keys, wanted)
        return np.where(keys[found] == wanted, pairs[found], -1)

    def windows(self, pattern: Ints, per_state: Floats | None = None) -> Floats:
        """Cell [i, j] is the support of `pattern[i : j + 1]`, weighed as in `weigh` if asked."""
        slots, length = self.slots, len(pattern)
        pairs = self.pair_of(pattern[:-1], pattern[1:])
        weight = np.ones(len(slots)) if per_state is None else per_state[slots.state]
        if slots.single:
            factors = np.zeros(length)
            factors[1:][pairs >= 0] = self.cell_value[pairs[pairs >= 0]]
            start = np.arange(length)
            grid = np.where(start > start[:, None], factors, 1.0)
            np.fill_diagonal(grid, self.first[pattern])
            supports: Floats = grid.cumprod(axis=1) * weight[pattern] * (start >= start[:, None])
            return supports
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
        pair = np.repeat(np.arange(len(self.before)), np.diff(self.cell_offsets))
        rows = row_offsets[pair] + self.cell_from - slots.offsets[self.before[pair]]
        columns = self.cell_to - slots.offsets[self.after[pair]]
        shape = (row_offsets[-1], slots.widths.max())
        return row_offsets, csr_array((self.cell_value, (rows, columns)), shape)


def build_follows(slots: Slots, floor: float) -> Follows:
    cell_from, cell_to, value, first_time = _frequent_cells(slots, floor)
    first = slots.expected @ first_time
    if slots.single:
        value = value * first_time.data[cell_to]
        before, after, bound, pair_support = cell_from, cell_to, value, first[cell_from] * value
        cell_counts = np.ones(len(value), dtype=np.int64)
    else:
        cells = (csr_array((value, (cell_from, cell_to)), first_time.shape) @ first_time).tocoo()
        keys = slots.owner[cells.row] * len(slots.symbols) + slots.owner[cells.col]
        order = np.argsort(keys, kind="stable")
        keys, cell_from, cell_to = keys[order], cells.row[order], cells.col[order]
        value = cells.data[order]
        new_pair = np.diff(keys, prepend=-1) != 0
        starts, pair = np.flatnonzero(new_pair), np.cumsum(new_pair) - 1
        before, after = np.divmod(keys[starts], len(slots.symbols))
        cell_counts = np.diff(starts, append=len(keys))
        pair_support = sum_by(pair, first[cell_from] * value, len(starts))
        row_starts = np.flatnonzero(new_pair | (np.diff(cell_from, prepend=-1) != 0))
        bound = np.zeros(len(starts))
        np.maximum.at(bound, pair[row_starts], np.add.reduceat(value, row_starts))

    kept = np.flatnonzero(pair_support >= floor * _ROOM)
    # Whole numbers, so that pairs which differ by rounding alone always sort the same way.
    falling = np.rint((1.5 - bound[kept]) * 1e9).astype(np.int64)
    kept = kept[np.argsort((before[kept] << 47) | (falling << 16) | after[kept])]
    cells = ranges(offsets_of(cell_counts)[kept], cell_counts[kept])
    return Follows(
        floor=floor,
        slots=slots,
        first=first,
        support=slots.per_symbol(first),
        before=before[kept],
        after=after[kept],
        bound=bound[kept],
        pair_support=pair_support[kept],
        cell_offsets=offsets_of(cell_counts[kept]),
        cell_from=cell_from[cells],
        cell_to=cell_to[cells],
        cell_value=value[cells],
    )


def _frequent_cells(slots: Slots, floor: float) -> tuple[Ints, Ints, Floats, csr_array]:
    """The cells of VᵀGU for the pairs expected at least `floor` times in a trip, and W."""
    none = np.empty(0, dtype=np.int64)
    origins, ends, values, returns = [none], [none], [np.empty(0)], []
    for batch in slots.onward():
        returns.append(slots.returns(batch))
        origin, end = (_frequent_steps if slots.single else _frequent_blocks)(slots, batch, floor)
        origins.append(origin + batch.own.start)
        ends.append(end)
        values.append(batch.entries[end, batch.column[origin]])
        if sum(map(len, values)) > MOST_CELLS:
            raise LimitError(
                f"More than {MOST_CELLS:,} pairs of streets or pages are frequent, which is the "
                "limit. Raise the minimum support."
            )
    cells = np.concatenate(origins), np.concatenate(ends), np.concatenate(values)
    return *cells, slots.first_time(returns)


def _frequent_steps(slots: Slots, batch: Onward, floor: float) -> tuple[Ints, Ints]:
    """Streets into one junction share a column, so test it once, for the busiest of them."""
    expected, sharing = slots.expected[batch.own], np.bincount(batch.column)
    starts = np.cumsum(sharing) - sharing
    needed = floor * _ROOM / np.maximum.reduceat(expected, starts)
    end, column = np.divmod(np.flatnonzero(batch.entries > needed), len(needed))
    return ranges(starts[column], sharing[column]), np.repeat(end, sharing[column])


def _frequent_blocks(slots: Slots, batch: Onward, floor: float) -> tuple[Ints, Ints]:
    expected = batch.entries[:, batch.column] * slots.expected[batch.own]
    starts = slots.offsets[batch.low : batch.high] - batch.own.start
    by_pair = np.add.reduceat(np.add.reduceat(expected, starts, axis=1), slots.offsets[:-1])
    frequent = (by_pair > floor * _ROOM)[:, slots.owner[batch.own] - batch.low]
    end, origin = np.nonzero(frequent[slots.owner] & (expected > 0))
    return origin, end


def frequent_follows(automaton: Automaton, floor: float) -> Follows:
    """H for every symbol and pair that can reach `floor`, reused while the floor stays above."""
    known: Follows | None = automaton.memo.get("follows")
    if known is None or known.floor > floor:
        candidates = np.flatnonzero(automaton.expected >= floor * _ROOM)
        known = automaton.memo["follows"] = build_follows(Slots.of(automaton, candidates), floor)
    return known


def symbol_supports(automaton: Automaton, symbols: Ints) -> Floats:
    """P(x) for each of the symbols (Eq. 4)."""
    slots = Slots.of(automaton, symbols)
    support = np.zeros(len(automaton.symbols))
    support[slots.symbols] = slots.per_symbol(slots.expected @ slots.first_time_alone())
    return support[symbols]


def pattern_support(automaton: Automaton, pattern: Sequence[str]) -> float:
    """The probability that a trip holds these symbols in this order, with any gaps."""
    if not automaton.symbol_index.keys() >= set(pattern):
        return 0.0
    symbols = np.array([automaton.symbol_index[name] for name in pattern])
    return float(stretch_supports(automaton, symbols)[0, -1])


def stretch_supports(
    automaton: Automaton, pattern: Ints, per_state: Floats | None = None
) -> Floats:
    """`Follows.windows` for a pattern of the automaton's symbols, however rare."""
    slots = Slots.of(automaton, pattern)
    if not len(slots):
        return np.zeros((len(pattern), len(pattern)))
    number = np.full(len(automaton.symbols), -1)
    number[slots.symbols] = np.arange(len(slots.symbols))
    grid = build_follows(slots, 0.0).windows(np.maximum(number[pattern], 0), per_state)
    for unused in np.flatnonzero(number[pattern] < 0):
        grid[: unused + 1, unused:] = 0
    return grid
