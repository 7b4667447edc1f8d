"""What must be chosen before counting, and would give people away if read off the data."""

import math
from fractions import Fraction

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.entropy import Entropy
from veilflow.core.routes.private.laplace import discrete_laplace, scale_for
from veilflow.core.routes.private.parameters import MAX_STEPS
from veilflow.core.sequences import Sequences

# A session shares one vote, in this many parts, among its first distinct pages.
VOTE = 5040
PAGES_VOTED_FOR = 32

CUTS = np.unique(np.geomspace(2, MAX_STEPS.high, 64).round().astype(np.int64))
# One more step is worth its noise if it spares this many trips from the cut, at ε = 1.
TRIPS_FOR_A_STEP = 40


def votes_of(trips: Sequences) -> Ints:
    """The parts of a vote that each name gets. One session adds at most VOTE in all."""
    trip = trips.row_of_steps
    first = np.sort(np.unique(trip * len(trips.names) + trips.symbols, return_index=True)[1])
    first = first[np.arange(len(first)) - trip[first].searchsorted(trip[first]) < PAGES_VOTED_FOR]
    voter = trip[first]
    parts = VOTE // np.bincount(voter)[voter]
    weights = parts if trips.weights is None else parts * trips.weights[voter]
    return np.bincount(trips.symbols[first], weights, len(trips.names)).astype(np.int64)


def votes_needed(epsilon: Fraction, delta: float) -> int:
    """The noisy vote that any page of one session alone reaches with a chance of at most δ."""
    scale = float(scale_for(VOTE, epsilon))
    # Noise reaches k with the chance exp(−k / scale) / (1 + exp(−1 / scale)).
    tail = math.log(delta) + math.log1p(math.exp(-1 / scale))
    return 1 + max(
        VOTE // pages + math.ceil(scale * (math.log(pages) - tail))
        for pages in range(1, PAGES_VOTED_FOR + 1)
    )


def common_names(votes: Ints, epsilon: Fraction, delta: float, most: int, words: Entropy) -> Ints:
    """The names whose noisy votes are enough, and at most the `most` highest, in their order.

    With δ = 0 the names are a public list, and one that nobody visits takes part like any other.
    """
    scale = scale_for(VOTE, epsilon)
    names = np.flatnonzero(votes) if delta else np.arange(len(votes))
    noisy = votes[names] + discrete_laplace(scale, len(names), words)
    needed = votes_needed(epsilon, delta) if delta else scale * math.log(len(votes))
    highest = np.argsort(-noisy, kind="stable")[:most]
    return np.sort(names[highest[noisy[highest] >= needed]])


def cut_costs(trips: Sequences, epsilon: Fraction) -> Ints:
    """For each of CUTS, the trips that it shortens, and a price for the noise at this ε."""
    lengths = np.bincount(CUTS.searchsorted(trips.lengths), trips.weights, len(CUTS) + 1)
    longer = lengths[::-1].cumsum()[::-1][1:].astype(np.int64)
    return longer + (TRIPS_FOR_A_STEP * CUTS / float(epsilon)).astype(np.int64)


def chosen_cut(costs: Ints, epsilon: Fraction, words: Entropy) -> int:
    """The cut of least noisy cost. A trip raises each cost by 0 or 1, so this spends ε once."""
    return int(CUTS[np.argmin(costs + discrete_laplace(scale_for(1, epsilon), len(CUTS), words))])
