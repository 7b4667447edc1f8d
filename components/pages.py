"""What a page is: settings, a layout, and a callback that turns a request into a view."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from dash import ClientsideFunction, Dash, Input, Output, dcc, html, no_update, set_props
from dash.dcc.express import send_bytes

from veilflow.components.controls import options
from veilflow.components.markup import failure
from veilflow.components.workspace import Workspace
from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError, VeilflowError

# A view's `html` fills elements by id, `set` changes settings, and `charts` holds Plotly figures.
# With `again`, the browser repeats its request after so many milliseconds.
View = dict[str, Any]
DOWNLOADS = {"csv": "CSV", "xlsx": "Excel", "json": "JSON"}


class Setting(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def default(self) -> object: ...
    def check(self, value: object) -> object: ...


@dataclass(frozen=True)
class Request:
    """`actions` are what the user did since the last request, beyond changing settings."""

    data: Dataset
    settings: Mapping[str, Any]
    workspace: Workspace
    actions: Sequence[Mapping[str, Any]] = ()

    def chosen(self, *names: str) -> dict[str, Any]:
        return {name: self.settings[name] for name in names}


@dataclass(frozen=True, kw_only=True)
class Page:
    """`defaults` holds where the page departs from the core's. `export` gives a file's content."""

    name: str
    title: str
    settings: Sequence[Setting]
    layout: Callable[[], list[Any]]
    render: Callable[[Request], View]
    export: Callable[[Request, str], tuple[str, bytes]] | None = None
    wire: Callable[[Dash, Workspace], None] | None = None
    defaults: Mapping[str, object] = field(default_factory=dict)

    def starting_values(
        self, workspace: Workspace, key: str, address: Mapping[str, str]
    ) -> dict[str, Any]:
        """The address's values where they are valid, else the data's own, else the defaults."""
        values: dict[str, Any] = {setting.name: setting.default for setting in self.settings}
        values |= {**self.defaults, **workspace.suggested_settings(key, self.name)}
        for setting in self.settings:
            if setting.name in address:
                with suppress(ParameterError):
                    values[setting.name] = setting.check(address[setting.name])
        return {"data": key, **values}

    def frame(self, values: Mapping[str, Any]) -> html.Div:
        stores = [dcc.Store(f"{self.name}-{part}") for part in ("request", "view", "export")]
        start: dict[str, Any] = {"data-settings": json.dumps(values)}
        children = [*self.layout(), *stores, dcc.Download(f"{self.name}-download")]
        return html.Div(children, id=f"{self.name}-page", className=f"page {self.name}", **start)

    def register(self, app: Dash, workspace: Workspace) -> None:
        name = self.name
        app.clientside_callback(ClientsideFunction("paint", "view"), Input(f"{name}-view", "data"))

        @app.callback(
            Output(f"{name}-view", "data"),
            Input(f"{name}-request", "data"),
            prevent_initial_call=True,
        )
        def answer(sent: dict[str, Any]) -> View:
            return {**self._answer(sent, workspace), "page": name, "number": sent["number"]}

        @app.callback(
            Output(f"{name}-download", "data"),
            Input(f"{name}-export", "data"),
            prevent_initial_call=True,
        )
        def download(sent: dict[str, Any]) -> Any:
            assert self.export is not None
            settings = sent["settings"]
            try:
                request = Request(workspace.get(settings["data"]), settings, workspace)
                file_name, content = self.export(request, sent["kind"])
            except VeilflowError as error:
                view = {"page": name, "html": {f"{name}-notices": failure(error)}}
                set_props(f"{name}-view", {"data": view})
                return no_update
            return send_bytes(content, file_name)

        if self.wire:
            self.wire(app, workspace)

    def _answer(self, sent: Mapping[str, Any], workspace: Workspace) -> View:
        """After an error the last rows stay, dimmed. Newly chosen data brings its own settings."""
        settings, fresh = sent["settings"], {}
        choices = {f"{self.name}-choices": options(workspace.choices(self.name))}
        try:
            data = workspace.get(settings["data"])
            if sent["fresh"]:
                settings = fresh = self.starting_values(workspace, settings["data"], {})
            view = self.render(Request(data, settings, workspace, sent.get("actions", ())))
        except VeilflowError as error:
            view = {"failed": True, "html": {f"{self.name}-notices": failure(error)}}
        return {**view, "html": choices | view["html"], "set": fresh | view.get("set", {})}
