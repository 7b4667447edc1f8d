"""The Routes page: its controls, layout and callbacks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import dash_cytoscape as cyto
from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from veilflow.components.controls import Controls, Values, folded
from veilflow.components.results import (
    Request,
    answer_requests,
    download_menu,
    filled,
    offer_downloads,
)
from veilflow.components.routes.drawing import scene_of
from veilflow.components.routes.listing import routes_view
from veilflow.components.routes.scene import Scene
from veilflow.components.workspace import Workspace
from veilflow.core.analysis.routes import mine_routes
from veilflow.core.errors import VeilflowError
from veilflow.core.results import amount
from veilflow.core.routes import parameters as settings
from veilflow.core.routes.patterns import Patterns

CONTROLS = Controls(
    "routes",
    settings.MINING,
    defaults={"limit": 100_000},
    logarithmic={"support": 0.001, "alpha1": 0.0001, "alpha2": 0.0001},
)
_SLIDERS = (settings.SUPPORT, settings.ALPHA1, settings.ALPHA2, settings.CONFIDENCE)


def layout(choices: Mapping[str, str], key: str, values: Values) -> list[Any]:
    controls = [
        CONTROLS.data_picker(choices, key),
        filled("routes", "about"),
        *(CONTROLS.slider(setting, values) for setting in _SLIDERS),
        folded(
            "More",
            CONTROLS.select(settings.DEPENDENCE, values),
            CONTROLS.select(settings.MODEL, values),
            CONTROLS.select(settings.COUNTERS, values),
            CONTROLS.box(settings.MAX_LENGTH, values),
            CONTROLS.box(settings.LIMIT, values),
        ),
        filled("routes", "method", "method"),
    ]
    results = [
        html.Div(
            [filled("routes", "summary", "summary"), download_menu("routes")], className="bar"
        ),
        CONTROLS.switch(settings.SHOW, values),
        filled("routes", "notices", "notices"),
        filled("routes", "sorts", "sorts"),
        filled("routes", "rows", "rows"),
    ]
    return [
        html.Aside(controls, className="controls stack"),
        _graph(),
        html.Section(results, className="results"),
    ]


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
    legend = [
        html.Span([html.I(className="ramp"), html.Span(id="routes-busiest")]),
        html.Span([html.I(className="mark entry"), "Entry"]),
        html.Span([html.I(className="mark exit"), "Exit"]),
        html.Span([html.I(className="mark picked"), "Picked route"]),
        html.Small(id="routes-caption"),
    ]
    zoom = [
        html.Button(sign, title=title, value=action, className="zoom")
        for sign, title, action in (
            ("+", "Zoom in", "in"),
            ("−", "Zoom out", "out"),
            ("Fit", "Show everything", "fit"),
        )
    ]
    canvas = [
        html.Canvas(id="routes-underlay"),
        graph,
        html.Canvas(id="routes-overlay"),
        html.Div(zoom, className="zooms"),
        html.Div(id="routes-tip", className="tip"),
    ]
    return html.Section(
        [
            html.Div(canvas, className="canvas"),
            html.Div(legend, className="legend"),
            dcc.Store("routes-scene"),
        ],
        className="graph",
    )


def _mine(request: Request) -> Patterns:
    chosen = request.chosen(*(setting.name for setting in settings.MINING))
    return mine_routes(request.data, **chosen)


def register(app: Dash, workspace: Workspace) -> None:
    CONTROLS.register(app, workspace)
    for setting in _SLIDERS:
        CONTROLS.link_sliders(app, [setting])
    answer_requests(app, "routes", workspace, lambda request: routes_view(request, _mine(request)))
    offer_downloads(app, "routes", workspace, _mine)

    @app.callback(
        Output("routes-graph", "elements"),
        Output("routes-scene", "data"),
        Output("routes-busiest", "children"),
        Output("routes-caption", "children"),
        Input("routes-key", "data"),
    )
    def draw(key: str) -> Any:
        try:
            scene = scene_of(workspace.get(key))
        except VeilflowError:
            # The list of routes reports it.
            scene = Scene(elements=[], caption="", busiest=0)
        overlay = vars(replace(scene, elements=scene.elements[:1]))
        return scene.elements, overlay, f"Traffic, up to {amount(scene.busiest)}", scene.caption

    app.clientside_callback(ClientsideFunction("graph", "open"), Input("routes-scene", "data"))
