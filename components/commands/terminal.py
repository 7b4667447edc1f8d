"""Results and messages for the commands to print. It loads no library until one is printed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

import veilflow
from veilflow.core.progress import watching

if TYPE_CHECKING:
    from veilflow.core.results import Result

# Each column's heading and how to word a row for it. The last column is text, the others numbers.
Cells = Mapping[str, Callable[[dict[str, Any]], str]]
ROWS_SHOWN = 100


def report(result: Result, title: str, cells: Cells, as_json: bool, output: str | None) -> None:
    from veilflow.core.formats.export import export_chunks
    from veilflow.core.formats.export_geojson import notices_of
    from veilflow.core.results import counted

    tell(*result.notices)
    if output:
        veilflow.save(result, output)
        if output.lower().endswith(".geojson"):
            tell(*notices_of(result))
        tell(f"Wrote {counted(len(result), 'row')} to {output}.")
    if as_json:
        for chunk in export_chunks(result, "json"):
            click.echo(chunk, nl=False)
    elif not output:
        print_table(result, title, cells)


def print_table(result: Result, title: str, cells: Cells) -> None:
    import numpy as np
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    *numbers, words = cells
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(words, overflow="fold")
    for row in result.records(np.arange(min(len(result), ROWS_SHOWN))):
        table.add_row(*(printable(cell(row)) for cell in cells.values()))
    wide = None if sys.stdout.isatty() else 100_000
    console = Console(markup=False, emoji=False, highlight=False, width=wide)
    with console.capture() as captured:
        console.print(
            *map(printable, title.split("\n")), *([table] if len(result) else []), sep="\n"
        )
    lines = [line.rstrip() for line in captured.get().splitlines()]
    if len(result) > ROWS_SHOWN:
        lines.append(f"The first {ROWS_SHOWN} of {len(result):,} rows. --json and -o give all.")
    # UTF-8 even where Windows would pipe a code page that lacks σ or →.
    click.echo("\n".join(lines).encode())


def tell(*messages: str) -> None:
    for message in messages:
        click.echo(printable(message), err=True)


def printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


@contextmanager
def showing_progress() -> Iterator[None]:
    """One line on standard error, rewritten as long work goes on, and only on a terminal."""

    def show(work: str, done: float) -> None:
        line = f"{work}: {done:.0%}" if done < 1 else ""
        click.echo(f"\r{line:<{len(work) + 6}}\r", err=True, nl=False)

    with watching(show) if sys.stderr.isatty() else nullcontext():
        yield
