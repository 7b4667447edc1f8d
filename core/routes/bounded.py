"""Exact supports under a maximum gap.

There `Follows` gives how many ways a trip is expected to hold a pattern. That bounds the support,
and equals it unless a symbol of the pattern can recur. Where one can, contiguous patterns of
chains have a formula, and the others go to the matcher.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.progress import report
from veilflow.core.routes.entries import entries_after
from veilflow.core.routes.follows import Follows
from veilflow.core.routes.matching import Matcher

# A smaller chance of meeting a symbol again is a rounding error.
_NEVER = 1e-13
_CELLS_AT_ONCE = 2_000_000
_MATCHES_A_REPORT = 200

# From the supports of some patterns' prefixes and their own, which of them pass.
Passes = Callable[[Floats, Floats], Bools]


@dataclass(frozen=True, eq=False)
class BoundedSupports:
    """For one search, whose work it counts. Symbols are numbered as in `follows`."""

    follows: Follows
    _after: dict[int, Floats] = field(default_factory=dict)

    def of(self, patterns: Ints, ways: Floats) -> Floats:
        """The support of each row of `patterns`, given its expected `ways`."""
        follows, supports = self.follows, ways.copy()
        if patterns.shape[1] == 1:
            return follows.support[patterns[:, 0]]
        unsure = np.flatnonzero(self._recurs[patterns].any(axis=1) & (ways > 0))
        if self._has_formula:
            batches = len(unsure) * follows.slots.chain_slots.shape[1] // _CELLS_AT_ONCE + 1
            for rows in np.array_split(unsure, batches):
                supports[rows] = self._contiguous(patterns[rows])
        else:
            for number, row in enumerate(unsure.tolist(), 1):
                if number % _MATCHES_A_REPORT == 0:
                    report("Matching gaps", number / len(unsure))
                supports[row] = self._matched(patterns[row])
        return supports

    def windows(self, pattern: Ints) -> Floats:
        """As `Follows.windows`."""
        return self.passing_windows(pattern, None)

    def passing_windows(self, pattern: Ints, passes: Passes | None) -> Floats:
        """As `windows`, but exact only where it decides whether a stretch `passes`. One that fails
        may be given as zero, and one that is sure to pass as a lower bound."""
        follows, distinct = self.follows, len(set(pattern.tolist())) == len(pattern)
        if self._has_formula and distinct:
            return self._contiguous_windows(pattern)
        most = follows.windows(pattern)
        if not self._recurs[pattern].any():
            return most
        grid = np.zeros_like(most)
        if passes and distinct and follows.chains and not follows.gaps.least:
            grid = self._contiguous_windows(pattern)
        for bound in (most, grid):
            np.fill_diagonal(bound, follows.support[pattern])
        alive = np.ones(len(pattern), dtype=bool)
        for span in range(1, len(pattern)):
            start = np.arange(len(pattern) - span)
            end, alive = start + span, alive[:-1] & alive[1:]
            unsure = alive
            if passes:
                at_best = most[start, end]
                alive &= passes(np.maximum(grid[start, end - 1], at_best), at_best)
                unsure = alive & ~passes(most[start, end - 1], grid[start, end])
            if unsure.any():
                for length in (span, span + 1):
                    cells = start[unsure], start[unsure] + length - 1
                    stretches = pattern[cells[0][:, None] + np.arange(length)]
                    grid[cells] = most[cells] = self.of(stretches, most[cells])
                if passes:
                    alive[unsure] = passes(grid[start, end - 1][unsure], grid[start, end][unsure])
            grid[start, end] *= alive
        return grid

    @cached_property
    def _recurs(self) -> Bools:
        recurs: Bools = np.logical_or.reduceat(self._slot_recurs, self.follows.slots.offsets[:-1])
        return recurs

    @cached_property
    def _slot_recurs(self) -> Bools:
        assert self.follows.recurrence is not None
        return self.follows.recurrence > _NEVER

    @property
    def _has_formula(self) -> bool:
        return self.follows.gaps.most == 0 and self.follows.chains is not None

    def _contiguous(self, patterns: Ints) -> Floats:
        """Each run through a pattern is the first, overlaps the first, or comes after it."""
        follows, chains = self.follows, self.follows.chains
        assert chains is not None
        runs, overlaps = np.ones((len(patterns), 1)), np.zeros((len(patterns), 1))
        for border in range(patterns.shape[1] - 1, 0, -1):
            runs = runs * chains.factor[follows.pair_of(*patterns[:, border - 1 : border + 1].T)]
            repeats = (patterns[:, :border] == patterns[:, -border:]).all(axis=1)
            overlaps = overlaps + runs * repeats[:, None]
        later = chains.entries_between(patterns[:, -1], patterns[:, 0]) * runs
        supports: Floats = (chains.first[patterns[:, 0]] * runs / (1 + overlaps + later)).sum(1)
        return supports

    def _contiguous_windows(self, pattern: Ints) -> Floats:
        """`windows` with no gaps, of a pattern with no symbol twice: no two runs overlap."""
        follows, chains = self.follows, self.follows.chains
        assert chains is not None
        start, end = np.arange(len(pattern))[:, None], np.arange(len(pattern))
        factor = follows.adjoining_by_chain[follows.pair_of(pattern[end - 1], pattern)]
        runs = np.where((end > start)[:, :, None], factor, 1.0).cumprod(axis=1)
        later = chains.entries_between(pattern[None, :], pattern[start])
        ways = chains.first[pattern[start]] * runs
        grid: Floats = (ways / (1 + later * runs)).sum(axis=2) * (end >= start)
        return grid

    @cached_property
    def _chain_recurs(self) -> Bools:
        recurs: Bools = np.append(self._slot_recurs, False)[self.follows.slots.chain_slots]
        return recurs

    @cached_property
    def _matcher(self) -> Matcher:
        gaps = self.follows.gaps
        assert gaps.most is not None
        return Matcher(self.follows.slots.automaton, gaps.least, gaps.most)

    def _matched(self, pattern: Ints) -> float:
        key, known = pattern.tobytes(), self.follows.matched
        if key not in known:
            known[key] = self._solved(pattern)
        return known[key]

    def _solved(self, pattern: Ints) -> float:
        follows, slots, settled = self.follows, self.follows.slots, 0.0
        if chains := follows.chains:
            pairs = follows.pair_of(pattern[:-1], pattern[1:])
            ways = chains.first[pattern[0]] * chains.factor[pairs].prod(axis=0)
            unsure = self._chain_recurs[pattern].any(axis=0) & (ways > 0)
            settled = float(ways[~unsure].sum())
            if not unsure.any():
                return settled
            first, last = slots.chain_slots[pattern[[0, -1]]][:, unsure]
            returning = np.diag(chains.entries[first, pattern[-1]])
        else:
            first, last = (np.arange(*slots.offsets[x : x + 2]) for x in pattern[[0, -1]])
            if pattern[-1] not in self._after:
                self._after[pattern[-1]] = entries_after(slots, slots.state[last])
            returning = self._after[pattern[-1]][first].T
        return settled + self._matcher.support(
            slots.symbols[pattern].tolist(),
            slots.state[first].tolist(),
            slots.expected[first],
            slots.state[last].tolist(),
            returning,
        )
