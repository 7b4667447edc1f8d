"""Results as CSV, xlsx, JSON or GeoJSON, each with its settings."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

from veilflow.core.analysis.long_results import LongResult
from veilflow.core.errors import ParameterError
from veilflow.core.formats.export_cells import batches_of_columns, cell, flat
from veilflow.core.formats.export_geojson import geojson_bytes
from veilflow.core.formats.export_json import joined, json_chunks
from veilflow.core.formats.export_xlsx import xlsx_bytes
from veilflow.core.results import Result
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.questions.answer import Answer

# Where a spreadsheet would find a formula: one that expects semicolons splits a cell at them.
# Apostrophes that stand there already get one more, so that reading takes only that one away.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\n\r]))(?=['"]*[=+@-])|^(?=[\t\r])""")
_ANY_FORMULA = re.compile(r"""[;\t\n\r]['"=+@\t\r-]""")


def export_bytes(result: Result, kind: str, network: Network | None = None) -> bytes:
    """The file of one of the `EXPORTS`. Results know their data's network; this one replaces it."""
    if kind not in EXPORTS:
        raise ParameterError(f"The format must be one of {', '.join(EXPORTS)}, not {kind}.")
    if network and isinstance(result, Patterns | Answer):
        result = replace(result, network=network)
    return EXPORTS[kind](result)


def export_chunks(result: Result, kind: str) -> Iterator[bytes]:
    """The file piece by piece, so that CSV and JSON of any size take little memory."""
    if kind in ("csv", "json"):
        return csv_chunks(result) if kind == "csv" else _json_chunks(result)
    return iter([export_bytes(result, kind)])


def json_bytes(result: Result) -> bytes:
    return joined(_json_chunks(result))


def csv_bytes(result: Result) -> bytes:
    return joined(csv_chunks(result))


def _json_chunks(result: Result) -> Iterator[bytes]:
    return json_chunks(result.outline() if isinstance(result, LongResult) else result.to_dict())


def csv_chunks(result: Result, *, with_notes: bool = True) -> Iterator[bytes]:
    """One row a record. The settings and notices stand in the first row's last cell."""
    # The byte-order mark makes Excel read UTF-8.
    yield codecs.BOM_UTF8
    notes = {"notes": chain(as_text([notes_of(result)]), repeat(""))} if with_notes else {}
    for number, columns in enumerate(map(flat, batches_of_columns(result))):
        text = io.StringIO()
        writer = csv.writer(text)
        if not number:
            writer.writerow(as_text([*columns, *notes]))
        writer.writerows(zip(*map(as_text, columns.values()), *notes.values(), strict=False))
        yield text.getvalue().encode()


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
    texts = [value for value in values if isinstance(value, str)]
    if not _ANY_FORMULA.search("\n" + "\n".join(texts)):
        return values
    return [_FORMULA.sub("'", value) if isinstance(value, str) else value for value in values]


EXPORTS: dict[str, Callable[[Result], bytes]] = {
    "csv": csv_bytes,
    "xlsx": xlsx_bytes,
    "json": json_bytes,
    "geojson": geojson_bytes,
}
