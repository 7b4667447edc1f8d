"""GeoJSON: streets from its lines, junctions from its points, and counts from either."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.errors import InputError
from veilflow.core.formats.feature_counts import Point, counts_in, point_counts, point_nodes
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.link_counts import LinkCount, link_volumes
from veilflow.core.formats.lookup import Lookup
from veilflow.core.formats.parameters import ReadOptions, check_options
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.positions import LONLAT, are_degrees, transformed
from veilflow.core.formats.sources import Source
from veilflow.core.formats.street_properties import Street, describe_street, property_texts
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import Line, StreetMap, build_map, to_local_plane

# Vertices this close, in metres, are one point: drawn lines seldom meet to the last digit.
SNAP_DISTANCE = 0.25
_TYPE = re.compile(r'"type"\s*:\s*"(FeatureCollection|Feature|(Multi)?LineString)"')


@dataclass(frozen=True, eq=False)
class _Part:
    """One line of the feature with this number, counted from 1."""

    feature: int
    street: Street
    coordinates: Floats
    counts: dict[str, float]


@dataclass
class _Features:
    parts: list[_Part] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    closed: int = 0
    others: int = 0


def recognise(source: Source) -> bool:
    return source.sample.lstrip().startswith("{") and bool(_TYPE.search(source.sample))


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    """At most one file of lines, with any files of points."""
    parts = Parts()
    counts: list[tuple[Source, list[LinkCount]]] = []
    for source in sources:
        try:
            found, rows = _read_file(source)
        except json.JSONDecodeError as error:
            raise source.error(f"not valid JSON ({error.msg})", error.lineno) from error
        except RecursionError:
            raise source.error("its JSON is nested too deeply") from None
        except InputError as error:
            raise error.in_file(source.name) from None
        if found.network and parts.map_file:
            raise source.error(f"a data set has one network, and {parts.map_file.name} is one.")
        if found.nodes and parts.nodes:
            raise source.error(f"{parts.nodes.source.name} gives the junctions already.")
        parts = replace(found if found.network else parts, nodes=found.nodes or parts.nodes)
        counts += [(source, rows)] if rows else []
    return replace(parts, join=partial(_join, counts, parts.network)) if counts else parts


def read_geojson(content: bytes, name: str) -> Network:
    """The streets of one file of lines."""
    source = Source.from_bytes(name, content)
    if (network := read([source], check_options({})).network) is None:
        raise source.error("it holds no LineString that a car may drive")
    return network


def _read_file(source: Source) -> tuple[Parts, list[LinkCount]]:
    document = json.loads(source.text(), strict=False)
    features = _features(document)
    points = features.points
    if points:
        lonlat = _to_lonlat(np.array([point.lonlat for point in points]), document.get("crs"))
        points = [
            p._replace(lonlat=(x, y)) for p, (x, y) in zip(points, lonlat.tolist(), strict=True)
        ]
    stations = point_counts(points)
    if not features.parts:
        if not points or features.closed:
            raise InputError("it holds no LineString that a car may drive")
        return Parts(nodes=None if stations else point_nodes(source, points)), stations
    streets, parts = _street_map(features.parts, document.get("crs"))
    left_out = {
        "lines that cars may not drive": features.closed,
        "lines with no length": len(features.parts) - len(parts),
        "features that are no lines": features.others + len(points) * (not stations),
    }
    for kind, number in left_out.items():
        if number:
            source.note(f"{kind} were left out: {number:,}.")
    counts = [
        LinkCount(0, "id", f"feature {part.feature}", value, direction, drawn=drawn)
        for part, drawn in zip(parts, streets.drawn, strict=True)
        for direction, value in part.counts.items()
    ]
    return Parts(network=streets.network, ways=streets.ways, map_file=source), counts + stations


def _street_map(parts: Sequence[_Part], crs: Any) -> tuple[StreetMap, list[_Part]]:
    """Streets that meet where they share a vertex or a junction id, and the part of each line.

    Links take the features' ids (see `build_map`). Where no feature has one they take the
    features' numbers, and the pieces of a street between two junctions are joined unless counted.
    """
    vertices = np.concatenate([part.coordinates for part in parts])
    xy, plane = to_local_plane(_to_lonlat(vertices, crs))
    if not np.isfinite(xy).all():
        raise InputError("its streets lie too far apart for one map")
    offsets = offsets_of(np.array([len(part.coordinates) for part in parts]))
    labelled = all(part.street.ends for part in parts)
    points, names = _by_id(parts, offsets) if labelled else _by_position(xy)
    lines = list(_lines(_one_direction_each(parts) if labelled else parts, points, offsets))
    if not lines:
        raise InputError("none of its lines has any length")
    streets = build_map([line for line, _ in lines], xy, names, crs=plane)
    stay_apart = labelled or any(part.street.id or part.counts for part in parts)
    return streets if stay_apart else streets.merged(), [part for _, part in lines]


def _join(
    counts: Sequence[tuple[Source, list[LinkCount]]], own: Network | None, ground: Ground
) -> Parts:
    if not (lookup := ground.lookup):
        raise counts[0][0].error("counts at points need a network or a map. Open them with one.")
    joined: list[Count] = []
    for source, rows in counts:
        if own and own is not lookup.network:
            # The map only draws another file's network, whose links have the same junctions.
            same = [lookup.between.get(ends, [])[:1] for ends in Lookup(own).ends]
            rows = [
                row._replace(drawn=[(x, along) for link, along in row.drawn for x in same[link]])
                if row.drawn
                else row
                for row in rows
            ]
        joined += link_volumes(source, rows, lookup)
    return Parts(counts=joined)


def _features(document: Any) -> _Features:
    listed = document.get("features", [document]) if isinstance(document, dict) else None
    if not isinstance(listed, list):
        raise InputError("it holds no list of GeoJSON features")
    features = _Features()
    for number, feature in enumerate(listed, start=1):
        try:
            _add(features, feature, number)
        except InputError as error:
            raise InputError(f"feature {number}: {error.cause}") from error
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"feature {number} is not a well-formed GeoJSON line") from error
    return features


def _add(features: _Features, feature: Any, number: int) -> None:
    geometry = feature.get("geometry", feature)
    values = property_texts(feature.get("properties") or {}, feature.get("id"))
    if lines := list(_coordinates(geometry)):
        street = describe_street(values)
        if not (street.forward or street.backward):
            features.closed += 1
            return
        # A feature with two junctions or one travel time is one link, however it is drawn.
        whole = street.ends or street.seconds is not None
        for line in [np.concatenate(lines)] if whole else lines:
            features.parts.append(_Part(number, street, line, counts_in(values)))
    elif geometry and geometry["type"] == "Point" and geometry["coordinates"]:
        x, y, *_ = map(float, geometry["coordinates"])
        features.points.append(Point(number, (x, y), values))
    else:
        features.others += 1


def _coordinates(geometry: Any) -> Iterator[Floats]:
    kind = geometry and geometry["type"]
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _coordinates(member)
    elif kind in ("LineString", "MultiLineString"):
        lines = geometry["coordinates"]
        for line in filter(None, [lines] if kind == "LineString" else lines):
            points = np.array([(x, y) for x, y, *_ in line], dtype=np.float64)
            if len(points) < 2 or not np.isfinite(points).all():
                raise InputError("a line needs two or more positions, each a pair of numbers")
            yield points


def _to_lonlat(vertices: Floats, crs: Any) -> Floats:
    from pyproj.exceptions import ProjError

    if crs:
        try:
            named = crs["properties"].get("name") or f"EPSG:{crs['properties']['code']}"
            vertices = transformed(vertices, named, LONLAT)
        except (AttributeError, KeyError, TypeError, ProjError) as error:
            raise InputError(f"its crs is not a known one: {json.dumps(crs)}") from error
    if not are_degrees(vertices):
        raise InputError(
            "its coordinates are not longitude and latitude, and no crs member fits them: "
            "export it in WGS 84 (EPSG:4326)"
        )
    return vertices


def _by_position(xy: Floats) -> tuple[Ints, list[str]]:
    """For each vertex, the first one at the same place; and a name for every vertex."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    pairs = KDTree(xy).query_pairs(SNAP_DISTANCE, output_type="ndarray")
    close = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(xy),) * 2)
    place = connected_components(close, directed=False)[1]
    first = np.unique(place, return_index=True)[1]
    return first[place], [f"j{number + 1}" for number in place.tolist()]


def _by_id(parts: Sequence[_Part], offsets: Ints) -> tuple[Ints, list[str]]:
    """As `_by_position`, but lines meet only at ends that have the same id."""
    points, names = np.arange(offsets[-1]), [""] * int(offsets[-1])
    first: dict[str, int] = {}
    for part, start, end in zip(parts, offsets[:-1], offsets[1:] - 1, strict=True):
        for vertex, junction in zip((start, end), part.street.ends or (), strict=True):
            points[vertex], names[vertex] = first.setdefault(junction, vertex), junction
    return points, names


def _one_direction_each(parts: Sequence[_Part]) -> Iterator[_Part]:
    """Where a two-way street is listed once in each direction, neither line needs a reverse."""
    listed = {(part.street.ends, part.street.name) for part in parts if part.street.forward}
    for part in parts:
        street = part.street
        if street.forward and street.ends and (street.ends[::-1], street.name) in listed:
            street = replace(street, backward=0)
        yield replace(part, street=street)


def _lines(parts: Iterable[_Part], points: Ints, offsets: Ints) -> Iterator[tuple[Line, _Part]]:
    for part, start, end in zip(parts, offsets[:-1], offsets[1:], strict=True):
        street = part.street
        distinct = [point for point, _ in groupby(points[start:end].tolist())]
        if len(distinct) > 1:
            line = Line(
                id=street.id or "-".join(street.ends or ()) or f"f{part.feature}",
                points=distinct,
                street=street.name,
                forward=street.forward,
                backward=street.backward,
                seconds=street.seconds,
            )
            yield line, part
