"""Controls built from the core's settings. `assets/settings.js` gathers their values.

They are the browser's own inputs. As Dash components, each move of a slider passed through
several callbacks that took longer together than the mining.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from veilflow.components.markup import joined, tag
from veilflow.core.parameters import Choice, Count, Number


def slider(setting: Number, *, lowest: float | None = None, group: str | None = None) -> Markup:
    """A slider and its number box. With `lowest` its scale is logarithmic.

    The shares of one `group` always add up to 1, and each takes a single line.
    """
    name = f"{setting.label} {setting.symbol}".strip()
    scale = {"min": 0, "max": setting.high, "step": setting.high / 100}
    if lowest is not None:
        scale = {"min": math.log10(lowest), "max": math.log10(setting.high), "step": 0.05}
    own = {"name": setting.name, "aria_label": name, "data_group": group}
    unit = "percent" if setting.share else None
    bar = tag("input", type="range", data_scale=lowest and "log", data_unit=unit, **own, **scale)
    box = tag(
        "span.number",
        tag("input", type="number", min=0, step="any", data_scale=unit, **own),
        "%" if setting.share else None,
    )
    label = tag("span.label", setting.label, " ", tag("i", setting.symbol))
    if group:
        return tag("div.control.compact", label, bar, box, title=setting.help)
    return tag("div.control", label, box, bar, tag("small", setting.help))


def field(label: str, control: Markup, help: str = "") -> Markup:
    return tag("div.field", tag("label", label, control), tag("small", help) if help else None)


def options(labels: Mapping[str, str]) -> Markup:
    return joined(tag("option", label, value=value) for value, label in labels.items())


def select(setting: Choice) -> Markup:
    control = tag("select", options(setting.options), name=setting.name, aria_label=setting.label)
    return field(setting.label, control, setting.help)


def box(setting: Count | Number, *, blank: str = "") -> Markup:
    """`blank` says what an empty box means."""
    control = tag("input", type="number", name=setting.name, min=0, step="any", placeholder=blank)
    return field(setting.label, control, setting.help)


def switch(setting: Choice, *, kind: str = "switch") -> Markup:
    buttons = (
        button(label, {setting.name: value}, aria_pressed="false")
        for value, label in setting.options.items()
    )
    return tag(f"div.{kind}", *buttons, role="group", aria_label=setting.label, title=setting.help)


def button(label: object, changes: Mapping[str, Any], *, kind: str = "", **more: object) -> Markup:
    """Changes some of the page's settings. With `aria_pressed`, it shows whether they hold."""
    selector = f"button.{kind}" if kind else "button"
    return tag(selector, label, type="button", data_set=json.dumps(changes), **more)


def action_button(label: object, action: Mapping[str, Any], **more: object) -> Markup:
    """Sends an action with the page's next request."""
    return tag("button.button", label, type="button", data_act=json.dumps(action), **more)


def menu(label: str, *items: Markup) -> Markup:
    return tag("details.menu", tag("summary.button", label), tag("div", *items))


def folded(title: str, *children: Markup) -> Markup:
    return tag("details", tag("summary", title), tag("div.stack", *children))


def when(setting: str, value: str, *children: Markup) -> Markup:
    """Shown only while the setting has this value, or one of these values with spaces between."""
    return tag("div.stack", *children, data_when=setting, data_is=value)


def data_picker(page: str) -> Markup:
    return tag(
        "div.data-picker",
        field("Data", tag("select", name="data", id=f"{page}-choices", aria_label="Data")),
        tag("button.button.open-files", "Open files…", type="button"),
    )


def download_menu(**kinds: str) -> Markup:
    items = (
        tag("button", label, type="button", data_download=kind) for kind, label in kinds.items()
    )
    return menu("Download", *items)
