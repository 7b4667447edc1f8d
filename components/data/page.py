"""The Data page: how files are read, what they hold, and what became of each line."""

from typing import Any

from dash import html
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.data.summary import data_view
from veilflow.components.markup import holding, slot, tag
from veilflow.components.pages import Page
from veilflow.core.formats.parameters import READ_OPTIONS
from veilflow.core.parameters import Choice


def _layout() -> list[Any]:
    advice = (
        "Drop files anywhere. Files opened together form one data set. They are read into the "
        "server's memory and then deleted."
    )
    again = tag("button.button", "Read the last files again", id="read-again", type="button")
    return [
        holding(
            html.Aside,
            "controls stack",
            controls.data_picker("data"),
            tag("p.help", advice),
            tag("h2", "How files are read"),
            *map(_reading_option, READ_OPTIONS),
            again,
        ),
        holding(
            html.Section,
            "results",
            tag("div.bar", slot("data", "summary")),
            slot("data", "notices"),
            slot("data", "rows"),
        ),
    ]


def _reading_option(option: Any) -> Markup:
    """These go with the next upload, and are no part of the page's settings."""
    own = {"data_reading": option.name, "aria_label": option.label}
    control = tag("input", value=option.default or "", **own)
    if isinstance(option, Choice):
        labels = {key: label[:1].upper() + label[1:] for key, label in option.options.items()}
        control = tag("select", controls.options(labels), **own)
    return controls.field(option.label, control, option.help)


DATA = Page(name="data", title="Data", settings=(), layout=_layout, render=data_view)
