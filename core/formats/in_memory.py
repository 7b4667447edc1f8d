"""Data that a Python caller already holds: a DataFrame of counters, or a list of lists."""

import csv
import math
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

from veilflow.core.errors import InputError
from veilflow.core.formats import counter_file
from veilflow.core.formats.sources import Source
from veilflow.core.sequences import Sequences


def frame_source(frame: Any) -> Source:
    """A DataFrame as the counter file that it would be saved as."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    # Beside a missing value pandas holds the id 7 as 7.0, which convert_dtypes undoes.
    text = frame.convert_dtypes().to_csv(index=False, quoting=csv.QUOTE_ALL)
    source = Source.from_bytes("DataFrame", text.encode())
    if not counter_file.recognise(source):
        columns = ", ".join(map(str, frame.columns[:12])) or "none"
        raise source.error(
            f"a DataFrame is read as counters, with the columns from, to and count; its columns "
            f"are {columns}. Pass paths or baskets as a list of lists."
        )
    return source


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
