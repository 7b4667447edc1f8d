"""What a page is: settings, a layout, and a callback that turns a request into a view."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from dash import ClientsideFunction, Dash, Input, Output, dcc, html, no_update, set_props
from dash.dcc.express import send_bytes
from flask import g

from veilflow.components.controls import options
from veilflow.components.faults import explained
from veilflow.components.markup import failure
from veilflow.components.workspace import GoneError, Workspace
from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError
from veilflow.core.examples.catalogue import examples_for
from veilflow.core.parameters import Choice

# A view's `html` fills elements by id, `set` changes settings, and `charts` holds Plotly figures.
# With `again`, the browser repeats its request after so many milliseconds. With `gone`, it offers
# a way back to data that the server no longer has.
View = dict[str, Any]
DOWNLOADS = {"csv": "CSV", "xlsx": "Excel", "json": "JSON"}
_MALFORMED = "This request has no settings that can be read. Reload the page."
# Each answer needs working memory, so only so many are made at once.
_answering = threading.Semaphore(8)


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
        values |= self.defaults
        try:
            values |= workspace.suggested_settings(key, self.name)
        except Exception as error:
            # The page must open all the same. Its first answer says what is wrong.
            explained(error)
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
        def answer(sent: Any) -> View:
            number = sent.get("number") if isinstance(sent, dict) else None
            with _answering:
                return {**self._answer(sent, workspace), "page": name, "number": number}

        @app.callback(
            Output(f"{name}-download", "data"),
            Input(f"{name}-export", "data"),
            prevent_initial_call=True,
        )
        def download(sent: Any) -> Any:
            try:
                request = self._request(sent, workspace)
                if self.export is None or not isinstance(sent.get("kind"), str):
                    raise ParameterError("There is no such download.")
                with _answering:
                    file_name, content = self.export(request, sent["kind"])
            except Exception as error:
                set_props(f"{name}-view", {"data": {**self._refusal(error, sent), "page": name}})
                return no_update
            return send_bytes(content, file_name)

        if self.wire:
            self.wire(app, workspace)

    def _answer(self, sent: Any, workspace: Workspace) -> View:
        """After an error the last rows stay, dimmed. Newly chosen data brings its own settings."""
        fresh = {}
        try:
            request = self._request(sent, workspace)
            if sent.get("fresh"):
                fresh = self.starting_values(workspace, request.settings["data"], {})
                request = replace(request, settings=fresh)
            view = self.render(request)
        except Exception as error:
            view = {"failed": True, **self._refusal(error, sent)}
        labels = workspace.choices(self.name)
        if "gone" in view:
            labels = {view["gone"]["key"]: "No longer here"} | labels
        choices = {f"{self.name}-choices": options(labels)}
        return {**view, "html": choices | view["html"], "set": fresh | view.get("set", {})}

    def _request(self, sent: Any, workspace: Workspace) -> Request:
        """Only the form of each setting is checked here. Its range matters where it is used."""
        given = sent.get("settings") if isinstance(sent, dict) else None
        if not isinstance(given, dict) or not isinstance(given.get("data"), str):
            raise ParameterError(_MALFORMED)
        actions = sent.get("actions", [])
        if not isinstance(actions, list) or not all(isinstance(one, dict) for one in actions):
            raise ParameterError(_MALFORMED)
        g.tab = str(sent.get("tab", ""))[:32]
        data = workspace.get(given["data"])
        settings = {one.name: one.default for one in self.settings} | {**self.defaults} | given
        for setting in self.settings:
            _check_form(setting, settings[setting.name])
        return Request(data, settings, workspace, actions)

    def _refusal(self, error: Exception, sent: Any) -> View:
        view: View = {"html": {f"{self.name}-notices": failure(explained(error))}}
        if isinstance(error, GoneError) and error.key == sent["settings"]["data"]:
            example = examples_for(self.name)[0]
            view["gone"] = {"key": error.key, "why": str(error), "example": example}
        return view


def _check_form(setting: Setting, value: object) -> None:
    if isinstance(setting, Choice):
        setting.check(value)
    elif isinstance(setting.default, tuple):
        if not isinstance(value, list | tuple) or not all(isinstance(one, str) for one in value):
            raise ParameterError(f"{setting.name} must be a list of ids.")
    elif isinstance(value, list | dict):
        raise ParameterError(f"{setting.name} must be a single value.")
    elif isinstance(setting.default, str) and not isinstance(value, str):
        raise ParameterError(f"{setting.name} must be text.")
