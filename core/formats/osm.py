"""The streets that a car may drive, from OpenStreetMap XML or PBF."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.osm_tags import CAR_MODES, blocks_cars, driving_speeds, for_cars
from veilflow.core.formats.parameters import MAX_FILE_BYTES, MAX_MAP_POINTS, ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.pbf_size import unpacked_size
from veilflow.core.formats.sources import Source
from veilflow.core.formats.unpacking import check_size
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import (
    Line,
    Restriction,
    StreetMap,
    build_map,
    to_local_plane,
)

if TYPE_CHECKING:
    from osmium.io import FileBuffer

_DECLARATION = re.compile(r"<\?xml[^>]*>")

Positions = dict[int, tuple[float, float]]


@dataclass(frozen=True)
class _Way:
    nodes: list[int]
    street: str
    speeds: tuple[float, float]


def is_osm(head: bytes) -> bool:
    """Whether a file's first bytes are those of OpenStreetMap XML or PBF."""
    return _is_pbf(head) or (
        head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        and re.search(rb"<osm[\s>]", head) is not None
    )


def recognise(source: Source) -> bool:
    return is_osm(source.sample.encode() if source.is_wide else source.head)


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    source, *others = sources
    if others:
        raise others[0].error(f"a data set has one network, and {source.name} is one already.")
    content = source.content()
    if source.is_wide:
        content = _DECLARATION.sub("", source.decoded(), count=1).encode()
    streets, notices = _read_map(content, source)
    for notice in notices:
        source.note(notice)
    return Parts(network=streets.network, ways=streets.ways)


def read_osm(content: bytes, name: str) -> Network:
    return _read_map(content, Source.from_bytes(name, content))[0].network


def _read_map(content: bytes, file: Source) -> tuple[StreetMap, list[str]]:
    """The public streets, without service roads, tracks and paths, and what was left out.

    Junctions are named by node id and links by way id (see `build_map`). A way stops at a
    barrier and at the edge of a clipped extract. Turn restrictions count if they name a via node.
    """
    import osmium

    name = file.name
    if _is_pbf(content):
        check_size(name, unpacked_size(content), MAX_FILE_BYTES)
    source = osmium.io.FileBuffer(content, "pbf" if _is_pbf(content) else "osm")
    try:
        ways, positions, closed = _read_ways(source, file)
        nodes = {node for way in ways.values() for node in way.nodes}
        positions |= _read_positions(source, nodes - positions.keys())
        file.advance(0.5)
        barriers = _read_barriers(source)
        usable = sorted(positions.keys() - barriers)
        point_of = {node: point for point, node in enumerate(usable)}
        restrictions = list(_read_restrictions(source, point_of))
    except LimitError as error:
        raise LimitError(f"{name}: {error}") from None
    except (IndexError, RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"not valid OpenStreetMap data ({error})", file=name) from error
    if not ways:
        raise InputError("it holds no street that a car may drive", file=name)
    ordered = file.paced(sorted(ways), 0.6, 0.7)
    lines = [line for way in ordered for line in _lines(str(way), ways[way], point_of)]
    if not lines:
        raise InputError("its streets have no positions: export their nodes too", file=name)
    xy, crs = to_local_plane(np.array([positions[node] for node in usable]))
    names = [str(node) for node in usable]
    left_out = {
        "are no public streets for cars": closed,
        "have no two usable nodes": len(ways) - len({line.id for line in lines}),
    }
    notices = [f"ways that {why} were left out: {n:,}." for why, n in left_out.items() if n]
    streets = build_map(lines, xy, names, crs=crs, restrictions=restrictions)
    file.advance(0.85)
    return streets.merged(), notices


def _is_pbf(head: bytes) -> bool:
    return head[4:15] == b"\n\tOSMHeader"


def _read_ways(source: FileBuffer, file: Source) -> tuple[dict[int, _Way], Positions, int]:
    """The drivable ways, any positions in them (Overpass's `out geom`), and how many others."""
    import osmium

    ways: dict[int, _Way] = {}
    others, points = 0, 0
    positions: Positions = {}
    roads = osmium.filter.KeyFilter("highway")
    for way in osmium.FileProcessor(source, osmium.osm.WAY).with_filter(roads):
        assert isinstance(way, osmium.osm.Way)
        if not (len(ways) + others + 1) % 2000:
            # How many ways there are is not known yet.
            file.advance(0.1 + 0.3 * points / (points + 10**5))
        tags = dict(way.tags)
        speeds = driving_speeds(tags)
        if way.visible and any(speeds):
            if (points := points + len(way.nodes)) > MAX_MAP_POINTS:
                raise LimitError(
                    f"its streets have over {MAX_MAP_POINTS:,} points. Export a smaller area."
                )
            nodes = list(way.nodes)
            street = tags.get("name") or tags.get("ref", "")
            ways[way.id] = _Way([node.ref for node in nodes], street, speeds)
            positions |= {n.ref: (n.lon, n.lat) for n in nodes if n.location.valid()}
        else:
            others += 1
    return ways, positions, others


def _read_positions(source: FileBuffer, wanted: set[int]) -> Positions:
    """A pass of its own, because Overpass writes nodes after their ways, and in any order."""
    import osmium

    if min(wanted, default=0) < 0:
        # An editor gives new nodes negative ids, which osmium's own table cannot hold.
        return {
            node.id: (node.lon, node.lat)
            for node in osmium.FileProcessor(source, osmium.osm.NODE)
            if isinstance(node, osmium.osm.Node) and node.id in wanted and node.location.valid()
        }
    table = osmium.index.create_map("sparse_mem_map")
    with osmium.io.Reader(source, osmium.osm.NODE) as reader:
        osmium.apply(reader, osmium.NodeLocationsForWays(table))
    positions = {}
    for node in wanted:
        with suppress(KeyError):
            if (place := table.get(node)).valid():
                positions[node] = (place.lon, place.lat)
    return positions


def _read_barriers(source: FileBuffer) -> set[int]:
    import osmium

    barriers = osmium.filter.KeyFilter("barrier")
    nodes = osmium.FileProcessor(source, osmium.osm.NODE).with_filter(barriers)
    return {node.id for node in nodes if blocks_cars(dict(node.tags))}


def _read_restrictions(source: FileBuffer, point_of: dict[int, int]) -> Iterator[Restriction]:
    import osmium

    for relation in osmium.FileProcessor(source, osmium.osm.RELATION):
        assert isinstance(relation, osmium.osm.Relation)
        tags = dict(relation.tags)
        kind = for_cars(tags, "restriction")
        exempt = {mode.strip() for mode in tags.get("except", "").split(";")}
        if not kind.startswith(("no_", "only_")) or not exempt.isdisjoint(CAR_MODES):
            continue
        members = [(member.role, member.type, member.ref) for member in relation.members]
        via = [ref for *role, ref in members if role == ["via", "n"] and ref in point_of]
        targets = frozenset(str(ref) for *role, ref in members if role == ["to", "w"])
        for *role, ref in members:
            if via and role == ["from", "w"] and not kind.endswith("_on_red"):
                only = kind.startswith("only_")
                yield Restriction(source=str(ref), via=point_of[via[0]], targets=targets, only=only)


def _lines(way_id: str, way: _Way, point_of: dict[int, int]) -> Iterator[Line]:
    """One line for each unbroken run of usable nodes."""
    forward, backward = way.speeds
    for usable, run in groupby(way.nodes, point_of.__contains__):
        points = [point_of[node] for node, _ in groupby(run)] if usable else []
        if len(points) > 1:
            yield Line(
                id=way_id, points=points, street=way.street, forward=forward, backward=backward
            )
