"""Help in choosing thresholds: the number of patterns along each, and whether the data suffices."""

from typing import Any

from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.charts import BLUE, ORANGE, figure
from veilflow.components.markup import figure_tile, joined, tag
from veilflow.components.pages import Request
from veilflow.components.routes.tool import (
    THRESHOLDS,
    Answer,
    Tool,
    counting,
    headline,
    open_street,
)
from veilflow.core.analysis.questions import enough_data, threshold_curves
from veilflow.core.parameters import Choice
from veilflow.core.results import amount, percent
from veilflow.core.routes.parameters import FALSE_RISK, MISS_RISK, RARER
from veilflow.core.routes.questions.curves import Curves

ALONG = Choice(
    name="along",
    label="Question",
    help="Count the patterns as one threshold changes, or ask whether there are enough trips.",
    options={"support": "By σ", "alpha1": "By α₁", "alpha2": "By α₂", "enough": "Enough data?"},
)
_RISKS = (RARER, MISS_RISK, FALSE_RISK)


def _controls() -> list[Markup]:
    return [controls.switch(ALONG), controls.when("along", "enough", *map(controls.slider, _RISKS))]


def _curves(request: Request) -> Curves:
    return threshold_curves(request.data, **counting(request, *THRESHOLDS, "limit"))


def _enough(request: Request) -> Any:
    return enough_data(request.data, **counting(request, "support", *(one.name for one in _RISKS)))


def _answer(request: Request) -> Answer:
    along = request.settings["along"]
    if along == "enough":
        return _enough_answer(request)
    curves = _curves(request)
    points = list(zip(*(column.tolist() for column in curves.curve(along)), strict=True))
    # Of the points that stop at the limit, only the nearest to those that do not says anything.
    listed = [one for one in points if not one[2]]
    stopped = [one for one in points if one[2]]
    listed = sorted(listed + (stopped[-1:] if along == "support" else stopped[:1]))
    choices = (
        controls.button(
            tag("span", percent(value)) + tag("b", f"{'at least ' * cut}{patterns:,}"),
            {along: value},
            kind="found",
            data_name=value,
            aria_pressed="false",
        )
        for value, patterns, cut in listed
    )
    how = "The patterns of the view “All”, as this threshold changes. Pick a value to use it."
    return Answer(
        summary=headline("Patterns", ALONG.options[along].lower()),
        notices=curves.notices,
        rows=joined([tag("p.help", how), *choices]),
        view={"charts": {"routes-chart": _chart(points, along, request.settings[along])}},
    )


def _chart(points: list[tuple[float, int, bool]], along: str, now: float) -> dict[str, Any]:
    values, patterns, cut = zip(*points, strict=True)
    line = {
        "x": values,
        "y": patterns,
        "mode": "lines+markers",
        "line": {"color": BLUE},
        "marker": {"symbol": ["triangle-up-open" if one else "circle" for one in cut], "size": 7},
        "text": ["at least " * one for one in cut],
        "hovertemplate": "%{x:.3~%}: %{text}%{y:,}<extra></extra>",
    }
    here = {"type": "line", "x0": now, "x1": now, "yref": "paper", "y0": 0, "y1": 1}
    wide = max(patterns) > 30 * max(min(patterns), 1)
    return figure(
        [line],
        x={
            "title": ALONG.options[along].removeprefix("By "),
            "type": "log",
            "tickformat": "~%",
            "dtick": "D2" if along == "support" else 1,
        },
        y={
            "title": "Patterns",
            **({"type": "log", "dtick": 1} if wide else {"rangemode": "tozero"}),
        },
        shapes=[{**here, "line": {"color": ORANGE, "dash": "dot"}}],
    )


def _enough_answer(request: Request) -> Answer:
    enough = _enough(request)
    tiles = tag(
        "div.tiles",
        figure_tile(amount(enough.automaton.trips), "trips counted"),
        figure_tile(f"{enough.trips_needed:,}", "trips needed, by Theorem 1"),
    )
    lowest = enough.lowest_support
    sentences = [
        enough.summary,
        f"A route with a share of just σ measures below {percent(max(enough.cut, 0))} only with "
        "the risk α.",
        f"These trips are enough for any σ from {percent(lowest)} up." if lowest else None,
    ]
    caveat = tag("p.help", "This holds for one route at a time, and covers sampling error only.")
    return Answer(
        summary=headline("Enough trips" if enough.enough else "Too few trips"),
        rows=joined([tiles, *(tag("p", text) for text in sentences if text), caveat]),
    )


CHOOSING = Tool(
    name="thresholds",
    title="Thresholds",
    help="How many patterns each threshold leaves, and whether there is enough data.",
    settings=(ALONG, *_RISKS),
    controls=_controls,
    answer=_answer,
    result=lambda request: (_enough if request.settings["along"] == "enough" else _curves)(request),
    act=open_street,
)
