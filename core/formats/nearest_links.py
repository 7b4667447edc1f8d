"""The link that lies nearest to a longitude and latitude."""

import numpy as np

from veilflow.core.arrays import ranges
from veilflow.core.formats.positions import LONLAT
from veilflow.core.routes.network import Network

# A count further than this from every street, in metres, is on none of them.
NEAR = 30.0
# About as many points stand for the streets at most, however long those are.
_MARKS = 10**6


class NearestLinks:
    """An index of points along every straight piece of a network that has a `crs`."""

    def __init__(self, network: Network) -> None:
        from pyproj import Transformer
        from scipy.spatial import KDTree

        assert network.crs is not None
        self._onto_map = Transformer.from_crs(LONLAT, network.crs, always_xy=True)
        lines = list(map(network.polyline, range(len(network.links))))
        self._links = np.repeat(np.arange(len(lines)), [len(line) - 1 for line in lines])
        self._starts = np.concatenate([line[:-1] for line in lines])
        self._steps = np.concatenate([line[1:] for line in lines]) - self._starts
        self._lengths = np.hypot(*self._steps.T)
        spacing = max(2 * NEAR, self._lengths.sum() / _MARKS)
        marks = 1 + (self._lengths // spacing).astype(np.int64)
        self._pieces = pieces = np.repeat(np.arange(len(marks)), marks)
        along = (ranges(np.zeros_like(marks), marks) + 0.5) / marks[pieces]
        self._tree = KDTree(self._starts[pieces] + along[:, None] * self._steps[pieces])
        self._reach = NEAR + spacing / 2

    def nearest(
        self, lonlat: tuple[float, float], direction: tuple[float, float] | None
    ) -> int | None:
        """Of the links within `NEAR` that run in the direction, if one is given."""
        point = np.array(self._onto_map.transform(*lonlat))
        if not np.isfinite(point).all():
            return None
        near = self._pieces[self._tree.query_ball_point(point, self._reach, return_sorted=True)]
        if direction:
            near = near[self._steps[near] @ direction > 0.3 * self._lengths[near]]
        offsets, steps = point - self._starts[near], self._steps[near]
        along = (offsets * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-9)
        distances = np.hypot(*(offsets - steps * along.clip(0, 1)[:, None]).T)
        if distances.min(initial=np.inf) > NEAR:
            return None
        return int(self._links[near[distances.argmin()]])
