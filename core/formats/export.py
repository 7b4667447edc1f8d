"""Results as CSV or JSON."""

import csv
import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from veilflow.core.results import Result

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ORDERED_COLUMNS = {"pattern", "session"}


def json_bytes(result: Result) -> bytes:
    return json.dumps(result.to_dict(), ensure_ascii=False, allow_nan=False).encode() + b"\n"


def csv_bytes(result: Result) -> bytes:
    """One row a record. The settings and notices stand in the first row's last cell."""
    columns = result.columns(np.arange(len(result)))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, "notes"])
    cells = [_cells(name, values) for name, values in columns.items()]
    notes = [notes_of(result), *[""] * len(result)]
    writer.writerows(zip(*cells, notes, strict=False))
    # The byte-order mark makes Excel read UTF-8.
    return text.getvalue().encode("utf-8-sig")


def notes_of(result: Result) -> str:
    settings = [f"{name}={value}" for name, value in result.settings.items() if value is not None]
    cut = [] if result.complete else ["This result is cut short."]
    return " ".join([f"Settings: {', '.join(settings) or 'defaults'}.", *cut, *result.notices])


def joined(column: str, names: list[str]) -> str:
    """Names in one cell: in order for a route or session, as a list for a set."""
    return (" > " if column in _ORDERED_COLUMNS else ", ").join(names)


def _cells(column: str, values: list[Any]) -> list[Any]:
    if values and isinstance(values[0], list):
        values = [joined(column, names) for names in values]
    return [
        f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
        for value in values
    ]


EXPORTS: dict[str, Callable[[Result], bytes]] = {"csv": csv_bytes, "json": json_bytes}
