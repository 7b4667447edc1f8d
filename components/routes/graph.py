"""The graph's panel, and the callback that sends it a new scene."""

from dataclasses import replace
from typing import Any

import dash_cytoscape as cyto
from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from veilflow.components.markup import holding, slot, tag
from veilflow.components.routes.drawing import scene_of
from veilflow.components.routes.scene import Scene
from veilflow.components.routes.tools.catalogue import TOOLS
from veilflow.components.workspace import Workspace
from veilflow.core.errors import VeilflowError


def graph_panel() -> html.Section:
    graph = cyto.Cytoscape(
        id="routes-graph",
        elements=[],
        stylesheet=[],
        layout={"name": "preset", "fit": False},
        style={"position": "absolute", "inset": 0, "width": "100%", "height": "100%"},
        autoRefreshLayout=False,
        autoungrabify=True,
        autounselectify=True,
        minZoom=0.05,
        maxZoom=60,
    )
    zooms = {"in": ("+", "Zoom in"), "out": ("−", "Zoom out"), "fit": ("Fit", "Show everything")}
    buttons = (
        tag("button.zoom", sign, title=hint, value=way) for way, (sign, hint) in zooms.items()
    )
    canvas = [
        html.Canvas(id="routes-underlay"),
        graph,
        html.Canvas(id="routes-overlay"),
        holding(html.Div, "", tag("div.zooms", *buttons), slot("routes", "tip")),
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
