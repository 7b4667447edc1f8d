"""Where everything stands on the Rules page."""

from typing import Any

from dash import html
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.controls import when
from veilflow.components.cytoscape import empty_graph
from veilflow.components.markup import chart, holding, joined, rows_slot, slot, summary_slot, tag
from veilflow.components.pages import DOWNLOADS
from veilflow.components.rules import settings
from veilflow.core.parameters import Choice
from veilflow.core.rules import parameters
from veilflow.core.rules.parameters import CONFIDENCE, EPSILON, LIMIT, MAX_LENGTH, SUPPORT, P, R


def layout() -> list[Any]:
    steps = holding(
        html.Div,
        "steps",
        controls.switch(settings.STEP, kind="tools"),
        when(
            "step", "try", tag("p.help", "A trial on your own data. Nothing here is for sharing.")
        ),
        when("step", "release", tag("p.help", "A randomised file that someone else can mine.")),
        tag("p.help.opened", "This is a release: it is mined with its own noise."),
    )
    results = holding(
        html.Section,
        "results",
        tag(
            "div.bar",
            summary_slot("rules"),
            when("step", "try", controls.switch(settings.LIST)),
            when("step", "try", controls.download_menu(**DOWNLOADS)),
        ),
        when("step", "try", _filters()),
        slot("rules", "notices"),
        rows_slot("rules"),
    )
    return [holding(html.Aside, "controls stack", *_controls()), steps, results, _views()]


def _controls() -> list[Markup]:
    more = controls.folded(
        "More", controls.box(LIMIT), when("list", "itemsets", controls.select(parameters.ESTIMATE))
    )
    item_list = tag(
        "div.field",
        tag("div.bar", tag("label", parameters.ITEMS.label), _list_picker()),
        slot("rules", "item-list"),
        tag("small", parameters.ITEMS.help),
    )
    return [
        controls.data_picker("rules"),
        slot("rules", "about"),
        when("step", "try", controls.slider(SUPPORT, lowest=0.0002), controls.slider(CONFIDENCE)),
        when(
            "step",
            "release",
            when("item_list", "", controls.box(parameters.MIN_VISITORS)),
            item_list,
            controls.select(settings.NAMES),
        ),
        _noise_controls(),
        when("step", "try", more),
    ]


def _list_picker() -> Markup:
    chooser = tag("input", type="file", id="rules-list-file", hidden="")
    return tag("button.button", "Open a list…", type="button", id="rules-open-list") + chooser


def draw_controls() -> list[Markup]:
    names = [part.name for part in P.parts + R.parts]
    presets = (
        controls.button(label, dict(zip(names, (*p, *r), strict=True)))
        for label, (p, r) in settings.PRESETS.items()
    )
    menu = controls.menu("Presets", *presets)
    return [
        tag(
            "div.draw",
            tag(
                "div.bar", tag("b", shares.label, title=shares.help), menu if shares is P else None
            ),
            *(controls.slider(part, group=shares.name) for part in shares.parts),
        )
        for shares in (P, R)
    ]


def _noise_controls() -> Markup:
    return tag(
        "div.stack.noise",
        tag("div.field", tag("label", "Noise"), controls.switch(settings.NOISE)),
        when("noise", "draws", *draw_controls()),
        when("noise", "epsilon", controls.slider(EPSILON, lowest=0.2)),
        when("noise", "draws epsilon", controls.box(parameters.MAX_ITEMS, blank="No limit")),
    )


def _filters() -> Markup:
    def names(side: str, pair: tuple[parameters.Names, ...]) -> Markup:
        boxes = (
            tag(
                "input",
                name=one.name,
                placeholder=f"{one.label}…",
                aria_label=f"{side} {one.label.lower()}",
                title=one.help,
                list="rules-names",
                autocomplete="off",
                data_on="change",
            )
            for one in pair
        )
        return tag("div.side", tag("b", side), *boxes)

    def number(setting: Any, blank: str) -> Markup:
        own = {"name": setting.name, "aria_label": setting.label, "title": setting.help}
        return tag("input", type="number", min=0, step="any", placeholder=blank, **own)

    lengths = number(parameters.MIN_LENGTH, "min"), "–", number(MAX_LENGTH, "max")
    return tag(
        "div.narrowing",
        when("list", "rules", names("If", parameters.IF_SIDE), names("Then", parameters.THEN_SIDE)),
        when("list", "itemsets", names("Itemset", parameters.ANYWHERE)),
        tag(
            "div.limits",
            tag("span", tag("b", "Items"), *lengths),
            tag("span", tag("b", "Lift ≥"), number(parameters.MIN_LIFT, "any")),
            _choice(parameters.SHOW, "Sets"),
            when("list", "rules", _choice(parameters.REDUNDANT, "Redundant")),
        ),
        tag("datalist", id="rules-names"),
    )


def _choice(setting: Choice, label: str) -> Markup:
    choices = controls.options(setting.options)
    select = tag("select", choices, name=setting.name, aria_label=setting.label)
    return tag("span", tag("b", label), select, title=setting.help or None)


def _views() -> html.Section:
    def only(setting: str, value: str, *children: Any, kind: str) -> html.Div:
        condition: dict[str, Any] = {"data-when": setting, "data-is": value}
        return html.Div(list(children), className=kind, **condition)

    graph = empty_graph("rules-graph", zooms=(0.3, 4), draggable=True)
    widths = joined(
        when("width", now, controls.button(label, {"width": other}, kind="button"))
        for (other, label), now in zip(
            settings.WIDTH.options.items(), ("wide", "narrow"), strict=True
        )
    )
    axes = tag("div.limits", _choice(settings.UP, "Up"), _choice(settings.ACROSS, "Across"))
    head = holding(
        html.Div,
        "",
        slot("rules", "figures"),
        tag("div.bar", controls.switch(settings.VIEW), widths),
        when("view", "scatter", when("list", "rules", axes)),
    )
    trying = only(
        "step",
        "try",
        head,
        only("view", "graph", graph, kind="canvas"),
        holding(html.Div, "pictured", rows_slot("rules", part="picture")),
        only("view", "noise", chart("rules-chart"), kind="charted"),
        holding(html.Div, "", slot("rules", "legend"), slot("rules", "tip")),
        kind="views",
    )
    handing = holding(html.Div, "", when("step", "release", slot("rules", "handover")))
    return html.Section([trying, handing], className="effects")
