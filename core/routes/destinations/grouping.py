"""Exits that drivers approach in the same way share one destination, to keep the model small."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from veilflow.core.arrays import Floats, Ints
from veilflow.core.routes.destinations.moves import Moves

MOST_GROUPS = 64
# Groups times links. Fewer groups are made where there would be more.
MOST_STATES = 900_000
_LANDMARKS = 48


def times_to_exits(moves: Moves, seconds: Floats) -> tuple[Floats, float]:
    """The time from some entries, picked by their traffic, to each exit, and a trip's mean time."""
    turns, sent = moves.turns, moves.guess[moves.entries].cumsum()
    cells = moves.source[turns], moves.target[turns]
    graph = csr_array((seconds[cells[1]], cells), shape=(len(seconds),) * 2)
    picked = np.searchsorted(sent, (np.arange(_LANDMARKS) + 0.5) / _LANDMARKS * sent[-1])
    picked, repeats = np.unique(picked, return_counts=True)
    first = moves.target[moves.entries][picked]
    times = dijkstra(graph, indices=first)[:, moves.source[moves.exits]] + seconds[first, None]
    reached = np.isfinite(times)
    weights = np.outer(repeats, moves.guess[moves.exits])
    return times, float(np.average(times[reached], weights=weights[reached]))


def group_exits(moves: Moves, times: Floats, destination: Ints) -> Ints:
    """Each exit's group, by weighted k-means. The exits of one `destination` stay together."""
    most = min(MOST_GROUPS, max(MOST_STATES // len(moves.links), 1))
    if destination.max() < most:
        return destination
    nearest = np.full((destination.max() + 1, len(times)), np.inf)
    np.minimum.at(nearest, destination, times.T)
    reached = np.isfinite(nearest)
    points = np.where(reached, nearest, 0)
    # Exits whose times differ by a constant are reached by the same routes.
    points -= (points.sum(axis=1) / reached.sum(axis=1).clip(min=1))[:, None] * reached
    weight = np.bincount(destination, moves.guess[moves.exits])
    seeds, distance = [weight.argmax()], np.full(len(weight), np.inf)
    for _ in range(most - 1):
        distance = np.minimum(distance, ((points - points[seeds[-1]]) ** 2).sum(axis=1))
        seeds.append((weight * distance).argmax())
    centres = points[seeds]
    for _ in range(8):
        closest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        group = np.unique(closest, return_inverse=True)[1]
        members = csr_array((weight, (group, np.arange(len(group)))))
        centres = members @ points / members.sum(axis=1)[:, None]
    return group[destination]
