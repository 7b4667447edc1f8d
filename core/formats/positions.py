"""Junctions' positions from one file, given to a network from another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from veilflow.core.arrays import Bools, Floats, offsets_of, sum_by
from veilflow.core.formats.lookup import Lookup
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted
from veilflow.core.results import counted, listing
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import to_local_plane

LONLAT = "OGC:CRS84"
# Wider than this in degrees, coordinates without a stated system are taken for a plane.
_WIDEST_REGION = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class Nodes:
    """Points by id, in the system `crs` if the file states one. NaN is no position."""

    source: Source
    ids: Sequence[str]
    xy: Floats
    crs: str | None
    names: Mapping[str, str] = field(default_factory=dict)


def nodes_of(
    source: Source, ids: Sequence[str], xy: Floats, lines: Sequence[int], crs: str | None = None
) -> Nodes:
    """Nodes that have one position each."""
    first: dict[str, int] = {}
    for row, node in enumerate(ids):
        other = first.setdefault(node, row)
        if other != row and not np.array_equal(xy[other], xy[row], equal_nan=True):
            raise source.error(f"node {quoted(node)} has two positions.", lines[row])
    if not np.isfinite(xy).all(axis=1).any():
        raise source.error("no node has a position.")
    return Nodes(source=source, ids=ids, xy=xy, crs=crs)


def placed(network: Network, nodes: Nodes) -> Network:
    """The network at these positions. Any bends that it has are in the nodes' coordinates."""
    row_of = {node: row for row, node in enumerate(nodes.ids)}
    rows = np.array([row_of.get(junction, -1) for junction in network.junctions])
    xy = np.where(rows[:, None] >= 0, nodes.xy[rows], np.nan)
    known: Bools = np.isfinite(xy[:, 0] + xy[:, 1])
    if not known.all():
        missing = listing([quoted(network.junctions[at]) for at in np.flatnonzero(~known)], 3)
        if known.mean() < 0.5:
            raise nodes.source.error(f"most junctions have no position in it: {missing}.")
        nodes.source.note(
            f"{counted(int((~known).sum()), 'junction')} with no position stand beside their "
            f"neighbours on the map: {missing}."
        )
        _fill_in(xy, known, network)
    system = nodes.crs or (LONLAT if _looks_like_degrees(xy[known]) else None)
    if system is None:
        return replace(network, xy=xy)
    bends = network.bends or ()
    points, crs = _in_metres(np.concatenate([xy, *bends]), system, nodes.source)
    xy, *moved = np.split(points, offsets_of(np.array([len(xy), *map(len, bends)]))[1:-1])
    return replace(network, xy=xy, crs=crs, bends=tuple(moved) or None)


def drawn_like(network: Network, drawing: Network, source: Source) -> Network:
    """The network with the shapes and names of a map that has the same junction ids."""
    assert drawing.xy is not None
    assert drawing.bends is not None
    assert drawing.streets is not None
    lines = Lookup(drawing).between
    bends, streets = [], []
    for ends in Lookup(network).ends:
        line = next(iter(lines.get(ends) or lines.get(ends[::-1], [])), None)
        step = 1 if ends in lines else -1
        bends.append(np.empty((0, 2)) if line is None else drawing.bends[line][::step])
        streets.append("" if line is None else drawing.streets[line])
    names = network.streets or (tuple(streets) if any(streets) else None)
    nodes = Nodes(source=source, ids=drawing.junctions, xy=drawing.xy, crs=drawing.crs)
    return placed(replace(network, bends=tuple(bends), streets=names), nodes)


def transformed(points: Floats, source: str, target: str) -> Floats:
    """Points of one coordinate system in another. Raises pyproj's error for an unknown one."""
    from pyproj import Transformer

    if source == target:
        return points
    transformer = Transformer.from_crs(source, target, always_xy=True)
    return np.column_stack(transformer.transform(points[:, 0], points[:, 1]))


def are_degrees(points: Floats) -> bool:
    return bool((np.abs(points) <= (180, 90)).all())


def _looks_like_degrees(xy: Floats) -> bool:
    """A sketch's own coordinates are whole numbers or start near 0, 0, which is open sea."""
    extent = np.ptp(xy, axis=0).max()
    is_far_out = np.abs(xy).min(axis=0).max() > max(2 * extent, 3)
    return bool(are_degrees(xy) and extent < _WIDEST_REGION and is_far_out and (xy % 1).any())


def _in_metres(points: Floats, crs: str, source: Source) -> tuple[Floats, str]:
    from pyproj.exceptions import ProjError

    try:
        lonlat = transformed(points, crs, LONLAT)
    except ProjError:
        raise source.error(f"the coordinate system {quoted(crs)} is not a known one.") from None
    if are_degrees(lonlat):
        xy, plane = to_local_plane(lonlat)
        if np.isfinite(xy).all():
            return xy, plane
    system = "longitude and latitude" if crs == LONLAT else f"the system {quoted(crs)}"
    raise source.error(f"the coordinates do not fit {system}.")


def _fill_in(xy: Floats, known: Bools, network: Network) -> None:
    """Put each unknown junction amid its neighbours, and a little aside so that links show."""
    aside = np.ptp(xy[known], axis=0) / 200
    here = np.concatenate([network.tail, network.head])
    there = np.concatenate([network.head, network.tail])
    known = known.copy()
    while (usable := known[there] & ~known[here]).any():
        neighbours = np.bincount(here[usable], minlength=len(xy))
        new = neighbours > 0
        for axis in range(2):
            total = sum_by(here[usable], xy[there[usable], axis], len(xy))
            xy[new, axis] = total[new] / neighbours[new] + aside[axis]
        known |= new
    xy[~known] = xy[known].min(axis=0) - aside
