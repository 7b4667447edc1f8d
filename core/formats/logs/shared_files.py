"""How each log is opened where the work is done: here, or by the workers of a cluster."""

import io
import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any
from zlib import crc32

from veilflow.core.cluster import Cluster
from veilflow.core.formats.sources import Source
from veilflow.core.partitions import Workers

_COMPARED_BYTES = 4096


@dataclass(frozen=True)
class _SharedFile:
    """The first `size` bytes at a path: a task that is run again must find the same lines."""

    name: str
    path: Path
    size: int
    checksum: int

    def source(self) -> Source:
        if not self.is_here():
            raise Source.from_bytes(self.name, b"").error(self.unseen("a worker"))
        return Source(self.name, self.open, size=self.size)

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Start(self.path, self.size))

    def is_here(self) -> bool:
        try:
            with self.open() as file:
                start = file.read(_COMPARED_BYTES)
            return self.path.stat().st_size >= self.size and crc32(start) == self.checksum
        except OSError:
            return False

    def unseen(self, worker: str) -> str:
        return (
            f"{worker} does not find this file at {self.path}. Put the logs where every machine "
            "sees them under the same path, and do not rotate them meanwhile."
        )


class _Start(io.FileIO):
    def __init__(self, path: Path, size: int) -> None:
        super().__init__(path)
        self.size = size

    def readinto(self, buffer: Any) -> int:
        return super().readinto(memoryview(buffer)[: max(self.size - self.tell(), 0)]) or 0


def openers(sources: Sequence[Source], workers: Workers) -> list[Callable[[], Source]]:
    if not isinstance(workers, Cluster):
        return [partial(copy, source) for source in sources]
    files = list(map(_shared, sources))
    for worker, place in workers.on_each(_first_unseen, files).items():
        if isinstance(place, int):
            raise sources[place].error(files[place].unseen(f"the worker {worker}"))
    return [file.source for file in files]


def _shared(source: Source) -> _SharedFile:
    with source.opener() as file:
        if not isinstance(file, io.BufferedReader):
            raise source.error(
                "workers read logs by their paths, and this one is in a zip, a pipe or memory. "
                "Save it as a file, plain or gzipped, where they all see it."
            )
        size = os.fstat(file.fileno()).st_size
        start = file.read(min(size, _COMPARED_BYTES))
        return _SharedFile(source.name, Path(file.name).absolute(), size, crc32(start))


def _first_unseen(files: Sequence[_SharedFile]) -> int | None:
    return next((place for place, file in enumerate(files) if not file.is_here()), None)
