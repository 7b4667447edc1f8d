"""Supports under gap limits, from the whole product of an automaton with a literal matcher."""

import re

import numpy as np
from scipy.sparse import csc_array, eye_array
from scipy.sparse.linalg import spsolve

from oracles.routes import DenseAutomaton


class GappedAutomaton(DenseAutomaton):
    """Algorithm 1 and its tests, with each support taken under the gaps."""

    def __init__(self, rows, min_gap=None, max_gap=None):
        super().__init__(rows)
        self.least, self.most, self.known = min_gap or 0, max_gap, {}
        self.moves = [
            [
                (symbol, target, gamma[state, target])
                for symbol, gamma in self.gamma.items()
                for target in np.flatnonzero(gamma[state]).tolist()
            ]
            for state in range(len(self.start))
        ]

    def ends(self, pattern):
        """The chance that the pattern first completes in each state."""
        if (pattern := tuple(pattern)) not in self.known:
            self.known[pattern] = self._product(pattern)
        return self.known[pattern]

    def _product(self, pattern):
        size = len(self.start)
        nodes = [(state, "done") for state in range(size)]
        nodes += [(state, frozenset()) for state in range(size)]
        number, cells = {node: at for at, node in enumerate(nodes)}, [(0, 0, 0.0)]
        for at, (state, partial) in enumerate(nodes):
            for symbol, target, chance in self.moves[state] * (partial != "done"):
                node = target, self._read(pattern, partial, symbol)
                if node not in number:
                    number[node] = len(nodes)
                    nodes.append(node)
                cells.append((number[node], at, chance))
        rows, columns, chances = zip(*cells, strict=True)
        start = np.zeros(len(nodes))
        start[size : 2 * size] = self.start
        steps = csc_array((chances, (rows, columns)), (len(nodes),) * 2)
        return spsolve(eye_array(len(nodes), format="csc") - steps, start)[:size]

    def _read(self, pattern, partial, symbol):
        """Every (symbols matched, symbols skipped since) that the trip so far allows."""
        ready = {0} | {matched for matched, skipped in partial if skipped >= self.least}
        grown = {(matched + 1, 0) for matched in ready if pattern[matched] == symbol}
        if (len(pattern), 0) in grown:
            return "done"
        if self.most is None:
            waiting = {(matched, min(skipped + 1, self.least)) for matched, skipped in partial}
        else:
            waiting = {(matched, old + 1) for matched, old in partial if old < self.most}
        return frozenset(grown | waiting)


def counted_support(trips, pattern, min_gap=None, max_gap=None):
    """The share of trips, each a string, in which a regular expression finds the pattern."""
    gap = f".{{{min_gap or 0},{'' if max_gap is None else max_gap}}}"
    expression = re.compile(gap.join(pattern))
    return sum(expression.search(trip) is not None for trip in trips) / len(trips)


def is_stretch(short, long):
    return short != long and any(long[at : at + len(short)] == short for at in range(len(long)))
