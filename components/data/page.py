"""The Data page: how files are read, what they hold, and what became of each line."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, State, html

from veilflow.components.controls import Controls, Values, dropdown
from veilflow.components.data.summary import data_view
from veilflow.components.results import answer_requests, filled
from veilflow.components.workspace import Workspace
from veilflow.core.formats.parameters import READ_OPTIONS
from veilflow.core.parameters import Choice

CONTROLS = Controls("data", ())


def layout(choices: Mapping[str, str], key: str, values: Values) -> list[Any]:
    controls = [
        CONTROLS.data_picker(choices, key),
        html.P(
            "Drop files anywhere. Files opened together form one data set. They are read into "
            "the server's memory and then deleted.",
            className="help",
        ),
        html.H2("How files are read"),
        *map(_reading_option, READ_OPTIONS),
        dmc.Button("Read the last files again", id="read-again", variant="default", size="xs"),
    ]
    results = [
        html.Div(filled("data", "summary", "summary"), className="bar"),
        filled("data", "notices", "notices"),
        filled("data", "rows", "rows"),
    ]
    return [
        html.Aside(controls, className="controls stack"),
        html.Section(results, className="results"),
    ]


def _reading_option(option: Any) -> Any:
    name = {"reading": option.name}
    if isinstance(option, Choice):
        labels = {key: label[:1].upper() + label[1:] for key, label in option.options.items()}
        return dropdown(name, labels, option.default, option.label, option.help)
    return dmc.TextInput(
        id=name,
        value=str(option.default or ""),
        label=option.label,
        description=option.help,
        size="xs",
        inputWrapperOrder=["label", "input", "description"],
    )


def register(app: Dash, workspace: Workspace) -> None:
    CONTROLS.register(app, workspace)
    answer_requests(app, "data", workspace, data_view)
    app.clientside_callback(
        ClientsideFunction("upload", "remember"),
        Input({"reading": ALL}, "value"),
        State({"reading": ALL}, "id"),
    )
