"""A block's lines, and the fields that are cut out of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Bools, Ints, offsets_of
from veilflow.core.columns import Column, lengths, pieces, take

MAX_REQUEST_BYTES = 100_000
TOO_LONG = f"the line is longer than {MAX_REQUEST_BYTES:,} bytes"


@dataclass(frozen=True, eq=False)
class Lines:
    """The records of a block. `rows` are their places among all its `count` lines.

    `too_long` are the places of the lines that are not looked into.
    """

    block: bytes
    starts: Ints
    ends: Ints
    rows: Ints
    count: int
    too_long: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, kept: Bools) -> "Lines":
        return replace(self, starts=self.starts[kept], ends=self.ends[kept], rows=self.rows[kept])

    @property
    def data(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.block, dtype=np.uint8)

    def between(self, starts: Ints, ends: Ints) -> Any:
        """The bytes from each start to its end, which must come in order, as an Arrow array."""
        offsets = np.zeros(2 * len(starts) + 1, dtype=np.int32)
        offsets[1::2], offsets[2::2] = starts, ends
        return take(pieces(self.block, offsets), np.arange(1, len(offsets), 2))

    def cut(self, starts: Ints, ends: Ints) -> Column:
        if (starts == ends).all():
            return Column.filled(len(starts))
        return Column.of(self.between(starts, ends))


@dataclass(frozen=True, eq=False)
class Cut:
    """The lines' fields by role, and which lines have the layout at all."""

    lines: Lines
    fields: dict[str, Column]
    fits: Bools


def lines_of(block: bytes) -> Lines:
    """All but the blank lines and comments."""
    data = np.frombuffer(block, dtype=np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    starts = np.concatenate(([0], ends + 1))[:-1]
    lines = Lines(block, starts, ends, np.arange(len(ends)), len(ends), ends[:0])
    is_record = (ends > starts) & (data[starts] != ord("#"))
    indented = np.flatnonzero(is_record & (data[starts] <= ord(" ")))
    is_record[indented] = lines.cut(starts[indented], ends[indented]).matches(r"\S")
    is_long = is_record & (ends - starts > MAX_REQUEST_BYTES)
    return replace(lines[is_record & ~is_long], too_long=np.flatnonzero(is_long))


def bytes_of(cells: Any) -> bytes:
    """The cells end to end, for an Arrow array that is no slice."""
    return bytes(memoryview(cells.buffers()[2] or b"")[: int(lengths(cells).sum())])


def shapes_of(cells: Any, firsts: Ints) -> Column:
    """The cells from each of `firsts` to the next as one text, with every digit a 1."""
    text = bytes_of(cells).translate(bytes.maketrans(b"023456789", b"1" * 9))
    return Column.of(pieces(text, offsets_of(lengths(cells))[firsts]))


def unescaped(block: bytes, quote: bytes = b"%22") -> bytes:
    r"""With `quote` for Apache's \", and percent escapes for its \\ and for nginx's \xNN."""
    if b"\\" not in block:
        return block
    return block.replace(b"\\\\", b"%5C").replace(b'\\"', quote).replace(b"\\x", b"%")
