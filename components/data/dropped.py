"""The list of dropped lines. A large log drops millions, so it is sent in blocks."""

import csv
import io
from collections.abc import Iterator

import numpy as np
from dash import Dash
from flask import Response

from veilflow.components.workspace import Workspace
from veilflow.core.analysis.sessions import Rejects, rejects_of
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.export import as_text

ROWS_IN_A_BLOCK = 50_000


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.get("/dropped/<key>")  # type: ignore[untyped-decorator]
    def dropped_lines(key: str) -> Response:
        try:
            rejects = rejects_of(workspace.get(key))
        except VeilflowError as error:
            return Response(str(error), 404, mimetype="text/plain")
        return Response(_blocks(rejects), mimetype="text/csv")


def _blocks(rejects: Rejects) -> Iterator[bytes]:
    for start in range(0, len(rejects) or 1, ROWS_IN_A_BLOCK):
        columns = rejects.columns(np.arange(start, min(start + ROWS_IN_A_BLOCK, len(rejects))))
        text = io.StringIO()
        rows = zip(*map(as_text, columns.values()), strict=True)
        csv.writer(text).writerows(rows if start else [list(columns), *rows])
        yield text.getvalue().encode("utf-8" if start else "utf-8-sig")
