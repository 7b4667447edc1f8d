"""The Rules page: its layout and callbacks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update

from veilflow.components.controls import Values, folded
from veilflow.components.markup import notices
from veilflow.components.results import (
    Request,
    View,
    about,
    answer_requests,
    download_menu,
    filled,
    offer_downloads,
    summary,
)
from veilflow.components.rules import privacy
from veilflow.components.rules.figures import estimated_against_true
from veilflow.components.rules.listing import itemsets_table, rules_table
from veilflow.components.rules.settings import CONTROLS as CONTROLS
from veilflow.components.rules.settings import NOISE, PRESETS, SHOW
from veilflow.components.workspace import Workspace
from veilflow.core.evaluation.trial import Trial, try_mechanism
from veilflow.core.results import Result
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import CONFIDENCE, EPSILON, LIMIT, MAX_LENGTH, SUPPORT, P, R

_TRIAL = "These figures come from a trial with seeded noise, which gives no privacy guarantee."


def layout(choices: Mapping[str, str], key: str, values: Values) -> list[Any]:
    controls = [
        CONTROLS.data_picker(choices, key),
        filled("rules", "about"),
        CONTROLS.slider(SUPPORT, values),
        CONTROLS.slider(CONFIDENCE, values),
        _noise_controls(values),
        folded("More", CONTROLS.box(MAX_LENGTH, values), CONTROLS.box(LIMIT, values)),
    ]
    bar = [
        filled("rules", "summary", "summary"),
        CONTROLS.switch(SHOW, values),
        download_menu("rules"),
    ]
    results = [
        html.Div(bar, className="bar"),
        filled("rules", "notices", "notices"),
        filled("rules", "rows", "rows"),
        html.Div(
            [
                html.H2("The first sessions"),
                html.P("1 is a visit and – a blank. Framed cells were changed.", className="help"),
                filled("rules", "sample", "samples"),
            ],
            className="sample-panel",
        ),
    ]
    effects = [
        html.H2("What the noise hides"),
        filled("rules", "hidden"),
        html.H2("What it costs"),
        filled("rules", "cost"),
        html.Div(id="rules-chart-place", className="chart"),
    ]
    return [
        html.Aside(controls, className="controls stack"),
        html.Section(results, className="results"),
        html.Section(effects, className="effects"),
    ]


def _noise_controls(values: Values) -> html.Div:
    items = [dmc.MenuItem(name, id={"preset": number}) for number, name in enumerate(PRESETS)]
    button = dmc.Button("Presets", variant="subtle", size="compact-xs")
    presets = dmc.Menu([dmc.MenuTarget(button), dmc.MenuDropdown(items)])
    draws = [
        html.Div(
            [
                html.Div([html.B(shares.label), presets if shares is P else None], className="bar"),
                html.Small(shares.help),
                *(CONTROLS.slider(part, values, compact=True) for part in shares.parts),
            ],
            className="draw",
        )
        for shares in (P, R)
    ]
    return html.Div(
        [
            CONTROLS.switch(NOISE, values),
            html.Div(draws, className="stack with-draws"),
            html.Div(CONTROLS.slider(EPSILON, values), className="with-epsilon"),
        ],
        className="stack noise",
    )


def _try(request: Request) -> Trial:
    chosen = request.settings
    if chosen["noise"] == "epsilon":
        mechanism = Mechanism.for_epsilon(chosen["epsilon"])
    else:
        p, r = ([chosen[part.name] for part in shares.parts] for shares in (P, R))
        mechanism = Mechanism.srrcr(p, r)
    thresholds = request.chosen("support", "confidence", "max_length", "limit")
    return try_mechanism(request.data, mechanism, **thresholds)


def _listed(request: Request, trial: Trial) -> Result:
    return trial.rules if request.settings["show"] == "rules" else trial.rules.itemsets


def _render(request: Request) -> View:
    trial, show = _try(request), request.settings["show"]
    listed = _listed(request, trial)
    return {
        "html": {
            "rules-about": about(request.data),
            "rules-summary": summary(listed, show[:-1], f"{trial.release.rows:,} sessions"),
            "rules-notices": notices(listed.notices),
            "rules-rows": (rules_table if show == "rules" else itemsets_table)(request, trial),
            "rules-sample": privacy.first_rows(trial),
            "rules-hidden": privacy.hidden(trial),
            "rules-cost": privacy.cost(trial),
        },
        "charts": {"rules-chart": estimated_against_true(trial)},
        "noise": request.settings["noise"] if trial.truth else "released",
    }


def _for_download(request: Request) -> Result:
    trial = _try(request)
    listed = _listed(request, trial)
    if trial.truth is None or trial.release.mechanism.is_clear:
        return listed
    return replace(listed, notices=(_TRIAL, *listed.notices))


def register(app: Dash, workspace: Workspace) -> None:
    CONTROLS.register(app, workspace)
    for setting in (SUPPORT, CONFIDENCE, EPSILON):
        CONTROLS.link_sliders(app, [setting])
    for shares in (P, R):
        CONTROLS.link_sliders(app, shares.parts, "share")
    answer_requests(app, "rules", workspace, _render)
    offer_downloads(app, "rules", workspace, _for_download)

    @app.callback(
        [Output(CONTROLS.id_of(part), "value", allow_duplicate=True) for part in P.parts + R.parts],
        Input({"preset": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def apply_preset(clicks: list[int | None]) -> list[float]:
        p, r = list(PRESETS.values())[ctx.triggered_id["preset"]]
        return [round(100 * share) for share in (*p, *r)]

    @app.callback(
        Output("rules-chart-place", "children"),
        Input("page", "data"),
        State("rules-chart-place", "children"),
    )
    def mount_chart(page: str, mounted: object) -> Any:
        """Plotly is 5 MB, so it loads only once this page is opened."""
        if page != "rules" or mounted:
            return no_update
        return dcc.Graph("rules-chart", config={"displayModeBar": False}, responsive=True)
