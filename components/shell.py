"""The frame around the pages. The address holds the page and its settings."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

from dash import ClientsideFunction, Dash, Input, dcc, html, set_props
from flask import Response, has_request_context, request, session
from markupsafe import Markup

from veilflow.components import upload
from veilflow.components.data.page import DATA
from veilflow.components.faults import explained
from veilflow.components.markup import holding, tag
from veilflow.components.routes.page import ROUTES
from veilflow.components.rules.page import RULES
from veilflow.components.tradeoff.page import TRADEOFF
from veilflow.components.workspace import Workspace

PAGES = {page.name: page for page in (ROUTES, RULES, TRADEOFF, DATA)}
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def register(app: Dash, workspace: Workspace) -> None:
    app.layout = lambda: _layout(workspace)
    for page in PAGES.values():
        page.register(app, workspace)
    app.clientside_callback(ClientsideFunction("shell", "start"), Input("first-page", "data"))
    app.clientside_callback(ClientsideFunction("shell", "fault"), Input("fault", "data"))
    downloads = [Input(f"{name}-download", "data") for name in PAGES]
    app.clientside_callback(ClientsideFunction("shell", "saved"), *downloads)

    @app.server.after_request  # type: ignore[untyped-decorator]
    def tidy(response: Response) -> Response:
        workspace.tables.trim()
        return response


def tell_fault(error: Exception) -> None:
    """For a callback that fails outside a page's own answer."""
    set_props("fault", {"data": {"message": str(explained(error))}})


def _layout(workspace: Workspace) -> Any:
    if not has_request_context() or "browser" not in session:
        # Dash calls this once to check it, before any browser is admitted.
        return html.Div()
    # The browser fetches the layout from the page, so the page's address is the referrer.
    address = urlsplit(request.referrer or "")
    asked, current = dict(parse_qsl(address.query)), address.path.strip("/")
    if current not in PAGES:
        newest = next(iter(workspace.choices("data")))
        current = next(name for name in PAGES if newest in workspace.choices(name))
    frames, gone = [], ""
    for name, page in PAGES.items():
        settings, choices = asked if name == current else {}, workspace.choices(name)
        key = settings.get("data", "")
        if key not in choices:
            if key and key not in workspace.choices("data"):
                gone = f"{workspace.why_gone(key)} Other data is shown."
            key = next(iter(choices))
        frames.append(page.frame(page.starting_values(workspace, key, settings)))
    status = holding(html.Div, "", upload.layout(gone))
    stores = dcc.Store("first-page", data=current), dcc.Store("fault")
    return html.Div([_header(), html.Main(frames), status, *stores])


def _header() -> Any:
    links = (
        tag("a", page.title, href=f"/{name}", id=f"{name}-link") for name, page in PAGES.items()
    )
    return holding(
        html.Header,
        "",
        tag("a.skip.button", "Skip to the results", href="#"),
        tag("h1", tag("img", src="/assets/logo.svg", alt=""), "Veilflow"),
        tag("nav", *links, aria_label="Pages"),
        tag("p", "How people move, without tracking anyone"),
        tag("button.button", "Tour", id="start-tour", title="A guided tour on the examples"),
        tag("button.button", tag("i"), id="theme", aria_label="Switch between light and dark"),
        _tour(),
    )


def _tour() -> Markup:
    """The card that `assets/tour.js` fills. It is no modal, as the pages stay usable."""
    return tag(
        "div",
        tag("div", tag("small"), tag("h2"), tag("p"), aria_live="polite", aria_atomic="true"),
        tag(
            "div.bar",
            tag("button.link", "End tour"),
            tag("button.button", "Back", value=-1),
            tag("button.button.primary", "Next", value=1),
        ),
        id="tour",
        role="dialog",
        aria_label="Tour",
        hidden="",
    )
