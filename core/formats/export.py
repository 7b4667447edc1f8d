"""Results as CSV, xlsx, JSON or GeoJSON, each with its settings."""

import csv
import io
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from veilflow.core.errors import ParameterError
from veilflow.core.formats.export_cells import cell, columns_of, flat
from veilflow.core.formats.export_geojson import geojson_bytes, obstacle
from veilflow.core.formats.export_xlsx import xlsx_bytes
from veilflow.core.results import Result
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.questions.answer import Answer

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export_bytes(result: Result, kind: str, network: Network | None = None) -> bytes:
    """The file of one of the `EXPORTS`. Results know their data's network; this one replaces it."""
    if kind not in EXPORTS:
        raise ParameterError(f"The format must be one of {', '.join(EXPORTS)}, not {kind}.")
    if network and isinstance(result, Patterns | Answer):
        result = replace(result, network=network)
    return EXPORTS[kind](result)


def kinds_for(result: Result) -> list[str]:
    """The formats that can hold this result."""
    return [kind for kind in EXPORTS if kind != "geojson" or not obstacle(result)]


def json_bytes(result: Result) -> bytes:
    return json.dumps(result.to_dict(), ensure_ascii=False, allow_nan=False).encode() + b"\n"


def csv_bytes(result: Result) -> bytes:
    """One row a record. The settings and notices stand in the first row's last cell."""
    columns = flat(columns_of(result))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, "notes"])
    notes = [notes_of(result), *[""] * len(result)]
    writer.writerows(zip(*map(as_text, columns.values()), notes, strict=False))
    # The byte-order mark makes Excel read UTF-8.
    return text.getvalue().encode("utf-8-sig")


def notes_of(result: Result) -> str:
    settings = [
        f"{name}={cell(name, value)}"
        for name, value in result.settings.items()
        if value is not None
    ]
    summary = [result.summary] if isinstance(result, Answer) else []
    cut = [] if result.complete else ["This result is cut short."]
    return " ".join(
        [f"Settings: {', '.join(settings) or 'defaults'}.", *summary, *cut, *result.notices]
    )


def as_text(values: list[Any]) -> list[Any]:
    """Cells that no spreadsheet runs as formulas. Tables are read back without the apostrophe."""
    return [
        f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
        for value in values
    ]


EXPORTS: dict[str, Callable[[Result], bytes]] = {
    "csv": csv_bytes,
    "xlsx": xlsx_bytes,
    "json": json_bytes,
    "geojson": geojson_bytes,
}
