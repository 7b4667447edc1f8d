"""Supports in exact fractions, for automata on which rounding would fool a dense oracle too."""

from collections import defaultdict
from fractions import Fraction


def exact_support(rows, pattern, *, contiguous=False):
    """The chance that a trip completes the pattern, by eliminating one node at a time from the
    product of the automaton and a matcher."""
    leaving = defaultdict(list)
    for source, target, symbol, count in rows:
        leaving[source].append((target, symbol, Fraction(count)))
    start, weights = (None, 0), {}
    waiting = [start]
    while waiting:
        state, matched = node = waiting.pop()
        if node in weights:
            continue
        weights[node] = defaultdict(Fraction)
        for target, symbol, count in leaving[state]:
            after = _matched(pattern, matched, symbol, contiguous)
            if after == len(pattern) or target is None:
                weights[node][after == len(pattern)] += count
            else:
                weights[node][target, after] += count
                waiting.append((target, after))
    for node in [node for node in weights if node != start]:
        onward = weights.pop(node)
        onward.pop(node, None)
        total = sum(onward.values())
        for other in weights.values():
            if into := other.pop(node, 0):
                for target, weight in onward.items():
                    other[target] += into * weight / total
    return weights[start][True] / sum(weights[start].values())


def _matched(pattern, matched, symbol, contiguous):
    if symbol is None:
        return matched
    if not contiguous:
        return matched + (symbol == pattern[matched])
    seen = [*pattern[:matched], symbol]
    return max(n for n in range(len(seen) + 1) if seen[len(seen) - n :] == list(pattern[:n]))
