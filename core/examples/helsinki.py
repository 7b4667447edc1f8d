"""Central Helsinki: real streets, simulated drivers."""

import gzip
import json
from importlib.resources import files

import numpy as np

from veilflow.core.dataset import Dataset
from veilflow.core.routes.network import Network
from veilflow.core.routes.simulation import drive_to_destinations

STREET_FILE = "helsinki.json.gz"
CREDIT = "© OpenStreetMap contributors, ODbL"
TRIPS = 20_000


def helsinki() -> Dataset:
    """The streets of central Helsinki with 20,000 simulated trips, the same on every call."""
    network = helsinki_streets()
    return Dataset(
        name="Central Helsinki",
        network=network,
        sequences=drive_to_destinations(network, TRIPS, seed=1),
        about=(
            f"Real streets with {TRIPS:,} simulated trips: each driver takes a near-fastest route "
            f"to a destination. Map data {CREDIT}."
        ),
        simulated=True,
    )


def helsinki_streets() -> Network:
    """The network that `build_helsinki` wrote."""
    stored = json.loads(gzip.decompress((files(__package__) / STREET_FILE).read_bytes()))
    return Network(
        junctions=tuple(stored["junctions"]),
        links=tuple(stored["links"]),
        tail=np.array(stored["tail"]),
        head=np.array(stored["head"]),
        xy=np.array(stored["xy"]),
        crs=stored["crs"],
        bends=tuple(np.array(points).reshape(-1, 2) for points in stored["bends"]),
        streets=tuple(stored["streets"]),
        seconds=np.array(stored["seconds"]),
        turns=np.array(stored["turns"]),
    )
