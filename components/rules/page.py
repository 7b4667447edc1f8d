"""The Rules page: its layout, and its answer to a request."""

from dataclasses import replace
from typing import Any

from dash import html
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import about, chart, holding, notices, slot, summary, tag
from veilflow.components.pages import DOWNLOADS, Page, Request, View
from veilflow.components.rules import privacy
from veilflow.components.rules.figures import estimated_against_true
from veilflow.components.rules.listing import itemsets_table, rules_table
from veilflow.components.rules.settings import NOISE, PRESETS, SETTINGS, SHOW, THRESHOLDS
from veilflow.core.evaluation.trial import Trial, try_mechanism
from veilflow.core.formats.export import export_bytes
from veilflow.core.results import Result
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import CONFIDENCE, EPSILON, LIMIT, MAX_LENGTH, SUPPORT, P, R

_TRIAL = "These figures come from a trial with seeded noise, which gives no privacy guarantee."


def _layout() -> list[Any]:
    settings = holding(
        html.Aside,
        "controls stack",
        controls.data_picker("rules"),
        slot("rules", "about"),
        controls.slider(SUPPORT, lowest=0.001),
        controls.slider(CONFIDENCE),
        _noise_controls(),
        controls.folded("More", controls.box(MAX_LENGTH, blank="No limit"), controls.box(LIMIT)),
    )
    download = controls.download_menu(**DOWNLOADS)
    results = holding(
        html.Section,
        "results",
        tag("div.bar", slot("rules", "summary"), controls.switch(SHOW), download),
        slot("rules", "notices"),
        slot("rules", "rows"),
        tag(
            "div.sample-panel",
            tag("h2", "The first sessions"),
            tag("p.help", "1 is a visit and – a blank. Framed cells were changed."),
            slot("rules", "samples"),
        ),
    )
    effects = holding(
        html.Div,
        "",
        tag("h2", "What the noise hides"),
        slot("rules", "hidden"),
        tag("h2", "What it costs"),
        slot("rules", "cost"),
    )
    return [settings, results, html.Section([effects, chart("rules-chart")], className="effects")]


def _noise_controls() -> Markup:
    names = [part.name for part in P.parts + R.parts]
    presets = (
        controls.button(label, dict(zip(names, (*p, *r), strict=True)))
        for label, (p, r) in PRESETS.items()
    )
    menu = controls.menu("Presets", *presets)
    draws = (
        tag(
            "div.draw",
            tag("div.bar", tag("b", shares.label), menu if shares is P else None),
            tag("small", shares.help),
            *(controls.slider(part, group=shares.name) for part in shares.parts),
        )
        for shares in (P, R)
    )
    return tag(
        "div.stack.noise",
        controls.switch(NOISE),
        controls.when("noise", "draws", *draws),
        controls.when("noise", "epsilon", controls.slider(EPSILON, lowest=0.2)),
    )


def _try(request: Request) -> Trial:
    chosen = request.settings
    if chosen["noise"] == "epsilon":
        mechanism = Mechanism.for_epsilon(chosen["epsilon"])
    else:
        p, r = ([chosen[part.name] for part in shares.parts] for shares in (P, R))
        mechanism = Mechanism.srrcr(p, r)
    thresholds = request.chosen(*(setting.name for setting in THRESHOLDS))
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
            "rules-samples": privacy.first_rows(trial),
            "rules-hidden": privacy.hidden(trial),
            "rules-cost": privacy.cost(trial),
        },
        "charts": {"rules-chart": estimated_against_true(trial)},
        "kind": "sessions" if trial.truth else "release",
    }


def _export(request: Request, kind: str) -> tuple[str, bytes]:
    trial = _try(request)
    listed = _listed(request, trial)
    if trial.truth is not None and not trial.release.mechanism.is_clear:
        listed = replace(listed, notices=(_TRIAL, *listed.notices))
    return f"veilflow-{request.settings['show']}.{kind}", export_bytes(listed, kind)


RULES = Page(
    name="rules",
    title="Rules",
    settings=SETTINGS,
    defaults={"limit": 20_000},
    layout=_layout,
    render=_render,
    export=_export,
)
