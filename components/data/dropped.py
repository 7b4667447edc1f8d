"""The list of dropped lines. A large log drops millions, so it is sent in blocks."""

from dash import Dash
from flask import Response

from veilflow.components.workspace import Workspace
from veilflow.core.analysis.sessions import rejects_of
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.export import csv_chunks


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.get("/dropped/<key>")  # type: ignore[untyped-decorator]
    def dropped_lines(key: str) -> Response:
        try:
            rejects = rejects_of(workspace.get(key))
        except VeilflowError as error:
            return Response(str(error), 404, mimetype="text/plain")
        return Response(csv_chunks(rejects, with_notes=False), mimetype="text/csv")
