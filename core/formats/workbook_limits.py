"""The memory that a workbook would take, from its cells: a sheet may misstate its own size."""

import re
import zipfile

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.parameters import MAX_FILE_BYTES, MAX_SHEET_CELLS
from veilflow.core.formats.unpacking import check_size

# Cells that are only formatted close at once, and take no room.
_FILLED = rb"""r\s*=\s*["']%b["'][^>]*+(?<!/)>"""
_COLUMN = re.compile(_FILLED % rb"([A-Za-z]++)\d*+")
_ROW = re.compile(_FILLED % rb"[A-Za-z]++(\d++)")
_ROW_ALONE = re.compile(_FILLED % rb"(\d++)")
_CELL = re.compile(rb"[<:]c[\s/>]")
_CELL_WITHOUT_PLACE = re.compile(rb"c(?<=[<:]c)(?<!</c)(?:>|\s(?![^>]*\br\s*=))")
_SHARED = re.compile(rb"""t\s*=\s*["']s["'][^>]*+>\s*+<(?:\w+:)?v>\s*+(\d{1,9})""")
_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")
_DECLARED = re.compile(rb"""uniqueCount\s*=\s*["'](\d+)""")


def check_workbook(archive: zipfile.ZipFile, name: str) -> int:
    """Refuses a workbook that is too large. It gives the number of cells that hold an error."""
    check_size(name, sum(member.file_size for member in archive.infolist()), MAX_FILE_BYTES)
    strings = [archive.read(m) for m in archive.namelist() if "sharedstrings" in m.lower()]
    if any(float(n) > MAX_FILE_BYTES / 4 for xml in strings for n in _DECLARED.findall(xml[:4096])):
        raise ValueError(name)
    lengths = [len(text) for xml in strings for text in _STRING.split(xml)[1:]]
    longest, cells, spelled, errors = max(lengths, default=0), 0, 0, 0
    for member in archive.infolist():
        if b"<!ENTITY" in (xml := archive.read(member)):
            raise InputError("XML that declares entities is not read.", file=name)
        if b"sheetData" in xml:
            errors += xml.count(b' t="e"')
            # A sheet is held as a full rectangle, so one stray cell could fill the memory.
            width, height = _extent(xml)
            if (cells := cells + width * height) > MAX_SHEET_CELLS:
                raise LimitError(
                    f"{name}: a sheet reaches to cell {_letters(width)}{height}, past the limit "
                    f"of {MAX_SHEET_CELLS:,} cells."
                )
            # A text is stored once, and copied into each cell that shows it.
            if longest * len(xml) > MAX_FILE_BYTES:
                used = (at for at in map(int, _SHARED.findall(xml)) if at < len(lengths))
                check_size(
                    name, spelled := spelled + sum(lengths[at] for at in used), MAX_FILE_BYTES
                )
    return errors


def _extent(xml: bytes) -> tuple[int, int]:
    width = max((_column_number(letters) for letters in set(_COLUMN.findall(xml))), default=0)
    rows = set(_ROW.findall(xml))
    if _CELL_WITHOUT_PLACE.search(xml):
        parts = xml.split(b"row>")
        width += max(len(_CELL.findall(part)) for part in parts)
        rows |= {*_ROW_ALONE.findall(xml), b"%d" % len(parts)}
    return width, max((int(row.lstrip(b"0")[:12] or 0) for row in rows), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**at for at, letter in enumerate(letters[:8][::-1]))


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""
