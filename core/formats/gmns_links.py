"""A GMNS link table as a network of the links that cars may use."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.link_lists import network_of_links
from veilflow.core.formats.numbers import read_counts, read_numbers
from veilflow.core.formats.osm_tags import KM_PER_MILE
from veilflow.core.formats.parameters import MAX_NUMBER, ReadOptions
from veilflow.core.formats.periods import Period
from veilflow.core.formats.positions import Nodes, placed
from veilflow.core.formats.street_properties import DEFAULT_SPEED
from veilflow.core.formats.tables import Table, quoted
from veilflow.core.results import counted
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import REVERSE_SUFFIX, length

# GMNS has no such column. These are the usual additions, observed ones first.
VOLUMES = ("obsvolume", "obscount", "count", "volume", "totalvolume", "flow", "aadt", "refvolume")
_NOT_CARS = {
    *("walk", "w", "ped", "pedestrian", "foot", "bike", "b", "bicycle", "scooter", "none"),
    *("bus", "transit", "rail", "railway", "tram", "ferry", "aeroway"),
}
_UNDIRECTED = {"0": True, "false": True, "no": True, "1": False, "true": False, "yes": False}
_WKT_LINE = re.compile(r"(?i)(?:SRID=\d+;)?(?:MULTI)?LINESTRING[ ZM]*\((.*)")
_NO_BENDS = np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Links:
    network: Network
    counts: Sequence[Count] = ()
    left_out: frozenset[str] = frozenset()


@lru_cache(100)
def carries_cars(allowed_uses: str) -> bool:
    """Uses are named by each data set, so only those that are clearly no cars rule cars out."""
    uses = re.findall(r"\w+", allowed_uses.casefold())
    return not uses or not _NOT_CARS.issuperset(uses)


def volumes_of(table: Table, options: ReadOptions) -> list[float]:
    """The table's volumes, or NaN. Tools write a column of zeros where they have none."""
    if "volume" in table.columns:
        volumes = read_counts(table, "volume", decimal=options.decimal)
        if any(volume > 0 for volume in volumes):
            return volumes
        if 0 in volumes:
            table.source.note("every volume is 0, which was read as not counted.")
    return [math.nan] * len(table.lines)


def read_links(
    table: Table, shapes: Table | None, nodes: Nodes | None, speed_unit: str, options: ReadOptions
) -> Links:
    source, ids = table.source, table.cells("link_id")
    starts, ends, uses = (table.cells(r) for r in ("from_node_id", "to_node_id", "allowed_uses"))
    seen: set[str] = set()
    # Each link as its row, and whether it runs against the row.
    rows: list[tuple[int, bool]] = []
    lines = source.paced(table.lines, 0.6, 0.7)
    for row, (line, directed) in enumerate(zip(lines, table.cells("directed"), strict=True)):
        if not starts[row] or not ends[row]:
            raise source.error("a link needs a from_node_id and a to_node_id.", line)
        if ids[row] and ids[row] in seen:
            raise source.error(f"link {quoted(ids[row])} is given twice.", line)
        seen.add(ids[row])
        if (is_undirected := _UNDIRECTED.get(directed.lower() or "true")) is None:
            raise source.error(f"directed must be true or false, not {quoted(directed)}.", line)
        if carries_cars(uses[row]):
            rows += [(row, False), (row, True)][: 1 + is_undirected]
    if not rows:
        raise source.error("it holds no link that a car may use.")
    left_out = set(range(len(ids))) - {row for row, _ in rows}
    if left_out:
        source.note(f"{counted(len(left_out), 'link')} that cars may not use were left out.")
    network = network_of_links(
        [(ends[row], starts[row]) if back else (starts[row], ends[row]) for row, back in rows],
        [ids[row] and ids[row] + REVERSE_SUFFIX * back for row, back in rows],
    )
    if any(names := table.cells("name")):
        network = replace(network, streets=tuple(names[row] for row, _ in rows))
    if nodes:
        drawn = _lines(table, shapes)
        bends = _bends(network, nodes, [drawn[row] for row, _ in rows])
        network = placed(replace(network, bends=bends), nodes)
    if network.crs:
        speeds = _speeds(table, speed_unit, options)[[row for row, _ in rows]]
        links = source.paced(range(len(rows)), 0.8, 1)
        metres = np.array([length(network.polyline(link)) for link in links])
        network = replace(network, seconds=3.6 * metres / speeds)
    return Links(network, _counts(table, rows, options), frozenset(ids[row] for row in left_out))


def _counts(table: Table, rows: Sequence[tuple[int, bool]], options: ReadOptions) -> list[Count]:
    volumes = volumes_of(table, options)
    halved = {row for row, back in rows if back and not math.isnan(volumes[row])}
    if halved:
        table.source.note(
            f"the volume of {counted(len(halved), 'undirected link')} was split evenly between "
            "the two directions."
        )
    return [
        Count(Period(), "volume", link, volumes[row] / (1 + (row in halved)))
        for link, (row, _) in enumerate(rows)
        if not math.isnan(volumes[row])
    ]


def _speeds(table: Table, unit: str, options: ReadOptions) -> Floats:
    """Each row's speed in km/h."""
    for role, factor in (
        ("free_speed", KM_PER_MILE if unit.lower().startswith(("mph", "mi")) else 1),
        ("free_speed_mps", 3.6),
    ):
        if role in table.columns:
            speeds = np.array(read_numbers(table, role, decimal=options.decimal, grouped=False))
            return np.where(speeds > 0, factor * speeds, DEFAULT_SPEED)
    return np.full(len(table.lines), DEFAULT_SPEED)


def _lines(table: Table, shapes: Table | None) -> list[Floats]:
    """Each row's points: its own, or those of its geometry_id."""
    own = _wkt_lines(table)
    shared = (
        dict(zip(shapes.cells("geometry_id"), _wkt_lines(shapes), strict=True)) if shapes else {}
    )
    keys = table.cells("geometry_id")
    return [
        line if len(line) else shared.get(key, line) for line, key in zip(own, keys, strict=True)
    ]


def _wkt_lines(table: Table) -> list[Floats]:
    """Any other kind of geometry, such as a road's outline, gives no points."""
    lines = []
    for line, text in zip(
        table.source.paced(table.lines, 0.7, 0.8), table.cells("geometry"), strict=True
    ):
        if not (body := _WKT_LINE.match(text)):
            lines.append(_NO_BENDS)
            continue
        points = body[1].replace("(", " ").replace(")", " ").split(",")
        try:
            xy = np.array([(float(x), float(y)) for x, y, *_ in map(str.split, points)])
        except ValueError:
            xy = np.array([math.nan])
        if not (abs(xy) < MAX_NUMBER).all():
            raise table.source.error(f"the geometry {quoted(text)} is not valid WKT.", line)
        lines.append(xy)
    return lines


def _bends(network: Network, nodes: Nodes, lines: Sequence[Floats]) -> tuple[Floats, ...] | None:
    """Each line's inner points from the link's start on, whichever way the line was drawn."""
    position = dict(zip(nodes.ids, nodes.xy.tolist(), strict=True))
    bends = []
    for line, tail in zip(lines, network.tail.tolist(), strict=True):
        start = position.get(network.junctions[tail])
        is_reversed = (
            len(line) > 2 and start and math.dist(start, line[-1]) < math.dist(start, line[0])
        )
        bends.append(line[-2:0:-1] if is_reversed else line[1:-1])
    return tuple(bends) if any(map(len, bends)) else None
