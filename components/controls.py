"""Controls built from the core's settings, and the wiring that every page shares."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update

from veilflow.components import upload
from veilflow.components.workspace import Workspace, suits
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.parameters import Choice, Count, Number

Setting = Number | Count | Choice
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Controls:
    """A page's settings. The browser gathers their values into one request: see `assets/gate.js`.

    `defaults` holds where the page departs from the core's. `logarithmic` gives the lowest value
    of each slider that has such a scale.
    """

    page: str
    settings: Sequence[Setting]
    defaults: Values = field(default_factory=dict)
    logarithmic: Mapping[str, float] = field(default_factory=dict)

    def starting_values(self, workspace: Workspace, key: str, address: Values) -> dict[str, Any]:
        """The address's values where they are valid, else the data's own, else the defaults."""
        values: dict[str, Any] = {setting.name: setting.default for setting in self.settings}
        values |= {**self.defaults, **workspace.suggested_settings(key, self.page)}
        for setting in self.settings:
            with suppress(ParameterError):
                values[setting.name] = setting.check(address.get(setting.name))
        return values

    def id_of(self, setting: Setting) -> dict[str, str]:
        unit = "percent" if isinstance(setting, Number) and setting.share else "plain"
        return {"page": self.page, "setting": setting.name, "unit": unit}

    def slider_id(self, setting: Number) -> str:
        return f"{self.page}-{setting.name}-slider"

    def slider(self, setting: Number, values: Values, *, compact: bool = False) -> html.Div:
        """A slider and its number box. The box holds the value; the slider mirrors it."""
        name = f"{setting.label} {setting.symbol}".strip()
        value, high = _shown(setting, values[setting.name]), _shown(setting, setting.high)
        scale: dict[str, Any] = {"min": 0, "max": high, "step": 1, "value": value}
        if setting.name in self.logarithmic:
            low = math.log10(_shown(setting, self.logarithmic[setting.name]))
            scale = {"min": low, "max": math.log10(high), "step": 0.05, "value": math.log10(value)}
        box = dmc.NumberInput(
            id=self.id_of(setting),
            value=value,
            suffix="%" if setting.share else "",
            hideControls=True,
            allowNegative=False,
            size="xs",
            className="number",
            **{"aria-label": name},
        )
        bar = dmc.Slider(
            id=self.slider_id(setting),
            thumbLabel=name,
            label=None,
            updatemode="drag",
            size="sm",
            **scale,
        )
        label = html.Span([setting.label, " ", html.I(setting.symbol)], className="label")
        if compact:
            return html.Div([label, bar, box], className="control compact", title=setting.help)
        return html.Div([label, box, bar, html.Small(setting.help)], className="control")

    def select(self, setting: Choice, values: Values) -> dmc.Select:
        return dropdown(
            self.id_of(setting), setting.options, values[setting.name], setting.label, setting.help
        )

    def switch(self, setting: Choice, values: Values) -> html.Div:
        control = dmc.SegmentedControl(
            id=self.id_of(setting),
            data=options_of(setting.options),
            value=values[setting.name],
            size="xs",
            fullWidth=True,
            **{"aria-label": setting.label},
        )
        return html.Div(control, title=setting.help, className="switch")

    def box(self, setting: Count | Number, values: Values) -> dmc.NumberInput:
        return dmc.NumberInput(
            id=self.id_of(setting),
            value=values[setting.name] or "",
            label=setting.label,
            description=setting.help,
            placeholder="No limit",
            allowNegative=False,
            size="xs",
            inputWrapperOrder=["label", "input", "description"],
        )

    def data_picker(self, choices: Mapping[str, str], key: str) -> html.Div:
        return html.Div(
            [
                dropdown(f"{self.page}-data", choices, key, "Data"),
                upload.open_button(),
                dcc.Store(f"{self.page}-key", data=key),
                dcc.Store(f"{self.page}-table"),
                dcc.Store(f"{self.page}-request"),
                dcc.Store(f"{self.page}-busy", data=False),
                dcc.Store(f"{self.page}-view"),
            ],
            className="data-picker",
        )

    def link_sliders(self, app: Dash, settings: Sequence[Number], function: str = "mirror") -> None:
        """Keep sliders and boxes alike, through a function of `assets/sliders.js`."""
        ends = [(self.slider_id(setting), "value") for setting in settings]
        ends += [(self.id_of(setting), "value") for setting in settings]  # type: ignore[misc]
        if settings[0].name in self.logarithmic:
            function = "mirrorLogarithmic"
        app.clientside_callback(
            ClientsideFunction("sliders", function),
            [Output(*end) for end in ends],
            [Input(*end) for end in ends],
            prevent_initial_call=True,
        )

    def register(self, app: Dash, workspace: Workspace) -> None:
        """Wire the data picker, the gate and the painting."""
        page = self.page
        app.clientside_callback(
            ClientsideFunction("gate", "pass"),
            Output(f"{page}-request", "data"),
            Input({"page": page, "setting": ALL, "unit": ALL}, "value"),
            Input(f"{page}-key", "data"),
            Input(f"{page}-table", "data"),
            Input(f"{page}-busy", "data"),
            Input("page", "data"),
            State(f"{page}-request", "data"),
        )
        app.clientside_callback(ClientsideFunction("paint", "view"), Input(f"{page}-view", "data"))

        @app.callback(
            [Output(f"{page}-key", "data")]
            + [Output(self.id_of(one), "value", allow_duplicate=True) for one in self.settings],
            Input(f"{page}-data", "value"),
            prevent_initial_call=True,
        )
        def open_data(key: str) -> Any:
            try:
                values = self.starting_values(workspace, key, {})
            except InputError:
                # The page's own request reports that the data has gone.
                return [key, *(no_update for _ in self.settings)]
            return [key, *(_shown(one, values[one.name]) for one in self.settings)]

        @app.callback(
            Output(f"{page}-data", "data"),
            Output(f"{page}-data", "value"),
            Input("uploaded", "data"),
            prevent_initial_call=True,
        )
        def offer_upload(key: str) -> tuple[Any, Any]:
            chosen = key if suits(workspace.get(key), page) else no_update
            return options_of(workspace.choices(page)), chosen


def _shown(setting: Setting, value: Any) -> Any:
    if isinstance(setting, Number) and setting.share:
        return round(100 * value, 10)
    return "" if value is None else value


def options_of(labels: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def dropdown(
    id: object, labels: Mapping[str, str], value: str | None, label: str, help: str | None = None
) -> dmc.Select:
    return dmc.Select(
        id=id,
        data=options_of(labels),
        value=value,
        label=label,
        description=help,
        allowDeselect=False,
        size="xs",
        inputWrapperOrder=["label", "input", "description"],
        comboboxProps={"width": "max-content", "position": "bottom-start"},
    )


def folded(title: str, *children: Any) -> html.Details:
    return html.Details([html.Summary(title), html.Div(list(children), className="stack")])
