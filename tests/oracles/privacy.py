"""Privacy by definition: exact chances of each output, and what single sessions give away."""

import math
from collections import Counter, defaultdict
from itertools import product

import numpy as np
from scipy import stats


def laplace(scale):
    return stats.dlaplace(1 / float(scale))


def all_trips(names, longest):
    return [list(trip) for size in range(longest + 1) for trip in product(names, repeat=size)]


def rows_of(trip, level, ends=None):
    """The (from, to, symbol) of each counter that a trip passes. `ends` gives links' junctions."""
    if not trip:
        return [(None, "(no step)", None), ("(no step)", None, None)]
    if level == "link":
        places = ["(anywhere)"] * (len(trip) + 1)
        if ends:
            places = [ends[trip[0]][0], *(ends[step][1] for step in trip)]
        return list(zip([None, *places], [*places, None], [None, *trip, None], strict=True))
    states = {
        "turn": trip,
        "turn2": [f"{a} > {b}" for a, b in zip(["(start)", *trip], trip, strict=False)],
        "entry": [f"{trip[0]} … {step}" for step in trip],
    }[level]
    return list(zip([None, *states], [*states, None], [*trip, None], strict=True))


def exposure(trips, level, ends=None):
    steps = [[row for row in rows_of(trip, level, ends) if row[2]] for trip in trips]
    takers, visitors = defaultdict(set), defaultdict(set)
    for number, taken in enumerate(steps):
        for step in taken:
            takers[step].add(number)
            visitors[step[2]].add(number)
    own = [[len(takers[step]) == 1 for step in taken] for taken in steps]
    counts = Counter(row for trip in trips for row in rows_of(trip, level, ends))
    named = [any(len(visitors[name]) == 1 for name in trip) for trip in trips]
    return {
        "unique_step_share": sum(map(any, own)) / len(trips),
        "traceable_share": sum(any(flags) and all(flags) for flags in own) / len(trips),
        "unique_name_share": sum(named) / len(trips),
        "counters": len(counts),
        "single_counters": sum(count == 1 for count in counts.values()),
    }


def chances_of_sets(votes, scale, needed):
    """The chance of each set of names, if those with a vote get noise and must reach `needed`."""
    noise, chances = laplace(scale), np.ones(1)
    for vote in votes:
        passing = noise.pmf(np.arange(needed - vote, needed + 40 * int(scale))).sum() if vote else 0
        chances = np.kron(chances, [1 - passing, passing])
    return chances


def chances_of_least(costs, scale):
    """The chance that each cost is the first least one after noise."""
    noise, reach = laplace(scale), 40 * math.ceil(scale)
    values = np.arange(min(costs) - reach, max(costs) + reach)
    above = np.array([noise.sf(values - cost) for cost in costs])
    equal = np.array([noise.pmf(values - cost) for cost in costs])
    return np.array(
        [
            equal[i] @ (above[:i].prod(axis=0) * (above + equal)[i + 1 :].prod(axis=0))
            for i in range(len(costs))
        ]
    )


def delta_between(first, second, epsilon):
    """The least δ for which two distributions are (ε, δ)-close, in both directions."""
    return max(
        np.maximum(one - math.exp(epsilon) * other, 0).sum()
        for one, other in ((first, second), (second, first))
    )
