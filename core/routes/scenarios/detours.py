"""Send displaced trips along the fastest open routes between their ends."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.progress import report
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.roads import Roads
from veilflow.core.routes.scenarios.changes import Change
from veilflow.core.routes.scenarios.displaced import Displaced

# Searches times links: what origins get a search each, what is refused, and the size of a batch.
SEARCH_WORK = 8_000_000
MOST_WORK = 100_000_000
BATCH_WORK = 1_000_000


@dataclass(frozen=True, eq=False)
class Detours:
    """The turn counts of the detours, and the trips that have none, by origin and by destination.

    `pooled` trips had no search of their own: they go by way of the closure's nearest open street.
    """

    counters: Counters
    stranded_from: Floats
    stranded_to: Floats
    pooled: float


def reroute(displaced: Displaced, change: Change) -> Detours:
    roads = Roads.of(change.network)
    traffic = _Traffic(roads, change.closed)
    links, junctions = len(change.closed), len(change.network.junctions)
    starts, ends = links + np.arange(junctions), links + junctions + np.arange(junctions)
    origins, destinations = displaced.origins, displaced.destinations

    leaving, searches, pooled = origins.sum(axis=0), SEARCH_WORK // links, 0.0
    if min(np.count_nonzero(leaving), np.count_nonzero(destinations.any(axis=0))) > searches:
        small = np.ones(junctions, dtype=bool)
        small[np.argsort(-leaving, kind="stable")[:searches]] = False
        ways = _ways_past(traffic, roads, displaced.link)
        origins, left = origins.copy(), []
        for way in np.unique(ways)[:, None]:
            joins = small & np.isfinite(dijkstra(traffic.backward, indices=way[0]))[starts]
            served = np.isfinite(dijkstra(traffic.forward, indices=way[0]))[ends]
            groups = ways == way
            coming, going = origins[groups] * joins, destinations[groups] * served
            traffic.send(starts, coming, way, going.sum(axis=1, keepdims=True))
            traffic.send(way, coming.sum(axis=1, keepdims=True), ends, going)
            pooled += float(coming.sum(axis=1) @ going.sum(axis=1))
            origins[groups] -= coming
            left.append((coming, destinations[groups] - going))
        # These few destinations cannot be reached by way of the closure, but may be otherwise.
        coming, going = map(np.concatenate, zip(*left, strict=True))
        traffic.send(starts, coming, ends, going)
    traffic.send(starts, origins, ends, destinations)
    return Detours(traffic.counters(), traffic.stranded[starts], traffic.stranded[ends], pooled)


class _Traffic:
    """Flows on a graph of the open turns.

    Its nodes are the links, then each junction as an origin, then each junction as a destination.
    """

    def __init__(self, roads: Roads, closed: Bools) -> None:
        network = self._network = roads.network
        links, junctions = len(closed), len(network.junctions)
        self._size = size = links + 2 * junctions
        allowed = ~closed[network.allowed_turns].any(axis=1)
        (link, onward), usable = network.allowed_turns[allowed].T, np.flatnonzero(~closed)
        source = np.concatenate([link, links + network.tail[usable], usable])
        target = np.concatenate([onward, usable, links + junctions + network.head[usable]])
        seconds = roads.seconds
        turning = seconds[onward] + roads.turn_costs[allowed]
        costs = np.concatenate([turning, seconds[usable], np.full(len(usable), seconds.min())])
        self._keys, kept = np.unique(source * size + target, return_index=True)
        self.forward = csr_array((costs[kept], (source[kept], target[kept])), shape=(size, size))
        self.backward = self.forward.T.tocsr()
        self._flows = np.zeros(len(kept))
        self.stranded = np.zeros(size)

    def send(self, starts: Ints, leaving: Floats, ends: Ints, arriving: Floats) -> None:
        """`(leaving.T @ arriving)[i, j]` trips go from `starts[i]` to `ends[j]`."""
        sides = [_in_use(starts, leaving, arriving), _in_use(ends, arriving, leaving)]
        backward = len(sides[1][0]) < len(sides[0][0])
        (roots, at_roots), (leaves, at_leaves) = sides[::-1] if backward else sides
        if len(roots) * len(self._network.links) > MOST_WORK:
            raise LimitError("These closures cut up too much of the network. Close fewer streets.")
        graph = (self.backward if backward else self.forward).copy()
        # Searches are a quarter quicker without the ends at which no trip stops.
        wanted = np.arange(self._size) < len(self._network.links)
        wanted[leaves] = True
        graph.data *= wanted[graph.indices]
        graph.eliminate_zeros()
        step = max(BATCH_WORK // self._size, 1)
        for first in range(0, len(roots), step):
            report("Finding detours", first / len(roots))
            batch = roots[first : first + step]
            costs, parents = dijkstra(graph, indices=batch, return_predecessors=True)
            trips = at_roots[:, first : first + step].T @ at_leaves
            lost = trips * np.isinf(costs[:, leaves])
            self.stranded[batch] += lost.sum(axis=1)
            self.stranded[leaves] += lost.sum(axis=0)
            node, parent, flow = _carried(parents, leaves, trips - lost)
            keys = node * self._size + parent if backward else parent * self._size + node
            self._flows += sum_by(np.searchsorted(self._keys, keys), flow, len(self._keys))

    def counters(self) -> Counters:
        links, used = self._network.links, self._flows > 0
        source, target = np.divmod(self._keys[used], self._size)
        return Counters(
            states=links,
            symbols=links,
            source=np.where(source < len(links), source, OUTSIDE),
            target=np.where(target < len(links), target, OUTSIDE),
            symbol=np.where(target < len(links), target, SILENT),
            count=self._flows[used],
        )


def _in_use(nodes: Ints, own: Floats, other: Floats) -> tuple[Ints, Floats]:
    used = own[other.any(axis=1)].any(axis=0)
    return nodes[used], own[:, used]


def _carried(parents: Ints, leaves: Ints, demand: Floats) -> tuple[Ints, Ints, Floats]:
    """Each branch of these trees that trips use: its node, its parent, and the demand beyond it."""
    size, parent = parents.shape[1], parents.ravel()
    tree, leaf = np.nonzero(demand)
    used = np.zeros(len(parent), dtype=bool)
    ends = cells = tree * size + leaves[leaf]
    while len(cells := cells[(parent[cells] >= 0) & ~used[cells]]):
        used[cells] = True
        cells = cells - cells % size + parent[cells]
    cells = np.flatnonzero(used)
    # One more branch stands for all roots.
    top, node = len(cells), cells % size
    number = np.full(len(parent), top)
    number[cells] = np.arange(top)
    above = np.append(number[cells - node + parent[cells]], top)
    flow = sum_by(number[ends], demand[tree, leaf], top + 1)
    # Each round passes the demand twice as far up as the last, so deep trees take few rounds.
    while (above < top).any():
        flow += sum_by(above, flow, top + 1)
        above = above[above]
    return node, parent[cells].astype(np.int64), flow[:top]


def _ways_past(traffic: _Traffic, roads: Roads, closed: Ints) -> Ints:
    """For each closed link, the nearest in the largest part whose links all reach each other."""
    network = roads.network
    part = connected_components(traffic.forward, connection="strong")[1][: len(network.links)]
    through = np.flatnonzero(part == np.bincount(part).argmax())
    size = len(network.junctions)
    streets = csr_array((roads.seconds, (network.tail, network.head)), shape=(size, size))
    links, place = np.unique(closed, return_inverse=True)
    away = dijkstra(streets, directed=False, indices=network.tail[links])
    nearest: Ints = through[away[:, network.tail[through]].argmin(axis=1)]
    return nearest[place]
