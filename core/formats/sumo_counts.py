"""SUMO's edgeData, laneData and edgeRelation files, and jtrrouter's turn files."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from veilflow.core.formats.gathering import REST, Count, Kind
from veilflow.core.formats.link_lists import network_of_turns
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.periods import Period, between
from veilflow.core.formats.relations import Relation, turn_counts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.xml_elements import Element, elements, root_tag

_ROOTS = {"meandata", "data", "edgeRelations", "turns"}
_AMOUNTS = ("count", "entered", "left", "departed", "arrived")
_SHARES = ("ratio", "probability")
_OF_EDGES: tuple[Kind, ...] = ("volume", "departed", "arrived")
# The share of trips that may be crossing a junction when a run stops.
_WITHIN_JUNCTIONS = 0.02
_COUNTED = re.compile(
    rf"<(edge|lane|edgeRelation|toEdge)\s[^>]*\b({'|'.join(_AMOUNTS + _SHARES)})\s*="
)


@dataclass
class _Edge:
    """An edge's amounts in one interval, and whether they are sums over its lanes."""

    id: str
    line: int
    period: Period
    amounts: dict[str, float]
    by_lane: bool = False


@dataclass
class _File:
    source: Source
    edges: list[_Edge] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)


def recognise(source: Source) -> bool:
    root = root_tag(source)
    # A simulation's first intervals may be empty.
    is_blank = root == "meandata" and "<edge" not in source.sample
    return is_blank or (root in _ROOTS and _COUNTED.search(source.sample) is not None)


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    files = [_parse(source) for source in sources]
    if not any(file.edges or file.relations for file in files):
        raise sources[0].error("no edge or edgeRelation in it has a count.")
    return Parts(join=partial(_join, files))


def _parse(source: Source) -> _File:
    file, period, start = _File(source), Period(), ""
    edges: list[_Edge] = []
    for element in elements(source):
        tag = element.tag
        if tag == "interval":
            period = _interval(element)
        elif tag == "edge":
            edges.append(_Edge(element.required("id"), element.line, period, _amounts(element)))
        elif tag == "lane" and edges and (edges[-1].by_lane or not edges[-1].amounts):
            edges[-1].by_lane = True
            for name, amount in _amounts(element).items():
                edges[-1].amounts[name] = edges[-1].amounts.get(name, 0) + amount
        elif tag == "fromEdge":
            start = element.required("id")
        elif tag == "toEdge":
            file.relations += _relations(element, period, (start, element.required("id")))
        elif tag == "edgeRelation":
            via = element.attributes.get("via", "").split()
            path = (element.required("from"), *via, element.required("to"))
            file.relations += _relations(element, period, path)
    # Edges within junctions start with a colon.
    file.edges = [edge for edge in edges if edge.amounts and not edge.id.startswith(":")]
    return file


def _amounts(element: Element) -> dict[str, float]:
    return {name: element.amount(name) for name in _AMOUNTS if name in element.attributes}


def _relations(element: Element, period: Period, path: tuple[str, ...]) -> Iterator[Relation]:
    """A count says more than a share, so a relation with both gives its count."""
    for name in ("count", "entered", *_SHARES):
        if name in element.attributes:
            kind: Kind = "turn_share" if name in _SHARES else "turn_volume"
            yield Relation(element.line, period, kind, path, element.amount(name))
            return


def _interval(element: Element) -> Period:
    if not {"begin", "end"} <= element.attributes.keys():
        return Period()
    begin, end = element.seconds("begin"), element.seconds("end")
    if end < begin:
        raise element.invalid("end", "later than its begin")
    return between(begin, end)


def _join(files: Sequence[_File], ground: Ground) -> Parts:
    lookup, built = ground.lookup, None
    if not lookup:
        if ground.has_trips:
            for file in files:
                file.source.note("not used, as counts need the network (.net.xml).")
            return Parts()
        turning = [file for file in files if file.relations]
        if not turning:
            raise files[0].source.error(
                "edge counts do not say how the edges join. Open them with their .net.xml."
            )
        built = network_of_turns(
            turn for file in turning for relation in file.relations for turn in relation.steps
        )
        lookup = Lookup(built)
        turning[0].source.note(
            "without the .net.xml there is no map, and edges join only where a relation says so."
        )
    # edgeData and laneData of one run count the same vehicles.
    whole = {(edge.id, edge.period) for file in files for edge in file.edges if not edge.by_lane}
    counts: list[Count] = []
    for file in files:
        misses = Misses(file.source)
        known = []
        for edge in file.edges:
            if edge.id in lookup.network.link_index:
                known.append(edge)
            else:
                misses.add(edge.id, edge.line)
        turns = turn_counts(file.relations, lookup, misses)
        misses.report(any_placed=bool(known or turns or built))
        counts += turns
        periods = dict.fromkeys(edge.period for edge in known)
        if len(known) < len(lookup.ends) * len(periods) and _is_whole_run(known, lookup):
            file.source.note("its edges carry all traffic, so those that it leaves out have none.")
            counts += [Count(period, kind, REST, 0.0) for period in periods for kind in _OF_EDGES]
        for edge in file.source.paced(known, 0.6, 1):
            if not (edge.by_lane and (edge.id, edge.period) in whole):
                counts += _edge_counts(edge, lookup.network.link_index[edge.id])
    return Parts(network=built, counts=_as_fractions(counts, files))


def _is_whole_run(edges: Sequence[_Edge], lookup: Lookup) -> bool:
    """Whether what leaves the listed edges enters listed ones, so that no other has traffic.

    SUMO may leave out the empty edges. It may also be asked for a few edges, which fail this test.
    """
    gaps: dict[str, float] = defaultdict(float)
    for edge in edges:
        if not edge.amounts.keys() >= {"entered", "left", "departed", "arrived"}:
            return False
        start, end = lookup.ends[lookup.network.link_index[edge.id]]
        gaps[start] -= edge.amounts["entered"]
        gaps[end] += edge.amounts["left"]
    trips = sum(edge.amounts["departed"] for edge in edges)
    return sum(map(abs, gaps.values())) < _WITHIN_JUNCTIONS * trips


def _edge_counts(edge: _Edge, link: int) -> Iterator[Count]:
    if not math.isnan(volume := _volume(edge.amounts)):
        yield Count(edge.period, "volume", link, volume)
    for kind in ("departed", "arrived"):
        if kind in edge.amounts:
            yield Count(edge.period, kind, link, edge.amounts[kind])


def _volume(amounts: Mapping[str, float]) -> float:
    """`entered` lacks the vehicles that start on the edge, and `left` those that end on it."""
    if "entered" in amounts:
        return amounts["entered"] + amounts.get("departed", 0)
    if "count" in amounts:
        return amounts["count"]
    return amounts.get("left", math.nan) + amounts.get("arrived", 0)


def _as_fractions(counts: list[Count], files: Sequence[_File]) -> list[Count]:
    """Shares of one edge that add up to more than 1 are weights, as they are to jtrrouter."""
    totals: dict[tuple[Period, int], float] = defaultdict(float)
    shares = [
        (row, (count.period, count.at[0]))
        for row, count in enumerate(counts)
        if count.kind == "turn_share" and isinstance(count.at, tuple)
    ]
    for row, origin in shares:
        totals[origin] += counts[row].value
    for row, origin in shares:
        counts[row] = counts[row]._replace(value=counts[row].value / max(totals[origin], 1))
    if max(totals.values(), default=0) > 1.02:
        source = next(f.source for f in files if any(r.kind == "turn_share" for r in f.relations))
        source.note("where an edge's turn ratios add up to more than 1, they were scaled to 1.")
    return counts
