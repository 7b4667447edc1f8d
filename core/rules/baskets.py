"""Sessions as a table of 0s and 1s, with a column for each item (Algorithm 2)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, ranges
from veilflow.core.errors import InputError, LimitError
from veilflow.core.ordering import ranges_before, stable_order
from veilflow.core.progress import report
from veilflow.core.rules.bits import MAX_PACKED_CELLS, Bits, count_extensions, pack, words_for
from veilflow.core.sequences import Sequences

# The most rows, and the most 1s, that weights may expand to.
MAX_EXPANDED = 100_000_000
MAX_NAMES = 10_000_000
# A table up to this size (32 MB) keeps the columns that were packed.
_CACHED_CELLS = 1 << 28
_PACKING_CELLS = 1 << 18
_STEP_CLICKS = 1 << 17


@dataclass(frozen=True, eq=False, kw_only=True)
class Baskets:
    """The rows that hold item `i` are `holders[offsets[i]:offsets[i + 1]]`. Names are sorted.

    Columns are packed on demand, so rare items cost no more than their occurrences. `visitors`
    counts the distinct visitors behind each item, or its rows where visitors are unknown.
    """

    names: tuple[str, ...]
    rows: int
    holders: Ints
    offsets: Ints
    visitors: Ints

    @classmethod
    def from_sequences(cls, sequences: Sequences) -> "Baskets":
        """Forget order and repeats. A sequence of weight `n` becomes `n` rows."""
        if len(sequences.names) > MAX_NAMES:
            raise LimitError(
                f"The data has {len(sequences.names):,} different items, and the limit for rules "
                f"is {MAX_NAMES:,}. Group the items, or leave out the rare ones."
            )
        report("Making baskets", 0)
        order = sorted(range(len(sequences.names)), key=sequences.names.__getitem__)
        rows = len(sequences)
        holders, offsets = _by_item(sequences, np.argsort(order))
        if sequences.weights is not None:
            copies = _whole_weights(sequences.weights, holders)
            starts = offsets_of(copies)
            offsets = offsets_of(copies[holders])[offsets]
            report("Making baskets", 0.9)
            holders = ranges_before(starts[1:][holders], copies[holders], np.int32)
            rows = int(starts[-1])
        visitors = np.diff(offsets)
        if sequences.visitors is not None:
            visitors = np.minimum(visitors, sequences.visitors[order])
        names = tuple(sequences.names[item] for item in order)
        report("Making baskets", 1)
        return cls(names=names, rows=rows, holders=holders, offsets=offsets, visitors=visitors)

    def __len__(self) -> int:
        return self.rows

    @cached_property
    def counts(self) -> Ints:
        """The number of rows that hold each item."""
        return np.diff(self.offsets)

    @property
    def density(self) -> float:
        """The share of cells that are 1: what an observer believes before seeing a cell."""
        return len(self.holders) / max(self.rows * len(self.names), 1)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: item for item, name in enumerate(self.names)}

    @cached_property
    def row_hashes(self) -> Bits:
        """A number for each row, equal for rows that hold the same items."""
        hashes = np.zeros(self.rows, dtype=np.uint64)
        of_items = np.random.SFC64(0).random_raw(len(self.names))
        np.add.at(hashes, self.holders, np.repeat(of_items, self.counts))
        return hashes

    def holders_of(self, items: Ints) -> Ints:
        """The rows that hold each of the items, end to end."""
        bounds = zip(self.offsets[items].tolist(), self.offsets[items + 1].tolist(), strict=True)
        parts = [self.holders[start:end] for start, end in bounds]
        return np.concatenate([self.holders[:0], *parts])

    def with_items(self, items: Ints) -> "Baskets":
        """The table of only these items, which must rise."""
        return Baskets(
            names=tuple(self.names[item] for item in items),
            rows=self.rows,
            holders=self.holders_of(items),
            offsets=offsets_of(self.counts[items]),
            visitors=self.visitors[items],
        )

    def with_rows(self, chosen: Bools) -> "Baskets":
        """The table of only these rows. Each counts as a visitor of its own."""
        kept = np.flatnonzero(chosen.take(self.holders))
        offsets = kept.searchsorted(self.offsets)
        return Baskets(
            names=self.names,
            rows=int(chosen.sum()),
            holders=(np.cumsum(chosen, dtype=np.int32) - 1)[self.holders[kept]],
            offsets=offsets,
            visitors=np.diff(offsets),
        )

    def columns(self, items: Ints) -> Bits:
        """The items' packed columns."""
        if self.rows * len(self.names) > _CACHED_CELLS:
            return self.pack(items)
        columns, is_packed = self._packed
        missing = items[~is_packed[items]]
        columns[missing] = self.pack(missing)
        is_packed[missing] = True
        return columns.take(items, axis=0)

    @cached_property
    def _packed(self) -> tuple[Bits, Bools]:
        columns = np.empty((len(self.names), words_for(self.rows)), dtype=np.uint64)
        return columns, np.zeros(len(self.names), dtype=np.bool_)

    def pack(self, items: Ints, *, places: Ints | None = None) -> Bits:
        """Pack the items' columns afresh, with row `i` moved to `places[i]`."""
        columns = np.empty((len(items), words_for(self.rows)), dtype=np.uint64)
        step = max(1, _PACKING_CELLS // max(self.rows, 1))
        for start in range(0, len(items), step):
            if start and not start // step % 64:
                report("Packing columns", start / len(items))
            part = items[start : start + step]
            cells = np.zeros((len(part), self.rows), dtype=np.bool_)
            for column, item in zip(cells, part.tolist(), strict=True):
                # Indexing is fastest with NumPy's own index type.
                holders = self.holders[self.offsets[item] : self.offsets[item + 1]].astype(np.intp)
                column[holders if places is None else places[holders]] = True
            columns[start : start + step] = pack(cells)
        return columns

    def count(self, itemsets: Ints) -> Ints:
        """The rows that hold all the items of each itemset, for itemsets of one length."""
        if itemsets.shape[1] == 1:
            return self.counts[itemsets[:, 0]]
        fitting = MAX_PACKED_CELLS // self.rows
        items, members = np.unique(itemsets, return_inverse=True)
        if len(items) > fitting and len(itemsets) > 1:
            return np.concatenate([self.count(half) for half in np.array_split(itemsets, 2)])
        members = members.reshape(itemsets.shape)
        each = np.arange(len(members))
        return count_extensions(self.columns(items), members.T[:-1], each, members[:, -1])


def _by_item(sequences: Sequences, ranks: Ints) -> tuple[Ints, Ints]:
    """The rows that hold each item in the order of `ranks`, and where each item's rows start."""
    ranks, lengths, parts = ranks.astype(np.int32), sequences.lengths, []
    # Each step ends with an array as long as the names, so many names take long steps.
    marks = np.arange(0, len(sequences.symbols), max(_STEP_CLICKS, 4 * len(ranks)))
    bounds = np.unique([*np.searchsorted(sequences.offsets, marks), len(sequences)])
    counts = np.zeros(len(ranks), dtype=np.int64)
    for first, last in pairwise(bounds.tolist()):
        report("Making baskets", 0.8 * first / len(sequences))
        items = ranks[sequences.symbols[sequences.offsets[first] : sequences.offsets[last]]]
        rows = np.arange(first, last, dtype=np.int32).repeat(lengths[first:last])
        by_item = stable_order(items)
        items, rows = items.take(by_item), rows.take(by_item)
        is_new = np.append(True, (rows[1:] != rows[:-1]) | (items[1:] != items[:-1]))[: len(rows)]
        more = np.bincount(items[is_new], minlength=len(ranks))
        parts.append((rows[is_new], more))
        counts += more
    offsets = offsets_of(counts)
    holders, filled = np.empty(offsets[-1], dtype=np.int32), offsets[:-1].copy()
    for done, (rows, more) in enumerate(parts):
        report("Making baskets", 0.8 + 0.1 * done / len(parts))
        holders[ranges(filled, more)] = rows
        filled += more
    return holders, offsets


def _whole_weights(weights: Floats, holders: Ints) -> Ints:
    unfit = ~np.isfinite(weights) | (weights < 0) | (weights != np.floor(weights))
    if unfit.any():
        row = int(unfit.argmax())
        raise InputError(
            f"Rules need whole numbers of sessions, but session {row + 1:,} "
            f"has the weight {weights[row]:g}."
        )
    if max(weights.sum(), weights[holders].sum()) > MAX_EXPANDED:
        raise LimitError(
            f"The weights expand to more than {MAX_EXPANDED:,} rows or items in rows, "
            "which is the limit. Divide them by a common factor."
        )
    return weights.astype(np.int64)
