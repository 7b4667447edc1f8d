"""Requests as columns: what every log format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Column:
    """Row `i` holds `values[codes[i]]`. Logs repeat themselves, so work is done on `values` only.

    `values` is an Arrow array of bytes, since a log may hold anything. It may have repeats.
    """

    codes: Ints
    values: Any

    @classmethod
    def of(cls, cells: Any) -> "Column":
        encoded = pc.dictionary_encode(cells)
        return cls(encoded.indices.to_numpy(), encoded.dictionary)

    @classmethod
    def joined(cls, columns: Sequence["Column"]) -> "Column":
        """The columns end to end, with distinct values in sorted order."""
        distinct = cls.of(pa.concat_arrays([column.values for column in columns]))
        order = pc.sort_indices(distinct.values).to_numpy()
        rank = np.empty(len(order), dtype=np.int32)
        rank[order] = np.arange(len(order))
        starts = np.cumsum([len(column.values) for column in columns[:-1]], dtype=np.int64)
        recodings = np.split(rank[distinct.codes], starts)
        codes = [new[column.codes] for new, column in zip(recodings, columns, strict=True)]
        return cls(np.concatenate(codes), distinct.values.take(order))

    def __getitem__(self, rows: Ints | Bools) -> "Column":
        """The given rows, without the values that they do not use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.values), dtype=np.bool_)
        used[codes] = True
        recoding = np.cumsum(used, dtype=np.int32) - 1
        return Column(recoding[codes], self.values.take(np.flatnonzero(used)))

    def map(self, change: Callable[[Any], Any]) -> "Column":
        """The column after a function from Arrow array to Arrow array."""
        changed = Column.of(change(self.values))
        return Column(changed.codes[self.codes], changed.values)

    def matches(self, pattern: str) -> Bools:
        """Which rows hold a match of the regular expression."""
        found: Bools = pc.match_substring_regex(self.values, pattern).to_numpy(False)
        return found[self.codes]


@dataclass(frozen=True, eq=False, kw_only=True)
class Requests:
    """A block of a log. `time` is in milliseconds since 1970 UTC; an absent field is empty.

    `target` is the URL as the client sent it, and `forwarded` the X-Forwarded-For header.
    """

    time: Ints
    status: Ints
    method: Column
    target: Column
    address: Column
    forwarded: Column
    agent: Column
