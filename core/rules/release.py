"""The table that the miner sees: randomised (Algorithm 3), previewed, or clear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import Bits, count_ones, unpack
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.noise import SecureDraws, SeededDraws, randomize_cells, secure_order
from veilflow.core.rules.parameters import MIN_VISITORS

MAX_RELEASE_CELLS = 500_000_000
MAX_PREVIEW_CELLS = 250_000_000


@dataclass(frozen=True, eq=False)
class Cells:
    """Packed columns of the cells that show 1, and of those that show null."""

    ones: Bits
    nulls: Bits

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
    """

    names: tuple[str, ...]
    rows: int
    cells: Cells | Baskets
    mechanism: Mechanism
    shareable: bool = False
    key_id: str | None = None
    notices: tuple[str, ...] = ()

    @classmethod
    def clear(cls, baskets: Baskets) -> "Release":
        """The baskets as they are, for mining with no noise."""
        return cls(
            names=baskets.names, rows=baskets.rows, cells=baskets, mechanism=Mechanism.clear()
        )

    def __len__(self) -> int:
        return self.rows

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


def draw_release(
    baskets: Baskets, mechanism: Mechanism, *, min_visitors: object = MIN_VISITORS.default
) -> Release:
    """Randomise for sharing: secure noise, shuffled rows, columns by name, rare items left out.

    Each call is a fresh draw, and the ε of several releases of the same rows adds up.
    """
    check_releasable(mechanism)
    items, notices = _common_items(baskets, MIN_VISITORS.check(min_visitors))
    fitting = MAX_RELEASE_CELLS // baskets.rows
    if len(items) > fitting:
        enough = np.sort(baskets.visitors)[-fitting - 1] + 1
        raise LimitError(
            f"{baskets.rows:,} rows of {len(items):,} items are over the limit of "
            f"{MAX_RELEASE_CELLS:,} cells in a release. Raise {MIN_VISITORS.name} to {enough} "
            "to leave out the rarer items."
        )
    truth = baskets.pack(items, places=secure_order(baskets.rows))
    return Release(
        names=tuple(baskets.names[item] for item in items),
        rows=baskets.rows,
        cells=Cells(*randomize_cells(truth, baskets.rows, mechanism, SecureDraws(truth.size))),
        mechanism=mechanism,
        shareable=True,
        notices=notices,
    )


def check_releasable(mechanism: Mechanism) -> None:
    """Refuse a mechanism that protects nothing, or from which nothing can be learnt."""
    if not mechanism.keep:
        raise ParameterError(
            "These settings never keep a cell's true value, so nothing could be estimated from "
            "the release. Raise p1 or epsilon."
        )
    if math.isinf(mechanism.epsilon):
        shown, share = (0, "p2") if mechanism.force_one else (1, "p3")
        raise ParameterError(
            f"These settings never set a cell to {shown}, so every {shown} in the release would "
            f"be true and ε is infinite. Raise {share} above 0."
        )


def _common_items(baskets: Baskets, min_visitors: int) -> tuple[Ints, tuple[str, ...]]:
    if not len(baskets.holders):
        raise InputError("There are no items to release.")
    items = np.flatnonzero(baskets.visitors >= min_visitors)
    if not len(items):
        raise InputError(
            f"No item has {min_visitors:,} visitors or more, and a release leaves out rarer ones "
            f"because a name alone can identify someone. The most is {baskets.visitors.max():,}. "
            f"If the names are public, set {MIN_VISITORS.name} to 1."
        )
    rare = np.count_nonzero(baskets.counts) - len(items)
    notice = (
        f"Items with fewer than {min_visitors:,} visitors are left out, because a name alone can "
        f"identify someone: {rare:,} of {rare + len(items):,}."
    )
    return items, (notice,) if rare else ()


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
