"""The frame around the pages. The address holds the page and its settings."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

import dash
import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, dcc, html
from flask import has_request_context, request, session

from veilflow.components import upload
from veilflow.components.data import page as data_page
from veilflow.components.routes import page as routes_page
from veilflow.components.rules import page as rules_page
from veilflow.components.workspace import Workspace

# Mantine 3 shows a blank page on the React that Dash picks by default.
dash._dash_renderer._set_react_version("19.2.4")

PAGES = {"routes": routes_page, "rules": rules_page, "data": data_page}
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""
_THEME = {
    "primaryColor": "blue",
    "primaryShade": {"light": 8, "dark": 6},
    "defaultRadius": "md",
    "fontFamily": "var(--font)",
}
_GONE = "The data in this address is no longer here, so this is another. Open the files again."


def register(app: Dash, workspace: Workspace) -> None:
    app.layout = lambda: _layout(workspace)
    for page in PAGES.values():
        page.register(app, workspace)
    app.clientside_callback(ClientsideFunction("shell", "show"), Input("page", "data"))


def _layout(workspace: Workspace) -> Any:
    if not has_request_context() or "browser" not in session:
        # Dash calls this once to check it, before any browser is admitted.
        return html.Div()
    # The browser fetches the layout from the page, so the page's address is the referrer.
    address = urlsplit(request.referrer or "")
    asked, current = dict(parse_qsl(address.query)), address.path.strip("/")
    if current not in PAGES:
        newest = next(iter(workspace.choices("data")))
        current = "routes" if newest in workspace.choices("routes") else "rules"
    sections, lost = [], False
    for name, page in PAGES.items():
        settings, choices = asked if name == current else {}, workspace.choices(name)
        key = settings.get("data", "")
        if key not in choices:
            lost, key = lost or bool(key), next(iter(choices))
        values = page.CONTROLS.starting_values(workspace, key, settings)
        content = page.layout(choices, key, values)
        sections.append(html.Div(content, id=f"{name}-page", className=f"page {name}"))
    return dmc.MantineProvider(
        [
            _header(),
            html.Main(sections),
            dcc.Store("page", data=current),
            *upload.layout(_GONE if lost else ""),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )


def _header() -> html.Header:
    links = [html.A(name.title(), href=f"/{name}", id=f"{name}-link") for name in PAGES]
    return html.Header(
        [
            html.H1([html.Img(src="/assets/logo.svg", alt=""), "Veilflow"]),
            html.Nav(links),
            html.P("How people move, without tracking anyone"),
            dmc.ColorSchemeToggle(
                lightIcon=html.Span(className="icon theme"),
                darkIcon=html.Span(className="icon theme"),
                variant="default",
                **{"aria-label": "Switch between light and dark"},
            ),
        ]
    )
