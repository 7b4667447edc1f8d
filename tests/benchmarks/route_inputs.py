"""Counters for the benchmarks of the route miner: roads and web graphs, real and generated."""

import numpy as np

import veilflow
from veilflow.core.analysis.counts import counters_of
from veilflow.core.dataset import Dataset
from veilflow.core.examples.helsinki import helsinki
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.network import Network
from veilflow.core.routes.simulation import drive_to_destinations
from veilflow.core.sequences import Sequences

from benchmarks.click_files import sessions_in
from benchmarks.harness import real_data

DRIVERS = 20_000


def grid(side):
    number = np.arange(side * side).reshape(side, side)
    first = np.append(number[:-1], number[:, :-1])
    second = np.append(number[1:], number[:, 1:])
    return Network(
        junctions=tuple(map(str, range(side * side))),
        links=tuple(map(str, range(2 * len(first)))),
        tail=np.append(first, second),
        head=np.append(second, first),
        xy=100.0 * np.column_stack(np.divmod(number.ravel(), side)),
        seconds=np.random.default_rng(0).uniform(6, 14, 2 * len(first)),
    )


def driven(network):
    trips = drive_to_destinations(network, DRIVERS, seed=1)
    return Dataset(name="", network=network, sequences=trips)


def road_counts(data, level):
    return count_trips(data.sequences, level, data.network)


def roads():
    """Names and counters. TNTP gives link flows; the others give trips, which are counted."""
    towns = {"20×20 grid": driven(grid(20)), "Helsinki": helsinki()}
    if real_data():
        acosta = real_data("sumo/bologna-acosta")
        files = acosta / "acosta_buslanes.net.xml", acosta / "acosta.rou.xml.gz"
        towns["Bologna (SUMO)"] = veilflow.read(*files)
        towns["Lima (GMNS)"] = driven(read_folder("roads/gmns/lima").network)
    for name, data in towns.items():
        for level in ("link", "turn"):
            yield f"{name}, {level} counts", road_counts(data, level)
    if real_data():
        yield "Barcelona (TNTP), link counts", counters_of(read_folder("roads/tntp/Barcelona"))


def read_folder(name):
    return veilflow.read(*sorted(real_data(name).iterdir()))


def site(pages, *, sessions=200_000, links=12, clicks=8):
    """Click counts of random surfers. Pages link to others by Zipf's law, and so do search engines.
    A session has `clicks` pages on average."""
    random = np.random.default_rng(0)
    appeal = 1 / np.arange(1, pages + 1)
    appeal /= appeal.sum()
    linked = random.choice(pages, (pages, links), p=appeal)
    lengths = random.geometric(1 / clicks, sessions)
    offsets = np.append(0, np.cumsum(lengths))
    steps = np.empty(offsets[-1], dtype=np.int64)
    steps[offsets[:-1]] = random.choice(pages, sessions, p=appeal)
    for click in range(1, lengths.max()):
        at = offsets[:-1][lengths > click] + click
        steps[at] = linked[steps[at - 1], random.integers(links, size=len(at))]
    return count_trips(Sequences(steps, offsets, tuple(map(str, range(pages)))), "turn")


def sites():
    yield "1,000 generated pages", site(1_000)
    yield "10,000 generated pages", site(10_000)
    if real_data():
        for name, file in (
            ("Wikispeedia", "paths/wikispeedia_finished.ngram.gz"),
            ("BMS2", "spmf/BMS2.txt.gz"),
            ("GOV.UK", "paths/govuk_ga_journeys.csv.gz"),
        ):
            counters = count_trips(sessions_in(real_data("clicks", file)), "turn")
            yield f"{name}, {len(counters.symbols):,} pages", counters


def large():
    town = driven(grid(225))
    for level in ("link", "turn"):
        yield f"{len(town.network.links):,} links, {level} counts", road_counts(town, level)
    yield "100,000 pages", site(100_000, sessions=1_000_000)
