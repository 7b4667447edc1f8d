"""One upload's files on disk: how far they have been read, and whether anyone still waits."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from werkzeug.formparser import parse_form_data

from veilflow.core.formats.parameters import MAX_FILES
from veilflow.core.formats.sources import Source


class CancelledError(Exception):
    """The browser has stopped waiting."""


class Transfer:
    """Every read of a file passes through here, so any format shows progress and can be stopped."""

    def __init__(self, folder: Path, has_left: Callable[[], bool]) -> None:
        self.sources: list[Source] = []
        self.size = 0
        self.name = ""
        self._folder, self._has_left = folder, has_left
        self._writers: list[IO[bytes]] = []
        self._bytes_read = 0

    @property
    def share(self) -> float:
        return min(1, self._bytes_read / (self.size or 1))

    def check(self, bytes_read: int = 0) -> None:
        self._bytes_read += bytes_read
        if self._has_left():
            raise CancelledError

    def receive(self, environ: dict[str, Any], most_bytes: int) -> dict[str, str]:
        """Write the form's files to the folder, and return its other fields."""
        try:
            _, form, files = parse_form_data(
                environ,
                self._next_file,
                max_content_length=most_bytes,
                max_form_memory_size=10**6,
                max_form_parts=MAX_FILES + 100,
            )
        finally:
            for writer in self._writers[-1:]:
                writer.close()
        tops = set()
        for file in files.getlist("files"):
            # The browser's name for a file is only a label: it never becomes a path.
            label = PureWindowsPath(file.filename or "upload")
            parts = [part for part in label.parts if part != ".."] or ["upload"]
            path = Path(file.stream.name)
            self.size += path.stat().st_size
            tops.add(parts[0])
            opener = partial(self._open, path)
            self.sources.append(Source(parts[-1], opener, found=len(parts) > 1))
        self.name = tops.pop() if len(tops) == 1 else ""
        return form.to_dict()

    def _next_file(self, *_: object, **__: object) -> IO[bytes]:
        """One file is open at a time, as a folder may hold thousands."""
        for writer in self._writers[-1:]:
            writer.close()
        self._writers.append(io.BufferedWriter(self._watched(str(len(self._writers)), "w")))
        return self._writers[-1]

    def _open(self, path: Path) -> IO[bytes]:
        return io.BufferedReader(self._watched(path.name, "r"))

    def _watched(self, name: str, mode: str) -> "_WatchedFile":
        file = _WatchedFile(self._folder / name, mode)
        file.check = self.check
        return file


class _WatchedFile(io.FileIO):
    check: Callable[[int], None]

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        self.check(size)
        return size

    def write(self, content: Any) -> int:
        self.check(0)
        return super().write(content)
