"""The graph's panel, and the callback that sends it a new scene."""

from dataclasses import replace
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from veilflow.components.cytoscape import empty_graph
from veilflow.components.markup import holding, tag
from veilflow.components.routes.drawing import scene_of
from veilflow.components.routes.scene import Scene
from veilflow.components.routes.tools.catalogue import TOOLS
from veilflow.components.workspace import Workspace
from veilflow.core.errors import VeilflowError

_KEYS = "Arrows move, with Shift finely · + and − zoom · Enter picks what is under the ring"


def graph_panel() -> html.Section:
    zooms = {"in": ("+", "Zoom in"), "out": ("−", "Zoom out"), "fit": ("Fit", "Show everything")}
    buttons = (
        tag("button.zoom", sign, title=hint, value=way) for way, (sign, hint) in zooms.items()
    )
    keys = tag("small", _KEYS, id="routes-keys")
    sight = tag(
        "div.sight",
        keys,
        tabindex=0,
        role="application",
        aria_label="Map",
        aria_describedby="routes-keys",
    )
    tip = tag("div.tip", id="routes-tip", role="status")
    canvas = [
        html.Canvas(id="routes-underlay"),
        empty_graph("routes-graph", zooms=(0.05, 60), draggable=False),
        html.Canvas(id="routes-overlay"),
        holding(html.Div, "", sight, tag("div.zooms", *buttons), tip),
    ]
    legend = holding(
        html.Div,
        "legend",
        tag("span.base", tag("i.ramp"), tag("span", id="routes-busiest")),
        tag("span.base", tag("i.mark.entry"), "Entry"),
        tag("span.base", tag("i.mark.exit"), "Exit"),
        tag("span", id="routes-key"),
        tag("small", id="routes-caption"),
    )
    stores = [dcc.Store("routes-drawn"), dcc.Store("routes-scene")]
    return html.Section([html.Div(canvas, className="canvas"), legend, *stores], className="graph")


def wire_graph(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("routes-graph", "elements"),
        Output("routes-scene", "data"),
        Input("routes-drawn", "data"),
        prevent_initial_call=True,
    )
    def draw(wanted: dict[str, str]) -> Any:
        try:
            data, period = workspace.get(wanted["data"]), wanted["period"]
            own = TOOLS[wanted["tool"]].scene if wanted["tool"] else None
            scene = (own and own(data, period)) or scene_of(data, period, wanted["balance"])
        except VeilflowError:
            # The tool reports it.
            scene = Scene(elements=[], caption="", busiest=0)
        return scene.elements, vars(replace(scene, elements=scene.elements[:1]))

    app.clientside_callback(ClientsideFunction("graph", "open"), Input("routes-scene", "data"))
