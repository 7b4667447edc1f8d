"""Each sheet of an xlsx workbook as the CSV file that it would be saved as."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Iterator

from veilflow.core.errors import LimitError
from veilflow.core.formats.parameters import MAX_FILE_BYTES, MAX_SHEET_CELLS

WORKBOOK_MEMBER = "xl/workbook.xml"
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def sheets(archive: zipfile.ZipFile, content: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    """The name and text of each visible sheet that is not empty. Rows keep their numbers."""
    import python_calamine as calamine

    _check_size(archive, name)
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet in book.sheets_metadata:
            is_shown = sheet.visible == calamine.SheetVisibleEnum.Visible
            if is_shown and sheet.typ == calamine.SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False)
                if rows:
                    text = io.StringIO()
                    csv.writer(text).writerows(map(_spelled, row) for row in rows)
                    yield sheet.name, text.getvalue().encode()
    except calamine.CalamineError as error:
        raise ValueError(name) from error


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away could fill the memory."""
    if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
        raise LimitError(f"{name}: unpacked, it is over {MAX_FILE_BYTES // 10**6} MB.")
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as sheet:
                last = _LAST_CELL.search(sheet.read(4096))
            if last:
                width = sum((letter - 64) * 26**at for at, letter in enumerate(last[1][::-1]))
                if width * int(last[2]) > MAX_SHEET_CELLS:
                    raise LimitError(
                        f"{name}: a sheet reaches to cell {(last[1] + last[2]).decode()}, past "
                        f"the limit of {MAX_SHEET_CELLS:,} cells."
                    )


def _spelled(cell: object) -> object:
    """A workbook holds the id 7 as 7.0."""
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
