"""The commands: parse, call the core, print. Each imports what it needs, so that help is quick."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import veilflow
from veilflow.core.errors import ParameterError, VeilflowError
from veilflow.core.formats.parameters import READ_OPTIONS
from veilflow.core.routes import parameters as routes_settings
from veilflow.core.rules import parameters as rules_settings

if TYPE_CHECKING:
    from veilflow.core.dataset import Dataset
    from veilflow.core.results import Result

Command = Callable[..., None]
Cells = Mapping[str, Callable[[dict[str, Any]], str]]
ROWS_SHOWN = 100
EXAMPLE_PREFIX = "example:"


def flags(*settings: Any, defaults: bool = True) -> Callable[[Command], Command]:
    """A flag for each setting. Values stay text: the core checks them, in one place."""

    def decorate(command: Command) -> Command:
        for setting in reversed(settings):
            options, default = getattr(setting, "options", None), setting.default
            command = click.option(
                f"--{setting.name.replace('_', '-')}",
                metavar="|".join(options) if options else "VALUE",
                help=setting.help + (f" Default: {default}." if defaults and default else ""),
            )(command)
        return command

    return decorate


def reads_files(command: Command) -> Command:
    return click.argument("files", nargs=-1, required=True)(flags(*READ_OPTIONS)(command))


def prints_result(command: Command) -> Command:
    command = click.option("-o", "--output", metavar="FILE", help="Write .csv or .json.")(command)
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command, serve. A word that is neither a command nor a file stays an error."""
        first = args[0] if args else "--no-command"
        is_option = first.startswith("-") and first not in ("-h", "--help", "--version")
        if is_option or (first not in self.commands and ("." in first or Path(first).exists())):
            args = ["serve", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except VeilflowError as error:
            tell(f"Error: {error}")
            ctx.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="veilflow")
def main() -> None:
    """Find how people move through a town or a web site without tracking anyone.

    With no command, open the dashboard. Files given together form one data set. In place of
    files, try example:helsinki, example:shop, example:figure1 or example:table1.
    """


@main.command()
@click.argument("files", nargs=-1)
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8050, or any free port.")
@click.option("--host", default="127.0.0.1", help="Any but this computer's own asks for a token.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@flags(*READ_OPTIONS)
def serve(
    files: tuple[str, ...], port: int | None, host: str, no_browser: bool, **given: Any
) -> None:
    """Open the dashboard, on these files if there are any."""
    data = load(files, given) if files else None
    from veilflow import app

    app.serve(data, host=host, port=port, open_browser=not no_browser)


@main.command()
@flags(*routes_settings.MINING)
@prints_result
@reads_files
def routes(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """List frequent routes, from counters alone."""
    from veilflow.core.results import amount, counted, interval, optional, percent
    from veilflow.core.routes.wording import describe

    data = load(files, given, output)
    found = veilflow.mine_routes(data, **present(given))
    cells: Cells = {
        "Support": lambda row: percent(row["support"]),
        "Trips": lambda row: amount(row["trips"]),
        "95% interval": lambda row: interval(row["low"], row["high"]),
        "Confidence": lambda row: optional(row["confidence"], percent),
        "Lift": lambda row: optional(row["lift"], "{:.2f}".format),
        "p-value": lambda row: optional(row["p_value"], "{:.2g}".format),
        "Route": lambda row: describe(row["pattern"], data.network, with_extent=True),
    }
    title = f"{counted(len(found), 'pattern')} in {amount(found.trips)} trips."
    report(found, f"{title} {found.automaton.assumption}", cells, as_json, output)


@main.command()
@flags(
    rules_settings.SUPPORT,
    rules_settings.CONFIDENCE,
    rules_settings.MAX_LENGTH,
    rules_settings.LIMIT,
)
@click.option("--itemsets", is_flag=True, help="List itemsets, and skip the rules.")
@click.option("--key", metavar="FILE", help="The key that gives a release its names back.")
@prints_result
@reads_files
def rules(
    files: tuple[str, ...], itemsets: bool, as_json: bool, output: str | None, **given: Any
) -> None:
    """List association rules, from clear sessions or from a release."""
    from veilflow.core.results import interval, percent

    if key := given["key"]:
        refuse_overwriting(output, [key])
        given["key"] = veilflow.read_key(key)
    data = load(files, given, output)
    cells: Cells = {
        "Support": lambda row: percent(row["support"]),
        "95% interval": lambda row: interval(row["low"], row["high"]),
        "Status": lambda row: row["status"],
    }
    if itemsets:
        given.pop("confidence")
        sets = veilflow.mine_itemsets(data, **present(given))
        cells = {**cells, "Items": lambda row: ", ".join(row["items"])}
        report(sets, f"{len(sets):,} itemsets in {sets.rows:,} rows.", cells, as_json, output)
        return
    found = veilflow.mine_rules(data, **present(given))
    cells = {
        **cells,
        "Confidence": lambda row: percent(row["confidence"]),
        "Lift": lambda row: f"{row['lift']:.2f}",
        "Rule": lambda row: f"{', '.join(row['if'])} → {', '.join(row['then'])}",
    }
    report(found, f"{len(found):,} rules in {found.itemsets.rows:,} rows.", cells, as_json, output)


@main.command()
@flags(rules_settings.P, rules_settings.R, rules_settings.EPSILON, defaults=False)
@flags(rules_settings.MIN_VISITORS)
@click.option("-o", "--output", required=True, metavar="RELEASE", help="The file to write.")
@click.option("--key", metavar="FILE", help="Hide the item names, and write them to this file.")
@reads_files
def randomize(files: tuple[str, ...], output: str, key: str | None, **given: Any) -> None:
    """Write a randomised table that can be shared and mined. Each run is a fresh draw."""
    data = load(files, given, output)
    release = veilflow.randomize(data, **present(given))
    veilflow.save_release(release, output, key=key)
    mechanism, items = release.mechanism, len(release.names)
    tell(*data.notices, *release.notices)
    tell(
        f"Wrote {release.rows:,} rows of {items:,} items to {output}. ε is {mechanism.epsilon:.3g} "
        f"for a cell and {mechanism.row_epsilon(items):,.4g} for a row; releases of the same "
        "data add up."
    )


@main.command()
@prints_result
@reads_files
def sessions(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """List the sessions in access logs, and account for every line."""
    from veilflow.core.analysis.sessions import sessions_of

    settings = present(given)
    found = sessions_of(load(files, given, output), settings)
    account = found.account
    dropped = "".join(f", {count:,} {reason}" for reason, count in account.dropped.items() if count)
    title = f"{len(found):,} sessions from {account.lines:,} lines: {account.kept:,} kept{dropped}."
    report(found, title, {"Session": lambda row: " > ".join(row["session"])}, as_json, output)


def present(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


def load(files: tuple[str, ...], given: dict[str, Any], output: str | None = None) -> Dataset:
    """Read the files, taking the reading options out of `given`."""
    refuse_overwriting(output, list(files))
    options = {option.name: given.pop(option.name) for option in READ_OPTIONS}
    if len(files) == 1 and files[0].startswith(EXAMPLE_PREFIX):
        return veilflow.example(files[0].removeprefix(EXAMPLE_PREFIX))
    return veilflow.read(*files, **options)


def refuse_overwriting(output: str | None, inputs: list[str]) -> None:
    if output and Path(output).exists():
        target = Path(output).resolve()
        if any(target.is_relative_to(Path(source).resolve()) for source in inputs):
            raise ParameterError(f"{output} is part of the input. Write to another file.")


def report(result: Result, title: str, cells: Cells, as_json: bool, output: str | None) -> None:
    from veilflow.core.formats.export import json_bytes

    tell(*result.notices)
    if output:
        veilflow.save(result, output)
        tell(f"Wrote {len(result):,} rows to {output}.")
    if as_json:
        click.echo(json_bytes(result), nl=False)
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
        console.print(title, *([table] if len(result) else []), sep="\n")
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
