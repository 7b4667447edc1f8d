"""The Rules page's answer to a request."""

from dataclasses import replace

from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import about, joined, notices, summary, tag
from veilflow.components.pages import Page, Request, View
from veilflow.components.rules import pictures, privacy, releasing
from veilflow.components.rules.figures import estimated_against_true
from veilflow.components.rules.layout import layout
from veilflow.components.rules.listing import Listed, listing
from veilflow.components.rules.settings import SETTINGS, THRESHOLDS, mechanism_of
from veilflow.components.tables import FIRST_ROW
from veilflow.core.evaluation.trial import Trial, try_mechanism
from veilflow.core.formats.export import export_bytes
from veilflow.core.rules.filters import check_filters, narrowed
from veilflow.core.rules.parameters import ANYWHERE, FILTERS, ITEMSET_FILTERS, ITEMSET_MEASURES

_TRIAL = "These figures come from a trial with seeded noise, which gives no privacy guarantee."
_HIDDEN = "This release's names are hidden. Open it together with its key to see them."
_SUGGESTED_NAMES = 300


def _try(request: Request) -> tuple[Trial, Listed]:
    thresholds = request.chosen(*(setting.name for setting in THRESHOLDS))
    thresholds |= request.chosen("max_items")
    # Rules come from the unbiased counts.
    if request.settings["list"] == "itemsets":
        thresholds |= request.chosen("estimate")
    trial = try_mechanism(request.data, mechanism_of(request.settings), **thresholds)
    # Each list takes only the filters whose controls it shows.
    if request.settings["list"] == "rules":
        given = request.chosen(*(one.name for one in FILTERS if one not in ANYWHERE))
        return trial, narrowed(trial.rules, check_filters(given, for_rules=True))
    given = request.chosen(*(one.name for one in ITEMSET_FILTERS))
    if given["sort"].removeprefix("-") not in ITEMSET_MEASURES:
        del given["sort"]
    return trial, narrowed(trial.rules.itemsets, check_filters(given, for_rules=False))


def _render(request: Request) -> View:
    is_release = request.data.release is not None
    if request.settings["step"] == "release" and not is_release:
        view = releasing.view(request)
    else:
        view = _exploring(request)
    view["html"]["rules-about"] = about(request.data)
    view["kind"] = "release" if is_release else "sessions"
    return {**view, "set": {"step": "try"}} if is_release else view


def _exploring(request: Request) -> View:
    trial, listed = _try(request)
    first = FIRST_ROW.check(request.settings["first"])
    everything = trial.rules if request.settings["list"] == "rules" else trial.rules.itemsets
    within = f"{trial.release.rows:,} sessions"
    if hidden := len(everything) - len(listed):
        within += f"; {hidden:,} filtered out"
    told = notices([*listed.notices, *[_HIDDEN] * bool(trial.release.key_id)])
    html = {
        "rules-summary": summary(listed, request.settings["list"][:-1], within),
        "rules-notices": joined([privacy.what_noise_needs(trial), told]),
        "rules-rows": listing(request, trial, listed),
        "rules-names": _common_names(trial),
        "rules-figures": privacy.figures(trial),
        "rules-picture": Markup(),
        "rules-legend": Markup(),
    }
    view: View = {"html": html}
    if (shown := request.settings["view"]) == "noise":
        html["rules-picture"] = privacy.details(trial)
        view["charts"] = {"rules-chart": estimated_against_true(trial)}
    elif shown == "graph":
        view["graph"], html["rules-legend"] = pictures.graph(listed, first)
    elif first >= len(listed):
        html["rules-picture"] = tag("p.help", "There is nothing to draw.")
    elif shown == "scatter":
        axes = request.chosen("across", "up")
        html["rules-picture"], html["rules-legend"] = pictures.scatter(listed, first, **axes)
    else:
        html["rules-picture"], html["rules-legend"] = pictures.matrix(listed, first)
    return view


def _common_names(trial: Trial) -> Markup:
    itemsets = trial.rules.itemsets
    items = itemsets.members[itemsets.lengths == 1, 0][:_SUGGESTED_NAMES]
    return controls.options(dict.fromkeys(sorted(itemsets.names[item] for item in items), ""))


def _export(request: Request, kind: str) -> tuple[str, bytes]:
    if kind in releasing.FILES:
        return releasing.export(request, kind)
    trial, listed = _try(request)
    if trial.truth is not None and not trial.release.mechanism.is_clear:
        listed = replace(listed, notices=(_TRIAL, *listed.notices))
    return f"veilflow-{request.settings['list']}.{kind}", export_bytes(listed, kind)


RULES = Page(
    name="rules",
    title="Rules",
    settings=SETTINGS,
    defaults={"limit": 20_000},
    layout=layout,
    render=_render,
    export=_export,
)
