"""A result as GeoJSON: a feature for each row, drawn on the links that it names."""

from typing import Any

import numpy as np

from veilflow.core.arrays import offsets_of
from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.export_cells import batches_of_columns, facts_of, flat, network_of
from veilflow.core.formats.export_json import joined, json_chunks
from veilflow.core.results import Result
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import stretches

MOST_FEATURES = 200_000
_LINK_COLUMNS = {"pattern", "pair", "symbol"}
_ON_A_PLANE = (
    "The network does not say where on Earth it lies, so the coordinates are its own, on a plane, "
    "and not longitude and latitude."
)
# Without this, GIS programs take any coordinates for degrees.
_PLANE = {"type": "name", "properties": {"name": 'LOCAL_CS["Plane",UNIT["unknown",1]]'}}


def obstacle(result: Result) -> str | None:
    """Why the result cannot be drawn, if it cannot."""
    network = network_of(result)
    if not _LINK_COLUMNS & result.columns(np.arange(0)).keys():
        return "GeoJSON needs rows of streets, and this result has none. Use CSV or xlsx."
    if network is None or network.xy is None:
        return "GeoJSON needs coordinates, and this data has none. Open it with its map or nodes."
    return None


def notices_of(result: Result) -> list[str]:
    """What a user must know about the file itself."""
    network = network_of(result)
    return [_ON_A_PLANE] if network and network.crs is None else []


def geojson_bytes(result: Result) -> bytes:
    if cause := obstacle(result):
        raise InputError(cause)
    if len(result) > MOST_FEATURES:
        raise LimitError(
            f"GeoJSON takes {MOST_FEATURES:,} rows, and this result has {len(result):,}. "
            "Raise the minimum support, or use the routes view."
        )
    network = network_of(result)
    assert network is not None
    collection = {
        "type": "FeatureCollection",
        **({} if network.crs else {"crs": _PLANE}),
        "coordinate_system": "WGS84" if network.crs else "plane",
        **facts_of(result),
        **result.header(),
        "notices": [*result.notices, *notices_of(result)],
        "features": (_features(columns, network) for columns in batches_of_columns(result)),
    }
    return joined(json_chunks(collection))


def _features(columns: dict[str, list[Any]], network: Network) -> list[dict[str, Any]]:
    (named,) = _LINK_COLUMNS & columns.keys()
    rows = [
        [network.link_index[name] for name in ([names] if named == "symbol" else names)]
        for names in columns[named]
    ]
    lines, cells = _lines(sorted({link for row in rows for link in row}), network), flat(columns)
    return [
        {
            "type": "Feature",
            "properties": dict(zip(cells, values, strict=True)),
            "geometry": _geometry(links, lines, network),
        }
        for links, *values in zip(rows, *cells.values(), strict=True)
    ]


def _lines(links: list[int], network: Network) -> dict[int, list[list[float]]]:
    """Each link's points. A link with an end of unknown position has none."""
    polylines = [network.polyline(link) for link in links]
    points = np.concatenate([np.empty((0, 2)), *polylines])
    if network.crs:
        from pyproj import Transformer

        to_degrees = Transformer.from_crs(network.crs, "EPSG:4326", always_xy=True)
        points = np.column_stack(to_degrees.transform(*points.T))
    parts = np.split(points.round(7), offsets_of(np.array(list(map(len, polylines)), int))[1:])
    return {
        link: part.tolist()
        for link, part in zip(links, parts, strict=False)
        if np.isfinite(part).all()
    }


def _geometry(
    links: list[int], lines: dict[int, list[list[float]]], network: Network
) -> dict[str, Any] | None:
    """A line for each run of links that join, so that none bridges a gap."""
    runs = stretches([link for link in links if link in lines], network)
    coordinates = [
        [lines[run[0]][0], *(point for link in run for point in lines[link][1:])] for run in runs
    ]
    return {"type": "MultiLineString", "coordinates": coordinates} if runs else None
