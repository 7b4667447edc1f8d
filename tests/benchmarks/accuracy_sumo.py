"""SUMO's programs, as the accuracy benchmark runs them."""

import os
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import sumo

from veilflow.core.arrays import offsets_of
from veilflow.core.routes.gates import link_lengths
from veilflow.core.sequences import Sequences

HOME = Path(sumo.SUMO_HOME)
POOL_DRAWS = 5_000


def run(folder, program, *arguments):
    """Run a program or a tool, and give the processor time that it took."""
    tool = program.endswith(".py")
    command = [sys.executable, HOME / "tools" / program] if tool else [HOME / "bin" / program]
    before = os.times()
    done = subprocess.run(
        [*command, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "SUMO_HOME": str(HOME)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{program} failed: {done.stderr[-1000:]}")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def write(path, root, rows, *, within=("", "")):
    path.write_text("\n".join([f"<{root}>", within[0], *rows, within[1], f"</{root}>"]))
    return path


def write_network(folder, network):
    """The network as SUMO reads it, with its links and junctions named by their numbers."""
    xy = network.xy
    if xy is None:
        xy = np.random.default_rng(0).uniform(0, 1e4, (len(network.junctions), 2))
    seconds = link_lengths(network) / 10 if network.seconds is None else network.seconds
    seconds = np.maximum(seconds, 0.1)
    metres = 10 * seconds if network.xy is None else np.maximum(link_lengths(network), 1)
    nodes = (f'<node id="j{n}" x="{x}" y="{y}"/>' for n, (x, y) in enumerate(xy - xy.min(axis=0)))
    edges = (
        f'<edge id="{n}" from="j{a}" to="j{b}" length="{m}" speed="{m / s}"/>'
        for n, (a, b, m, s) in enumerate(
            zip(network.tail, network.head, metres, seconds, strict=True)
        )
    )
    ends = np.setdiff1d(np.arange(len(seconds)), network.allowed_turns[:, 0])
    turns = [f'<connection from="{a}" to="{b}"/>' for a, b in network.allowed_turns]
    turns += [f'<connection from="{a}"/>' for a in ends]
    run(
        folder,
        "netconvert",
        *("-n", write(folder / "nodes.xml", "nodes", nodes)),
        *("-e", write(folder / "edges.xml", "edges", edges)),
        *("-x", write(folder / "turns.xml", "connections", turns)),
        *("-o", "town.net.xml", "--no-internal-links", str(network.xy is None)),
    )
    return folder / "town.net.xml"


def write_trips(path, pairs, *, kind=""):
    """Trips between pairs of links, or of junctions, spread over an hour."""
    rows = (
        f'<trip id="{n}" depart="{3600 * n / len(pairs):.2f}" from{kind}="{a}" to{kind}="{b}"/>'
        for n, (a, b) in enumerate(pairs)
    )
    return write(path, "routes", rows)


def duarouter(net_file, trips, output, *options):
    common = ("--ignore-errors", "--no-warnings", "--alternatives-output", "NUL")
    return run(
        output.parent, "duarouter", "-n", net_file, "-r", trips, "-o", output, *common, *options
    )


def read_routes(path, network):
    found = Counter(route.get("edges") for route in ElementTree.parse(path).iter("route"))
    return weighted_trips(
        {tuple(network.link_index[e] for e in edges.split()): n for edges, n in found.items()},
        network,
    )


def weighted_trips(found, network):
    offsets = offsets_of(np.array([len(route) for route in found]))
    weights = np.array(list(found.values()), dtype=float)
    return Sequences(np.concatenate(list(found)), offsets, network.links, weights)


def candidates(folder, town):
    """Candidate routes between all entries and exits: each pair is routed once or more."""
    network, trips = town.network, town.trips
    first, last = trips.symbols[trips.offsets[:-1]], trips.symbols[trips.offsets[1:] - 1]
    kind, names, options = "", network.links, ()
    if network.zones is not None:
        first, last = network.tail[first], network.head[last]
        kind, names, options = "Junction", network.junctions, ("--junction-taz",)
    pairs = [(names[a], names[b]) for a in np.unique(first) for b in np.unique(last)]
    pairs = [(a, b) for a, b in pairs if a != b or not kind]
    asked = write_trips(folder / "pool.trips.xml", pairs * -(-POOL_DRAWS // len(pairs)), kind=kind)
    pool = folder / "pool.rou.xml"
    seconds = duarouter(town.net_file, asked, pool, "--weights.random-factor", 3, *options)
    return read_routes(pool, network).to_lists(), seconds


def route_sampler(folder, pool, network, evidence, *options):
    """The routes that routeSampler picks for these counts, and its processor time.

    It never picks a route that passes a count of 0, but takes long to find that out. So those
    routes and counts are left out here.
    """
    links = network.links
    columns = {
        "entered": evidence.volume,
        "departed": evidence.departed,
        "arrived": evidence.arrived,
    }
    counts = {name: dict(zip(links, column, strict=True)) for name, column in columns.items()}
    turns = {}
    if evidence.turns is not None:
        pairs = ((links[a], links[b]) for a, b in evidence.turns)
        turns = dict(zip(pairs, evidence.turn_volume, strict=True))
    routes = (
        f'<route id="{n}" edges="{" ".join(route)}"/>'
        for n, route in enumerate(pool)
        if counts["departed"][route[0]]
        and counts["arrived"][route[-1]]
        and all(map(counts["entered"].get, route))
        and 0 not in map(turns.get, pairwise(route))
    )
    edges = (
        f'<edge id="{link}" {given}/>'
        for link in links
        if (given := " ".join(f'{n}="{c[link]:.0f}"' for n, c in counts.items() if c[link] > 0))
    )
    hour = ('<interval id="hour" begin="0" end="3600">', "</interval>")
    options += ("-r", write(folder / "candidates.rou.xml", "routes", routes))
    options += ("-d", write(folder / "edges.dat.xml", "data", edges, within=hour))
    if turns:
        rows = (
            f'<edgeRelation from="{a}" to="{b}" count="{n:.0f}"/>'
            for (a, b), n in turns.items()
            if n > 0
        )
        options += ("-t", write(folder / "turns.dat.xml", "data", rows, within=hour))
    options += ("--depart-attribute", "departed", "--arrival-attribute", "arrived")
    seconds = run(folder, "routeSampler.py", "-o", "sampled.rou.xml", *options)
    return read_routes(folder / "sampled.rou.xml", network), seconds
