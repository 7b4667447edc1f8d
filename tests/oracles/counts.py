"""Street counts taken from whole trips, and dense, literal answers to compare with."""

import itertools
from collections import Counter

import numpy as np
from scipy.optimize import nnls

from veilflow.core.dataset import Dataset
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts


def streets(text, zones=None, banned=None):
    """A network from links such as "AB BC"; `banned` turns are written "ABC"."""
    links = tuple(text.split())
    junctions = tuple(dict.fromkeys("".join(links)))
    pairs = itertools.product(enumerate(links), repeat=2)
    turns = [(i, j) for (i, a), (j, b) in pairs if a[1] == b[0] and a + b[1] not in (banned or "")]
    return Network(
        junctions=junctions,
        links=links,
        tail=np.array([junctions.index(link[0]) for link in links]),
        head=np.array([junctions.index(link[1]) for link in links]),
        zones=None if zones is None else np.array([name in zones for name in junctions]),
        turns=None if banned is None else np.array(turns),
    )


def dataset(network, *periods):
    return Dataset(name="town", network=network, periods=periods)


def count_streets(network, trips):
    """Every kind of count, exactly, with one entry for each allowed turn."""
    volume, departed, arrived = np.zeros((3, len(network.links)))
    turned = Counter()
    weights = np.ones(len(trips)) if trips.weights is None else trips.weights
    for (start, end), weight in zip(itertools.pairwise(trips.offsets), weights, strict=True):
        route = [network.link_index[trips.names[step]] for step in trips.symbols[start:end]]
        np.add.at(volume, route, weight)
        departed[route[0]] += weight
        arrived[route[-1]] += weight
        for turn in itertools.pairwise(route):
            turned[turn] += weight
    turns = network.allowed_turns
    turn_volume = np.array([turned[tuple(turn)] for turn in turns.tolist()], dtype=float)
    with np.errstate(invalid="ignore"):
        share = turn_volume / volume[turns[:, 0]]
    return StreetCounts(
        volume=volume,
        departed=departed,
        arrived=arrived,
        turns=turns,
        turn_volume=turn_volume,
        turn_share=share,
        entries=np.bincount(network.tail, departed, len(network.junctions)),
        exits=np.bincount(network.head, arrived, len(network.junctions)),
    )


def determined_links(network, counts):
    """The rank test: a link is determined if counting it would add no independent equation.

    The unknowns are the links, the allowed turns, and each link's departures and arrivals. All
    junctions' entries and exits are known.
    """
    links, turns = len(network.links), network.allowed_turns
    unit = np.eye(3 * links + len(turns))
    volume, departed, arrived, turn = np.split(unit, [links, 2 * links, 3 * links])
    rows = []
    for link in range(links):
        rows.append(volume[link] - departed[link] - turn[turns[:, 1] == link].sum(axis=0))
        rows.append(volume[link] - arrived[link] - turn[turns[:, 0] == link].sum(axis=0))
    for gates, end, totals in (
        (departed, network.tail, counts.entries),
        (arrived, network.head, counts.exits),
    ):
        for junction, total in enumerate(totals):
            there = gates[end == junction]
            rows += [there.sum(axis=0)] if total else list(there)
    rows += list(volume[~np.isnan(counts.volume)]) + list(turn[~np.isnan(counts.turn_volume)])
    for index in np.flatnonzero(~np.isnan(counts.turn_share)):
        link = turns[index, 0]
        rows.append(turn[index] - counts.turn_share[index] * volume[link])
        if np.nansum(counts.turn_share[turns[:, 0] == link]) > 1 - 1e-9:
            rows += list(turn[(turns[:, 0] == link) & np.isnan(counts.turn_share)])
    rank = np.linalg.matrix_rank(np.array(rows))
    return np.array([np.linalg.matrix_rank(np.array([*rows, row])) == rank for row in volume])


def balanced_counts(source, target, counts):
    """Weighted non-negative least squares by Lawson and Hanson, with heavy balance equations."""
    states = np.arange(max(source.max(), target.max()) + 1)[:, None]
    balance = (target == states).astype(float) - (source == states)
    weights = 1 / np.sqrt(np.maximum(counts, 1))
    matrix = np.vstack([np.diag(weights), 1e5 * balance])
    return nnls(matrix, np.append(weights * counts, np.zeros(len(states))), maxiter=10_000)[0]
