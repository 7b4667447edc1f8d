"""A table of nodes: id, x and y or lon and lat, and perhaps a name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.formats.numbers import read_numbers, with_whole_ids
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.positions import LONLAT, Nodes, nodes_of
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, Table, find_header, read_table
from veilflow.core.formats.totals import without_footer

DEGREES = {"longitude": {"lon", "long", "lng", "longitude"}, "latitude": {"lat", "latitude"}}
_ROLES = {
    "id": {"id", "node", "nodeid", "junction", "junctionid", "intid", "state"},
    "name": {"name", "label", "nodename", "junctionname"},
    "x": {"x", "xcoord", "easting"},
    "y": {"y", "ycoord", "northing"},
    **DEGREES,
}


def recognise(source: Source) -> bool:
    return _header(source) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    source, *others = sources
    if others:
        raise others[0].error(f"a data set has one table of nodes, and {source.name} is one.")
    if (header := _header(source)) is None:
        raise source.error("a table of nodes needs the columns id, x and y, or id, lon and lat.")
    return Parts(
        nodes=table_nodes(with_whole_ids(without_footer(read_table(source, header)), "id"), options)
    )


def table_nodes(table: Table, options: ReadOptions, crs: str | None = None) -> Nodes:
    columns = table.columns
    ids = columns.get("id") or columns.get("name", [])
    in_degrees = DEGREES.keys() <= columns.keys()
    axes = DEGREES if in_degrees else ("x", "y")
    xy = np.column_stack(
        [
            read_numbers(table, axis, decimal=options.decimal, grouped=not in_degrees)
            for axis in axes
        ]
    )
    nodes = nodes_of(table.source, ids, xy, table.lines, LONLAT if in_degrees else crs)
    names = zip(ids, columns.get("name", ()), strict=False)
    return replace(nodes, names={node: name for node, name in names if name})


def _header(source: Source) -> Header | None:
    for axes in (DEGREES, ("x", "y")):
        header = find_header(source, _ROLES, axes)
        if header and header.positions.keys() & {"id", "name"}:
            return header
    return None
