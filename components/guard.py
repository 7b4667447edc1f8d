"""Keep other sites and other machines away from the data."""

import secrets
from urllib.parse import urlsplit

from flask import Flask, Response, abort, redirect, request, session
from werkzeug.wrappers import Response as AnyResponse

OWN_NAMES = ("127.0.0.1", "localhost", "::1")
_HEADERS = {
    # Nothing may be loaded from elsewhere or sent there. Dash and Plotly need the inline code.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def protect(server: Flask, token: str | None) -> None:
    server.secret_key = secrets.token_bytes(32)
    server.config["SESSION_COOKIE_SAMESITE"] = "Strict"
    if token is None:
        server.config["TRUSTED_HOSTS"] = [f"[{n}]" if ":" in n else n for n in OWN_NAMES]

    @server.before_request
    def admit() -> AnyResponse | None:
        if urlsplit(request.origin or request.host_url).netloc != request.host:
            abort(403, "Requests from other sites are refused.")
        if "browser" in session:
            return None
        offered = request.args.get("token", "").encode()
        if token and not secrets.compare_digest(offered, token.encode()):
            abort(403, "Open the whole address that Veilflow printed, with its token.")
        session["browser"] = secrets.token_hex(16)
        return redirect("/") if token else None

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
