"""The one way of opening files: compression, encodings and size limits."""

import codecs
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO, TypeVar

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.parameters import (
    MAX_FILE_BYTES,
    MAX_LINE_BYTES,
    MAX_LOG_BYTES,
)
from veilflow.core.formats.plain_text import plain_lines, plain_text
from veilflow.core.formats.unpacking import check_size, in_units, reported, unpacked

HEAD_BYTES = 1 << 16
BLOCK_BYTES = 1 << 22
# A head holds this many lines, however wide a table is.
_HEAD_LINES = 8

_PACE = 2000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_ASCII = bytes(range(128, 256))

_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Source:
    """One file, by its base name. It is `found` if it lay in a folder or zip, not named itself.

    `notices` gathers what its reader wants the user to know. A Parquet file or DataFrame is known
    to have a header. `size` is that of the packed file where a seek could not tell it cheaply, and
    `held` the bytes that were unpacked into memory for it.
    """

    name: str
    opener: Callable[[], IO[bytes]]
    found: bool = False
    notices: list[str] = field(default_factory=list)
    has_header: bool = False
    # Each is told what share of the file has been read.
    watchers: list[Callable[[float], None]] = field(default_factory=list)
    size: int = 0
    held: int = 0

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, partial(io.BytesIO, content))

    def note(self, remark: str) -> None:
        self.notices.append(f"{self.name}: {remark}")

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(cause, file=self.name, line=line)

    def advance(self, share: float) -> None:
        for watcher in self.watchers:
            watcher(share)

    def paced(self, items: Collection[_Item], start: float, end: float) -> Iterator[_Item]:
        """The items of a long loop, which is the reader's work between these two shares."""
        for done, item in enumerate(items, 1):
            if not done % _PACE:
                self.advance(start + (end - start) * done / len(items))
            yield item

    @cached_property
    def head(self) -> bytes:
        """The first unpacked bytes."""
        return self._start[0]

    @property
    def is_short(self) -> bool:
        """Whether the head is all of the file."""
        return self._start[1]

    @property
    def is_wide(self) -> bool:
        return self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    @cached_property
    def sample(self) -> str:
        """The first whole lines as rough text: enough to recognise a format by."""
        # The head may end within a character.
        whole = self.head if self.is_short else self.head.rstrip(_NOT_ASCII)
        encoding = "utf_16" if self.is_wide else _encoding_of(whole) or "utf_8"
        text = plain_text(self.head.decode(encoding, errors="replace"))
        return text if self.is_short else text.rpartition("\n")[0] or text

    @cached_property
    def sample_lines(self) -> list[str]:
        """The lines of the sample that are not blank."""
        return [line for line in self.sample.split("\n") if line.strip()]

    def chunks(self, limit: int = MAX_FILE_BYTES, *, part: float = 1) -> Iterator[bytes]:
        """The unpacked bytes, piece by piece. Getting them is this `part` of the reader's work."""
        size = 0
        for chunk, share in self._pieces():
            size += len(chunk)
            check_size(self.name, size, limit)
            self.advance(part * share)
            yield chunk

    def utf8_chunks(self, limit: int = MAX_FILE_BYTES, *, part: float = 1) -> Iterator[bytes]:
        """As `chunks`, with UTF-16 as UTF-8."""
        chunks = self.chunks(limit, part=part)
        if not self.is_wide:
            return chunks
        return (text.encode() for text in codecs.iterdecode(chunks, "utf-16", "replace"))

    def content(self) -> bytes:
        return b"".join(self.chunks(part=0.1))

    def decoded(self) -> str:
        """The whole file as text, with every character as it was written."""
        content = self.content()
        if (encoding := _encoding_of(content)) is None:
            raise self.error("the text encoding is not recognised. Save the file as UTF-8.")
        text = content.decode(encoding).removeprefix("\ufeff")
        if encoding == "cp1252":
            if re.search("Ã[¡-¿]", text):
                raise self.error("it mixes UTF-8 with another encoding. Save the file as UTF-8.")
            self.note("read as Windows-1252. If names look wrong, save the file as UTF-8.")
        return text

    def text(self) -> str:
        """The whole file as plain text, with every line ending as a line feed."""
        return plain_text(self.decoded())

    def line_blocks(self) -> Iterator[bytes]:
        """A log of any size, in blocks of whole lines that each end in a line feed."""
        rest = b""
        for chunk in self.utf8_chunks(MAX_LOG_BYTES):
            # A carriage return at the very end may be half of a line ending.
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                yield plain_lines(b"".join((rest, memoryview(chunk)[:end])))
            rest = chunk[end:] if end else rest + chunk
            if len(rest) > MAX_LINE_BYTES:
                raise self.long_line()
        if rest:
            yield plain_lines(rest + b"\n")

    def long_line(self) -> LimitError:
        return LimitError(f"{self.name}: a line is over {in_units(MAX_LINE_BYTES)} long.")

    @cached_property
    def _start(self) -> tuple[bytes, bool]:
        with unpacked(self.name, self.opener) as (stream, _):
            head = stream.read(HEAD_BYTES)
            is_document = head.lstrip(b"\xef\xbb\xbf\xff\xfe \r\n").startswith((b"{", b"[", b"<"))
            while not is_document and 0 < len(head) <= MAX_LINE_BYTES:
                is_enough = max(head.count(b"\n"), head.count(b"\r")) >= _HEAD_LINES
                if is_enough or not (more := stream.read(len(head))):
                    break
                head += more
            return head, not stream.read(1)

    def _pieces(self) -> Iterator[tuple[bytes, float]]:
        """Apart from `chunks`, so that what a watcher raises is not taken for damage."""
        with reported(self.name), self.opener() as whole:
            size = self.size or whole.seek(0, io.SEEK_END)
        with unpacked(self.name, self.opener) as (stream, packed):
            while chunk := stream.read(BLOCK_BYTES):
                yield chunk, packed.tell() / max(size, 1)


def _encoding_of(content: bytes) -> str | None:
    """The first that fits: on short files the detector's own ranking misspells names."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        content, 1, 64, threshold=10, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
