"""Towns whose whole trips are known. None of the trips come from Veilflow's own simulator."""

import gzip
import os
import pickle
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

import veilflow
from veilflow.core.examples.helsinki import helsinki_streets
from veilflow.core.routes.gates import find_gates
from veilflow.core.routes.network import Network
from veilflow.core.sequences import Sequences

from benchmarks import accuracy_sumo as sumo

CACHE = Path(tempfile.gettempdir()) / "veilflow-accuracy"
TRIPS = 5_000


@dataclass(frozen=True)
class Town:
    network: Network
    trips: Sequences
    net_file: Path


def data(path):
    return Path(os.environ["VEILFLOW_DATA"]) / path


def cached(path, build):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(build()))
    return pickle.loads(path.read_bytes())


def town(name):
    return cached(CACHE / name / "town.pickle", partial((TUNING | REPORTING)[name], CACHE / name))


def published(net_file, routes, folder):
    network = veilflow.read(data(net_file)).network
    routes = gzip.decompress(data(routes).read_bytes())
    (folder / "true.rou.xml").write_bytes(routes)
    trips = veilflow.read(data(net_file), folder / "true.rou.xml").sequences
    found = Counter()
    weights = np.ones(len(trips)) if trips.weights is None else trips.weights
    for route, weight in zip(trips.to_lists(), weights, strict=True):
        found[tuple(network.link_index[link] for link in route)] += weight
    return Town(network, sumo.weighted_trips(found, network), data(net_file))


def helsinki(folder):
    return sumo.write_network(folder, helsinki_streets())


def montpellier(folder):
    path = data("maps/montpellier_centre.geojson")
    return sumo.write_network(folder, veilflow.read(path).network)


def generated(*options):
    def build(folder):
        sumo.run(folder, "netgenerate", *options, "--no-turnarounds", "-o", "town.net.xml")
        return folder / "town.net.xml"

    return build


def shipped(path, *cut):
    """The roads for cars of a map that comes with SUMO. `cut` is further options for netconvert."""

    def build(folder):
        options = ("--keep-edges.by-vclass", "passenger", "--geometry.remove", "-o", "town.net.xml")
        sumo.run(folder, "netconvert", "-s", sumo.HOME / "tools/game" / path, *options, *cut)
        return folder / "town.net.xml"

    return build


def routed(streets, folder, *, seed, gates, inside, lumps, factor=None):
    """Random demand, routed by duarouter with a random factor, or else by duaIterate."""
    net_file = streets(folder)
    network = veilflow.read(net_file).network
    pairs = demand(network, np.random.default_rng(seed), gates, inside, lumps)
    asked, routes = sumo.write_trips(folder / "true.trips.xml", pairs), folder / "true.rou.xml"
    if factor:
        sumo.duarouter(net_file, asked, routes, "--weights.random-factor", factor, "--seed", seed)
    else:
        options = ("-l", 8, "--mesosim", "--continue-on-unbuild", "--no-gzip")
        sumo.run(folder, "assign/duaIterate.py", "-n", net_file, "-t", asked, *options)
        routes = next((folder / "007").glob("*_007.rou.xml"))
    return Town(network, sumo.read_routes(routes, network), net_file)


def demand(network, rng, gates, inside, lumps):
    """Trips between some gates and inner streets. `lumps` is the spread of the logarithm of each
    pair's own appeal, which no count of entries or exits reveals."""
    link, onward = network.allowed_turns.T
    graph = csr_array((network.seconds[onward], (link, onward)), (len(network.links),) * 2)
    part = connected_components(graph, connection="strong")[1]
    core = np.flatnonzero(part == np.bincount(part).argmax())

    def places(is_gate, towards_core):
        usable = np.flatnonzero(is_gate & np.isfinite(dijkstra(towards_core, indices=core[0])))
        chosen = rng.permutation(usable)[:gates], rng.permutation(core)[:inside]
        size = np.repeat([1, 0.3], [len(links) for links in chosen])
        return np.concatenate(chosen), size * rng.lognormal(0, 0.8, len(size))

    entries, exits = find_gates(network)
    (starts, sent), (ends, drawn) = places(entries, graph.T), places(exits, graph)
    seconds = dijkstra(graph, indices=starts)[:, ends]
    far = seconds / seconds.mean()
    appeal = np.outer(sent, drawn) * rng.lognormal(0, lumps, seconds.shape)
    appeal *= np.exp(-rng.uniform(0, 1.5) * far) * (far > rng.uniform(0, 0.4))
    appeal *= network.tail[starts, None] != network.head[ends]
    pair = rng.choice(appeal.size, TRIPS, p=appeal.ravel() / appeal.sum())
    names = np.array(network.links)
    return list(zip(names[starts[pair // len(ends)]], names[ends[pair % len(ends)]], strict=True))


def assigned(stem, folder, *, rounds=60, kept=40):
    """A TNTP trip table at user equilibrium, by successive averages. The trips are drawn from the
    fastest routes of the last rounds."""
    text = data(f"roads/tntp/{stem}_net.tntp").read_text()
    through = int(re.search(r"THRU NODE>\s*(\d+)", text)[1]) - 1
    rows = np.loadtxt(text.splitlines(), comments=("<", "~", ";"), usecols=range(7))
    (tail, head), (capacity, _, free, factor, power) = rows.T[:2].astype(int) - 1, rows.T[2:]
    blocks = data(f"roads/tntp/{stem}_trips.tntp").read_text().split("Origin")[1:]
    table = np.zeros((len(blocks),) * 2)
    for block in blocks:
        for end, trips in re.findall(r"(\d+)\s*:\s*([\d.]+)", block):
            table[int(block.split()[0]) - 1, int(end) - 1] = float(trips)
    np.fill_diagonal(table, 0)
    size = max(tail.max(), head.max()) + 1
    network = Network(
        junctions=tuple(f"j{n}" for n in range(size)),
        links=tuple(map(str, range(len(tail)))),
        tail=tail,
        head=head,
        seconds=60 * free,
        zones=np.arange(size) < len(table),
    )
    turns = network.allowed_turns
    network = replace(network, turns=turns[head[turns[:, 0]] >= through])
    # A zone that traffic may not cross arrives at a copy of its junction.
    arrival = np.where(np.arange(size) < through, size, 0) + np.arange(size)
    link_of = np.zeros((size + through,) * 2, dtype=int)
    link_of[tail, arrival[head]] = np.arange(len(tail))
    rng, found, volume = np.random.default_rng(0), Counter(), np.zeros(len(tail))
    start, end = np.nonzero(table)
    for number in range(1, rounds + 1):
        cost = free * (1 + factor * (volume / capacity) ** power) + rng.uniform(0, 1e-6, len(tail))
        graph = csr_array((cost, (tail, arrival[head])), link_of.shape)
        before = dijkstra(graph, indices=np.arange(len(table)), return_predecessors=True)[1]
        at, steps = arrival[end], []
        while (moving := before[start, at] >= 0).any():
            previous = np.where(moving, before[start, at], at)
            steps.append(np.where(moving, link_of[previous, at], -1))
            at = previous
        paths, trips = np.array(steps[::-1]).T, table[start, end]
        loaded = np.bincount(paths.ravel() + 1, np.repeat(trips, len(steps)), len(tail) + 1)[1:]
        volume += (loaded - volume) / number
        if number > rounds - kept:
            drawn = paths[rng.choice(len(trips), 2 * TRIPS // kept, p=trips / trips.sum())]
            found.update(tuple(path[path >= 0].tolist()) for path in drawn)
    return Town(network, sumo.weighted_trips(found, network), sumo.write_network(folder, network))


GRID = generated(
    *("--grid", "--grid.number", 6, "--grid.attach-length", 100, "--perturb-x", 25),
    *("--perturb-y", 25, "--random-priority", "--random-lanenumber", "-L", 2),
)
VILLAGE = generated("--rand", "--rand.iterations", 70, "--rand.bidi-probability", 0.7, "--seed", 4)
BRUNSWICK, ADLERSHOF = shipped("bs3d/bs.net.xml"), shipped("DRT/osm.net.xml")
A10 = shipped("A10KW/osm.net.xml")
INGOLSTADT = shipped("fkk_in/ingolstadt.net.xml.gz")
RING = shipped("fokr_bs_demo/fokr_bs.net.xml.gz")
ARTERIALS = shipped("DRT/osm.net.xml", "--keep-edges.min-speed", 13)
HAMLET = generated("--rand", "--rand.iterations", 30, "--rand.bidi-probability", 0.8, "--seed", 7)
BLOCKS = generated(
    *("--grid", "--grid.x-number", 4, "--grid.y-number", 2, "--grid.attach-length", 100),
    *("--perturb-x", 25, "--perturb-y", 25),
)

# With few gates, one pair of them near the threshold decides many patterns.
SMALL = {
    "ingolstadt-gates": partial(routed, INGOLSTADT, seed=21, gates=10, inside=0, lumps=1, factor=2),
    "ring-mixed": partial(routed, RING, seed=22, gates=10, inside=5, lumps=1, factor=2),
    "arterials-gates": partial(routed, ARTERIALS, seed=23, gates=10, inside=0, lumps=1, factor=1.5),
    "arterials-mixed": partial(routed, ARTERIALS, seed=24, gates=15, inside=15, lumps=1, factor=2),
    "hamlet-mixed": partial(routed, HAMLET, seed=25, gates=10, inside=8, lumps=1, factor=2),
    "blocks-gates": partial(routed, BLOCKS, seed=26, gates=12, inside=0, lumps=1, factor=2),
    "brunswick-mixed": partial(routed, BRUNSWICK, seed=27, gates=12, inside=12, lumps=1, factor=2),
}
TUNING = SMALL | {
    "helsinki-gates": partial(routed, helsinki, seed=1, gates=14, inside=0, lumps=1, factor=1.5),
    "helsinki-mixed": partial(routed, helsinki, seed=2, gates=25, inside=40, lumps=0.7, factor=2),
    "helsinki-iterated": partial(routed, helsinki, seed=3, gates=20, inside=15, lumps=1),
    "helsinki-scattered": partial(
        routed, helsinki, seed=4, gates=50, inside=400, lumps=0, factor=1
    ),
    "brunswick-gates": partial(routed, BRUNSWICK, seed=5, gates=10, inside=0, lumps=1.5, factor=1),
    "brunswick-iterated": partial(routed, BRUNSWICK, seed=6, gates=20, inside=20, lumps=0.7),
    "adlershof-mixed": partial(routed, ADLERSHOF, seed=7, gates=20, inside=20, lumps=1.2, factor=3),
    "adlershof-iterated": partial(routed, ADLERSHOF, seed=8, gates=12, inside=5, lumps=1),
    "grid-iterated": partial(routed, GRID, seed=9, gates=16, inside=0, lumps=1),
    "village-mixed": partial(routed, VILLAGE, seed=10, gates=10, inside=10, lumps=1, factor=2),
    "sioux-falls": partial(assigned, "SiouxFalls/SiouxFalls"),
    "friedrichshain": partial(assigned, "Berlin-Friedrichshain/friedrichshain-center"),
}
REPORTING = {
    "acosta": partial(
        published,
        "sumo/bologna-acosta/acosta_buslanes.net.xml",
        "sumo/bologna-acosta/acosta.rou.xml.gz",
    ),
    "doerpfeldstrasse": partial(
        published,
        "sumo/berlin-doerpfeldstr/net.net.xml.gz",
        "sumo/berlin-doerpfeldstr/samplertrips.rou.xml.gz",
    ),
    "anaheim": partial(assigned, "Anaheim/Anaheim"),
    "barcelona": partial(assigned, "Barcelona/Barcelona"),
    "montpellier-gates": partial(
        routed, montpellier, seed=11, gates=15, inside=0, lumps=1, factor=1.5
    ),
    "montpellier-mixed": partial(
        routed, montpellier, seed=12, gates=25, inside=40, lumps=1, factor=2
    ),
    "montpellier-iterated": partial(routed, montpellier, seed=13, gates=20, inside=15, lumps=1),
    "a10-mixed": partial(routed, A10, seed=14, gates=15, inside=15, lumps=1, factor=2),
}
