"""What is known about the traffic on each link of a network, and how it is known."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts


class Status(IntEnum):
    """Where a link's volume comes from."""

    COUNTED = 0
    INFERRED = 1
    ESTIMATED = 2
    ADJUSTED = 3
    UNKNOWN = 4

    @property
    def label(self) -> str:
        how = {Status.INFERRED: " by conservation", Status.ADJUSTED: " by balancing"}
        return self.name.lower() + how.get(self, "")


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey:
    """NaN is unknown throughout. `measured` holds the counts as they were taken.

    For each link: `volume`, its `status`, and the trips that start (`entries`) and end (`exits`)
    on it. For each junction, before any balancing: `imbalance`, what arrives less what leaves, and
    `throughput`, the larger of the two. `gates` says where entries and exits come from.
    `known_traffic` is the share of all link volume that is counted or inferred.

    `counters` are complete and ready to mine; `fitted` are the same with turns fitted at each
    junction, where none were counted. Without counters, `obstacle` says what is missing.
    """

    network: Network
    measured: StreetCounts
    volume: Floats
    status: Ints
    entries: Floats
    exits: Floats
    imbalance: Floats
    throughput: Floats
    gates: str = ""
    known_traffic: float = np.nan
    counters: Counters | None = None
    fitted: Counters | None = None
    obstacle: str | None = None
    notices: tuple[str, ...] = ()

    @property
    def trips(self) -> float:
        """The mean of the entries and the exits."""
        return float(self.entries.sum() + self.exits.sum()) / 2

    @cached_property
    def coverage(self) -> dict[Status, int]:
        """How many links have each status."""
        links = np.bincount(self.status, minlength=len(Status))
        return dict(zip(Status, links.tolist(), strict=True))

    @property
    def junction_entries(self) -> Floats:
        return sum_by(self.network.tail, self.entries, len(self.network.junctions))

    @property
    def junction_exits(self) -> Floats:
        return sum_by(self.network.head, self.exits, len(self.network.junctions))


def blocked(network: Network, measured: StreetCounts, obstacle: str) -> Survey:
    """A survey that holds nothing but what was measured."""
    links, junctions = np.full(len(network.links), np.nan), np.full(len(network.junctions), np.nan)
    return Survey(
        network=network,
        measured=measured,
        volume=measured.volume,
        status=np.where(np.isnan(measured.volume), Status.UNKNOWN, Status.COUNTED),
        entries=links,
        exits=links,
        imbalance=junctions,
        throughput=junctions,
        obstacle=obstacle,
    )
