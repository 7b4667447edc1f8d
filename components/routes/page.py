"""The Routes page: its layout, and its answer to a request."""

from dataclasses import replace
from typing import Any

import dash_cytoscape as cyto
from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from veilflow.components import controls
from veilflow.components.markup import holding, slot, tag
from veilflow.components.pages import Page, Request, View
from veilflow.components.routes.drawing import scene_of
from veilflow.components.routes.listing import SORT, routes_view
from veilflow.components.routes.scene import Scene
from veilflow.components.tables import FIRST_ROW
from veilflow.components.workspace import Workspace
from veilflow.core.analysis.routes import mine_routes
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.export import EXPORTS
from veilflow.core.routes import parameters as settings
from veilflow.core.routes.patterns import Patterns


def _layout() -> list[Any]:
    side = holding(
        html.Aside,
        "controls stack",
        controls.data_picker("routes"),
        slot("routes", "about"),
        controls.slider(settings.SUPPORT, lowest=0.001),
        controls.slider(settings.ALPHA1, lowest=0.000001),
        controls.slider(settings.ALPHA2, lowest=0.000001),
        controls.slider(settings.CONFIDENCE),
        controls.folded(
            "More",
            controls.select(settings.DEPENDENCE),
            controls.select(settings.MODEL),
            controls.select(settings.COUNTERS),
            controls.box(settings.MAX_LENGTH, blank="No limit"),
            controls.box(settings.LIMIT),
        ),
        slot("routes", "method"),
    )
    download = controls.download_menu(**{kind: kind.upper() for kind in EXPORTS})
    results = holding(
        html.Section,
        "results",
        tag("div.bar", slot("routes", "summary"), download),
        controls.switch(settings.SHOW),
        *(slot("routes", part) for part in ("notices", "sorts", "rows")),
    )
    return [side, _graph(), results]


def _graph() -> html.Section:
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
        tag("span", tag("i.ramp"), tag("span", id="routes-busiest")),
        tag("span", tag("i.mark.entry"), "Entry"),
        tag("span", tag("i.mark.exit"), "Exit"),
        tag("span", tag("i.mark.picked"), "Picked route"),
        tag("small", id="routes-caption"),
    )
    stores = [dcc.Store("routes-drawn"), dcc.Store("routes-scene")]
    return html.Section([html.Div(canvas, className="canvas"), legend, *stores], className="graph")


def _mine(request: Request) -> Patterns:
    chosen = request.chosen(*(setting.name for setting in settings.MINING))
    return mine_routes(request.data, **chosen)


def _render(request: Request) -> View:
    return routes_view(request, _mine(request))


def _export(request: Request, kind: str) -> tuple[str, bytes]:
    return f"veilflow-routes.{kind}", EXPORTS[kind](_mine(request))


def _wire(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("routes-graph", "elements"),
        Output("routes-scene", "data"),
        Input("routes-drawn", "data"),
        prevent_initial_call=True,
    )
    def draw(key: str) -> Any:
        try:
            scene = scene_of(workspace.get(key))
        except VeilflowError:
            # The list of routes reports it.
            scene = Scene(elements=[], caption="", busiest=0)
        return scene.elements, vars(replace(scene, elements=scene.elements[:1]))

    app.clientside_callback(ClientsideFunction("graph", "open"), Input("routes-scene", "data"))


ROUTES = Page(
    name="routes",
    title="Routes",
    settings=(*settings.MINING, SORT, FIRST_ROW),
    defaults={"limit": 100_000},
    layout=_layout,
    render=_render,
    export=_export,
    wire=_wire,
)
