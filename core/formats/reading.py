"""`read`: files, folders and Python data to one data set."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice
from pathlib import Path

from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.assembly import assemble
from veilflow.core.formats.containers import sources_at, unzipped
from veilflow.core.formats.in_memory import frame_source, list_sequences
from veilflow.core.formats.layouts import columns_of, likely_header
from veilflow.core.formats.lookalikes import (
    foreign_format,
    foreign_table,
    has_clutter_name,
    is_empty,
    is_sumo_settings,
    is_unknown_table,
)
from veilflow.core.formats.parameters import (
    FORMAT,
    MAX_DATA_BYTES,
    MAX_FILE_BYTES,
    MAX_FILES,
    ReadOptions,
    check_options,
)
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.registry import FALLBACK, FORMATS, MAPS, format_of
from veilflow.core.formats.sources import Source
from veilflow.core.formats.unpacking import check_size
from veilflow.core.placement import Placement, placed
from veilflow.core.progress import report


def read(
    *sources: object,
    format: str | None = None,
    progress: Callable[[float], object] | None = None,
    scheduler: str | Placement | None = None,
    **options: object,
) -> Dataset:
    """Read files that together form one data set, such as a network and its routes.

    A source is the path of a file, folder or zip, a `Source.from_bytes(name, content)`, a pandas
    DataFrame, or a list of lists of items. Formats are recognised from the content
    unless `format` names one. The options are those of `parameters.READ_OPTIONS`.
    `progress` is given the share that is done, from 0 to 1, and may raise to cancel.
    With the address of a Dask `scheduler`, its workers read any access logs.

    >>> read([["a", "b"], ["a"]]).sequences.to_lists()
    [['a', 'b'], ['a']]
    """
    settings = check_options({"format": format, **options})
    given = [one for source in sources for one in _understood(source)]
    if not given:
        raise InputError("There is nothing to read: give at least one file.")
    name = _name([_label(one) for one in given])
    named = [("list", one) for one in given if isinstance(one, Parts)]
    with ExitStack() as stack:
        files = list(islice(_files(given, stack), MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise LimitError(f"{name}: at most {MAX_FILES:,} files are read at once.")
        groups = _by_format(files, settings)
        if not groups and not named:
            is_blank = all(map(is_empty, files))
            cause = "it is empty." if is_blank else "it holds no trips, counts or network."
            raise InputError(cause, file=name)
        _check_total(name, [file for kind in groups if kind != "log" for file in groups[kind]])
        progress = progress or partial(report, "Reading")
        _watch([file for group in groups.values() for file in group], progress)
        for format_name, group in groups.items():
            _note_copies(group)
            if format_name == FALLBACK:
                _note_sheets(group)
            parts = FORMATS[format_name].read(group, settings)
            named.append((_name([file.name for file in group]), parts))
        placement = stack.enter_context(placed(scheduler))
        dataset = assemble(name, named, settings, placement)
    progress(1.0)
    notices = [notice for file in files for notice in file.notices]
    return replace(
        dataset,
        formats=tuple(groups) or (FALLBACK,),
        notices=tuple(dict.fromkeys([*notices, *dataset.notices])),
    )


def _check_total(name: str, files: Sequence[Source]) -> None:
    """All but logs are held in memory, so their sizes add up."""
    if len(files) * MAX_FILE_BYTES > MAX_DATA_BYTES:
        for size in accumulate(len(chunk) for file in files for chunk in file.chunks()):
            check_size(name, size, MAX_DATA_BYTES)


def _watch(files: Sequence[Source], progress: Callable[[float], object]) -> None:
    """Each file has an equal part of nine tenths. The rest is for putting them together."""
    shares = dict.fromkeys(files, 0.0)
    done = 0.0

    def advance(file: Source, share: float) -> None:
        nonlocal done
        done += max(share - shares[file], 0.0)
        shares[file] = max(share, shares[file])
        progress(0.9 * done / len(files))

    for file in files:
        file.watchers.append(partial(advance, file))


def _understood(source: object) -> list[Path | Source | Parts]:
    if isinstance(source, str | os.PathLike):
        if not os.fspath(source):
            raise InputError("A file name is blank.")
        return [Path(os.path.expanduser(source))]  # noqa: PTH111 (Path's raises on "~$book.csv")
    if isinstance(source, Source):
        return [replace(source, notices=[], watchers=[])]
    if hasattr(source, "columns") and hasattr(source, "convert_dtypes"):
        return [frame_source(source)]
    if isinstance(source, Iterable) and not isinstance(source, bytes | Mapping | io.IOBase):
        rows = list(source)
        if all(isinstance(row, os.PathLike | Source) or _is_file_name(row) for row in rows):
            return [one for row in rows for one in _understood(row)]
        return [Parts(sequences=list_sequences(rows))]
    raise InputError(
        f"A {type(source).__name__} cannot be read. Give a path, a DataFrame or a list of lists."
    )


def _is_file_name(row: object) -> bool:
    return isinstance(row, str) and os.path.exists(row)  # noqa: PTH110 (Path's raises if too long)


def _files(given: Iterable[Path | Source | Parts], stack: ExitStack) -> Iterator[Source]:
    held = 0
    for one in given:
        if not isinstance(one, Parts):
            for outer in sources_at(one) if isinstance(one, Path) else [one]:
                for file in unzipped(outer, stack):
                    check_size(_label(one), held := held + file.held, MAX_DATA_BYTES)
                    yield file


def _by_format(files: Sequence[Source], options: ReadOptions) -> dict[str, list[Source]]:
    """The files that each format reads. Others get a notice, or an error if they were named."""
    groups: dict[str, list[Source]] = {}
    unread: list[Source] = []
    for file in files:
        is_alone = len(files) == 1 and not file.found
        found = format_of(file, options)
        # `format` is about the data, and not about the map that comes with it.
        if options.format != "auto" and (is_alone or found not in MAPS):
            found = options.format
        if is_empty(file):
            file.note("skipped, as it is empty.")
        elif (has_clutter_name(file) and not is_alone) or (not found and is_sumo_settings(file)):
            file.note("skipped, as it holds no trips, counts or network.")
        elif found:
            groups.setdefault(found, []).append(file)
        elif file.found:
            file.note(f"skipped, as it looks like {_looks(file)}, which is not read.")
            unread.append(file)
        else:
            raise _unreadable(file)
    if unread and not groups:
        raise _unreadable(unread[0])
    # Any text passes for baskets, such as the notes in a folder of logs.
    if groups.keys() - {FALLBACK, "spmf", "sumo-network", "osm", "geojson"}:
        for file in groups.pop(FALLBACK, []):
            if file.found:
                file.note("skipped, as it is not in the format of the other files.")
            else:
                groups.setdefault(FALLBACK, []).append(file)
    return groups


def _note_copies(files: Sequence[Source]) -> None:
    first_with: dict[bytes, Source] = {}
    for file in files:
        if (first := first_with.setdefault(file.head, file)) is not file:
            file.note(f"it starts exactly as {first.name} does, and both were counted.")


def _note_sheets(files: Sequence[Source]) -> None:
    """A sheet of remarks passes for baskets too."""
    sheets = [file for file in files if file.found and file.name.endswith("]")]
    for sheet in sheets[1:]:
        sheet.note(f"its rows were read as paths or baskets, with those of {sheets[0].name}.")


def _looks(file: Source) -> str | None:
    return foreign_format(file) or foreign_table(file)


def _unreadable(file: Source) -> InputError:
    if is_unknown_table(file):
        header = likely_header(file, None)
        return file.error(
            f"this looks like {_looks(file)}, but its columns {columns_of(header)} have no known "
            "roles. Give them, such as case_column and item_column, path_column and weight_column, "
            "or from_column, to_column and count_column. If each line is a list of items, set "
            "format to baskets."
        )
    *formats, last = (wording for name, wording in FORMAT.options.items() if name != "auto")
    way_out = (
        "" if foreign_format(file) else " If each line is a list of items, set format to baskets."
    )
    return file.error(
        f"this looks like {_looks(file)}, which is not read. Veilflow reads "
        f"{'; '.join(formats)}; and {last}.{way_out}"
    )


def _label(one: Path | Source | Parts) -> str:
    if isinstance(one, Path):
        return one.name if one.name not in ("", "..") else one.resolve().name
    return one.name if isinstance(one, Source) else "list"


def _name(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1:,} more"
