"""The lists that compare traffic before and after a change."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import joined, notices, tag, unseen
from veilflow.components.pages import Request
from veilflow.components.routes.cards import card
from veilflow.components.routes.tool import THRESHOLDS
from veilflow.components.tables import page_rows, pager, table
from veilflow.core.analysis.what_if import Scenario
from veilflow.core.arrays import Floats
from veilflow.core.results import amount, percent
from veilflow.core.routes.mining import mine
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.support import pattern_support
from veilflow.core.routes.wording import describe, extent, with_heading

_SHORT_LIST = 12


def busiest(network: Network, volume: Floats) -> Markup:
    """A way to start without the map: the busiest link of each street."""
    links: dict[str, int] = {}
    for link in np.argsort(-volume, kind="stable")[: 50 * _SHORT_LIST].tolist():
        if volume[link] > 0:
            links.setdefault(with_heading([link], network), link)
    lines = (
        (
            name,
            amount(volume[link]),
            controls.action_button(
                "Choose",
                {"kind": "tap", "symbol": network.links[link]},
                aria_label=f"Choose {name}",
            ),
        )
        for name, link in list(links.items())[:_SHORT_LIST]
    )
    return table(("Or choose a busy street", "Vehicles", unseen("Choose")), lines)


def tips(scenario: Scenario, symbols: Collection[str]) -> dict[str, str]:
    network, words = scenario.change.network, {}
    for link in (network.link_index[symbol] for symbol in symbols):
        after, before = scenario.after[link], scenario.before[link]
        words[network.links[link]] = f"After: {amount(after)} ({_signed(after - before)})"
    for link, street in enumerate(scenario.change.street.tolist()):
        if link != street:
            words[network.links[street]] = f"After: {amount(scenario.after[link])} the other way"
    return words


def routes(request: Request, scenario: Scenario, side: str) -> Patterns:
    thresholds = request.chosen(*THRESHOLDS)
    if side == "after":
        return scenario.routes(**thresholds)
    return mine(scenario.automaton, network=scenario.network, **thresholds)


def _streets(request: Request, scenario: Scenario) -> Markup:
    network, cards = scenario.change.network, []
    for row in scenario.records(page_rows(request, len(scenario), {})):
        ground = network.links[scenario.change.street[network.link_index[row["symbol"]]]]
        name = row["label"] + ("" if row["status"] == "open" else f", {row['status']}")
        before, after = (_rounded(row[side], scenario) for side in ("before", "after"))
        facts = [f"{amount(before)} → {amount(after)} vehicles"]
        facts += filter(None, [extent([row["symbol"]], network)])
        cards.append(card([ground], name, _signed(after - before), " · ".join(facts)))
    return joined([*cards, pager(request, len(scenario))])


def _routes(side: str, request: Request, scenario: Scenario) -> Markup:
    """The routes of one side, each with its trips on both."""
    if side == "after" and scenario.remaining is None:
        return tag("p", "No trip is left with a way out.")
    found, network, cards = routes(request, scenario, side), scenario.change.network, []
    other = scenario.automaton if side == "after" else scenario.remaining
    busiest_first = np.argsort(-found.support, kind="stable")
    for row in found.records(busiest_first[page_rows(request, len(found), {})]):
        pattern = row["pattern"]
        compared = other.trips * pattern_support(other, pattern) if other else 0.0
        before, after = (compared, row["trips"]) if side == "after" else (row["trips"], compared)
        before, after = (_rounded(trips, scenario) for trips in (before, after))
        detail = f"{amount(before)} → {amount(after)} trips · {extent(pattern, network)}"
        name = describe(pattern, network)
        cards.append(card(pattern, name, _signed(after - before), detail.removesuffix(" · ")))
    return joined([*cards, pager(request, len(found))]) if cards else notices(found.notices)


def _stranded(request: Request, scenario: Scenario) -> Markup:
    if not scenario.stranded:
        return tag("p", "Every trip can still reach its destination.")
    network, tables = scenario.change.network, []
    sides = [("Start at", scenario.stranded_from), ("End at", scenario.stranded_to)]
    # The side on which they gather is the one that is cut off.
    for title, trips in sorted(sides, key=lambda side: -side[1].max()):
        order = np.argsort(-trips, kind="stable")[: np.count_nonzero(trips)]
        places = [(_place(network, one), trips[one]) for one in order[:_SHORT_LIST]]
        if len(rest := order[_SHORT_LIST:]):
            places.append((f"{len(rest):,} more", trips[rest].sum()))
        lines = ((name, amount(own), percent(own / scenario.stranded)) for name, own in places)
        tables.append(table((title, "Trips", "Share"), lines))
    return joined(tables)


def _place(network: Network, junction: int) -> str:
    return (
        " / ".join(sorted(network.streets_at[junction]))
        or f"Junction {network.junctions[junction]}"
    )


def _rounded(trips: float, scenario: Scenario) -> float:
    """Among thousands of trips, fractions of a vehicle only distract."""
    return round(float(trips), 0 if scenario.automaton.trips >= 1000 else 2)


def _signed(change: float) -> str:
    size = amount(round(abs(change), 2))
    return size if size == "0" else f"{'+' if change > 0 else '−'}{size}"


LISTS: dict[str, Callable[[Request, Scenario], Markup]] = {
    "streets": _streets,
    "before": partial(_routes, "before"),
    "after": partial(_routes, "after"),
    "stranded": _stranded,
}
