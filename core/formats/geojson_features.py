"""The lines and points of a GeoJSON document, with their properties."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.errors import InputError
from veilflow.core.formats.feature_counts import Point, counts_in
from veilflow.core.formats.positions import LONLAT, are_degrees, transformed
from veilflow.core.formats.sources import Source
from veilflow.core.formats.street_properties import Street, describe_street, property_texts


@dataclass(frozen=True, eq=False)
class Part:
    """One line of the feature with this number, counted from 1."""

    feature: int
    street: Street
    coordinates: Floats
    counts: dict[str, float]


@dataclass
class Features:
    parts: list[Part] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    closed: int = 0
    others: int = 0


def features_of(document: Any, source: Source) -> Features:
    listed = document.get("features", [document]) if isinstance(document, dict) else None
    if not isinstance(listed, list):
        raise InputError("it holds no list of GeoJSON features")
    features = Features()
    for number, feature in enumerate(source.paced(listed, 0.1, 0.5), start=1):
        try:
            _add(features, feature, number)
        except InputError as error:
            raise InputError(f"feature {number}: {error.cause}") from error
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"feature {number} is not a well-formed GeoJSON line") from error
    return features


def _add(features: Features, feature: Any, number: int) -> None:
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
            features.parts.append(Part(number, street, line, counts_in(values)))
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


def to_lonlat(vertices: Floats, crs: Any) -> Floats:
    from pyproj.exceptions import ProjError

    if crs:
        try:
            named = crs["properties"].get("name") or f"EPSG:{crs['properties']['code']}"
            vertices = transformed(vertices, named, LONLAT)
        except (AttributeError, KeyError, TypeError, ProjError) as error:
            raise InputError(f"its crs is not a known one: {json.dumps(crs)[:200]}") from error
    if not are_degrees(vertices):
        raise InputError(
            "its coordinates are not longitude and latitude, and no crs member fits them: "
            "export it in WGS 84 (EPSG:4326)"
        )
    return vertices
