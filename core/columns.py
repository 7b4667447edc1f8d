"""Columns of bytes on Arrow, each stored as its distinct values and a code for each row.

Arrays pass between NumPy and Arrow by their buffers, since Arrow's own conversions import pandas,
which takes longer than reading most logs.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Ints, offsets_of


@dataclass(frozen=True, eq=False)
class Column:
    """Row `i` holds `values[codes[i]]`. Cells repeat, so work is done on `values` only.

    `values` is an Arrow array of bytes, since a log may hold anything. It may have repeats.
    """

    codes: Ints
    values: Any

    @classmethod
    def of(cls, cells: Any) -> "Column":
        encoded = pc.dictionary_encode(cells)
        return cls(_numbers(encoded.indices), encoded.dictionary)

    @classmethod
    def filled(cls, rows: int, value: bytes = b"") -> "Column":
        return cls(np.zeros(rows, dtype=np.int8), array_of([value]))

    @classmethod
    def joined(cls, columns: Sequence["Column"]) -> "Column":
        """The columns end to end, with distinct values in sorted order."""
        distinct = cls.of(pa.concat_arrays([column.values for column in columns]))
        if len(distinct.values) == 1:
            rows = sum(len(column.codes) for column in columns)
            return cls(np.zeros(rows, dtype=np.int8), distinct.values)
        order = pc.sort_indices(distinct.values)
        rank = np.empty(len(order), dtype=np.int32)
        rank[_numbers(order)] = np.arange(len(order))
        starts = np.cumsum([len(column.values) for column in columns[:-1]], dtype=np.int64)
        recodings = np.split(rank[distinct.codes], starts)
        codes = [new[column.codes] for new, column in zip(recodings, columns, strict=True)]
        return cls(np.concatenate(codes), distinct.values.take(order))

    def __getitem__(self, rows: Bools) -> "Column":
        """The given rows, without the values that they do not use."""
        if len(self.values) == 1 and (count := np.count_nonzero(rows)):
            return Column(self.codes[:count], self.values)
        return Column(self.codes.compress(rows), self.values)._pruned()

    def take(self, rows: Ints) -> "Column":
        """The rows at these places, without the values that they do not use."""
        codes = self.codes.take(rows)
        if 16 * len(codes) > len(self.values):
            return Column(codes, self.values)._pruned()
        used, codes = np.unique(codes, return_inverse=True)
        return Column(codes.astype(np.int32), take(self.values, used))

    def _pruned(self) -> "Column":
        used = np.zeros(len(self.values), dtype=np.bool_)
        used[self.codes] = True
        if used.all():
            return self
        recoding = np.cumsum(used, dtype=np.int32) - 1
        return Column(recoding.take(self.codes), take(self.values, np.flatnonzero(used)))

    @property
    def nbytes(self) -> int:
        return int(self.codes.nbytes + self.values.nbytes)

    def checksums(self) -> Ints:
        """A number for each row's value that is the same in every process."""
        return np.fromiter(map(zlib.crc32, self.values.to_pylist()), np.int64).take(self.codes)

    def codes_in(self, values: Any) -> Ints:
        """Each row's place among the distinct values, or -1."""
        # Searching the other way round builds a table of this column's values only.
        own = Column.of(self.values)
        found = pc.index_in(values, value_set=own.values)
        places = np.full(len(own.values), -1, dtype=np.int32)
        places[_numbers(found.drop_null())] = np.flatnonzero(_flags(found.is_valid()))
        return places.take(own.codes).take(self.codes)

    def map(self, change: Callable[[Any], Any]) -> "Column":
        """The column after a function from Arrow array to Arrow array."""
        changed = Column.of(change(self.values))
        return Column(changed.codes.take(self.codes), changed.values)

    def matches(self, pattern: str) -> Bools:
        """Which rows hold a match of the regular expression."""
        return matching(self.values, pattern).take(self.codes)

    def cells(self, rows: Bools | Ints) -> list[bytes]:
        return list(take(self.values, self.codes[rows]).to_pylist())

    def extract(self, pattern: str) -> "Column":
        """What the pattern's one named group finds in each row, or nothing."""
        return self.map(lambda values: next(iter(captures(values, pattern)[1].values())))

    def where(self, rows: Bools, other: "Column") -> "Column":
        """This column in the given rows, and the other in the rest."""
        if rows.all() or not rows.any():
            return self if rows.all() else other
        codes = np.where(rows, self.codes, other.codes.astype(np.int32) + len(self.values))
        return Column(codes, pa.concat_arrays([self.values, other.values]))

    def otherwise(self, other: "Column") -> "Column":
        """This column, with the other where it is empty."""
        return self.where(self.present, other)

    @property
    def present(self) -> Bools:
        return (lengths(self.values) > 0).take(self.codes)


def side_by_side(left: Column, mark: bytes, right: Column) -> Column:
    """Each row's two values, with the mark between them."""
    width = len(right.values)
    pairs, codes = np.unique(left.codes.astype(np.int64) * width + right.codes, return_inverse=True)
    marks = take(array_of([mark]), np.zeros_like(pairs))
    halves = take(left.values, pairs // max(width, 1)), take(right.values, pairs % max(width, 1))
    return Column(codes.astype(np.int32), pc.binary_join_element_wise(*halves, marks))


def captures(values: Any, pattern: str) -> tuple[Bools, dict[str, Any]]:
    """Which values match, and each named group's text: empty where there is no match."""
    found = pc.extract_regex(values, pattern)
    return _flags(found.is_valid()), {group.name: found.field(group.name) for group in found.type}


def lengths(values: Any) -> Ints:
    return _numbers(pc.binary_length(values))


def matching(values: Any, pattern: str) -> Bools:
    return _flags(pc.match_substring_regex(values, pattern))


def take(values: Any, rows: Ints) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(rows, dtype=np.int64))]
    return values.take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))


def pieces(data: bytes, offsets: Ints) -> Any:
    """The bytes between each offset and the next, as an Arrow array that shares their memory."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def each(values: Any, change: Callable[[bytes], bytes]) -> Any:
    """The values after a Python function."""
    return array_of([change(value) for value in values.to_pylist()])


def array_of(values: Sequence[bytes]) -> Any:
    return pieces(b"".join(values), offsets_of(np.fromiter(map(len, values), np.int64)))


def before(values: Any, mark: str) -> Any:
    """What stands before the first mark in each value, or all of it."""
    return pc.list_flatten(pc.list_slice(pc.split_pattern(values, mark, max_splits=1), 0, 1))


def _numbers(array: Any) -> Ints:
    return cast(Ints, np.from_dlpack(array))


def _flags(array: Any) -> Bools:
    return _numbers(pc.cast(array, pa.uint8())).astype(np.bool_)
