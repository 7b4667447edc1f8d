"""What exact counters give away about the trips or sessions behind them."""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.ordering import numbered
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
    weights = trips.multiples
    first, trip = trips.offsets[:-1][lengths > 0], trips.row_of_steps
    states, state, origin = states_at(trips, fixed_level(level), network, symbol, first)
    previous = np.roll(state, 1)
    previous[first] = origin
    is_repeated = np.repeat(weights > 1, lengths)

    def own_steps(keys: Ints) -> Ints:
        """For each trip, its steps whose key no other trip has."""
        distinct, key = numbered(keys)
        one_trip, is_shared = np.empty_like(distinct), np.zeros(len(distinct), dtype=np.bool_)
        one_trip[key] = trip
        is_shared[key[(trip != one_trip[key]) | is_repeated]] = True
        return np.bincount(trip[~is_shared[key]], minlength=len(trips))

    own, total = own_steps((previous + 1) * len(trips.names) + symbol), trips.total or 1
    counts = tally(trips, states, state, origin).count
    return Exposure(
        unique_step_share=float(weights[own > 0].sum() / total),
        traceable_share=float(weights[(own == lengths) & (own > 0)].sum() / total),
        unique_name_share=float(weights[own_steps(symbol) > 0].sum() / total),
        counters=int(np.count_nonzero(counts)),
        single_counters=int(np.count_nonzero(counts == 1)),
    )
