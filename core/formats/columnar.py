"""A Parquet file or a DataFrame as the CSV file that it would be saved as."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from veilflow.core.formats.parameters import MAX_FILE_BYTES
from veilflow.core.formats.unpacking import check_size
from veilflow.core.progress import report


def parquet_text(stream: IO[bytes], name: str) -> bytes:
    from pyarrow.parquet import ParquetFile

    try:
        stored = ParquetFile(stream).metadata
        groups = map(stored.row_group, range(stored.num_row_groups))
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        # A run of equal values takes no room in the file, and two bytes or more each as text.
        size = sum(max(2 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        check_size(name, size, MAX_FILE_BYTES)
        coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        file = ParquetFile(stream, metadata=stored, read_dictionary=sorted(coded))
        return _text(file.iter_batches(10_000, use_threads=False), name, stored.num_rows)
    except (KeyError, pa.ArrowException) as error:
        raise ValueError(name) from error


def frame_text(frame: Any) -> bytes:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_frame_column(cells) for _, cells in frame.items()]
    table = pa.table(columns, names=[str(name) for name in frame.columns])
    return _text(table.to_batches(100_000), "DataFrame", len(table))


def _frame_column(cells: Any) -> Any:
    if hasattr(cells, "sparse"):
        cells = cells.sparse.to_dense()
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        column = None
    if column is None or isinstance(column.type, pa.BaseExtensionType):
        return pa.array(cells.astype(str).where(cells.notna()), pa.string(), from_pandas=True)
    return column


def _text(batches: Iterable[Any], name: str, rows: int) -> bytes:
    text, done = io.BytesIO(), 0
    for batch in batches:
        if done:
            report("Opening", done / max(rows, done))
        done += len(batch)
        check_size(name, text.tell() + sum(map(_spelled_size, batch.columns)), MAX_FILE_BYTES)
        # pandas saves an index that has no name under a name of this form.
        names = ["" if n.startswith("__index_level_") else n for n in batch.schema.names]
        flat = [pair for one in zip(names, batch.columns, strict=True) for pair in _flat(*one)]
        table = pa.table([cells for _, cells in flat], names=[heading for heading, _ in flat])
        csv.write_csv(table, text, csv.WriteOptions(include_header=not text.tell()))
    check_size(name, text.tell(), MAX_FILE_BYTES)
    return text.getvalue()


def _spelled_size(cells: Any) -> int:
    """The bytes of the texts that are stored once and stand in many cells."""
    if pa.types.is_struct(cells.type):
        return sum(map(_spelled_size, cells.flatten()))
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
        return _spelled_size(cells.flatten())
    if pa.types.is_dictionary(cells.type) and re.search(
        "string$|binary$", str(cells.type.value_type)
    ):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    return 0


def _flat(name: str, cells: Any) -> Iterator[tuple[str, Any]]:
    """A list becomes a path, and each field of a record a column. What has no text is blank."""
    if pa.types.is_struct(cells.type):
        for field, inner in zip(cells.type, cells.flatten(), strict=True):
            yield from _flat(f"{name}.{field.name}", inner)
        return
    try:
        if pa.types.is_floating(cells.type):
            cells = _without_fractions(cells)
        elif pa.types.is_nested(cells.type):
            cells = pc.binary_join(cells.cast(pa.list_(pa.string())), " >> ")
        elif pa.types.is_timestamp(cells.type) and cells.type.tz:
            cells = cells.cast(pa.timestamp(cells.type.unit, "UTC"))
        elif not (pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)):
            cells = cells.cast(pa.string())
    except pa.ArrowException:
        cells = pa.nulls(len(cells), pa.string())
    yield name, cells


def _without_fractions(cells: Any) -> Any:
    """Beside a missing value the id 12345678901 is held as a float, and would get an exponent."""
    cells = pc.if_else(pc.is_nan(cells), None, cells)
    try:
        return cells.cast(pa.int64())
    except pa.ArrowInvalid:
        return cells
