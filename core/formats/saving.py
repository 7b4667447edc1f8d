"""Write results, releases and keys to disk, whole or not at all."""

import csv
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from veilflow.core.analysis.long_results import slices_of
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats.containers import only_file, sources_at
from veilflow.core.formats.export import EXPORTS, as_text, export_chunks
from veilflow.core.formats.key_file import key_bytes, key_in
from veilflow.core.formats.public_items import read_item_list
from veilflow.core.formats.release_file import release_chunks
from veilflow.core.formats.sources import Source
from veilflow.core.results import Result
from veilflow.core.rules.key import Key, replace_columns
from veilflow.core.rules.release import Release

FilePath = str | os.PathLike[str]
_OPEN_FILES = Path("/proc/self/fd")


def save(result: Result, path: FilePath) -> None:
    """Write a result in the format that the file's extension names."""
    if not isinstance(result, Result):
        raise ParameterError(
            f"Expected a result, not a {type(result).__name__}. "
            "Data is written by save_release(), save_counters() or save_network()."
        )
    write_files({Path(path): export_chunks(result, export_kind(path))})


def export_kind(path: FilePath) -> str:
    extension = _extension(path)
    if extension not in EXPORTS:
        endings = " or ".join(f".{known}" for known in EXPORTS)
        raise ParameterError(f"{Path(path).name}: the file's name must end in {endings}.")
    return extension


def save_release(release: Release, path: FilePath, *, key: FilePath | None = None) -> None:
    """Write a release. With `key`, its columns get opaque names, and that file the real ones."""
    _check_csv_name(path, "a release")
    if key is None:
        write_files({Path(path): release_chunks(release)})
        return
    if Path(key).resolve() == Path(path).resolve():
        raise ParameterError("The key and the release need different files.")
    if Path(key).exists():
        raise InputError(
            "this file exists, and may be the only key to an earlier release. Name a new one.",
            file=Path(key).name,
        )
    release, names = replace_columns(release)
    write_files(
        {Path(key): key_bytes(names), Path(path): release_chunks(release)}, private=Path(key)
    )


def save_counters(data: Dataset, path: FilePath) -> None:
    """Write the counter file of what `count` returns."""
    from veilflow.core.formats.counter_file import counter_table
    from veilflow.core.routes.private.mechanism import SeededCounters

    _check_csv_name(path, "a counter file")
    if (counters := checked(data).counters) is None:
        raise InputError("it holds no counters. Make them with count().", file=data.name)
    if isinstance(counters, SeededCounters):
        raise InputError(
            "this is a preview, whose noise anyone can repeat and take off. Make counters to "
            "share with count(epsilon=...).",
            file=data.name,
        )
    write_files({Path(path): _table_chunks(counter_table(counters))})


def _table_chunks(table: Mapping[str, list[Any]]) -> Iterator[bytes]:
    yield f"{','.join(table)}\r\n".encode()
    for part in slices_of(max(map(len, table.values()))):
        text = io.StringIO()
        columns = (as_text(cells[part]) for cells in table.values())
        csv.writer(text).writerows(zip(*columns, strict=True))
        yield text.getvalue().encode()


def _check_csv_name(path: FilePath, what: str) -> None:
    if _extension(path) in EXPORTS.keys() - {"csv"}:
        raise ParameterError(f"{Path(path).name}: {what} is CSV, so end its name in .csv.")


def _extension(path: FilePath) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def read_items(path: FilePath) -> tuple[str, ...]:
    """A public item list, with one name a line."""
    return read_item_list(_file_at(Path(path)))


def read_key(path: FilePath) -> Key:
    """The key that gives a release its item names back."""
    with ExitStack() as stack:
        return key_in(only_file(_file_at(Path(path)), stack))


def _file_at(path: Path) -> Source:
    if path.is_dir():
        raise InputError("it cannot be read. It is a folder.", file=str(path))
    return next(sources_at(path))


def write_files(
    contents: Mapping[Path, bytes | Iterable[bytes]], *, private: Path | None = None
) -> None:
    """No file is replaced until all are written. Only its owner may read the `private` one."""
    drafts = {path: path.parent / f".veilflow-{secrets.token_hex(6)}" for path in contents}
    try:
        for path, content in contents.items():
            with _naming(path):
                if path.is_dir():
                    raise IsADirectoryError(0, "It is a folder")
                chunks = [content] if isinstance(content, bytes) else content
                _write_draft(drafts[path], chunks, 0o600 if path == private else 0o666)
                if path != private and path.is_file():
                    shutil.copymode(path, drafts[path])
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def _write_draft(draft: Path, chunks: Iterable[bytes], mode: int) -> None:
    """On Linux the draft gets its name once it is whole, so a killed process leaves no part."""
    unnamed = None
    with suppress(AttributeError, OSError):
        _OPEN_FILES.stat()
        unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    if unnamed is None:
        draft.touch(mode, exist_ok=False)
    with draft.open("wb") if unnamed is None else os.fdopen(unnamed, "wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
        if unnamed is not None:
            # Only with a descriptor does Python ask the system to follow the link.
            os.link(_OPEN_FILES / str(unnamed), draft, src_dir_fd=unnamed)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"it cannot be written. {error.strerror}.", file=str(path)) from None
