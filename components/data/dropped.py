"""The list of dropped lines. A large log drops millions, so it is sent in blocks."""

from collections.abc import Iterator
from dataclasses import replace

from dash import Dash
from flask import Response

from veilflow.components.workspace import Workspace
from veilflow.core.analysis.sessions import Rejects, rejects_of
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.export import csv_bytes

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
        rows = slice(start, start + ROWS_IN_A_BLOCK)
        block = replace(
            rejects, file=rejects.file[rows], line=rejects.line[rows], cause=rejects.cause[rows]
        )
        text = csv_bytes(block)
        yield text.partition(b"\n")[2] if start else text
