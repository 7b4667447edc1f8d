"""Counts as they were taken on a network's streets in one period: partial, and not balanced."""

from dataclasses import dataclass

from veilflow.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class StreetCounts:
    """NaN is a count that was not taken, and None a kind of count that the source does not have.

    `volume`, `departed` and `arrived` are for each link of the network. `volume` is every vehicle
    that uses the link, with those that start (`departed`) or end (`arrived`) their trip on it.
    `turns` lists (link, next link) pairs, each with a `turn_volume`, or with a `turn_share` of the
    first link's traffic. `entries` and `exits` are for each junction, as a trip table gives them.
    """

    period: str = ""
    volume: Floats
    departed: Floats | None = None
    arrived: Floats | None = None
    turns: Ints | None = None
    turn_volume: Floats | None = None
    turn_share: Floats | None = None
    entries: Floats | None = None
    exits: Floats | None = None
