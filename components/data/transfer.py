"""One upload's files on disk: how far they have been read, and whether anyone still waits.

They lie end to end in one file with no name, which the system deletes however the server ends.
"""

import errno
import io
import threading
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import IO, Any, cast

from werkzeug.formparser import parse_form_data

from veilflow.core.formats.parameters import MAX_FILES
from veilflow.core.formats.sources import Source


class CancelledError(Exception):
    """The browser has stopped waiting."""


class Transfer:
    """`has_left` says whether the browser has cancelled the upload or closed its tab."""

    def __init__(self, file: IO[bytes], has_left: Callable[[], bool]) -> None:
        self.sources: list[Source] = []
        self.size = 0
        self.name = ""
        self.share = 0.0
        self._file, self._has_left = file, has_left
        self._lock = threading.Lock()

    def advance(self, share: float) -> None:
        self.share = share
        if self._has_left():
            raise CancelledError

    def receive(self, environ: dict[str, Any], most_bytes: int) -> dict[str, str]:
        """Write the form's files to disk, and return its other fields."""
        _, form, files = parse_form_data(
            environ,
            self._next_file,
            max_content_length=most_bytes,
            max_form_memory_size=10**6,
            max_form_parts=MAX_FILES + 100,
        )
        tops = set()
        for file in files.getlist("files"):
            # The browser's name for a file is only a label: it never becomes a path.
            label = PureWindowsPath(file.filename or "upload")
            parts = [part for part in label.parts if part != ".."] or ["upload"]
            stored = cast(_Part, file.stream)
            self.size += stored.size
            tops.add(parts[0])
            self.sources.append(Source(parts[-1], stored.reopened, found=len(parts) > 1))
        self.name = tops.pop() if len(tops) == 1 else ""
        return form.to_dict()

    def _next_file(self, *_: object, **__: object) -> IO[bytes]:
        return cast(IO[bytes], _Part(self._file, self._lock, self._file.seek(0, io.SEEK_END)))


class _Part(io.RawIOBase):
    """One uploaded file's stretch of the file on disk. It is written to its end, and then read."""

    def __init__(self, file: IO[bytes], lock: threading.Lock, start: int, size: int = 0) -> None:
        self._file, self._lock, self._start, self.size = file, lock, start, size
        self._at = 0

    def reopened(self) -> IO[bytes]:
        return cast(IO[bytes], _Part(self._file, self._lock, self._start, self.size))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self.size)[whence]
        if at < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        self._at = at
        return at

    def write(self, content: Any) -> int:
        self.size += self._file.write(content)
        return len(content)

    def read(self, size: int | None = -1) -> bytes:
        left = max(self.size - self._at, 0)
        with self._lock:
            self._file.seek(self._start + self._at)
            content = self._file.read(left if size is None or size < 0 else min(size, left))
        self._at += len(content)
        return content

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer).cast("B")
        content = self.read(len(room))
        room[: len(content)] = content
        return len(content)
