"""The support of one pattern under a maximum gap, from the automaton run beside a matcher.

The first occurrence of a symbol need not be the one that matches, so the matcher holds every
partial match that is still alive. Only the stretches of a trip in which one is alive are built.
The rest is known: each use of the first symbol starts such a stretch, lies within one, or comes
after the pattern is complete, and together they make up that symbol's expected uses.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from veilflow.core.arrays import Floats, offsets_of
from veilflow.core.errors import LimitError
from veilflow.core.routes.automaton import Automaton

MOST_MOVES = 3_000_000
_DENSE = 120

# Each partial match is the number of steps matched, and the symbols skipped since.
Matches = tuple[tuple[int, int], ...]
_BEGUN: Matches = ((1, 0),)
_COMPLETE: Matches = ((0, 0),)


class Matcher:
    """Solves for patterns of two or more symbols, until it has followed `MOST_MOVES` moves."""

    def __init__(self, automaton: Automaton, least: int, most: int) -> None:
        self._least, self._most, self._followed = least, most, 0
        order = np.argsort(automaton.source, kind="stable")
        offsets = offsets_of(np.bincount(automaton.source, minlength=len(automaton.states)))

        @cache
        def moves_from(state: int) -> list[tuple[int, int, float]]:
            own = order[offsets[state] : offsets[state + 1]]
            columns = automaton.symbol[own], automaton.target[own], automaton.probability[own]
            return list(zip(*(column.tolist() for column in columns), strict=True))

        self._moves_from = moves_from

    def support(
        self,
        pattern: Sequence[int],
        first_states: list[int],
        expected: Floats,
        last_states: list[int],
        returning: Floats,
    ) -> float:
        """The first symbol is `expected` to lead to each of `first_states` so often in a trip, and
        `returning[i, j]` times to the j-th of them after the i-th of `last_states`."""
        nodes, rows, columns, values = self._stretches(pattern, first_states)
        begun = {state: number for number, state in enumerate(first_states)}
        last = {state: number for number, state in enumerate(last_states)}
        complete = []
        for number, (state, matches) in enumerate(nodes[len(begun) :], len(begun)):
            if matches == _COMPLETE:
                complete.append(number)
                later = returning[last[state]]
                reached = np.flatnonzero(later)
                rows += reached.tolist()
                columns += [number] * len(reached)
                values += later[reached].tolist()
            if matches[0] == _BEGUN[0] or (matches == _COMPLETE and pattern[0] == pattern[-1]):
                rows.append(begun[state])
                columns.append(number)
                values.append(1.0)
        uses = np.zeros(len(nodes))
        uses[: len(begun)] = expected
        return max(float(_solve(rows, columns, values, uses)[complete].sum()), 0)

    def _stretches(
        self, pattern: Sequence[int], first_states: list[int]
    ) -> tuple[list[tuple[int, Matches]], list[int], list[int], list[float]]:
        """The pairs of a state and its live matches, and the cells of −τᵀ between them."""
        nodes = [(state, _BEGUN) for state in first_states]
        numbers = {node: number for number, node in enumerate(nodes)}
        rows, columns, values = list[int](), list[int](), list[float]()
        own, known = set(pattern), dict[tuple[Matches, int], Matches]()
        for number, (state, matches) in enumerate(nodes):
            if matches == _COMPLETE:
                continue
            moves = self._moves_from(state)
            self._followed += len(moves)
            if self._followed > MOST_MOVES:
                raise LimitError(
                    f"With loops and this maximum gap, exact supports need more than "
                    f"{MOST_MOVES:,} moves, which is the limit. Raise the minimum support, or "
                    "lower max_gap or max_length."
                )
            for symbol, target, probability in moves:
                key = matches, symbol if symbol in own else -1
                if (after := known.get(key)) is None:
                    after = known[key] = self._after(pattern, matches, symbol)
                if after and after != _BEGUN:
                    reached = numbers.setdefault((target, after), len(nodes))
                    if reached == len(nodes):
                        nodes.append((target, after))
                    rows.append(reached)
                    columns.append(number)
                    values.append(-probability)
        return nodes, rows, columns, values

    def _after(self, pattern: Sequence[int], matches: Matches, symbol: int) -> Matches:
        alive = {(1, 0)} if symbol == pattern[0] else set()
        for matched, skipped in matches:
            if skipped >= self._least and symbol == pattern[matched]:
                if matched + 1 == len(pattern):
                    return _COMPLETE
                alive.add((matched + 1, 0))
            if skipped < self._most:
                alive.add((matched, skipped + 1))
        # Of the equal matches that have skipped enough, the youngest outlives the others.
        kept: list[tuple[int, int]] = []
        for match in sorted(alive):
            if not (kept and kept[-1][0] == match[0] and kept[-1][1] >= self._least):
                kept.append(match)
        return tuple(kept)


def _solve(rows: list[int], columns: list[int], values: list[float], wanted: Floats) -> Floats:
    """With the identity plus these cells."""
    size = len(wanted)
    row, column = np.array(rows, dtype=np.int32), np.array(columns, dtype=np.int32)
    if size <= _DENSE:
        dense = np.eye(size)
        np.add.at(dense, (row, column), values)
        return np.linalg.solve(dense, wanted).astype(np.float64, copy=False)
    diagonal = np.arange(size, dtype=np.int32)
    cells = np.append(row, diagonal), np.append(column, diagonal)
    sparse = csc_array((np.append(values, np.ones(size)), cells), (size, size))
    solved: Floats = splu(sparse).solve(wanted)
    return solved
