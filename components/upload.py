"""Uploads: streamed to a temporary folder, read, and deleted. `assets/upload.js` sends them."""

from functools import partial
from io import FileIO
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from dash import Dash
from flask import request
from markupsafe import Markup
from werkzeug.exceptions import RequestEntityTooLarge

from veilflow.components.markup import tag
from veilflow.components.workspace import Workspace, suits
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.parameters import MAX_FILES
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

MOST_BYTES = 10**9
# Room for the form's own headers around each file.
_FORM_BYTES = 500 * MAX_FILES
_TOO_LARGE = (
    f"An upload can be at most {MOST_BYTES // 10**6:,} MB. Compress it, or use the command."
)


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
    @app.server.post("/upload")  # type: ignore[untyped-decorator]
    def receive() -> dict[str, Any]:
        request.max_content_length = MOST_BYTES + _FORM_BYTES
        request.max_form_parts = MAX_FILES + 100
        try:
            with TemporaryDirectory(prefix="veilflow-") as folder:
                data = read(*_saved(Path(folder)), **request.form.to_dict())
            pages = [page for page in ("routes", "rules", "data") if suits(data, page)]
            return {"key": workspace.add(data), "name": data.name, "pages": pages}
        except RequestEntityTooLarge:
            return {"error": _TOO_LARGE}
        except VeilflowError as error:
            return {"error": str(error)}


def _saved(folder: Path) -> list[Source]:
    """The browser's name for a file is only a label: it never becomes a path."""
    sources, size = [], 0
    for number, file in enumerate(request.files.getlist("files")):
        path = folder / str(number)
        file.save(path)
        size += path.stat().st_size
        if size > MOST_BYTES:
            raise RequestEntityTooLarge
        name = PureWindowsPath(file.filename or "upload").name
        sources.append(Source(name, partial(FileIO, path)))
    return sources
