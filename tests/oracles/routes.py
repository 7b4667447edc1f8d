"""The first paper as printed: dense matrices, one inverse for each symbol, loops over patterns."""

from itertools import combinations

import numpy as np
from scipy import stats


class DenseAutomaton:
    """Built straight from (from, to, symbol, count) rows, with no product code."""

    def __init__(self, rows):
        rows = [
            ("(start)" if source is None and symbol else source, target, symbol, count)
            for source, target, symbol, count in rows
        ] + [(None, "(start)", None, row[3]) for row in rows if row[0] is None and row[2]]
        states = sorted({state for row in rows for state in row[:2] if state is not None})
        at = {state: index for index, state in enumerate(states)}
        self.symbols = sorted({row[2] for row in rows if row[2]})
        size = len(states)
        self.start, self.stop = np.zeros(size), np.zeros(size)
        self.gamma = {symbol: np.zeros((size, size)) for symbol in self.symbols}
        for source, target, symbol, count in rows:
            if source is None:
                self.start[at[target]] += count
            elif target is None:
                self.stop[at[source]] += count
            else:
                self.gamma[symbol][at[source], at[target]] += count
        self.trips = (self.start.sum() + self.stop.sum()) / 2
        self.letters = sum(gamma.sum() for gamma in self.gamma.values())
        leaving = self.stop + sum(gamma.sum(axis=1) for gamma in self.gamma.values())
        self.start /= self.start.sum()
        self.stop /= leaving
        self.gamma = {symbol: gamma / leaving[:, None] for symbol, gamma in self.gamma.items()}
        self.tau = sum(self.gamma.values())
        self.first = {
            symbol: np.linalg.inv(np.eye(size) - (self.tau - gamma)) @ gamma
            for symbol, gamma in self.gamma.items()
        }

    def ends(self, pattern):
        vector = self.start
        for symbol in pattern:
            vector = vector @ self.first[symbol]
        return vector

    def support(self, pattern):
        """Eq. 7."""
        return self.ends(pattern).sum()

    def mean_length(self):
        """Eq. 12 and 13, summed term by term."""
        total, chance = 0.0, self.stop
        for length in range(20_000):
            total += length * (self.start @ chance)
            chance = self.tau @ chance
        return total

    def chi_square(self, pattern):
        *prefix, last = pattern
        others = [symbol for symbol in self.symbols if symbol != last]
        out = [self.support([*prefix, symbol]) for symbol in (last, *others)]
        out = self.trips * np.array([*out, self.ends(prefix) @ self.stop])
        into = np.zeros(len(out))
        into[0] = self.trips * self.support(prefix)
        mean = (into + out) / 2
        return (((into - mean) ** 2 + (out - mean) ** 2)[mean > 0] / mean[mean > 0]).sum()

    def p_value(self, pattern, dependence, confidence):
        if dependence == "chi2":
            return stats.chi2.sf(self.chi_square(pattern), 2 * (len(self.symbols) + 1) - 1)
        before, after = (self.trips * self.support(part) for part in (pattern[:-1], pattern))
        return stats.beta.cdf(confidence, after, before - after + 1)

    def acsm(self, support, alpha1, alpha2, dependence="majority", confidence=0.5, max_length=None):
        """Algorithm 1. Returns each pattern's support."""

        def passes(pattern):
            share = self.support(pattern)
            if share < support * (1 - 1e-9):
                return False
            spread = np.sqrt(max(share * (1 - share), 0) / self.trips)
            if alpha1 < 1 and share <= stats.norm.ppf(1 - alpha1) * spread:
                return False
            if len(pattern) == 1 or alpha2 == 1:
                return True
            p_value = self.p_value(pattern, dependence, confidence)
            return p_value > alpha2 if dependence == "chi2" else p_value <= alpha2

        level = [(symbol,) for symbol in self.symbols if passes((symbol,))]
        found = list(level)
        while level and len(level[0]) != max_length:
            merged = [(*w, v[-1]) for w in level for v in level if w[1:] == v[:-1]]
            level = [pattern for pattern in merged if passes(pattern)]
            found += level
        return {pattern: self.support(pattern) for pattern in found}


def is_part(short, long):
    return len(short) < len(long) and short in combinations(long, len(short))


def maximal(found, is_part=is_part):
    return {w: found[w] for w in found if not any(is_part(w, v) for v in found)}


def closed(found, is_part=is_part):
    return {
        w: found[w]
        for w in found
        if not any(found[v] >= found[w] * (1 - 1e-9) and is_part(w, v) for v in found)
    }


def counted_support(trips, pattern):
    """The share of trips that hold the pattern, by looking at each."""

    def holds(trip):
        rest = iter(trip)
        return all(symbol in rest for symbol in pattern)

    return sum(map(holds, trips)) / len(trips)
