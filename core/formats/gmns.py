"""The node, link, geometry, movement and config tables of GMNS."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from veilflow.core.arrays import Bools
from veilflow.core.formats import periods
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.gmns_links import VOLUMES, Links, carries_cars, read_links, volumes_of
from veilflow.core.formats.link_lists import network_of_turns, with_turns
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.node_table import table_nodes
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, Roles, Table, find_header, read_standard_table
from veilflow.core.formats.totals import without_footer
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import REVERSE_SUFFIX


def _named(*names: str) -> dict[str, tuple[str, ...]]:
    return {name: (name.replace("_", ""),) for name in names}


# Each table's columns, the required ones first, and how many those are.
_TABLES: Mapping[str, tuple[Roles, int]] = {
    "movement": (
        _named("ib_link_id", "ob_link_id", "node_id", "allowed_uses", "is_turn_bay_connector")
        | {"volume": VOLUMES}
        | {role: sorted(headings) for role, headings in periods.ROLES.items()},
        2,
    ),
    "link": (
        _named("from_node_id", "to_node_id", "link_id", "name", "directed", "allowed_uses")
        | _named("geometry", "geometry_id", "free_speed", "free_speed_mps", "time_period")
        | {"volume": VOLUMES},
        2,
    ),
    "node": (
        {"id": ("nodeid",), "x": ("xcoord",), "y": ("ycoord",)}
        | _named("name", "node_type", "zone_id", "is_boundary"),
        3,
    ),
    "geometry": (_named("geometry_id", "geometry"), 2),
    "config": (_named("dataset_name", "crs", "speed"), 1),
}
_GATE_TYPES = re.compile("centroid|external", re.IGNORECASE)
_NO = {"", "0", "false"}


def recognise(source: Source) -> bool:
    return _header(source) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    tables: dict[str, Table] = {}
    for source in sources:
        if (found := _header(source)) is None:
            raise source.error("this is no GMNS node, link, movement, geometry or config table.")
        kind, header = found
        if kind in tables:
            first = tables[kind].source.name
            raise source.error(f"a data set has one {kind} table, and {first} is one already.")
        tables[kind] = without_footer(read_standard_table(source, header, _TABLES[kind][0]))
    config = tables["config"].columns if "config" in tables else {}
    crs, speed_unit = ("".join(config.get(role, [])[:1]) for role in ("crs", "speed"))
    crs = f"EPSG:{crs}" if crs.isdecimal() else crs
    nodes = table_nodes(tables["node"], options, crs or None) if "node" in tables else None
    movements = tables.get("movement")
    if "link" not in tables:
        if not (nodes or movements):
            raise sources[0].error("it holds no links. Open it with the link table.")
        return Parts(nodes=nodes, join=partial(_join, movements, options) if movements else None)

    links = read_links(tables["link"], tables.get("geometry"), nodes, speed_unit, options)
    network, closed = _with_zones(links.network, tables.get("node"))
    turns = list(_movements(movements, links, options)) if movements else []
    listed = [count.at for count in turns if isinstance(count.at, tuple)]
    counts = [*links.counts, *(turns if any(count.value > 0 for count in turns) else ())]
    return Parts(network=with_turns(network, closed, listed), counts=counts)


def _header(source: Source) -> tuple[str, Header] | None:
    for kind, (roles, needed) in _TABLES.items():
        if header := find_header(source, roles, list(roles)[:needed]):
            return None if kind == "link" and _only_counts(source, header) else (kind, header)
    return None


def _only_counts(source: Source, header: Header) -> bool:
    """True for a table of results on links, such as link_performance.csv: a counter file."""
    held = header.positions.keys()
    is_result = "link_id" not in held or "time_period" in held or "performance" in source.name
    return "volume" in held and is_result


def _with_zones(network: Network, nodes: Table | None) -> tuple[Network, Bools]:
    """The network with its zones, and the centroids and external nodes, which nobody passes."""
    closed: set[str] = set()
    zones: set[str] = set()
    if nodes:
        ids = nodes.columns["id"]
        kinds, zone_ids, boundary = (
            nodes.cells(role) for role in ("node_type", "zone_id", "is_boundary")
        )
        closed = {node for node, kind in zip(ids, kinds, strict=True) if _GATE_TYPES.search(kind)}
        zoned = {n: zone for n, zone in zip(ids, zone_ids, strict=True) if zone not in ("", "0")}
        # Where most nodes have a zone_id, it says where they lie, and a centroid has the same id.
        if 2 * len(zoned) > len(ids):
            zoned = {node: zone for node, zone in zoned.items() if node == zone}
        edge = {n for n, flag in zip(ids, boundary, strict=True) if flag.lower() not in _NO}
        zones = closed | zoned.keys() | edge
    marks = np.array([junction in zones for junction in network.junctions])
    return (
        replace(network, zones=marks if marks.any() else None),
        np.array([junction in closed for junction in network.junctions]),
    )


def _join(movements: Table, options: ReadOptions, ground: Ground) -> Parts:
    """Movements without their link table stand on another network, or else make their own."""
    lookup, built = ground.lookup, None
    if not lookup:
        if ground.nodes:
            raise movements.source.error("the link table is missing. Open it with these files.")
        columns = movements.columns
        built = network_of_turns(zip(columns["ib_link_id"], columns["ob_link_id"], strict=True))
        rows = zip(movements.cells("node_id"), columns["ib_link_id"], strict=True)
        junctions = {node: built.head[built.link_index[link]] for node, link in rows if node}
        nodes = {junction: node for node, junction in junctions.items()}
        names = (nodes.get(at, f"({name})") for at, name in enumerate(built.junctions))
        built = replace(built, junctions=tuple(names))
        lookup = Lookup(built)
        movements.source.note("without the link table there is no map.")
    return Parts(network=built, counts=list(_movements(movements, Links(lookup.network), options)))


def _movements(table: Table, links: Links, options: ReadOptions) -> Iterator[Count]:
    """Each movement that cars may make, with its volume or NaN."""
    lookup, misses = Lookup(links.network), Misses(table.source)
    index = links.network.link_index
    pairs = list(zip(table.columns["ib_link_id"], table.columns["ob_link_id"], strict=True))
    ways = {
        name: [index[link] for link in (name, name + REVERSE_SUFFIX) if link in index]
        for name in {*table.columns["ib_link_id"], *table.columns["ob_link_id"]}
    }
    rows = zip(
        table.source.paced(table.lines, 0.6, 1),
        pairs,
        table.cells("node_id"),
        table.cells("allowed_uses"),
        table.cells("is_turn_bay_connector"),
        periods.periods_of(table, pairs, options.date_order),
        volumes_of(table, options),
        strict=True,
    )
    any_placed = False
    for line, pair, node, uses, is_connector, period, volume in rows:
        if not carries_cars(uses) or links.left_out.intersection(pair):
            continue
        # An undirected link is two links, and the node says which is meant.
        into, out = ways[pair[0]], ways[pair[1]]
        turns = [(a, b) for a in into for b in out if lookup.meet(a, b)]
        turns = [turn for turn in turns if lookup.ends[turn[0]][1] == node] or turns
        if not into or not out:
            misses.add(pair[bool(into)], line)
        elif not turns:
            misses.add(" → ".join(pair), line, "joins links that do not meet")
        else:
            any_placed = True
            # The way into a turn bay is listed with 0, though the turning traffic takes it.
            is_blank = is_connector.lower() not in _NO and not volume
            yield Count(period, "turn_volume", turns[0], math.nan if is_blank else volume)
    misses.report(any_placed=any_placed)
