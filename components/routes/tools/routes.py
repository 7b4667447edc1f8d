"""The list of frequent routes."""

from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import joined, summary, tag
from veilflow.components.page_settings import Text
from veilflow.components.pages import Request
from veilflow.components.routes.cards import route_card
from veilflow.components.routes.tool import (
    THRESHOLDS,
    Answer,
    Tool,
    automaton,
    counting,
    open_street,
)
from veilflow.components.tables import page_rows, pager, sort_button, sort_setting
from veilflow.core.analysis.routes import mine_routes
from veilflow.core.arrays import Floats
from veilflow.core.results import amount
from veilflow.core.routes.parameters import END, GAPS, MIN_LENGTH, SHOW, START, THROUGH
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.support import prepare_slider
from veilflow.core.routes.wording import street_name

_SORTS = {"support": "Trips", "length": "Length", "confidence": "Go on", "lift": "Lift"}
_PLACES = (START, END, THROUGH)
_NUMBERS = (MIN_LENGTH, *GAPS)
_NOUNS = {"routes": "route", "all": "pattern"}
_CLEARED = {one.name: "" for one in _PLACES} | dict.fromkeys(one.name for one in _NUMBERS)
# The tools that list or count routes without the filter.
_UNFILTERED = ("thresholds", "truth", "what-if", "simulate")


def _controls() -> list[Markup]:
    places = [
        controls.field(
            place.label,
            tag("input", name=place.name, list="routes-places", title=place.help, data_on="change"),
        )
        for place in _PLACES
    ]
    numbers = [
        controls.field(
            one.label, tag("input", type="number", name=one.name, min=one.low, title=one.help)
        )
        for one in _NUMBERS
    ]
    filters = tag("div.filters", *places, *numbers)
    names = tag("datalist", id="routes-places")
    return [
        controls.switch(SHOW),
        controls.folded("Filter by place, length or gaps", filters, names),
    ]


def mined(request: Request) -> Patterns:
    prepare_slider(automaton(request))
    return mine_routes(request.data, **listing_settings(request))


def listing_settings(request: Request) -> dict[str, Any]:
    places = {place.name: request.settings[place.name].strip() or None for place in _PLACES}
    return counting(request, *THRESHOLDS, "show", "limit", *(one.name for one in _NUMBERS)) | places


def _is_filtered(request: Request) -> bool:
    return request.chosen(*_CLEARED) != _CLEARED


def unused_filter(request: Request) -> list[str]:
    if request.settings["tool"] not in _UNFILTERED or not _is_filtered(request):
        return []
    return ["The Routes tool's filter by place, length or gaps does not apply here."]


def _answer(request: Request) -> Answer:
    found, show = mined(request), request.settings["show"]
    rows = page_rows(request, len(found), {key: partial(_sort_key, found, key) for key in _SORTS})
    cards = (route_card(row, found.trips, request.data.network) for row in found.records(rows))
    own = "length" if show == "routes" else "support"
    sorts = (sort_button(request, label, key, own=own) for key, label in _SORTS.items())
    listing = [tag("div.sorts", "Sort by", *sorts) if len(found) else None, *cards]
    listing.append(pager(request, len(found)))
    if _is_filtered(request):
        undo = controls.button("Clear the filter", _CLEARED, kind="link")
        listing.insert(0, tag("div.sorts", "The list is filtered.", undo))
    return Answer(
        summary=summary(found, _NOUNS.get(show, f"{show} pattern"), f"{amount(found.trips)} trips"),
        notices=found.notices,
        rows=joined(listing),
        view={"html": {"routes-places": request.data.derive("places", partial(_places, found))}},
    )


def _places(found: Patterns) -> Markup:
    """Names to offer as one types: the busiest."""
    automaton, network = found.automaton, found.network
    names = [automaton.symbols[symbol] for symbol in np.argsort(-automaton.expected)[:1000]]
    if network:
        names = [street_name(network.link_index[name], network) for name in names]
    return joined(tag("option", name) for name in list(dict.fromkeys(names))[:200])


def _sort_key(found: Patterns, key: str) -> Floats:
    if key == "length":
        return found.lengths.astype(float)
    return found.measures(np.arange(len(found)))[key]


ROUTES = Tool(
    name="routes",
    title="Routes",
    help="The routes that many trips share.",
    settings=(SHOW, sort_setting(*_SORTS), *_NUMBERS, *(Text(place.name) for place in _PLACES)),
    act=open_street,
    controls=_controls,
    answer=_answer,
    result=mined,
)
