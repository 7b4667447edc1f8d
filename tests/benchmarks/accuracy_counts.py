"""The counts that a town's trips would leave, exact or spoilt."""

import numpy as np

from veilflow.core.routes.street_counts import StreetCounts

LEVELS = ("link", "turn")
NOISE, MISSING = 0.1, 0.3
CONDITIONS = {
    "exact": "Exact counts",
    "noisy": f"Counts with {NOISE:.0%} noise",
    "missing": f"With {MISSING:.0%} of the counts missing",
}


def evidence(network, trips, level, condition="exact"):
    """Link or turn counts, with the entries and exits of each link."""
    size, turns = len(network.links), network.allowed_turns
    weights, last = np.repeat(trips.weights, trips.lengths), trips.offsets[1:] - 1
    rng = np.random.default_rng(0)

    def spoilt(counts, *, ends=False):
        if condition == "noisy":
            return np.rint(counts * rng.normal(1, NOISE, len(counts)))
        lost = (rng.random(len(counts)) < MISSING) & (condition == "missing")
        # A link on which no trip can start has no entry counter to lose.
        return np.where(lost & ((counts > 0) | (not ends)), np.nan, counts)

    ends = {
        kind: spoilt(np.bincount(trips.symbols[steps], trips.weights, size), ends=True)
        for kind, steps in (("departed", trips.offsets[:-1]), ("arrived", last))
    }
    if level == "link":
        return StreetCounts(volume=spoilt(np.bincount(trips.symbols, weights, size)), **ends)
    inner = np.delete(np.arange(len(weights)), last)
    taken = np.zeros((size, size))
    np.add.at(taken, (trips.symbols[inner], trips.symbols[inner + 1]), weights[inner])
    turn_volume = spoilt(taken[tuple(turns.T)])
    return StreetCounts(volume=np.full(size, np.nan), turns=turns, turn_volume=turn_volume, **ends)
