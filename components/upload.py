"""Uploads: streamed to a nameless file, read, and deleted. `assets/upload.js` sends them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from tempfile import TemporaryFile
from typing import Any

from dash import Dash
from flask import request, session
from markupsafe import Markup
from werkzeug.exceptions import RequestEntityTooLarge

from veilflow.components.data.reading import reading_view
from veilflow.components.data.transfer import CancelledError, Transfer
from veilflow.components.faults import explained
from veilflow.components.markup import tag
from veilflow.components.workspace import Workspace, suits
from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError, VeilflowError
from veilflow.core.formats.column_options import COLUMNS, DATE_ORDER, FIRST_ROW
from veilflow.core.formats.containers import unzipped
from veilflow.core.formats.parameters import (
    DECIMAL,
    FORMAT,
    MAX_FILES,
    SEPARATOR,
    ReadOptions,
    check_options,
)
from veilflow.core.formats.preview import preview
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source
from veilflow.core.weblog.parameters import LOG_OPTIONS

MOST_BYTES = 10**9
# Room for the form's own headers around each file.
_FORM_BYTES = 500 * MAX_FILES
_TOO_LARGE = (
    f"An upload can be at most {MOST_BYTES // 10**6:,} MB. Compress it, or use the command."
)
# These only say what the bytes mean. A browser must never name a path or an address.
BROWSER_OPTIONS = (
    FORMAT,
    SEPARATOR,
    DECIMAL,
    DATE_ORDER,
    FIRST_ROW,
    *COLUMNS.values(),
    *LOG_OPTIONS,
)
# Reading needs several times the memory of what it keeps.
_reading = threading.Semaphore(4)


def layout(message: str) -> Markup:
    status = tag(
        "div",
        id="upload-status",
        role="status",
        data_most_bytes=MOST_BYTES,
        data_too_large=_TOO_LARGE,
        data_message=message,
    )
    return status + tag("input", id="upload-files", type="file", multiple="", hidden="")


def register(app: Dash, workspace: Workspace) -> None:
    transfers: dict[tuple[str, str], Transfer] = {}

    @app.server.post("/upload")  # type: ignore[untyped-decorator]
    def receive() -> dict[str, Any]:
        place = session["browser"], request.headers.get("Upload-Id", "")
        has_left: Callable[[], bool] = request.environ.get("waitress.client_disconnected", bool)
        try:
            with TemporaryFile(prefix="veilflow-") as file, ExitStack() as stack:
                transfer = transfers[place] = Transfer(file, has_left)
                given = transfer.receive(request.environ, MOST_BYTES + _FORM_BYTES)
                if transfer.size > MOST_BYTES:
                    raise RequestEntityTooLarge
                with _reading:
                    return _reply(transfer, given, workspace, stack)
        except RequestEntityTooLarge:
            return {"error": _TOO_LARGE}
        except CancelledError:
            return {"error": "The upload was cancelled."}
        except Exception as error:
            return {"error": str(explained(error))}
        finally:
            transfers.pop(place, None)
            _release_working_memory()

    @app.server.get("/reading/<upload_id>")  # type: ignore[untyped-decorator]
    def progress(upload_id: str) -> dict[str, Any]:
        # Just after a restart, a cookie from here could take the place of the upload's own.
        session.modified = False
        transfer = transfers.get((session["browser"], upload_id))
        return {"share": transfer and transfer.share}


def _release_working_memory() -> None:
    """Arrow keeps what a thread has freed for that thread, and the server has many."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()


def _reply(
    transfer: Transfer, given: dict[str, str], workspace: Workspace, stack: ExitStack
) -> dict[str, Any]:
    files: list[Source] = []
    try:
        # Zips and workbooks are opened once, for both the reading and the preview.
        inner = (file for source in transfer.sources for file in unzipped(source, stack))
        files += islice(inner, MAX_FILES + 1)
        transfer.advance(0)
        if others := sorted(given.keys() - {option.name for option in BROWSER_OPTIONS}):
            raise ParameterError(f"{others[0]} is no option that a browser can set.")
        data = read(*files or transfer.sources, progress=transfer.advance, **given)
        data = replace(data, name=transfer.name or data.name)
        key = workspace.add(data)
    except VeilflowError as error:
        return {"error": str(error), "html": _shown(files, given, error)}
    workspace.supersede(request.headers.get("Upload-Replaces", ""), data)
    pages = [page for page in ("routes", "rules", "tradeoff", "data") if suits(data, page)]
    return {"key": key, "name": data.name, "pages": pages, "html": _shown(files, given, data)}


def _shown(
    files: Sequence[Source], given: Mapping[str, str], outcome: Dataset | VeilflowError
) -> dict[str, Markup] | None:
    """None if not even the start of a file can be read."""
    if not files:
        return None
    try:
        first_rows = preview(files, _valid(given), getattr(outcome, "file", None))
    except VeilflowError:
        return None
    return reading_view(first_rows, given, outcome)


def _valid(given: Mapping[str, str]) -> ReadOptions:
    """A mistyped option still leaves a preview in which to correct it."""
    valid = {}
    for option in BROWSER_OPTIONS:
        with suppress(VeilflowError, KeyError):
            option.check(given[option.name])
            valid[option.name] = given[option.name]
    return check_options(valid)
