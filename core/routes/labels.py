"""Visits between thousands of streets of a city, without a solve for each.

With (I − τ)ᵀ = LU, the visits after a street are U⁻¹L⁻¹ times its column. Both halves are sparse:
a street's label holds the few hundred states that were eliminated after it and that it reaches, or
is reached from. The visits between two streets are the dot product of two labels. The states
eliminated last are in most labels, so they form a core that is inverted as a dense matrix.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgetri
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import SuperLU

from veilflow.core.arrays import Floats, Ints, offsets_of, sum_by
from veilflow.core.progress import report
from veilflow.core.routes.factors import factorised
from veilflow.core.routes.graphs import reached_from_last

WORK = "Finding frequent pairs"
_MOST_CORE = 1_500
# The search for large products leaves out up to this share of their least value, on each side.
_SLACK = 0.12
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 1_000, 2_000_000


@dataclass(frozen=True, eq=False)
class Labels:
    """The products `rewards[j] @ visits_from(starts[i])`, of non-negative rows.

    The states are in the order of elimination, in which state s has `place[s]`. The core's columns
    of the rewards' labels are held apart, in `through_core`, and multiplied by its inverse.
    """

    place: Ints
    outward: csr_array
    inward: csr_array
    through_core: Floats

    @classmethod
    def of(cls, factors: SuperLU, starts: csr_array, rewards: csr_array) -> "Labels":
        lower, upper, place = factors.L, factors.U, factors.perm_c
        size = len(place)
        low = size - min(starts.shape[0] // 2 + 1, _MOST_CORE, size)
        report(WORK, 0.05)
        outward = _half_solved(lower, low, starts, place)
        report(WORK, 0.25)
        inward = _half_solved(upper.T.tocsc(), low, rewards, place)
        report(WORK, 0.45)
        core = upper[low:, low:].toarray(order="F")
        core += np.tril(lower[low:, low:].toarray(order="F"), -1)
        inverse = dgetri(core, np.arange(size - low), lwork=64 * len(core), overwrite_lu=True)[0]
        through_core = inward[:, low:] @ np.maximum(inverse, 0, order="C")
        inward = inward[:, :low]
        inward.data /= upper.diagonal()[inward.indices]
        inward.resize(inward.shape[0], size)
        return cls(place, outward, inward, through_core)

    def products(self) -> Floats:
        """All of them, at [j, i]."""
        products = np.empty((self.inward.shape[0], self.outward.shape[0]))
        outward = self.outward.T.tocsr()
        core = outward[self._low :].T
        for rows in _batches(len(products), _ROWS_AT_ONCE, 0.5, 1):
            products[rows] = (self.inward[rows] @ outward).toarray()
            products[rows] += (core @ self.through_core[rows].T).T
        return products

    def may_reach(self, least: float) -> Iterator[tuple[Ints, Ints]]:
        """Batches of (i, j) that hold every product from `least` up, and few others.

        Small entries of both labels are dropped, and a bound on what they could add is allowed for.
        """
        inward, outward, slack = self.inward.T.tocsr(), self.outward, _SLACK * least
        highest = inward.max(axis=1).toarray()
        highest[self._low :] = self.through_core.max(axis=0)
        weight = outward.sum(axis=1)
        order = np.argsort(-weight)
        small = slack / weight.max()
        reward, hub = np.nonzero(self.through_core > small)
        cells = self.through_core[reward, hub], (hub + self._low, reward)
        inward = inward + csr_array(cells, inward.shape)
        for batch in _batches(len(order), _ROWS_AT_ONCE, 0.5, 0.7):
            rows = order[batch]
            own, small = outward[rows], slack / weight[rows[0]]
            inward.data[inward.data <= small] = 0
            inward.eliminate_zeros()
            lengths = np.diff(own.indptr)
            row, most = np.repeat(np.arange(len(rows)), lengths), own.data * highest[own.indices]
            # Most entries are far below the mark, so the sum that is dropped stays near the slack.
            dropped = most * lengths[row] < 4 * slack
            missing = sum_by(row, np.where(dropped, most, small * own.data), len(rows))
            own.data[dropped] = 0
            own.eliminate_zeros()
            found = (own @ inward).tocoo()
            near = found.data + missing[found.row] >= least
            yield rows[found.row[near]], found.col[near].astype(np.int64)

    def by_part(self, start: Ints, reward: Ints, part: Ints) -> Floats:
        """Some products, a row each, split by the `part` of the states that they pass."""
        size, parts = len(part), int(part.max()) + 1
        member = np.empty_like(part)
        member[self.place] = part
        split, low = np.empty((len(start), parts)), self._low
        local, core = self.outward[:, :low], self.outward[:, low:]
        local.resize(local.shape[0], size)
        at_once = _CELLS_AT_ONCE * self.outward.shape[0] // (self.outward.nnz + self.inward.nnz)
        for pairs in _batches(len(start), at_once + 1, 0.7, 1):
            met = local[start[pairs]].multiply(self.inward[reward[pairs]])
            inside = core[start[pairs]]
            rewards = np.repeat(reward[pairs], np.diff(inside.indptr))
            inside.data *= self.through_core[rewards, inside.indices]
            split[pairs] = _summed(met, member, parts) + _summed(inside, member[low:], parts)
        return split

    @property
    def _low(self) -> int:
        return len(self.place) - int(self.through_core.shape[1])


def _summed(rows: csr_array, group: Ints, groups: int) -> Floats:
    cells = rows.data, group[rows.indices], rows.indptr
    summed: Floats = csr_array(cells, (rows.shape[0], groups)).toarray()
    return summed


def _batches(size: int, at_once: int, begun: float, done: float) -> Iterator[slice]:
    for low in range(0, size, at_once):
        report(WORK, begun + (done - begun) * low / size)
        yield slice(low, low + at_once)


def _half_solved(lower: csc_array, low: int, rows: csr_array, place: Ints) -> csr_array:
    """Each row solved with the first `low` columns of a lower triangle, scaled to a unit diagonal.

    SuperLU solves only for dense columns. But it factorises by sparse solves: the upper factor of
    [[L, B], [0, I]] holds L⁻¹B. Only the columns of L that B leads to are passed.
    """
    size, count, given = len(place), rows.shape[0], place[rows.indices]
    cells = lower.indptr[low]
    heads = np.concatenate([lower.indices[:cells], given])
    ends = np.concatenate([lower.indptr[:low], np.full(size - low + 1, cells), [len(heads)]])
    needed = reached_from_last(csr_array((np.ones(len(heads)), heads, ends), (size + 1,) * 2))
    kept, number = np.flatnonzero(needed), np.cumsum(needed, dtype=np.int32) - 1
    left, core = lower[:, kept[kept < low]], np.flatnonzero(kept >= low)
    at, own = rows.indptr[:-1], len(kept) + np.arange(count)
    lengths = np.concatenate([np.diff(left.indptr), np.ones_like(core), np.diff(rows.indptr) + 1])
    bordered = csc_array(
        (
            np.concatenate([left.data, np.ones(len(core)), np.insert(rows.data, at, 1)]),
            np.concatenate([number[left.indices], core, np.insert(number[given], at, own)]),
            offsets_of(lengths),
        )
    )
    solved = factorised(bordered, "NATURAL").U[: len(kept), len(kept) :]
    states = kept.astype(np.int32)[solved.indices]
    labels = csr_array((solved.data, states, solved.indptr), (count, size))
    # Two transposes sort the indices sooner than a sort does.
    return labels.tocsc().tocsr()
