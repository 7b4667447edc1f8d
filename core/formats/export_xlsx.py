"""A result as a workbook: its rows, any further tables, and its settings."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from veilflow.core.errors import LimitError
from veilflow.core.formats.export_cells import batches_of_columns, cell, facts_of, flat
from veilflow.core.progress import report
from veilflow.core.results import Result

MOST_ROWS = 1_048_575
_LONGEST_TEXT = 32_767
_WIDEST_COLUMN = 500
# The columns are as wide as this many first rows need.
_FITTED_ROWS = 1000


def xlsx_bytes(result: Result) -> bytes:
    import xlsxwriter

    if len(result) > MOST_ROWS:
        raise LimitError(
            f"A sheet holds {MOST_ROWS:,} rows, and this result has {len(result):,}. Use CSV."
        )
    batches, content = map(flat, batches_of_columns(result)), io.BytesIO()
    first = next(batches)
    records = (zip(*columns.values(), strict=True) for columns in chain([first], batches))
    # In memory, so that no part of the data is left in a temporary file.
    book = xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True})
    _add_sheet(book, "Result", list(first), _reported(chain.from_iterable(records), len(result)))
    about = [("complete", result.complete), *result.settings.items()]
    for name, fact in facts_of(result).items():
        if isinstance(fact, list) and fact and isinstance(fact[0], dict):
            _add_sheet(book, name.capitalize(), list(fact[0]), (row.values() for row in fact))
        else:
            about.append((name, fact))
    about += [("notice", notice) for notice in result.notices]
    rows = ((name, cell(name, value)) for name, value in about if value is not None)
    _add_sheet(book, "Settings", ["name", "value"], rows)
    if len(result) > _FITTED_ROWS:
        report("Packing the workbook", 0)
    book.close()
    return content.getvalue()


def _reported(rows: Iterable[Sequence[Any]], total: int) -> Iterator[Sequence[Any]]:
    """A row takes ten times as long here as in CSV, so a batch is too long to wait."""
    for done, row in enumerate(rows, 1):
        if not done % _FITTED_ROWS:
            report("Writing", done / total)
        yield row


def _add_sheet(book: Any, name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, _write_text)
    sheet.write_row(0, 0, header, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    rows = iter(rows)
    for number, row in enumerate(islice(rows, _FITTED_ROWS), 1):
        sheet.write_row(number, 0, row)
    sheet.autofit(_WIDEST_COLUMN)
    for number, row in enumerate(rows, _FITTED_ROWS + 1):
        sheet.write_row(number, 0, row)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Never as a formula, a link or a number."""
    if len(text) > _LONGEST_TEXT:
        raise LimitError(
            f"A cell holds {_LONGEST_TEXT:,} characters, and row {row:,} needs {len(text):,}. "
            "Use CSV."
        )
    if text.startswith("<r>"):
        # XlsxWriter takes such a string for its own markup. In pieces, it is escaped.
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style)
