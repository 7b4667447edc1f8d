"""Keep other sites and other machines away from the data."""

import secrets
from ipaddress import ip_address
from urllib.parse import quote, urlencode, urlsplit

from flask import Flask, Response, abort, redirect, request, session
from markupsafe import Markup
from werkzeug.wrappers import Response as AnyResponse

from veilflow.components.markup import tag

_HEADERS = {
    # Nothing may be loaded from elsewhere or sent there. Dash and Plotly need the inline code.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NEEDS_TOKEN = (
    "This Veilflow needs its access token, and asks again after a restart. "
    "Paste the address that it printed."
)
_STYLE = "font: 16px/1.5 system-ui; max-width: 34em; margin: 15vh auto; color-scheme: light dark"


def is_loopback(name: str) -> bool:
    """Whether a name or address can only mean this computer. No name is looked up."""
    try:
        address = ip_address(name)
    except ValueError:
        return name.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def protect(server: Flask, token: str | None) -> None:
    server.secret_key = secrets.token_bytes(32)
    # With Strict, a link from another site would arrive as a new browser, and lose its uploads.
    server.config["SESSION_COOKIE_SAMESITE"] = "Lax"

    @server.before_request
    def admit() -> AnyResponse | None:
        if request.origin is not None and request.origin.partition("://")[2] != request.host:
            abort(403, "Requests from other sites are refused.")
        answer = _check_token(token) if token else _check_own_computer()
        if "browser" not in session and (not token or "host" in session):
            session["browser"] = secrets.token_hex(16)
        return answer

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _check_own_computer() -> AnyResponse | None:
    try:
        name = urlsplit(f"//{request.host}").hostname
    except ValueError:
        name = None
    if not is_loopback(name or ""):
        abort(400, "Without a token, Veilflow answers only under this computer's own names.")
    # Another server may have bound the app to every address, and anyone can write a Host header.
    if not is_loopback(request.remote_addr or "localhost"):
        abort(403, "Without a token, Veilflow answers only this computer.")
    return None


def _check_token(token: str) -> AnyResponse | None:
    """A browser is admitted only under the name at which it showed the token."""
    others = [(name, value) for name, value in request.args.items() if name != "token"]
    offered = request.args.get("token", "").rpartition("?token=")[2].strip()
    if secrets.compare_digest(offered.encode(), token.encode()):
        session["host"] = request.host
    if session.get("host") != request.host:
        return Response(_token_form(others), 403, {"Token-Needed": _NEEDS_TOKEN})
    if "token" not in request.args:
        return None
    return redirect(f"/{quote(request.path.lstrip('/'))}?{urlencode(others)}".removesuffix("?"))


def _token_form(settings: list[tuple[str, str]]) -> Markup:
    """It leads back to the same page with the same settings."""
    form = tag(
        "form",
        *(tag("input", type="hidden", name=name, value=value) for name, value in settings),
        tag("label", "Address or token ", tag("input", name="token", size=36, autofocus="")),
        " ",
        tag("button", "Open"),
    )
    body = tag("body", tag("main", tag("h1", "Veilflow"), tag("p", _NEEDS_TOKEN), form))
    page = tag("html", tag("title", "Veilflow"), body, lang="en", style=_STYLE)
    return Markup("<!DOCTYPE html>") + page
