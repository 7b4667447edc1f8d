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
    """`has_left` says whether the browser has cancelled the upload or closed its tab."""

    def __init__(self, folder: Path, has_left: Callable[[], bool]) -> None:
        self.sources: list[Source] = []
        self.size = 0
        self.name = ""
        self.share = 0.0
        self._folder, self._has_left = folder, has_left
        self._writers: list[IO[bytes]] = []

    def advance(self, share: float) -> None:
        self.share = share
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
            opener = partial(io.FileIO, path)
            self.sources.append(Source(parts[-1], opener, found=len(parts) > 1))
        self.name = tops.pop() if len(tops) == 1 else ""
        return form.to_dict()

    def _next_file(self, *_: object, **__: object) -> IO[bytes]:
        """One file is open at a time, as a folder may hold thousands."""
        for writer in self._writers[-1:]:
            writer.close()
        self._writers.append((self._folder / str(len(self._writers))).open("wb"))
        return self._writers[-1]
