"""The files in folders and zips, and the tables in workbooks and Parquet files."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from veilflow.core.errors import LimitError
from veilflow.core.formats.parameters import MAX_FILE_BYTES, MAX_LOG_BYTES, MAX_ZIP_DEPTH
from veilflow.core.formats.sources import Source
from veilflow.core.formats.unpacking import check_size, reported
from veilflow.core.formats.workbook_limits import check_workbook
from veilflow.core.formats.workbooks import WORKBOOK_MEMBER, sheets
from veilflow.core.results import counted

# Office documents are zips too.
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}


def sources_at(path: Path) -> Iterator[Source]:
    """The file at `path`, or the files under it in order of name."""
    name = path.name or str(path)
    with reported(name):
        if path.is_dir():
            for folder, _, files in sorted(_walk(path)):
                for file in sorted(Path(folder, file) for file in files):
                    if file.is_file():
                        yield Source(file.name, partial(_open, file), found=True)
        elif path.is_file():
            yield Source(name, partial(_open, path))
        else:
            # A pipe can be read only once, and a missing file fails here.
            with path.open("rb") as pipe:
                content = pipe.read(MAX_FILE_BYTES + 1)
            check_size(name, len(content), MAX_FILE_BYTES)
            yield Source.from_bytes(name, content)


def unzipped(source: Source, stack: ExitStack, depth: int = 0) -> Iterator[Source]:
    """A zip's files, a workbook's or Parquet file's tables, or the source. `stack` holds zips."""
    if source.head.startswith(b"PAR1\x15"):
        from veilflow.core.formats.columnar import parquet_text

        with reported(source.name):
            table = parquet_text(io.BytesIO(source.content()), source.name)
        yield replace(_held(source.name, table, source.found), has_header=True)
        return
    if not source.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield source
        return
    # A zip is read by seeking, and each seek back within a packed file unpacks that anew.
    is_packed = 0 < source.size <= MAX_FILE_BYTES
    with reported(source.name):
        with source.opener() as start:
            is_packed |= start.read(2) != b"PK"
        content = source.content() if is_packed else b""
        stream = stack.enter_context(io.BytesIO(content) if is_packed else source.opener())
        archive = stack.enter_context(zipfile.ZipFile(stream))
    if WORKBOOK_MEMBER in archive.namelist():
        yield from _sheets(source, archive)
        return
    if _OFFICE_MEMBERS.intersection(archive.namelist()):
        yield source
        return
    if depth == MAX_ZIP_DEPTH:
        raise LimitError(f"{source.name}: zips may be nested at most {MAX_ZIP_DEPTH} deep.")
    members = sorted(
        (m for m in archive.infolist() if m.filename[-1:] != "/"), key=lambda m: m.filename
    )
    check_size(source.name, sum(member.file_size for member in members), MAX_LOG_BYTES)
    for member in members:
        name = PurePosixPath(member.filename.replace("\\", "/")).name
        # zipfile unpacks these two without a bound on what one read gives.
        if member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            check_size(name, member.file_size, MAX_FILE_BYTES)
        inner = Source(name, partial(archive.open, member), found=True, size=member.file_size)
        for file in unzipped(inner, stack, depth + 1):
            yield replace(file, held=file.held + len(content)) if content else file
            content = b""


def _sheets(source: Source, archive: zipfile.ZipFile) -> Iterator[Source]:
    with reported(source.name):
        errors = check_workbook(archive, source.name)
        tables = list(sheets(source.content(), source.name))
    for title, text in tables or [("", b"")]:
        is_one = len(tables) < 2
        name = source.name if is_one else f"{source.name} [{title}]"
        sheet = _held(name, text, source.found or not is_one)
        if errors:
            cells = counted(errors, "cell")
            sheet.notices.append(f"{source.name}: errors such as #N/A were read as blank: {cells}.")
        yield sheet


def only_file(source: Source, stack: ExitStack) -> Source:
    """The source, or the one file or sheet in it."""
    files = list(islice(unzipped(source, stack), 2))
    if len(files) != 1:
        raise source.error("it must hold exactly one file or sheet.")
    return files[0]


def _held(name: str, content: bytes, found: bool) -> Source:
    return replace(Source.from_bytes(name, content), found=found, held=len(content))


def _walk(path: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """The folders under `path`, but for hidden ones such as .git."""
    for folder, folders, files in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield folder, folders, files


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")
