"""Write trips as SUMO routes, as a counter file, or as one path a line."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Ints
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats.export import as_text
from veilflow.core.sequences import Sequences

_HOUR = 3600
_BLOCK = 1_500


def writer_for(path: Path) -> Callable[[Sequences], bytes]:
    """The writer that the file's extension names. It takes trips as `simulate` gives them."""
    writers = {".xml": _sumo_routes, ".csv": _turn_counts, ".txt": _paths}
    if path.suffix.lower() not in writers:
        raise ParameterError(
            f"{path.name}: the file's name must end in .xml for SUMO routes, .csv for counters, "
            "or .txt for one path a line."
        )
    return writers[path.suffix.lower()]


def _sumo_routes(trips: Sequences) -> bytes:
    """The vehicles leave evenly over an hour."""
    if unfit := [name for name in trips.names if re.search(r"^:|[\s\x00-\x1f]", name)]:
        raise InputError(f"SUMO does not allow the id “{unfit[0]}”. Write .txt or .csv.")
    text = io.BytesIO()
    text.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<routes>\n')
    for number, edges in _spelled(trips, [escape(name) for name in trips.names], " "):
        ids, seconds = (
            pa.array(values).cast(pa.large_string())
            for values in (number, number * _HOUR // len(trips))
        )
        vehicle = '<vehicle id="', ids, '" depart="', seconds, '">'
        text.write(_lines(*vehicle, '<route edges="', edges, '"/></vehicle>\n'))
    text.write(b"</routes>\n")
    return text.getvalue()


def _turn_counts(trips: Sequences) -> bytes:
    """With a blank between trips, every pair of neighbours is an entry, a turn or an exit."""
    names, text = (*trips.names, ""), io.StringIO()
    steps = np.insert(trips.symbols.astype(np.int64), trips.offsets, len(trips.names))
    pairs, counts = np.unique(steps[:-1] * len(names) + steps[1:], return_counts=True)
    starts, ends = np.array(names, dtype=object)[np.stack(np.divmod(pairs, len(names)))]
    csv.writer(text).writerows(
        [("from", "to", "count"), *zip(as_text(starts), as_text(ends), counts, strict=True)]
    )
    return text.getvalue().encode("utf-8-sig")


def _paths(trips: Sequences) -> bytes:
    names = [
        name if re.fullmatch(r"[\w/-][\w/#:.-]*", name) else '"' + name.replace('"', '""') + '"'
        for name in trips.names
    ]
    text = io.BytesIO()
    text.writelines(_lines(paths, "\n") for _, paths in _spelled(trips, names, "\t"))
    return text.getvalue()


def _spelled(trips: Sequences, names: Sequence[str], separator: str) -> Iterator[tuple[Ints, Any]]:
    """The trips' numbers and text, in blocks that fit the processor's cache."""
    spellings = pa.array(names, pa.large_string())
    for first in range(0, len(trips), _BLOCK):
        offsets = trips.offsets[first : first + _BLOCK + 1]
        words = spellings.take(trips.symbols[offsets[0] : offsets[-1]])
        rows = pa.LargeListArray.from_arrays(offsets - offsets[0], words)
        yield first + np.arange(len(rows)), pc.binary_join(rows, _text(separator))


def _lines(*columns: Any) -> memoryview:
    parts = (_text(column) if isinstance(column, str) else column for column in columns)
    _, offsets, text = pc.binary_join_element_wise(*parts, _text("")).buffers()
    return memoryview(text)[: np.frombuffer(offsets, np.int64)[-1]]


def _text(text: str) -> Any:
    return pa.scalar(text, pa.large_string())
