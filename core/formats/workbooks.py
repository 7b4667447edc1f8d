"""Each sheet of an xlsx workbook as the CSV file that it would be saved as."""

import csv
import datetime
import io
from collections.abc import Iterator

from veilflow.core.progress import report

WORKBOOK_MEMBER = "xl/workbook.xml"
_BATCH_ROWS = 20_000


def sheets(content: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    """The name and text of each visible sheet that is not empty. Rows keep their numbers."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in book.sheets_metadata:
            is_shown = sheet.visible == calamine.SheetVisibleEnum.Visible
            if is_shown and sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                report("Opening", 0.3)
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                text = io.StringIO()
                for start in range(0, len(rows), _BATCH_ROWS):
                    report("Opening", 0.6 + 0.4 * start / len(rows))
                    batch = rows[start : start + _BATCH_ROWS]
                    csv.writer(text).writerows(map(_spelled, row) for row in batch)
                if rows:
                    yield sheet.name, text.getvalue().encode()
    except calamine.CalamineError as error:
        raise ValueError(name) from error


def _spelled(cell: object) -> object:
    """A workbook holds the id 7 as 7.0."""
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
