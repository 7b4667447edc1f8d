"""The mined routes as HTML."""

import json
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import about, joined, notices, summary, tag
from veilflow.components.pages import Request, View
from veilflow.components.tables import page_rows, pager, sort_button, sort_setting
from veilflow.core.arrays import Floats
from veilflow.core.results import amount, interval, percent
from veilflow.core.routes.mining import RARER
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.wording import describe, extent

_SORTS = {"support": "Trips", "length": "Length", "confidence": "Go on", "lift": "Lift"}
SORT = sort_setting(*_SORTS)
_NOUNS = {
    "routes": "route",
    "all": "pattern",
    "closed": "closed pattern",
    "maximal": "maximal pattern",
}


def routes_view(request: Request, found: Patterns) -> View:
    rows = page_rows(request, len(found), {key: partial(_sort_key, found, key) for key in _SORTS})
    cards = (_card(request, row, found.trips) for row in found.records(rows))
    noun = _NOUNS[found.settings["show"]]
    sorts = (sort_button(request, label, key) for key, label in _SORTS.items())
    return {
        "html": {
            "routes-about": about(request.data),
            "routes-summary": summary(found, noun, f"{amount(found.trips)} trips"),
            "routes-notices": notices(found.notices),
            "routes-sorts": joined(["Sort by", *sorts]) if len(found) else "",
            "routes-rows": joined([*cards, pager(request, len(found))]),
            "routes-method": _method(found),
        }
    }


def _sort_key(found: Patterns, key: str) -> Floats:
    if key == "length":
        return found.lengths.astype(float)
    return found.measures(np.arange(len(found)))[key]


def _card(request: Request, row: dict[str, Any], trips: float) -> Markup:
    pattern, network = row["pattern"], request.data.network
    steps = f"{len(pattern)} {'link' if network else 'step'}{'s' * (len(pattern) > 1)}"
    where = extent(pattern, network) if network else ""
    facts = [f"range {interval(row['low'], row['high'])}"]
    if row["confidence"] is not None:
        chance = "p < 0.001" if row["p_value"] < 0.001 else f"p = {row['p_value']:.2g}"
        facts += [f"{percent(row['confidence'])} go on", f"lift {row['lift']:.2f}", chance]
    return tag(
        "button.route",
        tag("b.name", describe(pattern, network)),
        tag("b.share", percent(row["support"])),
        tag("span", f"{amount(row['trips'])} of {amount(trips)} trips · {steps} {where}"),
        tag("small", " · ".join(facts)),
        type="button",
        aria_pressed="false",
        data_name=json.dumps(pattern),
    )


def _method(found: Patterns) -> Markup:
    sigma, floor = found.settings["support"], found.support_floor
    enough = "enough" if found.trips >= found.trips_needed else "too few"
    facts = {
        "Model": f"{found.automaton.assumption} Ranges are 95% intervals for sampling error; "
        "they do not cover the error of this assumption.",
        "Enough data?": f"Telling {percent(sigma)} from {percent(RARER * sigma)} takes "
        f"{found.trips_needed:,} trips, so {amount(found.trips)} are {enough}.",
        "Floor from α₁": f"Routes at or below {percent(floor)} are dropped." if floor else "None.",
        "Go on": "The share of trips on a route that take its last step. Lift compares that with "
        "all trips, and p is the p-value that α₂ tests.",
    }
    return tag("dl", *(joined([tag("dt", term), tag("dd", text)]) for term, text in facts.items()))
