"""The rules that put a count on links: by id, by street name or by position."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.nearest_links import NEAR, NearestLinks
from veilflow.core.formats.periods import Period
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import heading_key, quoted, standard_cell
from veilflow.core.formats.totals import is_total
from veilflow.core.results import counted
from veilflow.core.routes.streets import REVERSE_SUFFIX, Drawn

_COMPASS = {
    spelling: (math.sin(turn * math.pi / 4), math.cos(turn * math.pi / 4))
    for turn, (short, name) in enumerate(
        zip(
            ("n", "ne", "e", "se", "s", "sw", "w", "nw"),
            ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"),
            strict=True,
        )
    )
    for spelling in (short, f"{short}b", name, f"{name}bound")
}
_ALONG = dict.fromkeys(("forward", "forwards", "fwd", "f", "ft", "ab", "1", "+"), True)
_ALONG |= dict.fromkeys(("backward", "backwards", "reverse", "rev", "tf", "ba", "-1", "-"), False)
_BOTH = {"", "both", "bothdirections", "total", "all", "twoway", "2way", "combined"}
_RULES = {
    "split": "{} had no direction, so each direction of a two-way street got half.",
    "name": "{} named a street, and went to every link with that name.",
    "point": "{} went to the nearest link.",
    "mean": "{} fell on a link that has another, and the link got their mean.",
}

Rule = Literal["split", "name", "point", "mean"]
# Along or against the drawing order, towards a point of the compass, or both ways.
_Direction = bool | tuple[float, float] | None


class LinkCount(NamedTuple):
    """A count at the link or line `name`, on the street `name`, or at a longitude and latitude.

    `drawn` is given where the links are known already.
    """

    line: int
    by: Literal["id", "name", "point"]
    name: str
    value: float
    direction: str = ""
    period: Period = Period()
    point: tuple[float, float] | None = None
    drawn: Drawn | None = None


class _UnplacedError(Exception):
    """Says why, in words that follow the count's name."""


@lru_cache(100)
def is_two_way(direction: str) -> bool:
    return direction not in _ALONG and (heading_key(direction) in _BOTH or is_total(direction))


def drawn_as(lookup: Lookup, name: str) -> Drawn:
    """The links of the way or link with this id, in both directions."""
    name = name.removesuffix(REVERSE_SUFFIX)
    for way in (name, name.removeprefix("way/"), f"way/{name}", standard_cell(name)):
        if way in lookup.ways:
            return lookup.ways[way]
    index = lookup.network.link_index
    name = name if name in index else standard_cell(name) or name
    ids = ((name, True), (name + REVERSE_SUFFIX, False))
    return [(index[link], along) for link, along in ids if link in index]


def link_volumes(source: Source, rows: Sequence[LinkCount], lookup: Lookup) -> list[Count]:
    placer = _Placer(source, lookup, any(row.name.endswith(REVERSE_SUFFIX) for row in rows))
    misses = Misses(source)
    rules: Counter[Rule] = Counter()
    found: dict[tuple[Period, int], dict[object, list[float]]] = defaultdict(dict)
    for row in source.paced(rows, 0.6, 0.9):
        try:
            shares = placer.shares(row)
        except _UnplacedError as cause:
            misses.add(row.name, row.line, str(cause))
            continue
        if row.by != "id":
            rules[row.by] += 1
        rules["split"] += min(shares.values()) < 1
        for link, share in shares.items():
            place = row.point or row.name
            found[row.period, link].setdefault(place, []).append(share * row.value)
    misses.report(any_placed=bool(found))
    counts = []
    for (period, link), places in source.paced(found.items(), 0.9, 1):
        # Places on one link saw the same traffic, and rows of one place saw parts of it.
        known = [values for values in places.values() if not math.isnan(sum(values))]
        rules["mean"] += max(len(known) - 1, 0)
        counts += [Count(period, "volume", link, v / len(known)) for v in _parts(known)]
    for rule, number in (+rules).items():
        source.note(_RULES[rule].format(counted(number, "count")))
    return counts


def _parts(places: list[list[float]]) -> Iterable[float]:
    """One place's rows stay apart, so that their adding up is reported."""
    return places[0] if len(places) == 1 else [sum(map(sum, places))] * bool(places)


class _Placer:
    """`names_reverses` says that some ids end in `:rev`, so that the others mean forward."""

    def __init__(self, source: Source, lookup: Lookup, names_reverses: bool) -> None:
        self.source, self.lookup, self.names_reverses = source, lookup, names_reverses
        self._known: dict[object, dict[int, float]] = {}

    def shares(self, row: LinkCount) -> dict[int, float]:
        """The part of the row's count that each link gets."""
        key = (row.name, row.point, row.direction, *(row.drawn or ()))
        if key not in self._known:
            links = self._links(row, self._direction(row))
            if not links:
                raise _UnplacedError("has no link in that direction")
            self._known[key] = {link: 0.5 if self._reverses(link) & links else 1 for link in links}
        return self._known[key]

    def _direction(self, row: LinkCount) -> _Direction:
        word = row.direction and heading_key(row.direction)
        if (along := _ALONG.get(row.direction, _ALONG.get(word))) is not None:
            return along
        if word in _COMPASS:
            return _COMPASS[word]
        if not is_two_way(row.direction):
            raise self.source.error(
                f"the direction {quoted(row.direction)} is none of forward, backward, both and "
                "the points of the compass.",
                row.line,
            )
        if row.by == "id" and self.names_reverses:
            return not row.name.endswith(REVERSE_SUFFIX)
        return None

    def _links(self, row: LinkCount, direction: _Direction) -> set[int]:
        if row.by == "id":
            return self._of_line(row.drawn or drawn_as(self.lookup, row.name), direction)
        if isinstance(direction, bool):
            raise _UnplacedError("needs a point of the compass for its direction")
        if row.point:
            return self._nearest(row.point, direction)
        if not (links := set(self.lookup.street(row.name))):
            raise _UnplacedError("is not in the network")
        if direction:
            return {link for link in links if self._headings[link] @ direction > 0}
        one_way = [link for link in links if not self._reverses(link) & links]
        if len(one_way) > 1 and self.lookup.network.xy is not None:
            headings = self._headings[one_way]
            if np.hypot(*headings.sum(axis=0)) < 0.5 * np.hypot(*headings.T).sum():
                raise _UnplacedError(
                    "has one-way links in opposite directions, so needs a direction"
                )
        return links

    def _of_line(self, drawn: Drawn, direction: _Direction) -> set[int]:
        if not drawn:
            raise _UnplacedError("is not in the network")
        # A link of its own has one direction, whatever the table calls it.
        if direction is None or (len(drawn) == 1 and not self.lookup.ways):
            return {link for link, _ in drawn}
        if isinstance(direction, tuple):
            ahead = sum(self._headings[link] @ direction * (2 * along - 1) for link, along in drawn)
            direction = bool(ahead > 0)
        return {link for link, along in drawn if along == direction}

    def _nearest(
        self, lonlat: tuple[float, float], direction: tuple[float, float] | None
    ) -> set[int]:
        if self.lookup.network.crs is None:
            raise self.source.error("the network is not placed on the earth, so points cannot be.")
        if (link := self._streets.nearest(lonlat, direction)) is None:
            raise _UnplacedError(f"is over {NEAR:g} m from every street")
        return {link} if direction else {link} | self._reverses(link)

    def _reverses(self, link: int) -> set[int]:
        start, end = self.lookup.ends[link]
        return set(self.lookup.between.get((end, start), ())) - {link}

    @cached_property
    def _headings(self) -> Floats:
        network = self.lookup.network
        if network.xy is None:
            raise self.source.error("points of the compass need a network with coordinates.")
        return network.xy[network.head] - network.xy[network.tail]

    @cached_property
    def _streets(self) -> NearestLinks:
        return NearestLinks(self.lookup.network)
