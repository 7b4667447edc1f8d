"""What a tool draws over the graph. `assets/graph_marks.js` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from veilflow.core.arrays import Floats

MOST_STROKES = 6_000


@dataclass(frozen=True)
class Strokes:
    """Streets or pages in one of the stylesheet's colours. `weights` run from 0 to 1."""

    legend: str
    colour: str
    symbols: Sequence[str]
    weights: Sequence[float]
    dashed: bool = False

    @classmethod
    def of_flows(
        cls, legend: str, colour: str, names: Sequence[str], flows: Floats, full: float
    ) -> "Strokes":
        """The largest flows, where `full` gets the widest stroke."""
        drawn = np.argsort(np.nan_to_num(flows), kind="stable")[-MOST_STROKES:]
        drawn = drawn[flows[drawn] > 0.004 * full]
        weights = np.minimum(flows[drawn] / full, 1).round(3)
        return cls(legend, colour, [names[index] for index in drawn], weights.tolist())

    @classmethod
    def plain(
        cls, legend: str, colour: str, symbols: Sequence[str], weight: float = 0.4
    ) -> "Strokes":
        return cls(legend, colour, symbols, [weight] * len(symbols))


@dataclass(frozen=True)
class Dots:
    """Junctions, by their number in the network. `weights` run from 0 to 1."""

    legend: str
    colour: str
    junctions: Sequence[int]
    weights: Sequence[float]
    tips: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Marks:
    """With any strokes, the traffic beneath is dimmed. `tips` add to the hover text by symbol.

    `numbered` symbols are highlighted and numbered in order. Besides all this, the picked row is
    drawn: any element of class `route` whose `data-name` is a JSON list of symbols.
    """

    strokes: Sequence[Strokes] = ()
    dots: Sequence[Dots] = ()
    numbered: Sequence[str] = ()
    tips: Mapping[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, object]:
        shapes = {"strokes": self.strokes, "dots": self.dots}
        return vars(self) | {name: [vars(one) for one in some] for name, some in shapes.items()}
