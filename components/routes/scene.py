"""What the Routes page draws, and the pieces that maps and diagrams share."""

import math
import secrets
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.results import amount

Element = dict[str, Any]


@dataclass(frozen=True)
class Frame:
    """Where a network's plane lies in the scene, whose y runs down. By default, a kilometre."""

    SPAN: ClassVar[int] = 1_000
    origin: tuple[float, float] = (0, 0)
    scale: float = 1

    @classmethod
    def around(cls, points: Floats) -> "Frame":
        if not len(points):
            return cls()
        (x, y), span = points.min(axis=0).tolist(), float(np.ptp(points, axis=0).max())
        return cls((x, y), cls.SPAN / span if span > 1e-9 else 1)

    def to_scene(self, points: Floats) -> Floats:
        return (points - self.origin) * (self.scale, -self.scale)

    def from_scene(self, points: Floats) -> Floats:
        """Rounded to a little finer than a pointer can aim."""
        digits = math.ceil(math.log10(self.scale)) + 2
        return (points / (self.scale, -self.scale) + self.origin).round(digits)


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Cytoscape's elements, and what `assets/graph.js` draws over them.

    Elements are styled from their data. On a map, `lines[i]` holds the points of a link that
    emits `symbols[i]` between the junctions `tails[i]` and `heads[i]`, and `labels` holds the
    street names with their places, most important first. `junctions` is x, y, x, y…, and `frame`
    the origin and scale of the map's `Frame`.
    """

    elements: list[Element]
    caption: str
    busiest: float
    frame: list[float] = field(default_factory=list)
    lines: list[list[float]] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    junctions: list[float] = field(default_factory=list)
    tips: list[str] = field(default_factory=list)
    tails: list[int] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    labels: list[tuple[str, float, float, float]] = field(default_factory=list)


class Elements:
    """Ids are new for each graph: Cytoscape loses edges whose ids outlive their nodes."""

    def __init__(self) -> None:
        self._prefix = f"g{secrets.token_hex(3)}"
        self.all: list[Element] = []

    def node(self, number: int, x: float, y: float, kind: str, **data: Any) -> None:
        self._place(f"n{number}", x, y, kind, data)

    def gate(self, kind: str, x: float, y: float, *, trips: float, size: float, place: str) -> None:
        tip = f"{amount(trips)} trips {'enter' if kind == 'entry' else 'leave'} at {place}"
        self._place(f"m{len(self.all)}", x, y, kind, {"size": round(size, 1), "tip": tip})

    def edge(self, source: int, target: int, kind: str, share: float, **data: Any) -> None:
        """`share` is its traffic over the busiest edge's."""
        ends = {"source": f"{self._prefix}n{source}", "target": f"{self._prefix}n{target}"}
        own = {"id": f"{self._prefix}e{len(self.all)}", "kind": kind}
        self.all.append({"data": {**own, **ends, "heat": round(math.sqrt(share), 3), **data}})

    def _place(self, name: str, x: float, y: float, kind: str, data: dict[str, Any]) -> None:
        position = {"x": round(float(x), 2), "y": round(float(y), 2)}
        self.all.append(
            {"data": {"id": self._prefix + name, "kind": kind, **data}, "position": position}
        )
