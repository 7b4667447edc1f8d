"""What GeoJSON's features say beside streets: junctions' positions, and counts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from veilflow.core.errors import InputError
from veilflow.core.formats.link_counts import LinkCount
from veilflow.core.formats.numbers import AMOUNT, amount_in
from veilflow.core.formats.positions import LONLAT, Nodes, nodes_of
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted

_TOTALS = ("count", "volume", "flow", "vehicles", "aadt", "adt", "aadf", "dtv", "tmja")
_DIRECTED = {
    direction: [
        name
        for total in _TOTALS
        for name in (f"{total}_{direction}", f"{total}_{mark}", f"{mark}_{total}")
    ]
    for direction, mark in (("forward", "ab"), ("backward", "ba"))
}
_NODE_IDS = ("node_id", "nodeid", "node", "junction", "id", "osmid", "fid")


class Point(NamedTuple):
    """A Point feature by its number, with its properties as `property_texts` gives them."""

    feature: int
    lonlat: tuple[float, float]
    values: Mapping[str, str]


def counts_in(values: Mapping[str, str]) -> dict[str, float]:
    """A feature's counts by direction, with "" for a count that has none."""
    return dict(_numbers(values, _DIRECTED)) or dict(_numbers(values, {"": _TOTALS}))


def point_counts(points: Sequence[Point]) -> list[LinkCount]:
    return [
        LinkCount(
            line=0,
            by="point",
            name=f"feature {point.feature}",
            value=value,
            direction=direction or point.values.get("direction", ""),
            point=point.lonlat,
        )
        for point in points
        for direction, value in counts_in(point.values).items()
    ]


def point_nodes(source: Source, points: Sequence[Point]) -> Nodes:
    key = next((key for key in _NODE_IDS if all(key in point.values for point in points)), None)
    if key is None:
        raise source.error("it holds no LineString, and its points have no id and no count.")
    ids = [point.values[key] for point in points]
    xy = np.array([point.lonlat for point in points])
    names = {point.values[key]: point.values["name"] for point in points if "name" in point.values}
    return replace(nodes_of(source, ids, xy, [0] * len(ids), LONLAT), names=names)


def _numbers(
    values: Mapping[str, str], names: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, float]]:
    for direction, keys in names.items():
        if key := next((key for key in keys if key in values), None):
            if (number := amount_in(values[key])) is None:
                raise InputError(f"{key} is {quoted(values[key])}, not {AMOUNT}")
            yield direction, number
