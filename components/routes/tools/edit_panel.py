"""The editor's boxes for the selected junction or street.

Their HTML holds no values. These are sent beside it, so that an answer never replaces a box while
someone types in it.
"""

import json
import math
from typing import Any

from markupsafe import Markup

from veilflow.components.controls import action_button, field, options
from veilflow.components.markup import joined, tag
from veilflow.components.routes.sheet import LONGEST_SHOWN_ID
from veilflow.core.arrays import Floats
from veilflow.core.routes.drafts import GATE_COUNTS, NO_LINK, Draft
from veilflow.core.routes.editing import gate_counts
from veilflow.core.routes.wording import heading, junction_label

Values = dict[str, object]
_NO_PERIOD = "Pick a period on the left to see and type its counts."


def junction_panel(draft: Draft, junction: int, period: int | None) -> tuple[Markup, Values]:
    name = draft.network.junctions[junction]
    own = {"junction": name}
    x, y = draft.xy[junction].tolist()
    values: Values = {"gate": bool(draft.gates[junction]), "x": f"{x:.9g}", "y": f"{y:.9g}"}
    counts = []
    if period is not None:
        for kind, label in zip(GATE_COUNTS, ("Trips that enter", "Trips that leave"), strict=True):
            counts.append(_count_box(label, kind, {"kind": kind, "period": period, **own}))
            values[kind] = _typed(gate_counts(draft, kind, period=period), junction)
    gate = _input("gate", {"kind": "gate", **own}, type="checkbox")
    place = (
        field(label, _input(kind, {"kind": kind, **own}, type="number", step="any", data_whole=""))
        for kind, label in (("x", "East (x)"), ("y", "North (y)"))
    )
    others = {other: label for other, label in _junctions(draft).items() if other != name}
    connect = tag(
        "div.side-by-side",
        field("New street to", tag("select", options(others), aria_label="New street to")),
        tag("button.button", "Connect", data_connect=json.dumps({"kind": "connect", **own})),
    )
    parts = [
        _title(f"Junction {name}", action_button("Remove junction", {"kind": "remove", **own})),
        tag("label.tick", gate, "Gate: trips start and end here"),
        tag("div.side-by-side", *counts) if counts else tag("p.help", _NO_PERIOD),
        tag("div.side-by-side", *place),
        connect if others else None,
    ]
    return joined(parts), values


def street_panel(draft: Draft, link: int, period: int | None) -> tuple[Markup, Values]:
    network = draft.network
    # The buttons keep their places whichever way the street runs.
    sides = sorted(draft.sides(link), key=lambda side: network.tail[side])
    link = sides[0]
    own = {"link": network.links[link]}
    ways = {"along": _way(draft, link), "against": _way(draft, link, backwards=True)}
    order = list(ways)[:: 1 if network.tail[link] <= network.head[link] else -1]
    labels = {"both": "Two-way"} | {way: f"Only {ways[way]}" for way in order}
    current = "along" if draft.opposite[link] == NO_LINK else "both"
    directions = (
        tag(
            "button",
            label,
            data_act=json.dumps({"kind": "direction", "way": way, **own}),
            data_name=f"direction {place}",
            aria_pressed=str(way == current).lower(),
        )
        for place, (way, label) in enumerate(labels.items())
    )
    values: Values = {"name": draft.streets[link]}
    counts = []
    if period is not None:
        for place, side in enumerate(sides):
            action = {"kind": "count", "period": period, "link": network.links[side]}
            counts.append(_count_box(f"Count {_way(draft, side)}", f"count {place}", action))
            values[f"count {place}"] = _typed(draft.periods[period].volume, side)
    buttons = (
        action_button("Split", {"kind": "split", **own}, title="Put a junction in its middle"),
        action_button("Remove street", {"kind": "remove", **own}),
    )
    parts = [
        _title("Street", *buttons),
        tag("div.side-by-side", *counts) if counts else tag("p.help", _NO_PERIOD),
        field("Name", _input("name", {"kind": "name", **own}, type="text", maxlength=200)),
        tag("div.switch", *directions, role="group", aria_label="Direction"),
    ]
    return joined(parts), values


def picker(draft: Draft) -> Markup:
    """All that a tap on the map can select, for the keyboard."""
    network = draft.network
    junctions = {f"junction {name}": label for name, label in _junctions(draft).items()}
    streets = sorted(
        (f"{street} ({name})" if street else name, f"link {name}")
        for link, (name, street) in enumerate(zip(network.links, draft.streets, strict=True))
        if link == min(draft.sides(link))
    )
    choice = tag(
        "select",
        options({"": "Nothing"}),
        tag("optgroup", options(junctions), label="Junctions"),
        tag("optgroup", options({key: label for label, key in streets}), label="Streets"),
        aria_label="Selected",
        data_name="pick",
        data_edit=json.dumps({"kind": "pick"}),
    )
    add = action_button("Add a junction", {"kind": "add"}, data_name="add")
    return tag("div.side-by-side", field("Selected", choice), add)


def _junctions(draft: Draft) -> dict[str, str]:
    network = draft.network
    return {
        name: junction_label(junction, network) if network.streets_at[junction] else name
        for junction, name in enumerate(network.junctions)
    }


def _way(draft: Draft, link: int, *, backwards: bool = False) -> str:
    """A direction by its junctions where the map shows their ids, and else by the compass."""
    network = draft.network
    start, end = (network.tail[link], network.head[link])[:: -1 if backwards else 1]
    names = network.junctions[start], network.junctions[end]
    if max(map(len, names)) <= LONGEST_SHOWN_ID:
        return " → ".join(names)
    return heading(*(draft.xy[end] - draft.xy[start]))


def _title(text: str, *buttons: Markup) -> Markup:
    return tag("div.bar", tag("h3", text), *buttons)


def _input(name: str, action: dict[str, Any], **attributes: object) -> Markup:
    return tag("input", data_name=name, data_edit=json.dumps(action), **attributes)


def _count_box(label: str, name: str, action: dict[str, Any]) -> Markup:
    box = _input(name, action, type="number", min=0, step="any", placeholder="Not known")
    return field(label, box)


def _typed(column: Floats | None, at: int) -> str:
    return "" if column is None or math.isnan(column[at]) else f"{column[at]:.12g}"
