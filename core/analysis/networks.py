"""A data set as a network with counts on its streets, which can be edited and saved."""

import numpy as np

from veilflow.core.analysis.counts import counters_of
from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts


def counted_network(data: Dataset) -> tuple[Network, tuple[StreetCounts, ...]]:
    """The network, with whatever traffic the data has as counts on its streets."""
    network = checked(data).network
    if network is None:
        raise InputError("there is no network of streets in it.", file=data.name)
    if data.counters is None and data.sequences is None:
        return network, data.periods
    counters = counters_of(data, "turn")
    if counters.emits_targets:
        network, counts = _from_turns(counters, network)
    else:
        counts = _from_links(counters, network)
    return network, (counts,)


def _from_turns(counters: Counters, network: Network) -> tuple[Network, StreetCounts]:
    """Every turn is counted, and one that no trip takes has 0."""
    size = len(network.links)
    link = np.array(
        [network.link_index.get(state, OUTSIDE) for state in counters.states] + [OUTSIDE]
    )
    source, target = link[counters.source], link[counters.target]
    starts, ends = source == OUTSIDE, target == OUTSIDE

    def total(rows: Bools, at: Ints) -> Floats:
        return sum_by(at[rows], counters.count[rows], size)

    turning = ~starts & ~ends
    taken = np.column_stack([source[turning], target[turning]])
    if len(apart := taken[~network.meet(taken)]):
        before, after = (network.links[one] for one in apart[0])
        raise InputError(f"traffic goes from {before} to {after}, but these streets do not meet.")
    network, turns, turn_volume = network.with_counted(taken, counters.count[turning])
    return network, StreetCounts(
        volume=total(~ends, target),
        departed=total(starts & ~ends, target),
        arrived=total(ends & ~starts, source),
        turns=turns,
        turn_volume=turn_volume,
    )


def _from_links(counters: Counters, network: Network) -> StreetCounts:
    """Entries and exits are kept where the counters' states are the network's junctions."""
    link = np.array([network.link_index[symbol] for symbol in counters.symbols])
    moves = counters.symbol != SILENT
    volume = sum_by(link[counters.symbol[moves]], counters.count[moves], len(network.links))
    number = {junction: place for place, junction in enumerate(network.junctions)}
    if not number.keys() >= set(counters.states):
        return StreetCounts(volume=volume)
    junction = np.array([number[state] for state in counters.states])

    def total(rows: Bools, at: Ints) -> Floats | None:
        return sum_by(at[rows], counters.count[rows], len(number)) if rows.any() else None

    # An entry that emits a link starts at that link's tail.
    first = np.where(moves, network.tail[link[counters.symbol]], junction[counters.target])
    return StreetCounts(
        volume=volume,
        entries=total(counters.source == OUTSIDE, first),
        exits=total(counters.target == OUTSIDE, junction[counters.source]),
    )
