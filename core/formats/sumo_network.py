"""SUMO networks (.net.xml)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.formats.parameters import MAX_NUMBER, ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted
from veilflow.core.formats.xml_elements import Element, elements, root_tag
from veilflow.core.routes.network import Network

_WITHIN_JUNCTIONS = {"internal", "crossing", "walkingarea"}
# SUMO writes centimetres.
_SAME_POINT = 0.02

Point = tuple[float, float]


@dataclass(frozen=True)
class _Edge:
    element: Element
    lanes: list[Element] = field(default_factory=list)


def recognise(source: Source) -> bool:
    return root_tag(source) == "net"


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    source, *others = sources
    if others:
        raise others[0].error(f"a data set has one network, and {source.name} is one already.")
    edges: dict[str, _Edge] = {}
    positions: dict[str, Point] = {}
    connections: list[tuple[str, str]] = []
    origin, crs = (0.0, 0.0), None
    edge = None
    for element in elements(source):
        tag, attributes = element.tag, element.attributes
        if tag == "lane" and edge:
            edge.lanes.append(element)
        elif tag == "edge":
            edge = None if attributes.get("function") in _WITHIN_JUNCTIONS else _Edge(element)
            if edge and edges.setdefault(element.required("id"), edge) is not edge:
                raise source.error(f"edge {quoted(attributes['id'])} is given twice.", element.line)
        elif tag == "connection":
            connections.append((element.required("from"), element.required("to")))
        elif tag == "junction" and attributes.get("type") != "internal":
            positions[element.required("id")] = _position(element)
        elif tag == "location" and attributes.get("projParameter", "").startswith(("+", "EPSG")):
            crs = attributes["projParameter"]
            origin = next(iter(_points(element, "netOffset")), origin)
    if not edges:
        raise source.error("the network has no edges.")
    return Parts(network=_network(edges, positions, connections, origin, crs, source))


def _network(
    edges: dict[str, _Edge],
    positions: dict[str, Point],
    connections: list[tuple[str, str]],
    origin: Point,
    crs: str | None,
    source: Source,
) -> Network:
    junctions: dict[str, int] = {}
    ends: list[int] = []
    for edge in source.paced(edges.values(), 0.6, 0.7):
        for end in ("from", "to"):
            if (junction := edge.element.required(end)) not in positions:
                raise edge.element.invalid(end, "a junction of the network")
            ends.append(junctions.setdefault(junction, len(junctions)))
    links = {link: index for index, link in enumerate(edges)}
    turns = {(links[a], links[b]) for a, b in connections if a in links and b in links}
    return Network(
        junctions=tuple(junctions),
        links=tuple(links),
        tail=np.array(ends[::2]),
        head=np.array(ends[1::2]),
        xy=np.array([positions[junction] for junction in junctions]) - origin,
        crs=crs,
        bends=tuple(_bends(e, positions) - origin for e in source.paced(edges.values(), 0.7, 1)),
        streets=tuple(edge.element.attributes.get("name", "") for edge in edges.values()),
        seconds=_seconds(list(edges.values())),
        turns=np.array(sorted(turns), dtype=np.int64).reshape(-1, 2) if connections else None,
    )


def _bends(edge: _Edge, positions: dict[str, Point]) -> Floats:
    """The points between the junctions: of the edge's own shape, or else of its middle lane's."""
    attributes = edge.element.attributes
    if points := _points(edge.element, "shape"):
        first = math.dist(points[0], positions[attributes["from"]]) < _SAME_POINT
        last = math.dist(points[-1], positions[attributes["to"]]) < _SAME_POINT
        points = points[first : len(points) - last]
    elif edge.lanes:
        points = _points(edge.lanes[len(edge.lanes) // 2], "shape")[1:-1]
    return np.array(points, dtype=np.float64).reshape(-1, 2)


def _seconds(edges: list[_Edge]) -> Floats | None:
    """Each edge's time on its fastest lane, if every edge has a lane with a speed."""
    times = [
        [
            lane.amount("length", 0.0) / speed
            for lane in edge.lanes
            if (speed := lane.amount("speed", 0.0))
        ]
        for edge in edges
    ]
    return np.array([min(lanes) for lanes in times]) if all(times) else None


def _position(junction: Element) -> Point:
    x, y = junction.required("x"), junction.required("y")
    try:
        return _point(f"{x},{y}")
    except ValueError:
        cause = f"the junction's x and y must be numbers, not {quoted(x)} and {quoted(y)}."
        raise junction.source.error(cause, junction.line) from None


def _points(element: Element, name: str) -> list[Point]:
    try:
        return [_point(text) for text in element.attributes.get(name, "").split()]
    except ValueError:
        raise element.invalid(name, "points written as x,y") from None


def _point(text: str) -> Point:
    x, y, *_ = map(float, text.split(","))
    if not abs(x) + abs(y) < MAX_NUMBER:
        raise ValueError(text)
    return x, y
