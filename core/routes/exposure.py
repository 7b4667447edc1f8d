"""What exact counters give away about the trips or sessions behind them."""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.routes.counting import fixed_level, states_at, tally
from veilflow.core.routes.network import Network
from veilflow.core.sequences import Sequences


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """Shares are of all sessions. A step is a symbol with what the counters remember before it.

    `unique_step_share` have a step that no other session took, so whoever knows of that step
    learns that they are in the data. `traceable_share` took only such steps: the counters spell
    them out. `unique_name_share` have a page or street that no other session has.
    `counters` are those above zero, entries and exits included, and `single_counters` equal 1.
    """

    unique_step_share: float
    traceable_share: float
    unique_name_share: float
    counters: int
    single_counters: int


def exposure(trips: Sequences, level: str, network: Network | None) -> Exposure:
    """What the counters of this level of memory expose. A weight above 1 is several sessions.

    >>> trips = Sequences.from_lists([["a", "b"]] * 3 + [["b", "a"]])
    >>> [exposure(trips, level, None).unique_step_share for level in ("link", "turn")]
    [0.0, 0.25]
    """
    if trips.weights is not None:
        trips = trips.take(np.flatnonzero(trips.weights))
    lengths, symbol = trips.lengths, trips.symbols.astype(np.int64)
    weights = np.ones(len(trips)) if trips.weights is None else trips.weights
    first, trip = trips.offsets[:-1][lengths > 0], np.repeat(np.arange(len(trips)), lengths)
    states, state, origin = states_at(trips, fixed_level(level), network, symbol, first)
    previous = np.roll(state, 1)
    previous[first] = origin

    def own_steps(keys: Ints) -> Floats:
        """For each trip, its steps whose key no other trip has."""
        _, one, key = np.unique(keys, return_index=True, return_inverse=True)
        shared = np.bincount(key, (trip != trip[one][key]) | (weights[trip] > 1), len(one)) > 0
        return sum_by(trip, (~shared[key]).astype(np.float64), len(trips))

    own, total = own_steps((previous + 1) * len(trips.names) + symbol), trips.total or 1
    counts = tally(trips, states, state, origin).count
    return Exposure(
        unique_step_share=float(weights[own > 0].sum() / total),
        traceable_share=float(weights[(own == lengths) & (own > 0)].sum() / total),
        unique_name_share=float(weights[own_steps(symbol) > 0].sum() / total),
        counters=int(np.count_nonzero(counts)),
        single_counters=int(np.count_nonzero(counts == 1)),
    )
