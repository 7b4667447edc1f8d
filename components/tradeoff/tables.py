"""The comparison as tables, for the page and for the report."""

from collections.abc import Callable

from markupsafe import Markup

from veilflow.components.markup import joined, tag
from veilflow.components.rules.privacy import loss
from veilflow.components.tables import table
from veilflow.components.tradeoff.chart import wording
from veilflow.core.evaluation.lab.comparison import MEASURES, Comparison, Point
from veilflow.core.results import percent
from veilflow.core.routes.exposure import Exposure

# How a point is named in a row: the page makes it a button.
Naming = Callable[[Point], object]


def spread(point: Point, measure: str, length: int = 0) -> Markup:
    """The mean, with the range of the draws."""
    if (band := point.band(measure, length)) is None:
        return Markup("–")
    mean, low, high = (wording(measure, value) for value in (band.mean, band.low, band.high))
    return joined([mean, None if low == high else tag("small", f" {low}–{high}")])


def picks(result: Comparison, naming: Naming) -> Markup:
    def row(protection: str, point: Point, enough: bool) -> list[object]:
        epsilon = point.option.epsilon
        verdict = tag("span.verdict", "enough") if enough else tag("span.help", "too low")
        spent = "none" if epsilon is None else f"{epsilon:.3g}"
        return [protection, naming(point), spent, f"{point.f1:.2f}", verdict]

    rows = [row(pick.protection, pick.point, pick.enough) for pick in result.picks]
    heads = ["To protect", "Best choice", "ε", "F1", f"For {result.settings['f1']:g}"]
    return table(heads, rows, words=2) if rows else Markup()


def exposed(result: Comparison, naming: Naming) -> Markup:
    rows = [
        [
            naming(point),
            f"{point.f1:.2f}",
            percent(point.revealed.unique_step_share),
            f"{point.revealed.single_counters:,} of {point.revealed.counters:,}",
        ]
        for point in result.points
        if isinstance(point.revealed, Exposure)
    ]
    heads = ["Method", "F1", "Sessions with a step of their own", "Counts of 1"]
    return table(heads, rows) if rows else Markup()


def on_axis(result: Comparison, unit: str, naming: Naming) -> Markup:
    points = sorted(
        (point for point in result.points if point.option.unit == unit),
        key=lambda point: (point.option.method, point.option.epsilon),
    )
    rows = (
        [naming(point), loss(point.option.epsilon or 0), *(spread(point, m) for m in MEASURES)]
        for point in points
    )
    return table(["Method", "ε", *MEASURES.values()], rows)


def by_length(result: Comparison, point: Point) -> Markup:
    def cell(measure: str, length: int) -> str:
        band = point.band(measure, length)
        return wording(measure, band.mean) if band else "–"

    rows = (
        [length, f"{true:,}", *(cell(measure, length) for measure in MEASURES)]
        for length, true in enumerate(result.frequent)
        if length and (true or any(draw[length].invented for draw in point.draws))
    )
    return table(["Length", "True", *MEASURES.values()], rows)
