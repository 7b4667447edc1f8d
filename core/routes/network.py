"""A road network: junctions, directed links, geometry and names."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, ranges, sum_by


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    """Link `i`, named `links[i]`, runs from junction `tail[i]` to junction `head[i]`.

    `xy` holds each junction's position on a plane (x east, y north, in metres where the source
    has units) and `crs` says which plane, as a string that PROJ reads. `bends[i]` holds the points
    between link `i`'s two junctions. `streets[i]` is its street's name, or "". `seconds[i]` is its
    free-flow travel time. `turns` lists the allowed (link, next link) pairs; None allows all.
    `zones` marks the junctions where trips may start and end, if the source says so.
    """

    junctions: tuple[str, ...]
    links: tuple[str, ...]
    tail: Ints
    head: Ints
    xy: Floats | None = None
    crs: str | None = None
    bends: tuple[Floats, ...] | None = None
    streets: tuple[str, ...] | None = None
    seconds: Floats | None = None
    turns: Ints | None = None
    zones: Bools | None = None

    @cached_property
    def link_index(self) -> dict[str, int]:
        return {link: index for index, link in enumerate(self.links)}

    @cached_property
    def allowed_turns(self) -> Ints:
        """Every allowed (link, next link) pair, as an array of two columns."""
        if self.turns is not None:
            return self.turns
        return np.column_stack(meeting_pairs(self.head, self.tail, len(self.junctions)))

    @cached_property
    def streets_at(self) -> list[set[str]]:
        """The names of the streets that meet at each junction."""
        meeting: list[set[str]] = [set() for _ in self.junctions]
        for street, tail, head in zip(self.streets or (), self.tail, self.head, strict=False):
            if street:
                meeting[tail].add(street)
                meeting[head].add(street)
        return meeting

    def meet(self, turns: Ints) -> Bools:
        """For each (link, next link) pair, whether the second starts where the first ends."""
        meeting: Bools = self.head[turns[:, 0]] == self.tail[turns[:, 1]]
        return meeting

    def with_counted(self, turns: Ints, volume: Floats) -> tuple["Network", Ints, Floats]:
        """The network with each turn that has traffic allowed, whatever the map says; all its
        turns; and their volumes, with 0 for those not given."""
        scale = [len(self.links), 1]
        codes = np.union1d(self.allowed_turns @ scale, turns[volume > 0] @ scale)
        every = np.column_stack(np.divmod(codes, len(self.links)))
        known = np.isin(turns @ scale, codes)
        volume = sum_by(codes.searchsorted(turns[known] @ scale), volume[known], len(codes))
        widened = len(every) > len(self.allowed_turns)
        return replace(self, turns=every) if widened else self, every, volume

    def polyline(self, link: int) -> Floats:
        """The points of a link from its tail to its head. The network must have coordinates."""
        assert self.xy is not None
        bends = () if self.bends is None else self.bends[link]
        return np.array([self.xy[self.tail[link]], *bends, self.xy[self.head[link]]])


def meeting_pairs(ends: Ints, starts: Ints, places: int) -> tuple[Ints, Ints]:
    """All index pairs (i, j) with `ends[i] == starts[j]`, ordered by i."""
    leaving = np.bincount(starts, minlength=places)
    by_start = np.argsort(starts, kind="stable")
    second = by_start[ranges(offsets_of(leaving)[ends], leaving[ends])]
    return np.repeat(np.arange(len(ends)), leaving[ends]), second
