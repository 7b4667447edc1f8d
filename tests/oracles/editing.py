"""A network and its counts as plain dictionaries by id, and seeded random ones."""

import math
from dataclasses import fields

import numpy as np

from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

AWKWARD = [
    "007",
    "null",
    "Töölö",
    'a"b',
    "<b>",
    "x\u00a0y",
    "\ufeff",
    "=1+1",
    " ",
    "\n",
    "😀",
    "A",
    "A-B",
]


def random_network(rng, *, complete=False):
    """With loops and parallel links. Unless it is `complete`, any optional column may be absent."""
    junctions, links = int(rng.integers(1, 7)), int(rng.integers(0, 12))

    def maybe(value):
        return value if complete or rng.random() < 0.6 else None

    def counts(size):
        values = rng.random(size) * 10.0 ** rng.integers(-3, 9)
        return np.where(rng.random(size) < 0.3, np.nan, values)

    def some(turns):
        return turns[rng.random(len(turns)) < 0.7]

    ends = {
        "tail": rng.integers(junctions, size=links),
        "head": rng.integers(junctions, size=links),
    }
    names = {
        "junctions": tuple(AWKWARD[one] for one in rng.permutation(len(AWKWARD))[:junctions]),
        "links": tuple(AWKWARD[one] for one in rng.permutation(len(AWKWARD))[:links]),
    }
    network = Network(
        **names,
        **ends,
        xy=maybe(rng.normal(0, 500, (junctions, 2))),
        crs=maybe("EPSG:3067"),
        bends=maybe(tuple(rng.normal(0, 500, (rng.integers(3), 2)) for _ in range(links))),
        streets=maybe(tuple(AWKWARD[one] for one in rng.integers(len(AWKWARD), size=links))),
        seconds=maybe(1 + 99 * rng.random(links)),
        turns=maybe(some(Network(**names, **ends).allowed_turns)),
        zones=maybe(rng.random(junctions) < 0.5),
    )
    periods = []
    for period in range(rng.integers(complete, 3)):
        turns = maybe(some(network.allowed_turns))
        by_turn = () if turns is None else ("turn_volume", "turn_share")
        periods.append(
            StreetCounts(
                period=AWKWARD[period],
                volume=counts(links),
                turns=turns,
                **{kind: maybe(counts(links)) for kind in ("departed", "arrived")},
                **{kind: maybe(counts(junctions)) for kind in ("entries", "exits")},
                **{kind: maybe(counts(len(turns))) for kind in by_turn},
            )
        )
    return network, tuple(periods)


def plain(value):
    """Every field as lists, so that `==` compares all of them, with shapes and NaN."""
    if isinstance(value, Network | StreetCounts):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return value.dtype.kind, value.shape, repr(value.tolist())
    return [plain(part) for part in value] if isinstance(value, tuple) else value


def known_counts(network, periods):
    """Every count that is known, by period, kind and the ids of its place."""
    found = {}
    for counts in periods:
        turns = [] if counts.turns is None else counts.turns.tolist()
        places = {
            ("volume", "departed", "arrived"): [(link,) for link in network.links],
            ("entries", "exits"): [(junction,) for junction in network.junctions],
            ("turn_volume", "turn_share"): [(network.links[a], network.links[b]) for a, b in turns],
        }
        for kinds, names in places.items():
            for kind in kinds:
                if (column := getattr(counts, kind)) is not None:
                    for place, value in zip(names, column.tolist(), strict=True):
                        if not math.isnan(value):
                            found[counts.period, kind, *place] = value
    return found
