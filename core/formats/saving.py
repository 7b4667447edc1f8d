"""Write results, releases and keys to disk, whole or not at all."""

import csv
import io
import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats.export import EXPORTS, as_text
from veilflow.core.formats.release_file import key_bytes, parse_key, read_item_list, release_bytes
from veilflow.core.formats.sources import Source
from veilflow.core.results import Result
from veilflow.core.rules.key import Key, replace_columns
from veilflow.core.rules.release import Release

FilePath = str | os.PathLike[str]


def save(result: Result, path: FilePath) -> None:
    """Write a result in the format that the file's extension names."""
    if not isinstance(result, Result):
        raise ParameterError(
            f"Expected a result, not a {type(result).__name__}. "
            "Data is written by save_release(), save_counters() or save_network()."
        )
    write_files({Path(path): exporter_for(path)(result)})


def exporter_for(path: FilePath) -> Callable[[Result], bytes]:
    extension = _extension(path)
    if extension not in EXPORTS:
        endings = " or ".join(f".{known}" for known in EXPORTS)
        raise ParameterError(f"{Path(path).name}: the file's name must end in {endings}.")
    return EXPORTS[extension]


def save_release(release: Release, path: FilePath, *, key: FilePath | None = None) -> None:
    """Write a release. With `key`, its columns get opaque names, and that file the real ones."""
    _check_csv_name(path, "a release")
    if key is None:
        write_files({Path(path): release_bytes(release)})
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
        {Path(key): key_bytes(names), Path(path): release_bytes(release)}, private=Path(key)
    )


def save_counters(data: Dataset, path: FilePath) -> None:
    """Write the counter file of what `count` returns."""
    from veilflow.core.formats.counter_file import counter_table

    _check_csv_name(path, "a counter file")
    if (counters := checked(data).counters) is None:
        raise InputError("it holds no counters. Make them with count().", file=data.name)
    table, text = counter_table(counters), io.StringIO()
    csv.writer(text).writerows([table, *zip(*map(as_text, table.values()), strict=True)])
    write_files({Path(path): text.getvalue().encode()})


def _check_csv_name(path: FilePath, what: str) -> None:
    if _extension(path) in EXPORTS.keys() - {"csv"}:
        raise ParameterError(f"{Path(path).name}: {what} is CSV, so end its name in .csv.")


def _extension(path: FilePath) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def read_items(path: FilePath) -> tuple[str, ...]:
    """A public item list, with one name a line."""
    with _naming(Path(path), "read"):
        return read_item_list(Source.from_bytes(Path(path).name, Path(path).read_bytes()))


def read_key(path: FilePath) -> Key:
    """The key that gives a release its item names back."""
    with _naming(Path(path), "read"):
        return parse_key(Path(path).read_bytes(), Path(path).name)


def write_files(contents: Mapping[Path, bytes], *, private: Path | None = None) -> None:
    """No file is replaced until all are written. Only its owner may read the `private` one."""
    drafts = {path: path.parent / f".veilflow-{secrets.token_hex(6)}" for path in contents}
    try:
        for path, content in contents.items():
            with _naming(path, "written"):
                if path.is_dir():
                    raise IsADirectoryError(0, "It is a folder")
                drafts[path].touch(0o600 if path == private else 0o666, exist_ok=False)
                drafts[path].write_bytes(content)
        for path, draft in drafts.items():
            with _naming(path, "written"):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


@contextmanager
def _naming(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"it cannot be {action}. {error.strerror}.", file=str(path)) from None
