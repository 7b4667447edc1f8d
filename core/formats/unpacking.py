"""Compressed streams, and the errors for files that are damaged or too large."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from veilflow.core.errors import InputError, LimitError, VeilflowError

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
# zipfile raises RuntimeError for a password and ValueError for an offset outside the file.
_DAMAGE = (
    OSError,
    EOFError,
    OverflowError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


@contextmanager
def unpacked(name: str, opener: Callable[[], IO[bytes]]) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The file's unpacked stream, and the packed one under it."""
    with reported(name), ExitStack() as stack:
        stream = packed = stack.enter_context(opener())
        start = stream.read(8)
        stream.seek(0)
        for magic, unpack in _UNPACKERS.items():
            if re.match(magic, start):
                stream = stack.enter_context(unpack(stream))
        yield stream, packed


@contextmanager
def reported(name: str) -> Iterator[None]:
    try:
        yield
    except VeilflowError:
        raise
    except FileNotFoundError:
        raise InputError("there is no such file or folder.", file=name) from None
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or "it is damaged, cut short or encrypted"
        raise InputError(f"the file cannot be read: {reason}.", file=name) from error


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"{name}: unpacked, it is larger than the limit of {in_units(limit)}.")


def in_units(size: int) -> str:
    return f"{size / 10**9:g} GB" if size >= 10**9 else f"{size / 10**6:g} MB"
