"""GeoJSON: streets from its lines, junctions from its points, and counts from either."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.feature_counts import point_counts, point_nodes
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.geojson_features import Part, features_of, to_lonlat
from veilflow.core.formats.json_files import parse_json
from veilflow.core.formats.link_counts import LinkCount, link_volumes
from veilflow.core.formats.lookup import Lookup
from veilflow.core.formats.parameters import MAX_TURNS, ReadOptions
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.sources import Source
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import Line, StreetMap, build_map, to_local_plane

# Vertices this close, in metres, are one point: drawn lines seldom meet to the last digit.
SNAP_DISTANCE = 0.25
_TYPE = re.compile(r'"type"\s*:\s*"(FeatureCollection|Feature|(Multi)?LineString)"')


def recognise(source: Source) -> bool:
    return source.sample.lstrip().startswith("{") and bool(_TYPE.search(source.sample))


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    """At most one file of lines, with any files of points."""
    parts = Parts()
    counts: list[tuple[Source, list[LinkCount]]] = []
    for source in sources:
        try:
            found, rows = _read_file(source)
        except InputError as error:
            raise error.in_file(source.name) from None
        if found.network and parts.map_file:
            raise source.error(f"a data set has one network, and {parts.map_file.name} is one.")
        if found.nodes and parts.nodes:
            raise source.error(f"{parts.nodes.source.name} gives the junctions already.")
        parts = replace(found if found.network else parts, nodes=found.nodes or parts.nodes)
        counts += [(source, rows)] if rows else []
    return replace(parts, join=partial(_join, counts, parts.network)) if counts else parts


def _read_file(source: Source) -> tuple[Parts, list[LinkCount]]:
    document = parse_json(source.text(), source.name)
    features = features_of(document, source)
    points = features.points
    if points:
        lonlat = to_lonlat(np.array([point.lonlat for point in points]), document.get("crs"))
        points = [
            p._replace(lonlat=(x, y)) for p, (x, y) in zip(points, lonlat.tolist(), strict=True)
        ]
    stations = point_counts(points)
    if not features.parts:
        if not points or features.closed:
            raise InputError("it holds no LineString that a car may drive")
        return Parts(nodes=None if stations else point_nodes(source, points)), stations
    streets, parts = _street_map(features.parts, document.get("crs"))
    source.advance(0.6)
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


def _street_map(parts: Sequence[Part], crs: Any) -> tuple[StreetMap, list[Part]]:
    """Streets that meet where they share a vertex or a junction id, and the part of each line.

    Links take the features' ids (see `build_map`). Where no feature has one they take the
    features' numbers, and the pieces of a street between two junctions are joined unless counted.
    """
    vertices = np.concatenate([part.coordinates for part in parts])
    xy, plane = to_local_plane(to_lonlat(vertices, crs))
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


def _by_position(xy: Floats) -> tuple[Ints, list[str]]:
    """For each vertex, the first one at the same place; and a name for every vertex."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    tree = KDTree(xy)
    if tree.count_neighbors(tree, SNAP_DISTANCE) > len(xy) + 2 * MAX_TURNS:
        raise LimitError(f"Lines meet in more than the limit of {MAX_TURNS:,} ways.")
    pairs = tree.query_pairs(SNAP_DISTANCE, output_type="ndarray")
    close = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(xy),) * 2)
    place = connected_components(close, directed=False)[1]
    first = np.unique(place, return_index=True)[1]
    return first[place], [f"j{number + 1}" for number in place.tolist()]


def _by_id(parts: Sequence[Part], offsets: Ints) -> tuple[Ints, list[str]]:
    """As `_by_position`, but lines meet only at ends that have the same id."""
    points, names = np.arange(offsets[-1]), [""] * int(offsets[-1])
    first: dict[str, int] = {}
    for part, start, end in zip(parts, offsets[:-1], offsets[1:] - 1, strict=True):
        for vertex, junction in zip((start, end), part.street.ends or (), strict=True):
            points[vertex], names[vertex] = first.setdefault(junction, vertex), junction
    return points, names


def _one_direction_each(parts: Sequence[Part]) -> Iterator[Part]:
    """Where a two-way street is listed once in each direction, neither line needs a reverse."""
    listed = {(part.street.ends, part.street.name) for part in parts if part.street.forward}
    for part in parts:
        street = part.street
        if street.forward and street.ends and (street.ends[::-1], street.name) in listed:
            street = replace(street, backward=0)
        yield replace(part, street=street)


def _lines(parts: Iterable[Part], points: Ints, offsets: Ints) -> Iterator[tuple[Line, Part]]:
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
