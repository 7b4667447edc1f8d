"""What lies at or near a place in a network."""

from collections.abc import Sequence

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.routes.gates import link_points
from veilflow.core.routes.network import Network

Point = Sequence[float] | Floats


def links_at(network: Network, junction: int) -> Ints:
    return np.flatnonzero((network.tail == junction) | (network.head == junction))


def link_between(network: Network, one: int, other: int) -> int | None:
    """A link that joins two junctions, in either direction."""
    shared = np.intersect1d(links_at(network, one), links_at(network, other))
    return int(shared[0]) if len(shared) else None


def junction_near(network: Network, point: Point, reach: float) -> int | None:
    assert network.xy is not None
    return _closest(np.hypot(*(network.xy - point).T), reach)


def link_near(network: Network, point: Point, reach: float) -> int | None:
    if not network.links:
        return None
    points, offsets = link_points(network)
    distance = np.hypot(*(_feet(points, point) - point).T)
    # No segment leads from one link's end to the next link's start.
    distance[offsets[1:-1] - 1] = np.inf
    return _closest(np.minimum.reduceat(distance, offsets[:-1]), reach)


def nearest_on(line: Floats, point: Point) -> tuple[int, Floats]:
    """The line's segment that passes closest to the point, and the closest place on it."""
    feet = _feet(line, point)
    segment = int(np.hypot(*(feet - point).T).argmin())
    return segment, feet[segment]


def distances_along(line: Floats) -> Floats:
    return np.append(0.0, np.hypot(*np.diff(line, axis=0).T).cumsum())


def _feet(line: Floats, point: Point) -> Floats:
    """Each segment's closest place to the point."""
    starts, steps = line[:-1], np.diff(line, axis=0)
    along = ((point - starts) * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-300)
    feet: Floats = starts + along.clip(0, 1)[:, None] * steps
    return feet


def _closest(distances: Floats, reach: float) -> int | None:
    within = np.flatnonzero(distances <= reach)
    return int(within[distances[within].argmin()]) if len(within) else None
