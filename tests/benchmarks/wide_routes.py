"""Each route feature at a usual size and at ten times that: `python -m benchmarks wide_routes`.

A row is of the larger size. It gives the growth in time, and the longest that the work went without
reporting progress. Each feature runs once, in order, and finds the tables that earlier ones left.
"""

from functools import partial

import numpy as np
from scipy.spatial import Delaunay

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.routes.network import Network
from veilflow.core.routes.scenarios.flows import link_flows
from veilflow.core.routes.simulation import drive_to_destinations
from veilflow.core.routes.street_counts import StreetCounts

from benchmarks.harness import Row, measure, with_silence
from benchmarks.route_inputs import site

LINKS, PAGES, DRIVERS = 1_000, 1_000, 20_000
# Factorising a plane graph takes size to the power 1.5. Shorter times than this are mostly noise.
MOST_GROWTH, LEAST_SECONDS = 10**1.5, 0.01


def town(links):
    """Two-way streets between scattered junctions, a tenth of them fast, with their trips."""
    random = np.random.default_rng(7)
    xy = random.uniform(0, 50 * np.sqrt(links), (links // 4, 2))
    corners = Delaunay(xy).simplices
    ends = np.unique(np.sort([corners.ravel(), np.roll(corners, 1, 1).ravel()], axis=0), axis=1)
    metres = np.hypot(*(xy[ends[0]] - xy[ends[1]]).T)
    kept = np.argsort(metres * random.uniform(0.5, 1.5, len(metres)))[: links // 2]
    seconds = metres[kept] / np.where(random.random(len(kept)) < 0.1, 17, 8)
    network = Network(
        junctions=tuple(f"j{n}" for n in range(len(xy))),
        links=tuple(map(str, range(links))),
        tail=ends[:, kept].ravel(),
        head=ends[::-1, kept].ravel(),
        xy=xy,
        seconds=np.tile(seconds, 2),
    )
    # Trips grow in length as in number, so that their steps grow as the links do.
    trips = drive_to_destinations(network, round(DRIVERS * np.sqrt(links / LINKS)), seed=7)
    return Dataset(name="town", network=network, sequences=trips)


def with_counts(data, missing=0.0):
    """The town with only its streets' volumes and its junctions' entries and exits."""
    network = data.network
    volume, first, last = link_flows(veilflow.automaton_of(data, model="local"), network)
    volume[np.random.default_rng(7).random(len(volume)) < missing] = np.nan
    counts = StreetCounts(
        volume=volume,
        entries=np.bincount(network.tail, first, len(network.junctions)),
        exits=np.bincount(network.head, last, len(network.junctions)),
    )
    return Dataset(name="town", network=network, periods=(counts,))


def web(pages):
    return Dataset(name="site", counters=site(pages, sessions=30 * pages, links=20, clicks=5))


def busiest(data, number, **model):
    automaton = veilflow.automaton_of(data, **model)
    return [automaton.symbols[x] for x in np.argsort(-automaton.expected)[:number]]


def mined(data, **options):
    return veilflow.mine_routes(data, **{"support": 0.02, **options})


def through(data, **model):
    return mined(data, through=busiest(data, 1, **model)[0], **model)


def selected(data, **model):
    return veilflow.select_link(data, [busiest(data, 20, **model)], **model)


def explained(data, **model):
    return veilflow.explain(data, busiest(data, 2, **model), support=0.02, **model)


def closed(data, **model):
    return veilflow.what_if(data, close=busiest(data, 1, **model), **model)


def simulated(data, drivers, **model):
    trips = round(veilflow.automaton_of(data, **model).trips)
    return veilflow.simulate(data, trips=trips, drivers=drivers, **model).sequences


ANYWHERE = {
    "routes view": mined,
    **{
        f"{show} view": partial(mined, show=show, limit=100_000)
        for show in ("all", "closed", "maximal")
    },
    "routes through a place": through,
    "min_gap = 2": partial(mined, min_gap=2, alpha2=1),
    "max_gap = 0": partial(mined, max_gap=0),
    "max_gap = 2": partial(mined, max_gap=2),
    "χ²": partial(mined, dependence="chi2"),
    "select-link": selected,
    "matrix": veilflow.trip_matrix,
    "why not listed": explained,
    "threshold curves": partial(veilflow.threshold_curves, support=0.02),
    "billboards": veilflow.billboards,
    "billboard pairs": veilflow.billboard_pairs,
    "simulation by junctions": partial(simulated, drivers="junctions"),
}
ON_ROADS = {**ANYWHERE, "what-if": closed}


def watched(work, data):
    """The result, its cost, and the longest time without a report."""
    (result, silence), cost = measure(partial(with_silence, work, data), budget=0)
    return result, cost, silence


def feature_rows(work, features, sizes, **model):
    for name, feature in features.items():
        job = partial(feature, **model)
        (_, usual, _), (result, large, silence) = (watched(job, data) for data in sizes)
        rows = f", {len(result):,} rows" if hasattr(result, "__len__") else ""
        yield Row(
            work=work,
            case=f"{name}{rows}: {large.seconds / usual.seconds:.1f}× the time of a tenth, "
            f"silent for {silence:.1f} s",
            ours=large,
            most_seconds=MOST_GROWTH * max(usual.seconds, LEAST_SECONDS),
        )


def town_rows():
    driven, work = (town(LINKS), town(10 * LINKS)), f"{10 * LINKS:,} links"
    fitting = {"building the model": veilflow.automaton_of}
    yield from feature_rows(f"{work}, trips", fitting | {"what-if": closed}, driven, model="local")
    gappy = [with_counts(data, missing=0.3) for data in driven]
    yield from feature_rows(work, {"completing 30% of the counts": veilflow.survey_of}, gappy)
    counted = list(map(with_counts, driven))
    driving = {"simulation with destinations": partial(simulated, drivers="destinations")}
    features = fitting | ON_ROADS
    yield from feature_rows(f"{work}, turns only", features | driving, counted, model="local")
    yield from feature_rows(f"{work}, destinations", features, counted)


def site_rows():
    yield from feature_rows(f"{10 * PAGES:,} pages", ANYWHERE, [web(PAGES), web(10 * PAGES)])


def rows():
    yield from site_rows()
    yield from town_rows()
