"""The dashboard's server. `python app.py` opens it."""

import errno
import logging
import os
import re
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

# The matrices are small. Extra BLAS threads only spin, and take the browser's cores with them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from dash import Dash
from waitress.server import create_server

from veilflow.components import faults, guard, shell, upload
from veilflow.components.workspace import Workspace, shared_example
from veilflow.core.analysis.routes import mine_routes
from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError

DEFAULT_PORT = 8050
_SHORTEST_TOKEN = 16
# Few of the threads compute at once: the others hold uploads that wait for their turn.
_THREADS = 40
# A browser keeps up to six connections open.
_CONNECTIONS = 400


def create_app(data: Dataset | None = None, *, token: str | None = None) -> Dash:
    """The dashboard, opening on `data` if given.

    Without a `token` it answers only this computer, under its own names, wherever it is bound.
    With one, it answers under any name, to browsers that have opened `/?token=...` there.
    """
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).parent / "assets"),
        title="Veilflow",
        update_title="",
        index_string=shell.INDEX,
        suppress_callback_exceptions=True,
        on_error=shell.tell_fault,
    )
    workspace = Workspace(data)
    guard.protect(app.server, token)
    faults.catch(app.server)
    upload.register(app, workspace)
    shell.register(app, workspace)
    return app


def serve(
    data: Dataset | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = True,
) -> None:
    """Serve until interrupted. With no `port`, take 8050 or else any free one.

    Beyond loopback it needs a token: that in VEILFLOW_TOKEN, or else a new one.
    """
    token = _token(host)
    faults.withhold_messages()
    app = create_app(data, token=token)
    listener = _listen(host, port)
    port = listener.getsockname()[1]
    # Browsers share cookies between ports, so two dashboards need two names.
    app.server.config["SESSION_COOKIE_NAME"] = f"veilflow-{port}"
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        app.server,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=2 * upload.MOST_BYTES,
        # Only with this does a request learn that its browser has cancelled it.
        channel_request_lookahead=1,
    )
    name = socket.gethostname() if host in ("0.0.0.0", "::", "") else host
    address = f"http://{f'[{name}]' if ':' in name else name}:{port}/"
    address += f"?token={token}" if token else ""
    print(f"Veilflow is at {address} (Ctrl+C stops it)", flush=True)
    if data is None:
        # The first screen's model is fitted while the browser starts.
        threading.Thread(
            target=lambda: mine_routes(shared_example("helsinki")), daemon=True
        ).start()
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()


def _token(host: str) -> str | None:
    given = os.environ.get("VEILFLOW_TOKEN")
    if given and not re.fullmatch(rf"[\w-]{{{_SHORTEST_TOKEN},}}", given, re.ASCII):
        raise ParameterError(
            f"VEILFLOW_TOKEN must be {_SHORTEST_TOKEN} or more letters, digits, - and _."
        )
    return given or (None if guard.is_loopback(host) else secrets.token_urlsafe(16))


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise ParameterError(f"Cannot listen there: {error.strerror}.") from None


if __name__ == "__main__":
    serve()
