"""Texts that each list items, split array-wise into sequences."""

from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, offsets_of
from veilflow.core.sequences import Sequences


def split_items(texts: Any, delimiter: str) -> Sequences:
    """A sequence for each text in an Arrow array. Items are trimmed, and blanks are no items."""
    import pyarrow.compute as pc

    from veilflow.core.columns import Column

    if delimiter == " ":
        lists = pc.utf8_split_whitespace(texts)
    else:
        lists = pc.split_pattern(texts, delimiter)
    items = Column.of(lists.flatten()).map(pc.utf8_trim_whitespace)
    names = tuple(items.values.to_pylist())
    every = Sequences(items.codes, np.from_dlpack(lists.offsets).astype(np.int64), names)
    return only_names(every, np.array([bool(name) for name in names], np.bool_))


def with_used_names(sequences: Sequences) -> Sequences:
    return only_names(sequences, np.bincount(sequences.symbols, minlength=len(sequences.names)) > 0)


def only_names(sequences: Sequences, wanted: Bools) -> Sequences:
    """The sequences without the names that are not wanted."""
    kept = wanted[sequences.symbols]
    symbols = (np.cumsum(wanted, dtype=np.int32) - 1)[sequences.symbols[kept]]
    names = tuple(name for name, keep in zip(sequences.names, wanted, strict=True) if keep)
    return Sequences(symbols, offsets_of(kept.view(np.int8))[sequences.offsets], names)
