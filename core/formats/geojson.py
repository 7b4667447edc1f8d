"""Streets from GeoJSON LineStrings and MultiLineStrings."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.errors import InputError
from veilflow.core.formats.street_properties import Street, describe_street
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import Line, build_network, merge_chains, to_local_plane

# Vertices this close, in metres, are one point: drawn lines seldom meet to the last digit.
SNAP_DISTANCE = 0.25
_TYPE = re.compile(rb'"type"\s*:\s*"(FeatureCollection|Feature|(Multi)?LineString)"')


@dataclass(frozen=True, eq=False)
class _Part:
    """One line of the feature with this number, counted from 1."""

    feature: int
    street: Street
    coordinates: Floats


def is_geojson(head: bytes) -> bool:
    """Whether a file's first bytes are those of GeoJSON."""
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and bool(_TYPE.search(head))


def read_geojson(content: bytes, name: str) -> Network:
    """The file's lines as streets, which meet where they share a vertex or a junction id.

    Links take the features' ids (see `build_network`). Where no feature has one they take the
    features' numbers, and the pieces of a street between two junctions are joined.
    """
    try:
        document = json.loads(content)
        parts = list(_parts(document))
        if not parts:
            raise InputError("it holds no LineString that a car may drive")
        vertices = np.concatenate([part.coordinates for part in parts])
        xy, crs = to_local_plane(_to_lonlat(vertices, document.get("crs")))
        if not np.isfinite(xy).all():
            raise InputError("its streets lie too far apart for one map")
        offsets = offsets_of(np.array([len(part.coordinates) for part in parts]))
        labelled = all(part.street.ends for part in parts)
        points, names = _by_id(parts, offsets) if labelled else _by_position(xy)
        lines = list(_lines(_one_direction_each(parts) if labelled else parts, points, offsets))
        if not lines:
            raise InputError("none of its lines has any length")
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg})", file=name, line=error.lineno) from error
    except UnicodeDecodeError as error:
        raise InputError("GeoJSON must be saved as UTF-8", file=name) from error
    except InputError as error:
        raise InputError(error.cause, file=name) from error
    network = build_network(lines, xy, names, crs=crs)
    return network if labelled or any(part.street.id for part in parts) else merge_chains(network)


def _parts(document: Any) -> Iterator[_Part]:
    features = document.get("features", [document]) if isinstance(document, dict) else None
    if not isinstance(features, list):
        raise InputError("it holds no list of GeoJSON features")
    for number, feature in enumerate(features, start=1):
        try:
            lines = list(_coordinates(feature.get("geometry", feature)))
            if not lines:
                continue
            street = describe_street(feature.get("properties") or {}, feature.get("id"))
        except InputError as error:
            raise InputError(f"feature {number}: {error.cause}") from error
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"feature {number} is not a well-formed GeoJSON line") from error
        if street.forward or street.backward:
            # A feature with two junctions or one travel time is one link, however it is drawn.
            whole = street.ends or street.seconds is not None
            for line in [np.concatenate(lines)] if whole else lines:
                yield _Part(number, street, line)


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
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    if crs:
        try:
            named = crs["properties"].get("name") or f"EPSG:{crs['properties']['code']}"
            transformer = Transformer.from_crs(named, "OGC:CRS84", always_xy=True)
        except (AttributeError, KeyError, TypeError, ProjError) as error:
            raise InputError(f"its crs is not a known one: {json.dumps(crs)}") from error
        vertices = np.column_stack(transformer.transform(vertices[:, 0], vertices[:, 1]))
    if not (np.abs(vertices) <= (180, 90)).all():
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


def _lines(parts: Iterable[_Part], points: Ints, offsets: Ints) -> Iterator[Line]:
    for part, start, end in zip(parts, offsets[:-1], offsets[1:], strict=True):
        street = part.street
        distinct = [point for point, _ in groupby(points[start:end].tolist())]
        if len(distinct) > 1:
            yield Line(
                id=street.id or "-".join(street.ends or ()) or f"f{part.feature}",
                points=distinct,
                street=street.name,
                forward=street.forward,
                backward=street.backward,
                seconds=street.seconds,
            )
