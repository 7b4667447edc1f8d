"""Where everything stands on the Trade-off page."""

from typing import Any

from dash import html
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.controls import when
from veilflow.components.markup import holding, slot, summary_slot, tag
from veilflow.components.pages import DOWNLOADS
from veilflow.components.rules.layout import draw_controls
from veilflow.components.tradeoff.settings import ACCEPTED, MEASURE, SHOWN
from veilflow.core.evaluation.lab.parameters import DRAWS, MAX_LENGTH, PATTERNS, SUPPORT, TARGET
from veilflow.core.rules.parameters import UNIT


def layout() -> list[Any]:
    heading = tag(
        "div.bar",
        summary_slot("tradeoff"),
        controls.download_menu(html="Report (HTML)", **DOWNLOADS),
    )
    views = tag(
        "div.bar.choosing",
        when("patterns", "itemsets", controls.switch(UNIT)),
        controls.switch(MEASURE),
        slot("tradeoff", "lengths"),
    )
    parts = ("notices", "fitting", "picks"), ("plot", "legend", "advice", "exposed")
    above, below = ([slot("tradeoff", part) for part in side] for side in parts)
    return [
        holding(html.Aside, "controls stack", *_controls()),
        holding(html.Section, "comparing", heading, *above, views, *below),
        holding(html.Section, "effects", slot("tradeoff", "detail")),
    ]


def _controls() -> list[Markup]:
    ticks = (
        tag("label", tag("input", type="checkbox", name=tick.name), tick.label) for tick in SHOWN
    )
    return [
        controls.data_picker("tradeoff"),
        slot("tradeoff", "about"),
        tag("div.field", tag("label", PATTERNS.label), controls.switch(PATTERNS)),
        controls.slider(SUPPORT, lowest=0.001),
        controls.slider(TARGET),
        when("patterns", "itemsets", controls.slider(ACCEPTED, lowest=0.2)),
        controls.folded("Methods", tag("div.ticks", *ticks)),
        when("patterns", "itemsets", controls.folded("Your p and r", *draw_controls())),
        controls.folded("More", controls.box(MAX_LENGTH), controls.box(DRAWS)),
    ]
