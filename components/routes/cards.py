"""A route as a row that can be picked to draw it."""

import json
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from veilflow.components.markup import tag
from veilflow.core.results import amount, counted, interval, percent
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import describe, extent

_LONGEST_NAME = 150


def card(symbols: Sequence[str], name: str, figure: str, detail: str, facts: str = "") -> Markup:
    return tag(
        "button.route",
        tag("b.name", _shortened(name), title=name if len(name) > _LONGEST_NAME else None),
        tag("b.share", figure),
        tag("span", detail),
        tag("small", facts) if facts else None,
        type="button",
        aria_pressed="false",
        data_name=json.dumps(list(symbols)),
    )


def route_card(row: dict[str, Any], trips: float, network: Network | None) -> Markup:
    """From a record of `Patterns`."""
    pattern = row["pattern"]
    steps = counted(len(pattern), "link" if network else "step")
    where = extent(pattern, network) if network else ""
    facts = [f"range {interval(row['low'], row['high'])}"]
    if row["confidence"] is not None:
        chance = "p < 0.001" if row["p_value"] < 0.001 else f"p = {row['p_value']:.2g}"
        facts += [f"{percent(row['confidence'])} go on", f"lift {row['lift']:.2f}", chance]
    detail = f"{amount(row['trips'])} of {amount(trips)} trips · {steps} {where}"
    return card(
        pattern, describe(pattern, network), percent(row["support"]), detail, " · ".join(facts)
    )


def _shortened(name: str) -> str:
    """A very long route by its two ends. The mark differs from that of a gap."""
    if len(name) <= _LONGEST_NAME:
        return name
    half = _LONGEST_NAME // 2 - 5
    return f"{name[:half].rpartition(' ')[0]} [⋯] {name[-half:].partition(' ')[2]}"
