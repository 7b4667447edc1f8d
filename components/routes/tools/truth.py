"""The estimate beside the truth, for data that holds whole trips or sessions."""

from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.charts import BLUE, GREY, figure, plain_text
from veilflow.components.markup import figure_tile, joined, slot, tag
from veilflow.components.pages import Request
from veilflow.components.routes.cards import card
from veilflow.components.routes.marks import Marks, Strokes
from veilflow.components.routes.tool import Answer, Tool, headline, open_street
from veilflow.components.tables import page_rows, pager, table
from veilflow.core.arrays import sum_by
from veilflow.core.errors import InputError
from veilflow.core.evaluation.accuracy import FOUND, INVENTED, MISSED
from veilflow.core.evaluation.routes import (
    LONGEST,
    SHORTEST,
    RouteScore,
    score_routes,
)
from veilflow.core.parameters import Choice
from veilflow.core.results import counted, percent
from veilflow.core.routes.parameters import COUNTERS, MAX_LENGTH, SUPPORT
from veilflow.core.routes.wording import describe, extent

VERDICT = Choice(
    name="verdict",
    label="What to show",
    help="Missed routes are frequent only in truth, and invented ones only by estimate.",
    options={"plot": "Plot", MISSED: "Missed", INVENTED: "Invented"},
)
_LEVELS = {"auto": "Auto", "link": "Link", "turn": "Turn", "turn2": "2 turns", "entry": "Entry"}
_MOST_DOTS = 300
_PURPLE = "#c05cb0"
_DOTS = {FOUND: (GREY, "circle"), MISSED: (BLUE, "triangle-down"), INVENTED: (_PURPLE, "diamond")}


def _controls() -> list[Markup]:
    levels = tag(
        "div.bar", tag("b", "Counted"), controls.switch(replace(COUNTERS, options=_LEVELS))
    )
    return [tag("div.route-truth", levels, slot("routes", "accuracy"), controls.switch(VERDICT))]


def _score(request: Request) -> RouteScore:
    given = request.settings["max_length"]
    longest = LONGEST if given is None else MAX_LENGTH.check(given)
    return score_routes(
        request.data,
        **request.chosen("support", "model", "counters"),
        min_length=min(SHORTEST, longest),
        max_length=longest,
    )


def _answer(request: Request) -> Answer:
    no_tiles = {"html": {"routes-accuracy": ""}}
    try:
        score = _score(request)
    except InputError as obstacle:
        return Answer(
            summary=tag("h2", "No truth to compare"), notices=[obstacle.cause], view=no_tiles
        )
    overall, verdict = score.overall, request.settings["verdict"]
    if not len(score):
        empty = tag("span", f"{score.summary} Lower the minimum share.")
        return Answer(
            summary=tag("h2", "Nothing to compare"), view={"html": {"routes-accuracy": empty}}
        )
    tiles = tag(
        "div.tiles",
        figure_tile(f"{overall.precision:.2f}", "precision"),
        figure_tile(f"{overall.recall:.2f}", "recall"),
        figure_tile(f"{overall.f1:.2f}", "F1"),
        figure_tile(f"{100 * overall.support_error:.2f}", "points off"),
    )
    view: dict[str, Any] = {"html": {"routes-accuracy": tiles}}
    if verdict == "plot":
        view["charts"] = {"routes-chart": _scatter(score)}
    rows = _cards(request, score, verdict) if verdict != "plot" else _lengths(score)
    true = counted(overall.found + overall.missed, "true pattern")
    return Answer(
        summary=headline(f"{overall.found:,} found", f"of {true}"),
        notices=score.notices,
        rows=rows,
        marks=_marks(score, [verdict] if verdict != "plot" else [MISSED, INVENTED]),
        view=view,
    )


def _lengths(score: RouteScore) -> Markup:
    lines = (
        [length, f"{one.found:,}", f"{one.missed:,}", f"{one.invented:,}", f"{one.f1:.2f}"]
        for length, one in score.by_length.items()
    )
    how = (
        f"Patterns of {score.span}, with gaps of any size and both tests off. Precision is the "
        "share of the estimated patterns that are true, and recall the share of the true ones that "
        "are found. “Points off” is the mean error of their supports, in percentage points."
    )
    return table(["Steps", "Found", "Missed", "Invented", "F1"], lines) + tag("p.help", how)


def _cards(request: Request, score: RouteScore, status: str) -> Markup:
    own, network = np.flatnonzero(score.status == status), score.network
    if not len(own):
        return tag("p", f"No pattern is {status}.")
    cards = []
    for row in score.records(own[page_rows(request, len(own), {})]):
        pattern, true, estimate = row["pattern"], row["true_support"], row["estimated_support"]
        error = f"{100 * (estimate - true):+.2f}".replace("-", "−")
        detail = f"true {percent(true)} · estimated {percent(round(estimate, 9))}"
        where = extent(pattern, network) if network else ""
        cards.append(card(pattern, describe(pattern, network), error, detail, where))
    heading = f"{counted(len(own), f'{status} pattern')}, the most points off first."
    return joined([tag("p.help", heading), *cards, pager(request, len(own))])


def _marks(score: RouteScore, statuses: list[str]) -> Marks:
    """A street is as wide as the errors of the patterns that hold it, added up."""
    patterns, error = score.patterns, np.abs(score.estimated_support - score.true_support)
    totals = {
        status: sum_by(
            patterns.symbols,
            np.repeat(error * (score.status == status), patterns.lengths),
            len(patterns.names),
        )
        for status in statuses
    }
    full = max(total.max() for total in totals.values())
    colours = {MISSED: "fall", INVENTED: "exit"}
    strokes = [
        Strokes.of_flows(f"In {status} routes", colours[status], patterns.names, total, full)
        for status, total in sorted(totals.items(), key=lambda one: -one[1].sum())
        if total.any()
    ]
    return Marks(strokes=strokes)


def _scatter(score: RouteScore) -> dict[str, Any]:
    """Square-root axes spread the many patterns near σ, and still have room for a support of 0."""
    traces, sigma, thinned = [], score.settings["support"], False
    for status, (colour, shape) in _DOTS.items():
        own = np.flatnonzero(score.status == status)
        thinned |= len(own) > _MOST_DOTS
        rows = own[np.linspace(0, len(own) - 1, min(len(own), _MOST_DOTS)).astype(int)]
        true, estimate = score.true_support[rows], score.estimated_support[rows]
        names = (describe(one, score.network) for one in score.patterns.take(rows).to_lists())
        traces.append(
            {
                "name": f"{len(own):,} {status}",
                "x": np.sqrt(true).round(4).tolist(),
                "y": np.sqrt(estimate).round(4).tolist(),
                "customdata": np.column_stack([true, estimate]).round(6).tolist(),
                "text": [plain_text(name, most=48) for name in names],
                "mode": "markers",
                "marker": {"color": colour, "symbol": shape, "size": 5, "opacity": 0.7},
                "hovertemplate": "%{text}<br>true %{customdata[0]:.3~%}, "
                "estimated %{customdata[1]:.3~%}<extra></extra>",
            }
        )
    top = 1.04 * float(np.sqrt(max(score.true_support.max(), score.estimated_support.max())))
    cut = float(np.sqrt(sigma))
    ticks = [one for one in (0, 0.01, 0.05, 0.1, 0.2, 0.5, 1) if abs(one**0.5 - cut) > top / 12]
    axis = {
        "range": [-top / 40, top],
        "tickvals": np.sqrt([*ticks, sigma]).tolist(),
        "ticktext": [*map(percent, ticks), "σ"],
    }
    lines = ((0, 0, top, top, "solid"), (cut, 0, cut, top, "dot"), (0, cut, top, cut, "dot"))
    sample = f" (up to {_MOST_DOTS} of each kind)" * thinned
    return figure(
        traces,
        x={"title": f"True support{sample}", **axis},
        y={"title": "Estimated support", **axis},
        shapes=[
            {"type": "line", "x0": x0, "y0": y0, "x1": x1, "y1": y1}
            | {"line": {"color": GREY, "width": 1, "dash": dash}}
            for x0, y0, x1, y1, dash in lines
        ],
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        showlegend=True,
    )


TRUTH = Tool(
    name="truth",
    title="Truth",
    help="How well the routes from counters match the whole trips or sessions.",
    settings=(VERDICT,),
    controls=_controls,
    thresholds=(SUPPORT, MAX_LENGTH),
    answer=_answer,
    result=_score,
    act=open_street,
)
