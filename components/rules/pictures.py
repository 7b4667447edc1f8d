"""The graph, scatter plot and matrix of what the table lists, each with its legend.

`assets/rules_link.js` ties whatever has a `data-pick` to its row. The plot is SVG and the matrix a
table, which follow a slider without the wait for Plotly.
"""

import math
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components.axes import Ticks, grid, linear_axis
from veilflow.components.markup import joined, tag
from veilflow.components.rules.listing import Listed, keys_of, page_of, sides_of
from veilflow.components.rules.settings import ACROSS, UP
from veilflow.core.arrays import Floats, Ints
from veilflow.core.results import percent
from veilflow.core.rules.rules import Rules

MOST_DOTS = 500
_MATRIX_ROWS, _MATRIX_COLUMNS, _MATRIX_SEARCH = 30, 14, 2_000
_SHARES = {"support", "confidence", "leverage"}


def graph(listed: Listed, first: int) -> tuple[dict[str, Any], Markup]:
    """A dot for each row on the table's page, joined to its items. The browser lays them out."""
    rows, names = page_of(listed, first), _names(listed)
    if not len(rows):
        return {"items": {}, "dots": []}, Markup()
    sides = list(zip(*sides_of(listed, rows), strict=True))
    sizes = np.sqrt(listed.support[rows] / listed.support[rows].max()).round(2).tolist()
    dots = [
        {**mark, "sides": own, "size": size}
        for mark, own, size in zip(_marks(listed, rows), sides, sizes, strict=True)
    ]
    items = {item: names[item] for own in sides for side in own for item in side}
    shown = f"Rows {rows[0] + 1:,}–{rows[-1] + 1:,} of the table, sized by support."
    arrows = " Arrows run from “if” to “then”." * isinstance(listed, Rules)
    return {"items": items, "dots": dots}, _legend(listed, shown + arrows)


def scatter(listed: Listed, first: int, *, across: str, up: str) -> tuple[Markup, Markup]:
    across, up = ACROSS.check(across), UP.check(up)
    if not isinstance(listed, Rules):
        across, up = "support", "lift"
    spread = np.linspace(0, len(listed) - 1, min(len(listed), MOST_DOTS)).round().astype(np.int64)
    rows = np.union1d(spread, page_of(listed, first))[::-1]
    xs, x_ticks = _axis(getattr(listed, across)[rows], across)
    ys, y_ticks = _axis(getattr(listed, up)[rows], up)
    lines = grid(x_ticks, y_ticks, across=across.title(), up=up.title())
    dots = (
        tag("circle", cx=f"{x:.1%}", cy=f"{1 - y:.1%}", r=4.5, **_attributes(mark))
        for x, y, mark in zip(xs.tolist(), ys.tolist(), _marks(listed, rows), strict=True)
    )
    shown = "A dot for each row."
    if len(rows) < len(listed):
        shown = f"{len(rows):,} of {len(listed):,} rows, spread evenly over the table."
    plot = tag("svg", *lines, *dots, role="img", aria_label=f"{up.title()} against {across}")
    return tag("div.scatter", plot), _legend(listed, shown)


def matrix(listed: Listed, first: int) -> tuple[Markup, Markup]:
    """Rules by "if" and "then", or itemsets by item, from the table's page onwards."""
    rows = (first + np.arange(min(len(listed), _MATRIX_SEARCH))) % len(listed)
    lefts: dict[tuple[int, ...], None] = {}
    tops: dict[tuple[int, ...], None] = {}
    cells: dict[tuple[tuple[int, ...], ...], int] = {}
    for row, (left, *then) in zip(
        rows.tolist(), zip(*sides_of(listed, rows), strict=True), strict=True
    ):
        own = dict.fromkeys(then or [(item,) for item in left])
        if len(lefts) + (left not in lefts) <= _MATRIX_ROWS and (
            len(tops | own) <= max(_MATRIX_COLUMNS, len(tops), len(own))
        ):
            lefts[left] = None
            tops |= own
            cells |= {(left, top): row for top in own}
    drawn = np.unique(list(cells.values()))
    marks, names = dict(zip(drawn.tolist(), _marks(listed, drawn), strict=True)), _names(listed)

    def heading(items: tuple[int, ...]) -> Markup:
        text = ", ".join(names[item] for item in items)
        return tag("th", tag("span", text), title=text)

    def cell(row: int | None) -> Markup:
        return tag("td") if row is None else tag("td", **_attributes(marks[row]))

    corner = tag("td", "If ↓ Then →" if isinstance(listed, Rules) else "")
    lines = (
        tag("tr", heading(left), *(cell(cells.get((left, top))) for top in tops)) for left in lefts
    )
    head = tag("thead", tag("tr", corner, *map(heading, tops)))
    shown = f"{len(drawn):,} of {len(listed):,} rows, starting from the table's page."
    return tag("table.rule-matrix", head, tag("tbody", *lines)), _legend(listed, shown)


def _names(listed: Listed) -> tuple[str, ...]:
    return (listed.itemsets if isinstance(listed, Rules) else listed).names


def _marks(listed: Listed, rows: Ints) -> list[dict[str, Any]]:
    """For each row its key, its place in the table, its colour from 0 to 1, and its tooltip."""
    names, lifts, top = _names(listed), listed.lift[rows], _top_lift(listed)
    heats = (np.log(np.maximum(lifts, 1)) / math.log(top)).round(2).tolist()
    facts = [f"Support {support:.2%}" for support in listed.support[rows].tolist()]
    if isinstance(listed, Rules):
        facts = [
            f"{f}, confidence {c:.1%}" for f, c in zip(facts, listed.confidence[rows], strict=True)
        ]
    titles = (
        " → ".join(", ".join(names[item] for item in side) for side in sides)
        for sides in zip(*sides_of(listed, rows), strict=True)
    )
    each = zip(keys_of(listed, rows), rows.tolist(), heats, titles, facts, lifts, strict=True)
    return [
        {"pick": key, "place": row, "heat": heat, "tip": f"{title}\n{fact}, lift {lift:.2f}"}
        for key, row, heat, title, fact, lift in each
    ]


def _attributes(mark: dict[str, Any]) -> dict[str, Any]:
    own = {f"data_{name}": mark[name] for name in ("pick", "place", "tip")}
    return {**own, "style": f"--heat:{mark['heat']:.0%}"}


def _top_lift(listed: Listed) -> float:
    return max(float(listed.lift.max()), 1.01)


def _legend(listed: Listed, shown: str) -> Markup:
    scale = tag("span", "Lift ≤ 1", tag("i.heat"), f"{_top_lift(listed):,.2f}")
    return joined([scale, tag("small", shown)])


def _axis(values: Floats, measure: str) -> tuple[Floats, Ticks]:
    wording = percent if measure in _SHARES else "{:,.4g}".format
    return linear_axis(values, wording, least_step=measure == "length")
