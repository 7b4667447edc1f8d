"""Select-link: follow the trips that use some streets, and say why they are no listed route."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import joined, tag
from veilflow.components.page_settings import Symbols, Text
from veilflow.components.pages import Request
from veilflow.components.routes.marks import Marks, Strokes
from veilflow.components.routes.tool import Answer, Tool, counting, headline
from veilflow.components.routes.tools.routes import listing_settings
from veilflow.components.tables import table
from veilflow.core.analysis.questions import explain, find_streets, select_link
from veilflow.core.results import amount, percent
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.selection import SelectLink

_MOST_FOUND, _MOST_GATES = 8, 6
_HARDLY_USED = 0.02
_HOW = "Click a street or a page, or search for one, to see where its traffic comes from and goes."
_MORE = "Click another to count the trips that use it later."


def _controls() -> list[Markup]:
    search = tag("input", type="search", name="search", placeholder="Name or id")
    return [controls.field("Add a street or page", search)]


def _act(request: Request, action: Mapping[str, Any]) -> dict[str, Any]:
    streets, symbol = request.settings["streets"], action.get("symbol")
    if symbol is None:
        return {}
    if symbol in streets:
        return {"streets": [street for street in streets if street != symbol]}
    if streets and action["beside"]:
        # Of two carriageways under one tap, the user means the one that these trips go on to.
        chosen = _selected(request)
        onward = dict(zip(chosen.automaton.symbols, chosen.downstream, strict=True))
        if onward.get(symbol, 0) < _HARDLY_USED * chosen.trips:
            symbol = max([symbol, *action["beside"]], key=lambda one: onward.get(one, 0))
    return {"streets": [*streets, symbol]}


def _selected(request: Request) -> SelectLink:
    return select_link(request.data, request.settings["streets"], **counting(request))


def _answer(request: Request) -> Answer:
    if not request.settings["streets"]:
        rows = joined([tag("p.help", _HOW), _found(request)])
        return Answer(summary=headline("Pick a street"), rows=rows)
    chosen = _selected(request)
    total = chosen.automaton.trips
    rows = joined(
        [
            _found(request) if request.settings["search"].strip() else None,
            *(_stop(request, chosen, place) for place in range(len(chosen.places))),
            tag("p.help", _MORE, controls.button("Start again", {"streets": []}, kind="link")),
            _gates("They enter at", chosen, chosen.gateways.records(chosen.entries)),
            _gates("They leave at", chosen, chosen.gateways.records(chosen.exits)),
            _why(request),
        ]
    )
    share = f"of {amount(total)} ({percent(chosen.trips / total)})"
    return Answer(
        summary=headline(f"{amount(chosen.trips)} trips", share),
        notices=chosen.notices,
        rows=rows,
        marks=_marks(request, chosen),
    )


def _found(request: Request) -> Markup:
    """With nothing typed, the busiest."""
    found = find_streets(request.data, request.settings["search"], **counting(request))
    if not len(found):
        return tag("p.help", found.notices[-1] if found.notices else found.summary)
    return joined(
        controls.button(
            tag("span", row["label"]) + tag("b", amount(row["vehicles"])),
            {"streets": [*request.settings["streets"], row["symbol"]], "search": ""},
            kind="found",
        )
        for row in found.records(np.arange(min(len(found), _MOST_FOUND)))
    )


def _stop(request: Request, chosen: SelectLink, place: int) -> Markup:
    streets, label = list(request.settings["streets"]), chosen.labels[place]

    def replace(sign: str, verb: str, *others: str) -> Markup:
        changed = {"streets": [*streets[:place], *others, *streets[place + 1 :]]}
        return controls.button(
            sign, changed, kind="link", title=verb, aria_label=f"{verb}: {label}"
        )

    back = _way_back(streets[place], chosen.network)
    remove = tag(
        "span", replace("⇄", "Other direction", back) if back else None, replace("✕", "Remove")
    )
    words = tag("span", "later " if place else None, label)
    return tag(
        "div.stop", tag("i", place + 1), words, tag("b", amount(chosen.reached[place])), remove
    )


def _way_back(symbol: str, network: Network | None) -> str | None:
    if network is None or (link := network.link_index.get(symbol)) is None:
        return None
    back = (network.tail == network.head[link]) & (network.head == network.tail[link])
    return network.links[int(back.argmax())] if back.any() else None


def _gates(title: str, chosen: SelectLink, gates: list[dict[str, Any]]) -> Markup | None:
    trips = [(gate["label"], gate["trips"]) for gate in gates[:_MOST_GATES]]
    if rest := gates[_MOST_GATES:]:
        trips.append((f"{len(rest):,} more", sum(gate["trips"] for gate in rest)))
    rows = [[label, amount(count), percent(count / chosen.trips)] for label, count in trips]
    return table([title, "Trips", "Share"], rows) if rows else None


def _why(request: Request) -> Markup:
    why = explain(request.data, request.settings["streets"], **listing_settings(request))
    checks = (
        [tag("span.verdict", "✓") if check.passed else tag("span.verdict.fails", "✗"), check.detail]
        for check in why.checks
    )
    admit = controls.button("Use those settings", why.admit, kind="button")
    return joined(
        [
            tag("h3", "It is a listed route" if why.listed else "Why is this not listed?"),
            tag("p", why.summary),
            admit if why.admit and why.support else None,
            tag("table.checks", *(tag("tr", *(tag("td", cell) for cell in row)) for row in checks)),
        ]
    )


def _marks(request: Request, chosen: SelectLink) -> Marks:
    names, flow = chosen.automaton.symbols, chosen.flow
    parts = {
        "Before": ("entry", chosen.upstream),
        "Between": ("fall", chosen.between),
        "After": ("exit", chosen.downstream),
    }
    strokes = [
        Strokes.of_flows(legend, colour, names, flows, chosen.trips)
        for legend, (colour, flows) in parts.items()
        if flows.any()
    ]
    shown = chosen.symbols[flow[chosen.symbols] > 0.004 * chosen.trips].tolist()
    tips = {names[symbol]: f"{amount(flow[symbol])} of the picked trips" for symbol in shown}
    return Marks(strokes=strokes, numbered=request.settings["streets"], tips=tips)


STREET = Tool(
    name="street",
    title="Street",
    help="Where a street's traffic comes from and goes.",
    settings=(Symbols("streets"), Text("search")),
    controls=_controls,
    answer=_answer,
    result=_selected,
    act=_act,
)
