"""Edits of a network and its counts. Each gives a new draft, and leaves the old one as it was.

Junctions and links are given by number. What an edit adds comes last. No edit invents a count:
what is new is not known, and what is removed takes its counts along.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count, product
from string import ascii_uppercase
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.errors import InputError
from veilflow.core.parameters import Number
from veilflow.core.routes.drafts import (
    GATE_COUNTS,
    NO_LINK,
    Draft,
    with_junction,
    with_link,
    with_turns,
    without_junction,
    without_links,
)
from veilflow.core.routes.gates import link_lengths
from veilflow.core.routes.nearness import Point, distances_along, link_between, links_at, nearest_on
from veilflow.core.routes.street_counts import StreetCounts

COUNT = Number(name="A count", label="Count", help="", high=1e12, share=False)
COORDINATE = Number(name="A coordinate", label="", help="", low=-1e9, high=1e9, share=False)
# 30 km/h, for a street in a network whose own streets suggest no pace.
_SECONDS_A_METRE = 0.12
_BY_LINK = {"entries": "departed", "exits": "arrived"}


def add_junction(draft: Draft, point: Point) -> Draft:
    """Junctions are lettered A to Z, then AA, AB and so on."""
    letters = ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
    return with_junction(draft, _unused(letters, draft.network.junctions), _checked(point))


def move_junction(draft: Draft, junction: int, point: Point) -> Draft:
    """Its streets stretch with it and keep their speed."""
    network, xy, bends = draft.network, draft.xy.copy(), list(draft.bends)
    xy[junction] = _checked(point)
    shift = xy - draft.xy
    for link in links_at(draft.network, junction):
        along = distances_along(network.polyline(link))
        share = (along[1:-1] / (along[-1] or 1))[:, None]
        pull = (1 - share) * shift[network.tail[link]] + share * shift[network.head[link]]
        bends[link] = bends[link] + pull
    moved = draft.changed(xy=xy, bends=tuple(bends))
    if network.seconds is None:
        return moved
    seconds = network.seconds.copy()
    for link in links_at(draft.network, junction):
        before, after = (distances_along(one.network.polyline(link))[-1] for one in (draft, moved))
        seconds[link] *= after / before if before and after else 1
    return moved.changed(seconds=seconds)


def remove_junction(draft: Draft, junction: int) -> Draft:
    """Its streets go with it."""
    draft = set_gate(draft, junction, is_gate=False)
    return without_junction(without_links(draft, links_at(draft.network, junction)), junction)


def set_gate(draft: Draft, junction: int, *, is_gate: bool) -> Draft:
    """A gate is where trips start and end. One that is unmarked loses its entries and exits."""
    zones = draft.gates.copy()
    zones[junction] = is_gate
    draft = draft.changed(zones=zones if zones.any() else None)
    for period, kind in () if is_gate else product(range(len(draft.periods)), GATE_COUNTS):
        draft = _counted(draft, period, kind, junction, None, len(zones))
    return draft


def add_street(draft: Draft, tail: int, head: int, *, two_way: bool = True) -> Draft:
    """A straight street, as fast as the network's median one. Every turn at its ends is allowed."""
    network = draft.network
    if tail == head:
        raise InputError("A street needs two different junctions.")
    if link_between(network, tail, head) is not None:
        first, second = network.junctions[tail], network.junctions[head]
        raise InputError(f"There is a street between {first} and {second} already.")
    seconds = _pace(draft) * math.dist(draft.xy[tail], draft.xy[head])
    draft = _joined_up(_add_link(draft, tail, head, np.empty((0, 2)), "", seconds))
    return make_two_way(draft, len(network.links)) if two_way else draft


def remove_street(draft: Draft, link: int) -> Draft:
    """Both its directions go. Its junctions stay."""
    return without_links(draft, draft.sides(link))


def make_one_way(draft: Draft, link: int) -> Draft:
    """The street keeps this link's direction only."""
    return without_links(draft, draft.sides(link)[1:])


def make_two_way(draft: Draft, link: int) -> Draft:
    if draft.opposite[link] != NO_LINK:
        return draft
    network = draft.network
    seconds = math.nan if network.seconds is None else network.seconds[link]
    ends = int(network.head[link]), int(network.tail[link])
    return _joined_up(
        _add_link(draft, *ends, draft.bends[link][::-1], draft.streets[link], seconds)
    )


def reverse(draft: Draft, link: int) -> Draft:
    """The street runs against this link's direction only."""
    return without_links(make_two_way(draft, link), [link])


def name_street(draft: Draft, link: int, name: str) -> Draft:
    streets = list(draft.streets)
    for side in draft.sides(link):
        streets[side] = name.strip()
    return draft.changed(streets=tuple(streets))


def split_street(draft: Draft, link: int, point: Point) -> Draft:
    """Put a junction on the street, as near the point as can be. Both parts keep its counts."""
    sides, junction = draft.sides(link), len(draft.network.junctions)
    draft = add_junction(draft, nearest_on(draft.network.polyline(link), point)[1])
    for side in sides:
        draft = _split_link(draft, side, junction)
    return draft


def set_count(draft: Draft, link: int, vehicles: object, *, period: int = 0) -> Draft:
    """None or blank is a count that is not known."""
    return _counted(draft, period, "volume", link, vehicles, len(draft.network.links))


def set_gate_count(
    draft: Draft, junction: int, kind: str, vehicles: object, *, period: int = 0
) -> Draft:
    """`kind` is "entries" or "exits". The junction becomes a gate."""
    draft = set_gate(draft, junction, is_gate=True)
    # Trip ends that were counted by link move to the junctions, or this one would hide them all.
    by_junction: dict[str, Any] = {
        kind: gate_counts(draft, kind, period=period),
        _BY_LINK[kind]: None,
    }
    draft = _with_period(draft, period, replace(draft.periods[period], **by_junction))
    return _counted(draft, period, kind, junction, vehicles, len(draft.network.junctions))


def gate_counts(draft: Draft, kind: str, *, period: int = 0) -> Floats | None:
    """Each junction's "entries" or "exits": its own count, or else the total of its links'."""
    counts, network = draft.periods[period], draft.network
    own: Floats | None = getattr(counts, kind)
    by_link = getattr(counts, _BY_LINK[kind])
    if own is not None or by_link is None:
        return own
    known, size = ~np.isnan(by_link), len(network.junctions)
    ends = (network.tail if kind == "entries" else network.head)[known]
    return np.where(np.bincount(ends, minlength=size), sum_by(ends, by_link[known], size), np.nan)


def _split_link(draft: Draft, link: int, junction: int) -> Draft:
    """The link ends at the junction, and a new one goes on from there."""
    network, onward = draft.network, len(draft.network.links)
    line, bends = network.polyline(link), draft.bends[link]
    cut, place = nearest_on(line, draft.xy[junction])
    along = distances_along(line)
    share = (along[cut] + math.dist(line[cut], place)) / along[-1] if along[-1] else 0.5
    seconds = math.nan if network.seconds is None else network.seconds[link]
    end, street = int(network.head[link]), draft.streets[link]
    draft = _add_link(draft, junction, end, bends[cut:], street, seconds * (1 - share))

    def handed_on(turns: Ints | None) -> Ints | None:
        return None if turns is None else np.where((turns == link) & [True, False], onward, turns)

    network = draft.network
    # An id that spells out the link's ends must go on doing so.
    tail = int(network.tail[link])
    spelled = network.links[link] == _spelled(draft, tail, end)
    first = _link_id(draft, tail, junction) if spelled else network.links[link]
    network = replace(
        network,
        links=(*network.links[:link], first, *network.links[link + 1 :]),
        head=_with(network.head, link, junction),
        bends=(*draft.bends[:link], bends[:cut], *draft.bends[link + 1 :]),
        seconds=None if network.seconds is None else _with(network.seconds, link, seconds * share),
        turns=handed_on(network.turns),
    )
    periods = tuple(replace(counts, turns=handed_on(counts.turns)) for counts in draft.periods)
    draft = with_turns(Draft(network, periods), np.array([[link, onward]]))
    return replace(draft, periods=tuple(_run_on(counts, link) for counts in draft.periods))


def _run_on(counts: StreetCounts, link: int) -> StreetCounts:
    """All of the link's traffic takes the last turn, onto the last link."""
    volume = counts.volume[link]
    last = {"volume": volume, "departed": 0, "turn_volume": volume, "turn_share": 1}
    changes: dict[str, Any] = {
        kind: _with(getattr(counts, kind), -1, value)
        for kind, value in last.items()
        if getattr(counts, kind) is not None
    }
    if counts.arrived is not None:
        changes["arrived"] = _with(counts.arrived, [link, -1], [0, counts.arrived[link]])
    return replace(counts, **changes)


def _add_link(
    draft: Draft, tail: int, head: int, bends: Floats, street: str, seconds: float
) -> Draft:
    name = _link_id(draft, tail, head)
    return with_link(draft, name, tail, head, bends=bends, street=street, seconds=seconds)


def _joined_up(draft: Draft) -> Draft:
    """Allow every turn onto the last link and off it."""
    tail, head = draft.network.tail, draft.network.head
    last = len(tail) - 1
    onto = {(link, last) for link in np.flatnonzero(head == tail[last]).tolist()}
    off = {(last, link) for link in np.flatnonzero(tail == head[last]).tolist()}
    return with_turns(draft, np.array(sorted(onto | off), dtype=np.int64).reshape(-1, 2))


def _spelled(draft: Draft, tail: int, head: int) -> str:
    return f"{draft.network.junctions[tail]}-{draft.network.junctions[head]}"


def _link_id(draft: Draft, tail: int, head: int) -> str:
    plain = _spelled(draft, tail, head)
    return _unused((f"{plain}#{n}" if n else plain for n in count()), draft.network.links)


def _unused(names: Iterator[str], used: Collection[str]) -> str:
    taken = set(used)
    return next(name for name in names if name not in taken)


def _pace(draft: Draft) -> float:
    seconds = draft.network.seconds
    if seconds is None or not len(seconds):
        return _SECONDS_A_METRE
    lengths = link_lengths(draft.network)
    timed = (lengths > 0) & (seconds > 0)
    return float(np.median(seconds[timed] / lengths[timed])) if timed.any() else _SECONDS_A_METRE


def _checked(point: Point) -> Floats:
    return np.array([COORDINATE.check(value) for value in point])


def _counted(draft: Draft, period: int, kind: str, at: int, vehicles: object, size: int) -> Draft:
    value = math.nan if vehicles in (None, "") else COUNT.check(vehicles)
    column = getattr(draft.periods[period], kind)
    column = _with(np.full(size, np.nan) if column is None else column, at, value)
    # A kind of count with no value left is one that the network does not have.
    is_gone = kind in GATE_COUNTS and np.isnan(column).all()
    changes: dict[str, Any] = {kind: None if is_gone else column}
    return _with_period(draft, period, replace(draft.periods[period], **changes))


def _with_period(draft: Draft, period: int, counts: StreetCounts) -> Draft:
    return replace(draft, periods=(*draft.periods[:period], counts, *draft.periods[period + 1 :]))


def _with(column: Any, at: object, value: object) -> Any:
    changed = column.copy()
    changed[at] = value
    return changed
