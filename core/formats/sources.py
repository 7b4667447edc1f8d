"""The one way of opening files: folders, zips, compression, encodings and size limits."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from veilflow.core.errors import InputError, LimitError, VeilflowError
from veilflow.core.formats.parameters import (
    MAX_FILE_BYTES,
    MAX_LOG_BYTES,
    MAX_LOG_LINE_BYTES,
    MAX_ZIP_DEPTH,
)
from veilflow.core.formats.workbooks import WORKBOOK_MEMBER, sheets

HEAD_BYTES = 1 << 16
BLOCK_BYTES = 1 << 22

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
# zipfile raises RuntimeError for a password and ValueError for an offset outside the file.
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
# Office documents are zips too.
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
# The first that fits is taken: on short files the detector's own ranking misspells names.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True, eq=False)
class Source:
    """One file, by its base name. It is `found` if it lay in a folder or zip, not named itself.

    `notices` gathers what its reader wants the user to know. A Parquet file or DataFrame is known
    to have a header.
    """

    name: str
    opener: Callable[[], IO[bytes]]
    found: bool = False
    notices: list[str] = field(default_factory=list)
    has_header: bool = False
    # Each is told what share of the file has been read.
    watchers: list[Callable[[float], None]] = field(default_factory=list)

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, partial(io.BytesIO, content))

    def note(self, remark: str) -> None:
        self.notices.append(f"{self.name}: {remark}")

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(cause, file=self.name, line=line)

    @cached_property
    def head(self) -> bytes:
        """The first unpacked bytes."""
        with self._unpacked() as (stream, _):
            return stream.read(HEAD_BYTES)

    @cached_property
    def sample(self) -> str:
        """The first whole lines as rough text: enough to recognise a format by."""
        text = self.head.decode("utf-16" if self._is_wide else "utf-8-sig", errors="replace")
        text = _plain_text(text)
        return text if len(self.head) < HEAD_BYTES else text.rpartition("\n")[0] or text

    @cached_property
    def sample_lines(self) -> list[str]:
        """The lines of the sample that are not blank."""
        return [line for line in self.sample.split("\n") if line.strip()]

    def chunks(self, limit: int = MAX_FILE_BYTES) -> Iterator[bytes]:
        """The unpacked bytes, piece by piece."""
        size = 0
        for chunk, share in self._pieces():
            size += len(chunk)
            if size > limit:
                raise _too_large(self.name, limit)
            for watcher in self.watchers:
                watcher(share)
            yield chunk

    def _pieces(self) -> Iterator[tuple[bytes, float]]:
        """Apart from `chunks`, so that what a watcher raises is not taken for damage."""
        with _reported(self.name), self.opener() as whole:
            size = whole.seek(0, io.SEEK_END) if self.watchers else 0
        with self._unpacked() as (stream, packed):
            while chunk := stream.read(BLOCK_BYTES):
                yield chunk, packed.tell() / size if size else 0.0

    def content(self) -> bytes:
        return b"".join(self.chunks())

    def text(self) -> str:
        """The whole file as text, with every line ending as a line feed."""
        from charset_normalizer import from_bytes

        matches = from_bytes(
            self.content(), cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
        )
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None:
            raise self.error("the text encoding is not recognised. Save the file as UTF-8.")
        if match.encoding == "cp1252":
            self.note("read as Windows-1252. If names look wrong, save the file as UTF-8.")
        return _plain_text(str(match))

    def line_blocks(self) -> Iterator[bytes]:
        """A log of any size, in blocks of whole lines that each end in a line feed."""
        chunks = self.chunks(MAX_LOG_BYTES)
        if self._is_wide:
            chunks = (text.encode() for text in codecs.iterdecode(chunks, "utf-16", "replace"))
        rest = b""
        for chunk in chunks:
            # A carriage return at the very end may be half of a line ending.
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                yield _plain_lines(b"".join((rest, memoryview(chunk)[:end])))
            rest = chunk[end:] if end else rest + chunk
            if len(rest) > MAX_LOG_LINE_BYTES:
                raise LimitError(f"{self.name}: a line is over {_size(MAX_LOG_LINE_BYTES)} long.")
        if rest:
            yield _plain_lines(rest + b"\n")

    @property
    def _is_wide(self) -> bool:
        return self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with _reported(self.name), ExitStack() as stack:
            stream = packed = stack.enter_context(self.opener())
            start = stream.read(8)
            stream.seek(0)
            for magic, unpack in _UNPACKERS.items():
                if re.match(magic, start):
                    stream = stack.enter_context(unpack(stream))
            yield stream, packed


def sources_at(path: Path) -> Iterator[Source]:
    """The file at `path`, or the files under it in order of name."""
    name = path.name or str(path)
    with _reported(name):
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
            if len(content) > MAX_FILE_BYTES:
                raise _too_large(name, MAX_FILE_BYTES)
            yield Source.from_bytes(name, content)


def unzipped(source: Source, stack: ExitStack, depth: int = 0) -> Iterator[Source]:
    """A zip's files, a workbook's or Parquet file's tables, or the source. `stack` holds zips."""
    if source.head.startswith(b"PAR1\x15"):
        from veilflow.core.formats.columnar import parquet_text

        with _reported(source.name):
            table = parquet_text(io.BytesIO(source.content()), source.name)
        yield Source(source.name, partial(io.BytesIO, table), source.found, has_header=True)
        return
    if not source.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield source
        return
    with _reported(source.name):
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.opener())))
    if WORKBOOK_MEMBER in archive.namelist():
        with _reported(source.name):
            tables = list(sheets(archive, source.content(), source.name))
        for title, text in tables or [("", b"")]:
            is_one = len(tables) < 2
            name = source.name if is_one else f"{source.name} [{title}]"
            yield Source(name, partial(io.BytesIO, text), found=source.found or not is_one)
        return
    if _OFFICE_MEMBERS.intersection(archive.namelist()):
        yield source
        return
    if depth == MAX_ZIP_DEPTH:
        raise LimitError(f"{source.name}: zips may be nested at most {MAX_ZIP_DEPTH} deep.")
    if sum(member.file_size for member in archive.infolist()) > MAX_LOG_BYTES:
        raise _too_large(source.name, MAX_LOG_BYTES)
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if not member.is_dir():
            name = PurePosixPath(member.filename.replace("\\", "/")).name
            inner = Source(name, partial(archive.open, member), found=True)
            yield from unzipped(inner, stack, depth + 1)


def _walk(path: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """The folders under `path`, but for hidden ones such as .git."""
    for folder, folders, files in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield folder, folders, files


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _plain_text(text: str) -> str:
    """Without differences that nobody sees: line endings, no-break spaces, byte-order marks."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\u00a0", " ").replace("\ufeff", "")


def _plain_lines(block: bytes) -> bytes:
    block = block.removeprefix(codecs.BOM_UTF8)
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except VeilflowError:
        raise
    except FileNotFoundError:
        raise InputError("there is no such file or folder.", file=name) from None
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or "it is damaged, cut short or encrypted"
        raise InputError(f"the file cannot be read: {reason}.", file=name) from error


def _too_large(name: str, limit: int) -> LimitError:
    return LimitError(f"{name}: unpacked, it is larger than the limit of {_size(limit)}.")


def _size(limit: int) -> str:
    return f"{limit / 10**9:g} GB" if limit >= 10**9 else f"{limit / 10**6:g} MB"
