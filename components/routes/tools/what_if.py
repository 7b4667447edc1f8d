"""Close or reverse streets, and see where their traffic goes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import figure_tile, joined, slot, tag
from veilflow.components.page_settings import Symbols
from veilflow.components.pages import Request
from veilflow.components.routes.marks import Dots, Marks, Strokes
from veilflow.components.routes.tool import COUNTING, Answer, Tool
from veilflow.components.routes.tools import what_if_rows as rows
from veilflow.core.analysis.counts import survey_of
from veilflow.core.analysis.what_if import ASSUMPTION, Scenario, what_if
from veilflow.core.errors import InputError
from veilflow.core.parameters import Choice
from veilflow.core.results import Result, amount, percent
from veilflow.core.routes.network import Network
from veilflow.core.routes.scenarios.changes import opposites
from veilflow.core.routes.wording import street_name, with_heading

TAP = Choice(
    name="tap",
    label="What a tap on a street does",
    help="What a tap on a street does. A second tap undoes it.",
    options={"both": "Close street", "one": "Close one direction", "reverse": "Reverse"},
)
COMPARE = Choice(
    name="compare",
    label="What to compare",
    help="",
    options={
        "streets": "Streets",
        "before": "Routes before",
        "after": "Routes after",
        "stranded": "No way out",
    },
)
_CHANGES = ("close", "reverse")
# A place gets a dot from this share of the stranded trips of the worst one.
_MARKED_SHARE = 0.08


def _controls() -> list[Markup]:
    return [controls.switch(TAP), slot("routes", "closures")]


def _own_model(request: Request) -> str:
    data = request.data
    if data.network is None or not data.sequences or data.counters is not None:
        return ""
    return (
        "What if re-routes the whole trips themselves, and mines routes before and after with "
        "turns only, whichever model is picked."
    )


def _network(request: Request) -> Network:
    if request.data.network is None:
        raise InputError("Closing a street needs a road network, and this data has none.")
    return request.data.network


def _changes(request: Request) -> dict[str, list[str]]:
    """An edit may have removed a link since it was closed."""
    known = _network(request).link_index
    return {kind: [link for link in request.settings[kind] if link in known] for kind in _CHANGES}


def _act(request: Request, action: Mapping[str, Any]) -> dict[str, Any]:
    network, symbol, tap = request.data.network, action.get("symbol"), request.settings["tap"]
    if network is None or action["kind"] != "tap" or symbol not in network.link_index:
        return {}
    others = opposites(network, network.link_index[symbol]) if tap == "both" else []
    tapped, changes = [symbol, *(network.links[link] for link in others)], _changes(request)
    kind = "reverse" if tap == "reverse" else "close"
    undoing = set(tapped) <= set(changes[kind])
    changes = _without(changes, tapped)
    changes[kind] += [] if undoing else tapped
    return changes


def _without(changes: Mapping[str, list[str]], links: list[str]) -> dict[str, list[str]]:
    return {kind: [link for link in own if link not in links] for kind, own in changes.items()}


def _scenario(request: Request) -> Scenario:
    """The last one stays with the data, so that paging and sliders do not re-route again."""
    solve = request.data.derive("what if", lambda: lru_cache(1)(partial(what_if, request.data)))
    changes = {kind: tuple(links) for kind, links in _changes(request).items()}
    return solve(**changes, **request.chosen(*(setting.name for setting in COUNTING)))


def _answer(request: Request) -> Answer:
    try:
        network, changes = _network(request), _changes(request)
        if not any(changes.values()):
            return _unchanged(request, network)
        scenario = _scenario(request)
    except InputError as obstacle:
        advice = ["The Simulate tool can put traffic on this map."] if request.data.network else []
        return Answer(
            summary=tag("h2", "No answer"),
            notices=[obstacle.cause, *advice],
            view={"html": {"routes-closures": ""}},
        )
    trips = scenario.automaton.trips
    tiles = (
        figure_tile(amount(count), f"{words} ({percent(count / trips)})")
        for count, words in (
            (scenario.rerouted, "trips re-routed"),
            (scenario.stranded, "with no way out"),
        )
    )
    panel = [
        _chips(network, changes),
        tag("div.tiles", *tiles),
        tag("p.help", ASSUMPTION),
        controls.switch(COMPARE),
    ]
    caveats = (tag("p.help", notice) for notice in scenario.notices if notice != ASSUMPTION)
    return Answer(
        summary=joined(
            [
                tag("h2", amount(scenario.rerouted + scenario.stranded)),
                f" of {amount(trips)} trips are affected",
            ]
        ),
        rows=joined([*caveats, rows.LISTS[request.settings["compare"]](request, scenario)]),
        marks=_marks(scenario, network, changes),
        view={"html": {"routes-closures": joined(panel)}},
    )


def _unchanged(request: Request, network: Network) -> Answer:
    survey = survey_of(request.data, **request.chosen("period", "balance"))
    if survey.obstacle:
        raise InputError(str(survey.obstacle))
    return Answer(
        summary=tag("h2", "Pick a street on the map"),
        rows=joined([tag("p.help", ASSUMPTION), rows.busiest(network, survey.volume)]),
        view={"html": {"routes-closures": ""}},
    )


def _chips(network: Network, changes: Mapping[str, list[str]]) -> Markup:
    """A button for each change, which takes it back. A street closed both ways has one."""
    chips, shown = [], set()
    for kind, verb in zip(_CHANGES, ("closed", "reversed"), strict=True):
        for symbol in changes[kind]:
            if symbol in shown:
                continue
            link = network.link_index[symbol]
            back = [network.links[other] for other in opposites(network, link)]
            both = [symbol, *(other for other in back if other in changes[kind])]
            shown.update(both)
            name = street_name(link, network) if both[1:] else with_heading([link], network)
            label = f"{name} {verb}{' both ways' if both[1:] else ''}"
            undo = _without(changes, both)
            chips.append(controls.button(label, undo, kind="closure", title="Undo this change"))
    reset = controls.button("Undo all", dict.fromkeys(_CHANGES, ()), kind="link")
    return tag("div.changes", *chips, reset)


def _marks(scenario: Scenario, network: Network, changes: Mapping[str, list[str]]) -> Marks:
    size = len(network.links)
    moved = np.where(scenario.change.closed, 0, scenario.after - scenario.before)[:size]
    # Against the traffic that had to move, a small effect looks small.
    full = max(np.abs(scenario.after - scenario.before).max(), 1e-9)
    rise, fall = moved.clip(min=0), (-moved).clip(min=0)
    ends = scenario.stranded_from + scenario.stranded_to
    lost = np.flatnonzero(ends > _MARKED_SHARE * ends.max())
    strokes = [
        Strokes.of_flows(
            f"Falls, by up to {amount(fall.max())}", "fall", network.links, fall, full
        ),
        Strokes.of_flows(
            f"Rises, by up to {amount(rise.max())}", "rise", network.links, rise, full
        ),
        Strokes.plain("", "canvas", [*changes["close"], *changes["reverse"]], 1),
        Strokes.plain("Closed", "text", changes["close"], 0.55),
        Strokes.plain("Reversed", "entry", changes["reverse"], 0.55),
    ]
    tips = [
        f"No way out: {amount(scenario.stranded_from[junction])} trips start here, and "
        f"{amount(scenario.stranded_to[junction])} end here"
        for junction in lost
    ]
    weights = (ends[lost] / ends.max()).round(3).tolist()
    stranded = Dots("Main ends of trips with no way out", "exit", lost.tolist(), weights, tips)
    return Marks(
        strokes=[one for one in strokes if one.symbols],
        dots=[stranded] if len(lost) else [],
        tips=rows.tips(scenario, {symbol for one in strokes for symbol in one.symbols}),
    )


def _result(request: Request) -> Result:
    scenario, compare = _scenario(request), request.settings["compare"]
    if compare not in ("before", "after"):
        return scenario
    found = rows.routes(request, scenario, compare)
    return replace(found, settings={**found.settings, **scenario.settings, "routes": compare})


WHAT_IF = Tool(
    name="what-if",
    title="What if",
    help="Close or reverse streets, and see where their traffic goes.",
    settings=(TAP, COMPARE, *map(Symbols, _CHANGES)),
    controls=_controls,
    own_model=_own_model,
    answer=_answer,
    result=_result,
    act=_act,
)
