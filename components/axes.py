"""The axes of the plots that are drawn as SVG, which follow a slider without waiting for Plotly."""

import math
from collections.abc import Callable

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import tag
from veilflow.core.arrays import Floats

# The label of each tick, by its place from 0 to 1.
Ticks = dict[float, str]


def linear_axis(
    values: Floats, wording: Callable[[float], str], *, least_step: float = 0
) -> tuple[Floats, Ticks]:
    """The values' places from 0 to 1, and round ticks. Infinity gets a tick of its own."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (1.0, 1.0)
    rough = (high - low or abs(high) or 1) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    step = max(step, least_step)
    start = math.floor(low / step)
    ticks = [step * n for n in range(start, max(math.ceil(high / step), start + 1) + 1)]
    labels = [wording(tick) for tick in ticks]
    labels += ["∞"] * (len(finite) < len(values))
    places = np.minimum((values - ticks[0]) / step / (len(labels) - 1), 1)
    return places, dict(zip(np.linspace(0, 1, len(labels)).tolist(), labels, strict=True))


def grid(x_ticks: Ticks, y_ticks: Ticks, *, across: str, up: str) -> list[Markup]:
    return [
        *(tag("line", x1=f"{x:.1%}", x2=f"{x:.1%}", y2="100%") for x in x_ticks),
        *(tag("line", y1=f"{1 - y:.1%}", y2=f"{1 - y:.1%}", x2="100%") for y in y_ticks),
        *(tag("text.across", t, x=f"{x:.1%}", y="100%", dy=14) for x, t in x_ticks.items()),
        *(tag("text.up", t, y=f"{1 - y:.1%}", dx=-5, dy=4) for y, t in y_ticks.items()),
        tag("text.across.name", across, x="50%", y="100%", dy=29),
        tag("text.name", up, dx=-40, dy=-9),
    ]
