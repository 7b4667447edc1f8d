"""The Data page: how files are read, what they hold, and what became of each line."""

from typing import Any

from dash import html

from veilflow.components import controls
from veilflow.components.data import dropped
from veilflow.components.data.summary import data_view
from veilflow.components.markup import holding, rows_slot, slot, summary_slot, tag
from veilflow.components.pages import Page

_KINDS = "Access logs, event tables, order lines, baskets, journeys, counters or road files."
_PRIVATE = "Files are read and then deleted. The server keeps no addresses, ids or times."
_NOT_HELD = "To see the first lines of your own files and change how they are read, open them here."


def _layout() -> list[Any]:
    drop = tag("div.drop", tag("b", "Drop files or a folder anywhere"), tag("small", _KINDS))
    again = tag("button.button", "Read again", id="read-again", type="button")
    parts = (slot("data", part) for part in ("figures", "reading", "counts", "tables"))
    return [
        holding(
            html.Aside,
            "controls stack",
            controls.data_picker("data"),
            tag("div.stack.unheld", drop, tag("p.help", _PRIVATE), tag("p.help", _NOT_HELD)),
            tag("div.stack", id="data-options"),
            tag("div.again", again, tag("small", _PRIVATE)),
        ),
        holding(
            html.Section,
            "results",
            tag("div.bar", summary_slot("data"), slot("data", "actions")),
            slot("data", "notices"),
            rows_slot("data", *parts),
        ),
    ]


DATA = Page(
    name="data", title="Data", settings=(), layout=_layout, render=data_view, wire=dropped.register
)
