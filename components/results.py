"""What the pages share in showing a result: answering a request, paging, and downloads."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.dcc.express import send_bytes
from markupsafe import Markup

from veilflow.components.markup import failure, joined, tag
from veilflow.components.workspace import Workspace
from veilflow.core.arrays import Floats, Ints
from veilflow.core.dataset import Dataset
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.export import EXPORTS
from veilflow.core.results import Result, counted

ROWS_ON_A_PAGE = 40
View = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """What the browser asks for. `table` says how the rows are sorted and paged."""

    page: str
    data: Dataset
    settings: dict[str, Any]
    table: Mapping[str, Any]

    @classmethod
    def parse(cls, page: str, sent: Mapping[str, Any], workspace: Workspace) -> "Request":
        settings = dict(sent["settings"])
        return cls(page, workspace.get(settings["data"]), settings, sent["table"] or {})

    def chosen(self, *names: str) -> dict[str, Any]:
        return {name: self.settings[name] for name in names}

    @property
    def first_row(self) -> int:
        """Other settings give other rows, so they start from the top again."""
        return int(self.table["first"]) if self.table.get("settings") == self.settings else 0

    def rows(self, size: int, sort_keys: Mapping[str, Callable[[], Floats | Ints]]) -> Ints:
        """The rows on the page asked for, highest first by the chosen key."""
        order = np.arange(size)
        if key := sort_keys.get(self.table.get("sort", "")):
            order = np.argsort(key() if self.table.get("rising") else -key(), kind="stable")
        return order[self.first_row : self.first_row + ROWS_ON_A_PAGE]

    def table_button(self, label: str, *, enabled: bool = True, **change: object) -> Markup:
        state = {**self.table, "first": 0, "settings": self.settings, **change}
        return tag(
            "button",
            label,
            type="button",
            data_store=f"{self.page}-table",
            data_value=json.dumps(state),
            data_name=change.get("sort", label),
            disabled=None if enabled else "",
        )

    def sort_button(self, label: str, key: str) -> Markup:
        active = self.table.get("sort") == key
        rising = bool(self.table.get("rising"))
        arrow = (" ↑" if rising else " ↓") if active else ""
        return self.table_button(label + arrow, sort=key, rising=active and not rising)

    def pager(self, size: int) -> Markup | None:
        if size <= ROWS_ON_A_PAGE:
            return None
        first, end = self.first_row, min(self.first_row + ROWS_ON_A_PAGE, size)
        return tag(
            "div.pager",
            self.table_button("Previous", enabled=first > 0, first=first - ROWS_ON_A_PAGE),
            tag("span", f"{first + 1:,}–{end:,} of {size:,}"),
            self.table_button("Next", enabled=end < size, first=end),
        )


def answer_requests(
    app: Dash, page: str, workspace: Workspace, render: Callable[[Request], View]
) -> None:
    """A view's `html` fills elements by id. After an error, the last rows stay, dimmed."""

    @app.callback(
        Output(f"{page}-view", "data"),
        Input(f"{page}-request", "data"),
        running=[(Output(f"{page}-busy", "data"), True, False)],
        prevent_initial_call=True,
    )
    def answer(sent: dict[str, Any]) -> View:
        try:
            return {"page": page, **render(Request.parse(page, sent, workspace))}
        except VeilflowError as error:
            return {"page": page, "failed": True, "html": {f"{page}-notices": failure(error)}}


def download_menu(page: str) -> html.Div:
    items = [
        dmc.MenuItem(kind.upper(), id={"download": page, "kind": kind}, n_clicks=0)
        for kind in EXPORTS
    ]
    button = dmc.Button("Download", variant="default", size="xs")
    menu = dmc.Menu([dmc.MenuTarget(button), dmc.MenuDropdown(items)], position="bottom-end")
    return html.Div([menu, dcc.Download(f"{page}-download")])


def offer_downloads(
    app: Dash, page: str, workspace: Workspace, compute: Callable[[Request], Result]
) -> None:
    @app.callback(
        Output(f"{page}-download", "data"),
        Input({"download": page, "kind": ALL}, "n_clicks"),
        State(f"{page}-request", "data"),
        prevent_initial_call=True,
    )
    def download(clicks: list[int], sent: dict[str, Any]) -> Any:
        kind = ctx.triggered_id["kind"]
        try:
            content = EXPORTS[kind](compute(Request.parse(page, sent, workspace)))
        except VeilflowError as error:
            view = {"page": page, "html": {f"{page}-notices": failure(error)}}
            set_props(f"{page}-view", {"data": view})
            return no_update
        return send_bytes(content, f"veilflow-{page}.{kind}")


def summary(result: Result, noun: str, within: str) -> Markup:
    heading = counted(len(result), noun) if result.complete else f"{len(result):,}+ {noun}s"
    return joined([tag("h2", heading), f" in {within}"])


def about(data: Dataset) -> Markup:
    badge = tag("span.badge", "Simulated data") if data.simulated else None
    return tag("p.about", badge, data.about) if data.about else Markup()


def filled(page: str, part: str, kind: str = "") -> html.Div:
    """An element that a view fills."""
    return html.Div(id=f"{page}-{part}", className=kind)
