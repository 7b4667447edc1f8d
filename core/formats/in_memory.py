"""Data that a Python caller already holds: a DataFrame, or a list of lists."""

import math
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import replace
from typing import Any

from veilflow.core.errors import InputError
from veilflow.core.formats.sources import Source
from veilflow.core.sequences import Sequences


def frame_source(frame: Any) -> Source:
    from veilflow.core.formats.columnar import frame_text

    return replace(Source.from_bytes("DataFrame", frame_text(frame)), has_header=True)


def list_sequences(rows: Iterable[object]) -> Sequences:
    """Each row as a sequence of text. Missing values and blanks are no items."""
    return Sequences.from_lists(_items(row, number) for number, row in enumerate(rows, 1))


def _items(row: object, number: int) -> list[str]:
    if isinstance(row, str | bytes | Mapping) or not isinstance(row, Iterable):
        raise InputError(f"row {number} must be a list of items, not {type(row).__name__}.")
    items = [item if type(item) is str else _spelled(item, number) for item in row]
    return sorted(filter(None, items)) if isinstance(row, AbstractSet) else [*filter(None, items)]


def _spelled(item: object, number: int) -> str:
    if isinstance(item, Iterable) and not isinstance(item, str):
        raise InputError(f"row {number} holds a {type(item).__name__} in place of an item.")
    if isinstance(item, float):
        return "" if math.isnan(item) else str(int(item) if item.is_integer() else item)
    return "" if item is None or type(item).__name__ == "NAType" else str(item)
