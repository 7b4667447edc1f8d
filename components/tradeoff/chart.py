"""Accuracy against ε, a line for each method. The page and the report draw the same markup."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
from markupsafe import Markup

from veilflow.components.axes import Ticks, grid, linear_axis
from veilflow.components.controls import button
from veilflow.components.markup import joined, tag
from veilflow.core.evaluation.lab.comparison import MEASURES, Band, Comparison, Point
from veilflow.core.evaluation.lab.parameters import METHOD_LABELS, UNITS

# ε takes this much of the width. The methods that have none stand apart, in the rest.
_SCALED, _APART = 0.84, 0.87


def wording(measure: str, value: float) -> str:
    return f"{100 * value:.2f}" if measure == "support_error" else f"{value:.2f}"


def plot(
    result: Comparison, unit: str, measure: str, length: int = 0, *, picked: str | None = None
) -> Markup:
    """With `picked`, the key of a point or "", the points are buttons."""
    bands = {
        point: band
        for point in result.points
        if point.option.unit in (unit, None) and (band := point.band(measure, length))
    }
    across, x_ticks = _across(result, unit, list(bands))
    top, y_ticks = _top(measure, list(bands.values()))

    def path(selector: str, places: list[tuple[float, float]]) -> Markup:
        corners = " ".join(f"{x:.4f},{1 - min(y / top, 1):.4f}" for x, y in places)
        return tag(selector, points=corners)

    def curves() -> Iterator[Markup]:
        best = [(across[p], bands[p].mean) for p in result.frontier(unit, measure, length)]
        # Steps, as nothing between two points was measured.
        ends = [*(x for x, _ in best[1:]), _SCALED]
        steps = [(at, y) for (x, y), end in zip(best, ends, strict=False) for at in (x, end)]
        yield path("polyline.frontier", steps)
        scaled = (p for p in bands if p.option.unit and not p.option.variant)
        in_order = sorted(scaled, key=lambda point: (point.option.method, across[point]))
        for method, own in groupby(in_order, key=lambda point: point.option.method):
            line = [(across[point], bands[point]) for point in own]
            edges = [(x, b.high) for x, b in line] + [(x, b.low) for x, b in reversed(line)]
            yield path(f"polygon.by-{method}", edges)
            yield path(f"polyline.by-{method}", [(x, band.mean) for x, band in line])
        for point, band in bands.items():
            if point.option.variant:
                whisker = [(across[point], band.low), (across[point], band.high)]
                yield path(f"polyline.by-{point.option.method}", whisker)
        if measure != "support_error":
            floor = getattr(result.floor[length], measure)
            yield path("polyline.floor", [(0, floor), (1, floor)])
        if measure == "f1" and not length:
            yield path("polyline.needed", [(x, result.settings["f1"]) for x in (0, 1)])

    def mark(point: Point) -> Markup:
        option, mean = point.option, bands[point].mean
        loss = "" if option.epsilon is None else f", ε = {option.epsilon:.3g}"
        title = f"{option.label}{loss}: {MEASURES[measure]} {wording(measure, mean)}"
        kind = f"point.by-{option.method}"
        own = {"style": f"left:{across[point]:.2%};bottom:{mean / top:.2%}", "title": title}
        if picked is None:
            return tag(f"span.{kind}", **own)
        kind += ".picked" * (option.key == picked)
        named = {"aria_label": title, "data_name": option.key}
        return button(None, {"point": option.key}, kind=kind, **own, **named)

    name = MEASURES[measure] + ", in points of support" * (measure == "support_error")
    axis = f"ε for {UNITS[unit]} (lower hides more)"
    drawing = tag(
        "svg",
        *grid(x_ticks, y_ticks, across=axis, up=name),
        tag("rect.apart", x=f"{_APART:.0%}", width=f"{1 - _APART:.0%}", height="100%"),
        tag("text.across", "No ε", x=f"{(1 + _APART) / 2:.1%}", y="100%", dy=14),
        tag("svg.curves", *curves(), viewBox="0 0 1 1", preserveAspectRatio="none"),
        role="img",
        aria_label=f"{name} against ε for {UNITS[unit]}",
    )
    # The best mechanism is drawn last, as it coincides with MASK for single items.
    marks = map(mark, sorted(bands, key=lambda point: point.option.method == "best"))
    return tag("div.scatter.sweep", tag("div", drawing, *marks))


def _across(result: Comparison, unit: str, points: list[Point]) -> tuple[dict[Point, float], Ticks]:
    """A logarithmic scale, which the planned ε fix before any point is there."""
    losses = [*result.settings["epsilon"][unit], *(point.option.epsilon for point in points)]
    powers = [math.log2(loss) for loss in losses if loss] or [0]
    low, high = min(powers) - 0.2, max(powers) + 0.2

    def place(loss: float) -> float:
        return _SCALED * (math.log2(loss) - low) / (high - low)

    apart = [point for point in points if not point.option.epsilon]
    spread = np.linspace(_APART, 1, len(apart) + 2)[1:-1].tolist()
    places = {point: place(loss) for point in points if (loss := point.option.epsilon)}
    ticks = [2.0**power for power in range(math.ceil(low), math.floor(high) + 1)]
    labels = {place(tick): f"{tick:g}" for tick in ticks or filter(None, losses)}
    return places | dict(zip(apart, spread, strict=True)), labels


def _top(measure: str, bands: list[Band]) -> tuple[float, Ticks]:
    """The value at the top of the axis, and its ticks."""
    is_error = measure == "support_error"
    highest = max([1e-4, *(band.mean for band in bands)]) if is_error else 1.0
    label: Callable[[float], str] = (lambda v: f"{100 * v:.3g}") if is_error else "{:.1f}".format
    places, ticks = linear_axis(np.array([0, highest]), label)
    return highest / float(places[1]), ticks


def legend(result: Comparison, unit: str) -> Markup:
    drawn = {p.option.method: p.option for p in result.points if p.option.unit in (unit, None)}

    def entry(method: str) -> Markup:
        trust = "local" if drawn[method].local else "trusted collector"
        return tag("span", tag(f"i.point.by-{method}"), METHOD_LABELS[method], tag("em", trust))

    lines = {"frontier": "Best frontier", "needed": "F1 needed", "floor": "Guessing, with no data"}
    return joined(
        [
            *(entry(method) for method in METHOD_LABELS if method in drawn),
            *(tag("span", tag(f"i.line.{kind}"), label) for kind, label in lines.items()),
        ]
    )
