"""The step that makes a release: what it holds, what it protects, and its files."""

import math
from base64 import b64decode

from dash import set_props
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import failure, figure_tile, joined, notices, tag
from veilflow.components.pages import Request, View
from veilflow.components.rules.privacy import loss
from veilflow.components.rules.settings import mechanism_of
from veilflow.core.analysis.rules import public_baskets, release_plan
from veilflow.core.errors import InputError, LimitError, VeilflowError
from veilflow.core.formats.key_file import key_bytes
from veilflow.core.formats.public_items import read_item_list
from veilflow.core.formats.release_file import release_bytes
from veilflow.core.formats.sources import Source
from veilflow.core.results import amount, counted, percent
from veilflow.core.rules.ledger import Entry
from veilflow.core.rules.parameters import EPSILON
from veilflow.core.rules.plan import Plan, margin

FILES = ("release", "key")
# A download passes through the browser's memory, at about three bytes a cell.
MOST_CELLS = 100_000_000
_NAMES_SHOWN = 200


def view(request: Request) -> View:
    """A refusal is this step's answer, so it takes the place of the download."""
    settings = dict(request.settings)
    html = {"rules-summary": tag("h2", "No release"), "rules-rows": Markup()}
    plan = None
    try:
        for action in request.actions:
            source = Source.from_bytes(action["name"], b64decode(action["content"]))
            settings["item_list"] = request.workspace.keep_list(read_item_list(source))
        plan = _plan(Request(request.data, settings, request.workspace))
    except VeilflowError as error:
        changes = {"noise": "epsilon", "epsilon": EPSILON.default}
        offer = controls.button(f"Use ε = {EPSILON.default:g}", changes, kind="button")
        html["rules-notices"] = failure(error)
        html["rules-rows"] = offer if settings["noise"] == "none" else Markup()
    else:
        size = f" of {plan.baskets.rows:,} sessions and {counted(len(plan.names), 'item')}"
        html["rules-summary"] = joined([tag("h2", "A release"), size])
        html["rules-notices"] = notices(plan.notices)
        html["rules-rows"] = tag(
            "div.statement", _protection(plan), _contents(plan, settings["names"])
        )
    remove = controls.button("Stop using this list", {"item_list": ""}, kind="link")
    html["rules-item-list"] = remove if settings["item_list"] else Markup()
    html["rules-handover"] = _handover(request, plan)
    return {"html": html, "set": {"item_list": settings["item_list"]}}


def export(request: Request, kind: str) -> tuple[str, bytes]:
    plan, ledger = _plan(request), request.workspace.releases
    name = ledger.entry(plan).id[:6]
    if kind == "key":
        return f"veilflow-key-{name}.json", key_bytes(ledger.key(plan))
    release = ledger.release(plan, hide_names=request.settings["names"] == "hidden")
    total = {"rules-handover": _handover(request, plan)}
    set_props("rules-view", {"data": {"page": "rules", "html": total}})
    return f"veilflow-release-{name}.csv", release_bytes(release)


def _plan(request: Request) -> Plan:
    columns = request.chosen("min_visitors")
    if key := request.settings["item_list"]:
        if (items := request.workspace.item_list(key)) is None:
            raise InputError("The public item list is no longer here. Open it again.")
        columns = {"items": items}
    columns |= request.chosen("max_items")
    plan = release_plan(request.data, mechanism_of(request.settings), **columns)
    if (cells := plan.baskets.rows * len(plan.names)) > MOST_CELLS:
        raise LimitError(
            f"This release has {cells:,} cells, and a download can have {MOST_CELLS:,}. "
            "Release fewer items, or use the command veilflow randomize."
        )
    return plan


def _protection(plan: Plan) -> Markup:
    cell, row = plan.mechanism.epsilon, plan.row_epsilon
    weak = " At this size, that is no useful guarantee for a whole session." * (row > 10)
    cells = f"all its {counted(len(plan.names), 'cell')}"
    if row < plan.mechanism.row_epsilon(len(plan.names)):
        cells = f"the cells in which two sessions of {counted(plan.longest or 0, 'item')} differ"
    tiles = tag(
        "div.tiles",
        figure_tile(loss(cell), "ε for a cell: one item in one session"),
        figure_tile(loss(row), "ε for a row: one whole session"),
        figure_tile(
            f"±{percent(margin(plan.mechanism, plan.baskets.rows))}", "noise on an item's support"
        ),
    )
    points = [
        "A cell changes an observer's odds that the session held the item by a factor of at most "
        f"{amount(math.exp(cell))}.",
        f"A row has the ε of {cells}.{weak}",
        f"A visitor's sessions add up: three of them have ε = {loss(3 * cell)} for an item and "
        f"{loss(3 * row)} in all.",
    ]
    return joined([tag("h3", "What it protects"), tiles, _list(points)])


def _contents(plan: Plan, names: str) -> Markup:
    left_out = [plan.baskets.names[item] for item in plan.left_out]
    visible = "the number of items" if names == "hidden" else "the item names"
    points = [
        "It has no addresses, ids, times, query strings, order of visits or seed.",
        f"Its rows are shuffled. The number of rows and {visible} are not randomised.",
    ]
    return joined(
        [
            tag("h3", "What it holds"),
            _list(points),
            _names(f"In the {'key' if names == 'hidden' else 'release'}", list(plan.names)),
            _names("Left out", left_out),
        ]
    )


def _names(title: str, names: list[str]) -> Markup:
    more = len(names) - _NAMES_SHOWN
    return joined(
        [
            tag("h3", f"{title}: {counted(len(names), 'item')}"),
            tag(
                "div.names",
                *(tag("span.item", name) for name in names[:_NAMES_SHOWN]),
                tag("small", f"and {more:,} more") if more > 0 else None,
            ),
        ]
    )


def _handover(request: Request, plan: Plan | None) -> Markup:
    ledger = request.workspace.releases
    made = ledger.entries(public_baskets(request.data))
    this = ledger.entry(plan) if plan else None
    is_hidden, disabled = request.settings["names"] == "hidden", None if plan else ""
    buttons = [
        tag(
            "button.button.primary",
            "Download the release",
            data_download="release",
            disabled=disabled,
        ),
        tag("button.button", "Download the key", data_download="key", disabled=disabled)
        if is_hidden
        else None,
    ]
    points = [
        "Until this server stops, the same data and settings give the same file. Keep it: after "
        "that, a download is a new draw.",
        "Whoever gets it can open it on this page, or run “veilflow rules” on it.",
        *["Send the key only to those who may see the names."] * is_hidden,
    ]
    lines = [(f"Release {one.id[:6]}" + " (this one)" * (one == this), [one]) for one in made[-8:]]
    lines.append((f"Total of {counted(len(made), 'release')}", made))
    if this and this not in made:
        lines.append(("With this one", [*made, this]))
    head = tag("tr", tag("td"), tag("th", "ε for a cell"), tag("th", "ε for a row"))
    return joined(
        [
            tag("h2", "Hand it over"),
            tag("div.bar", *buttons),
            _list(points),
            tag("h2", "Releases add up"),
            tag("table.ledger", tag("thead", head), tag("tbody", *(_sum(*line) for line in lines))),
            tag(
                "p.help",
                "Other noise or other items are a new draw. The total covers this server's "
                "releases of exactly these sessions: add any made by command, before a restart, "
                "or from overlapping data.",
            ),
        ]
    )


def _sum(label: str, entries: list[Entry]) -> Markup:
    totals = sum(one.epsilon for one in entries), sum(one.row_epsilon for one in entries)
    kind = "tr.total" if label.startswith("Total") else "tr"
    return tag(kind, tag("th", label), *(tag("td", loss(total)) for total in totals))


def _list(points: list[str]) -> Markup:
    return tag("ul", *(tag("li", point) for point in points))
