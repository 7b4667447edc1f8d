"""The table that the miner sees: randomised (Algorithm 3), previewed, or clear."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.entropy import Entropy, secure_words
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import Bits, count_ones, unpack, words_for
from veilflow.core.rules.cutting import cut_rows
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.noise import SecureDraws, SeededDraws, randomize_cells, secure_order
from veilflow.core.rules.plan import Plan

MAX_PREVIEW_CELLS = 250_000_000


@dataclass(frozen=True, eq=False)
class Cells:
    """Packed columns of the cells that show 1, and of those that show null."""

    ones: Bits
    nulls: Bits
    # The miner's counts by itemset, so that a change of support counts only what is new.
    counted: dict[bytes, int] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def counts(self) -> Ints:
        return count_ones(self.ones)

    def columns(self, items: Ints) -> Bits:
        return self.ones[items]


@dataclass(frozen=True, eq=False, kw_only=True)
class Release:
    """Cells, item names and the mechanism behind them. It holds no ids and no seed.

    Only a `shareable` one may be written to a file: a preview can be undone by its seed, and
    clear baskets hide nothing. `key_id` names the key where the columns have opaque names.
    `longest` is the most items that a true row was left with; a file does not record it.
    """

    names: tuple[str, ...]
    rows: int
    cells: Cells | Baskets
    mechanism: Mechanism
    shareable: bool = False
    key_id: str | None = None
    notices: tuple[str, ...] = ()
    longest: int | None = None

    @classmethod
    def clear(cls, baskets: Baskets) -> "Release":
        """The baskets as they are, for mining with no noise."""
        return cls(
            names=baskets.names, rows=baskets.rows, cells=baskets, mechanism=Mechanism.clear()
        )

    def __len__(self) -> int:
        return self.rows

    @property
    def row_epsilon(self) -> float:
        """The ε of a whole session."""
        return self.mechanism.row_epsilon(len(self.names), longest=self.longest)

    def head(self, rows: int, names: Sequence[str] | None = None) -> list[list[int | None]]:
        """The first rows as 0, 1 or None, for the named items or for all."""
        index = {name: item for item, name in enumerate(self.names)}
        names = self.names if names is None else names
        table = np.empty((len(names), min(rows, self.rows)), dtype=object)
        for column, name in zip(table, names, strict=True):
            item = np.array([index[name]])
            column[:] = unpack(self.cells.columns(item), len(column))[0]
            if isinstance(self.cells, Cells):
                column[unpack(self.cells.nulls[item], len(column))[0] == 1] = None
        return [list(row) for row in table.T]


def draw_planned(
    plan: Plan, entropy: Entropy = secure_words, *, ranks: Ints | None = None
) -> Release:
    """Randomise for sharing: secure noise and shuffled rows.

    With `ranks`, rows are put in that order before they are shuffled.
    """
    baskets, present = plan.baskets, plan.items >= 0
    places = secure_order(baskets.rows, entropy)
    truth = np.zeros((len(plan.names), words_for(baskets.rows)), dtype=np.uint64)
    items, places = plan.items[present], places if ranks is None else places[ranks]
    if plan.longest is not None:
        baskets = cut_rows(baskets, plan.longest, entropy, items=items, places=places)
    truth[present] = baskets.pack(items, places=places)
    draws = SecureDraws(truth.size, entropy)
    return Release(
        names=plan.names,
        rows=baskets.rows,
        cells=Cells(*randomize_cells(truth, baskets.rows, plan.mechanism, draws)),
        mechanism=plan.mechanism,
        shareable=True,
        notices=plan.notices,
        longest=plan.longest,
    )


@dataclass(frozen=True, eq=False)
class _PreviewBasis:
    """All of a preview that does not depend on the mechanism."""

    seed: int
    names: tuple[str, ...]
    truth: Bits
    draws: SeededDraws


_bases: WeakKeyDictionary[Baskets, _PreviewBasis] = WeakKeyDictionary()


def preview(baskets: Baskets, mechanism: Mechanism, *, seed: int = 0) -> Release:
    """Randomise to try settings: seeded, with rows in order and rare items in. Never shareable.

    Every mechanism meets the same draws, so a small change of settings changes few cells. The
    draws of the last seed are kept for as long as the baskets are.
    """
    if mechanism.is_clear:
        return Release.clear(baskets)
    basis = _bases.get(baskets)
    if basis is None or basis.seed != seed:
        fitting = MAX_PREVIEW_CELLS // max(baskets.rows, 1)
        items = np.sort(np.argsort(-baskets.counts, kind="stable")[:fitting])
        truth = baskets.columns(items)
        names = tuple(baskets.names[item] for item in items)
        basis = _PreviewBasis(seed, names, truth, SeededDraws.from_seed(seed, truth.size))
        _bases[baskets] = basis
    notice = (
        f"A preview is limited to {MAX_PREVIEW_CELLS:,} cells, so it holds the "
        f"{len(basis.names):,} most common of {len(baskets.names):,} items."
    )
    return Release(
        names=basis.names,
        rows=baskets.rows,
        cells=Cells(*randomize_cells(basis.truth, baskets.rows, mechanism, basis.draws)),
        mechanism=mechanism,
        notices=(notice,) if len(basis.names) < len(baskets.names) else (),
    )
