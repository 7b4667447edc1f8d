"""The Routes page: the settings, the graph, and whichever tool is open."""

import secrets
from dataclasses import replace
from typing import Any

from dash import html
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import (
    about,
    chart,
    holding,
    notices,
    rows_slot,
    slot,
    summary_slot,
    tag,
)
from veilflow.components.memory import REVISION
from veilflow.components.pages import DOWNLOADS, Page, Request, Setting, View
from veilflow.components.routes import model
from veilflow.components.routes.graph import graph_panel, wire_graph
from veilflow.components.routes.tool import COUNTING, Answer
from veilflow.components.routes.tools.catalogue import TOOLS
from veilflow.components.routes.tools.routes import unused_filter
from veilflow.components.tables import FIRST_ROW
from veilflow.core.errors import InputError
from veilflow.core.formats.export import export_bytes
from veilflow.core.parameters import Choice
from veilflow.core.routes import parameters as settings
from veilflow.core.routes.counts.parameters import BALANCE

TOOL = Choice(
    name="tool", label="Tool", help="", options={name: tool.title for name, tool in TOOLS.items()}
)
_PROGRESS_MILLISECONDS = 1000
_SLIDERS = {
    settings.SUPPORT: 0.001,
    settings.ALPHA1: 0.000001,
    settings.ALPHA2: 0.000001,
    settings.CONFIDENCE: None,
}


def _layout() -> list[Any]:
    period = tag("select", name="period", id="routes-periods", aria_label="Period")
    unaffected = " ".join(name for name, tool in TOOLS.items() if not tool.thresholds)
    side = holding(
        html.Aside,
        "controls stack",
        controls.data_picker("routes"),
        slot("routes", "about"),
        tag("div.period", controls.field("Period", period)),
        tag("div.model", controls.switch(settings.MODEL), slot("routes", "assumption")),
        *(
            _where_used(setting, controls.slider(setting, lowest=lowest))
            for setting, lowest in _SLIDERS.items()
        ),
        controls.when("tool", unaffected, tag("p.help", "No threshold affects this tool.")),
        controls.folded(
            "More",
            _where_used(settings.DEPENDENCE, controls.select(settings.DEPENDENCE)),
            *map(controls.select, (settings.COUNTERS, BALANCE)),
            _where_used(settings.MAX_LENGTH, controls.box(settings.MAX_LENGTH, blank="No limit")),
            controls.box(settings.LIMIT),
        ),
        _where_used(settings.ALPHA1, slot("routes", "method")),
    )
    tabs = (
        controls.button(tool.title, {"tool": name}, aria_pressed="false", title=tool.help)
        for name, tool in TOOLS.items()
    )
    download = controls.download_menu(
        **DOWNLOADS, geojson="GeoJSON, for QGIS", png="PNG of the map"
    )
    above = holding(
        html.Div,
        "above",
        tag("div.bar", summary_slot("routes"), download),
        *(controls.when("tool", name, *tool.controls()) for name, tool in TOOLS.items()),
        slot("routes", "fitting"),
        slot("routes", "notices"),
    )
    results = [above, chart("routes-chart"), holding(html.Div, "below", rows_slot("routes"))]
    return [
        side,
        holding(html.Nav, "tools", *tabs, label="Tools"),
        graph_panel(),
        html.Section(results, className="results"),
    ]


def _where_used(threshold: Setting, control: Markup) -> Markup:
    tools = (name for name, tool in TOOLS.items() if threshold in tool.thresholds)
    return controls.when("tool", " ".join(tools), control)


def _render(request: Request) -> View:
    request, changes = _acted(request)
    data, tool = request.data, TOOLS[request.settings["tool"]]
    own_model = tool.own_model(request)
    request, fit = model.with_ready_model(request, tool)
    try:
        answer = tool.answer(request)
    except InputError as obstacle:
        # The data is sound but cannot answer this, so no earlier rows may stay.
        answer = Answer(summary=tag("h2", "No answer"), notices=[obstacle.cause])
    periods = {counts.period: counts.period for counts in data.periods if counts.period}
    parts = {
        "about": about(data),
        "periods": controls.options({"": "All periods", **periods}),
        "assumption": own_model or model.assumption(request),
        "fitting": model.progress(fit),
        "method": model.method(request),
        "summary": answer.summary,
        "notices": notices([*answer.notices, *unused_filter(request)]),
        "rows": answer.rows,
    }
    view = answer.view
    return {
        "again": fit and _PROGRESS_MILLISECONDS,
        **view,
        "html": {f"routes-{name}": part for name, part in parts.items()} | view.get("html", {}),
        "set": changes | view.get("set", {}),
        "charts": {"routes-chart": None} | view.get("charts", {}),
        "marks": answer.marks.to_dict(),
        # The revision tells the browser when other data has been put under the same key.
        "scene": {
            **request.chosen("data", "period", "balance"),
            "tool": tool.name if tool.scene else "",
            "revision": data.derive(REVISION, secrets.token_hex),
            **view.get("scene", {}),
        },
    }


def _acted(request: Request) -> tuple[Request, dict[str, Any]]:
    """Apply what the user did since the last request, in order."""
    changes: dict[str, Any] = {}
    for action in request.actions:
        if act := TOOLS[request.settings["tool"]].act:
            changes |= act(request, action)
            chosen = {**request.settings, **changes}
            request = replace(request, settings=chosen, data=request.workspace.get(chosen["data"]))
    return request, changes


def _export(request: Request, kind: str) -> tuple[str, bytes]:
    tool = TOOLS[request.settings["tool"]]
    if tool.result is None:
        raise InputError(f"{tool.title} has no table to download.")
    request, _ = model.with_ready_model(request, tool)
    return f"veilflow-{tool.name}.{kind}", export_bytes(tool.result(request), kind)


ROUTES = Page(
    name="routes",
    title="Routes",
    settings=(
        TOOL,
        *_SLIDERS,
        settings.DEPENDENCE,
        settings.MAX_LENGTH,
        settings.LIMIT,
        *COUNTING,
        FIRST_ROW,
        *(setting for tool in TOOLS.values() for setting in tool.settings),
    ),
    defaults={"limit": 100_000},
    layout=_layout,
    render=_render,
    export=_export,
    wire=wire_graph,
)
