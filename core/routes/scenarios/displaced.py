"""Split trips into those that meet a closed link and those that do not."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.progress import report
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.answer import NEGLIGIBLE
from veilflow.core.routes.scenarios.flows import links_of
from veilflow.core.routes.visits import VisitSolver
from veilflow.core.sequences import Sequences

# Solves times transitions, and groups times junctions.
MOST_WORK = 500_000_000
MOST_CELLS = 30_000_000
_TOO_MUCH = "These closures affect too much of a network of this size. Close fewer streets."


@dataclass(frozen=True, eq=False)
class Displaced:
    """Trips that meet a closed link, in groups.

    `origins[g, j]` trips of group `g` start at junction `j`, and wherever they start, a share
    `destinations[g, j]` ends at `j`. `link[g]` is a closed link that the group meets.
    """

    link: Ints
    origins: Floats
    destinations: Floats


def split_trips(
    trips: Sequences, network: Network, closed: Bools, level: str
) -> tuple[Counters, Displaced]:
    """The counters of the trips that meet no closed link, and the others in groups by origin."""
    link = np.array([network.link_index[name] for name in trips.names])[trips.symbols]
    steps = np.flatnonzero(closed[link])
    met, step = np.unique(np.searchsorted(trips.offsets, steps, "right") - 1, return_index=True)
    start = network.tail[link[trips.offsets[met]]]
    end = network.head[link[trips.offsets[met + 1] - 1]]
    starts, example, group = np.unique(start, return_index=True, return_inverse=True)
    origins, destinations = _tables(len(starts), network)
    np.add.at(destinations, (group, end), 1 if trips.weights is None else trips.weights[met])
    totals = destinations.sum(axis=1, keepdims=True)
    origins[np.arange(len(starts)), starts] = totals[:, 0]
    np.divide(destinations, totals, out=destinations, where=totals > 0)
    others = trips.take(np.setdiff1d(np.arange(len(trips)), met, assume_unique=True))
    displaced = Displaced(link[steps[step[example]]], origins, destinations)
    return count_trips(others, level, network), displaced


def split_automaton(
    automaton: Automaton, network: Network, closed: Bools
) -> tuple[Counters, Displaced]:
    """The same from probabilities, in groups by the first closed link and the state after it.

    Where a trip goes from that state on does not depend on where it came from.
    """
    source, target, probability = automaton.source, automaton.target, automaton.probability
    link, states = links_of(automaton, network), len(automaton.states)
    shut = closed[link]
    # In this chain a trip ends where it first meets a closed link.
    cut_short = VisitSolver(
        source[~shut],
        target[~shut],
        probability[~shut],
        automaton.stop + sum_by(source[shut], probability[shut], states),
    )
    meetings = np.flatnonzero(shut)
    groups, group = np.unique([link[meetings], target[meetings]], axis=1, return_inverse=True)
    moves = csr_array((probability, (source, target)), shape=(states, states))
    parts, part = connected_components(moves, directed=False)
    rounds = _rounds(part[groups[1]])
    if len(rounds) * len(link) > MOST_WORK:
        raise LimitError(_TOO_MUCH)

    tail, head = network.tail[link], network.head[link]
    first = automaton.trips * automaton.start[source] * probability
    last = probability * automaton.stop[target]
    entering, leaving = np.flatnonzero(first), np.flatnonzero(last)
    origins, destinations = _tables(groups.shape[1], network)
    for number, together in enumerate(rounds):
        report("Finding the trips that are displaced", number / len(rounds))
        own, after = meetings[np.isin(group, together)], groups[1, together]
        # A part with no group in this round has nothing to add to group 0.
        group_in = np.zeros(parts, dtype=np.int64)
        group_in[part[after]] = together
        owner = group_in[part[source]]
        meets = cut_short.total_ahead(sum_by(source[own], probability[own], states))
        chance = _cleaned(meets)[target] * ~shut
        chance[own] = 1
        np.add.at(origins, (owner[entering], tail[entering]), (first * chance)[entering])
        outset = np.bincount(after, minlength=states)[:, None] / len(after)
        visits = _cleaned(len(after) * automaton.solver.visits_from(outset)[:, 0])
        np.add.at(destinations, (owner[leaving], head[leaving]), (visits[source] * last)[leaving])
    destinations[np.arange(len(destinations)), network.head[groups[0]]] += automaton.stop[groups[1]]
    return _undisturbed(automaton, cut_short, shut), Displaced(groups[0], origins, destinations)


def _rounds(part: Ints) -> list[Ints]:
    """Groups in parts that no move joins, such as those of two destinations, share one solve."""
    order = np.argsort(part, kind="stable")
    rank = np.arange(len(part)) - np.searchsorted(part[order], part[order])
    return [order[rank == number] for number in np.unique(rank)]


def _tables(groups: int, network: Network) -> tuple[Floats, Floats]:
    shape = groups, len(network.junctions)
    if groups * len(network.junctions) > MOST_CELLS:
        raise LimitError(_TOO_MUCH)
    return np.zeros(shape), np.zeros(shape)


def _undisturbed(automaton: Automaton, cut_short: VisitSolver, shut: Bools) -> Counters:
    """A move counts if the trip has met no closed link before it, and meets none after it."""
    clear_so_far = cut_short.visits_from(automaton.start[:, None])[:, 0]
    clear_ahead = _cleaned(cut_short.total_ahead(automaton.stop))
    moves = clear_so_far[automaton.source] * automaton.probability * clear_ahead[automaton.target]
    counts = [moves * ~shut, automaton.start * clear_ahead, clear_so_far * automaton.stop]
    state = np.arange(len(automaton.states))
    outside = np.full(len(state), OUTSIDE)
    return Counters(
        states=automaton.states,
        symbols=automaton.symbols,
        source=np.concatenate([automaton.source, outside, state]),
        target=np.concatenate([automaton.target, state, outside]),
        symbol=np.append(automaton.symbol, np.full(2 * len(state), SILENT)),
        count=automaton.trips * np.concatenate(counts),
    )


def _cleaned(probabilities: Floats) -> Floats:
    return np.where(probabilities > NEGLIGIBLE, probabilities, 0)
