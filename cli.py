"""The commands: parse, call the core, print. Each imports what it needs, so that help is quick."""

from __future__ import annotations

import csv
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import veilflow
from veilflow.components.terminal import Cells, report, showing_progress, tell
from veilflow.core.errors import ParameterError, VeilflowError
from veilflow.core.formats.parameters import READ_OPTIONS
from veilflow.core.routes import parameters as routes_settings
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.scenarios import parameters as simulation_settings
from veilflow.core.rules import parameters as rules_settings

if TYPE_CHECKING:
    from veilflow.core.dataset import Dataset

Command = Callable[..., None]
EXAMPLE_PREFIX = "example:"
COUNTS = (routes_settings.PERIOD, BALANCE)
MODEL = (routes_settings.MODEL, routes_settings.COUNTERS, *COUNTS)


def flags(*settings: Any, defaults: bool = True) -> Callable[[Command], Command]:
    """A flag for each setting. Values stay text: the core checks them, in one place."""

    def decorate(command: Command) -> Command:
        for setting in reversed(settings):
            options, default = getattr(setting, "options", None), setting.default
            default = ",".join(map(str, default)) if isinstance(default, tuple) else default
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
    kinds = "Write .csv, .xlsx, .json or .geojson."
    command = click.option("-o", "--output", metavar="FILE", help=kinds)(command)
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
            with showing_progress():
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
    # As in app.py: NumPy is not loaded yet, and extra BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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
@flags(*routes_settings.MINING, *routes_settings.FILTERS, *COUNTS)
@click.option("--why", metavar="A,B", help="Say why this pattern is listed or is not.")
@prints_result
@reads_files
def routes(
    files: tuple[str, ...], why: str | None, as_json: bool, output: str | None, **given: Any
) -> None:
    """List frequent routes, from counters alone."""
    from veilflow.components import terminal_routes as tables

    data = load(files, given, output)
    if why is not None:
        reasons = veilflow.explain(data, names_in(why), **present(given))
        report(reasons, reasons.summary, tables.CHECKS, as_json, output)
        return
    found = veilflow.mine_routes(data, **present(given))
    report(found, tables.routes_title(found), tables.routes(found), as_json, output)


@main.command()
@flags(routes_settings.SUPPORT, routes_settings.MODEL, routes_settings.COUNTERS)
@flags(*routes_settings.SCORED_LENGTHS)
@prints_result
@reads_files
def truth(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """Hold the routes from counters against the whole trips or sessions."""
    from veilflow.components import terminal_routes as tables

    found = veilflow.score_routes(load(files, given, output), **present(given))
    report(found, tables.truth_title(found), tables.truth(found), as_json, output)


@main.command("select-link")
@click.option(
    "--streets",
    required=True,
    metavar="A,B",
    help="Links, streets, junctions or pages, in the order in which trips use them.",
)
@flags(*MODEL)
@prints_result
@reads_files
def select_link(
    files: tuple[str, ...], streets: str, as_json: bool, output: str | None, **given: Any
) -> None:
    """Show where the trips on some streets come from and go."""
    from veilflow.components import terminal_routes as tables

    found = veilflow.select_link(load(files, given, output), names_in(streets), **present(given))
    report(found, tables.selection_title(found), tables.FLOWS, as_json, output)


@main.command()
@flags(routes_settings.GATES, *MODEL)
@prints_result
@reads_files
def matrix(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """List the trips from each entry to each exit."""
    from veilflow.components import terminal_routes as tables

    found = veilflow.trip_matrix(load(files, given, output), **present(given))
    report(found, tables.title(found), tables.MATRIX, as_json, output)


@main.command()
@flags(routes_settings.BILLBOARDS, *MODEL)
@click.option("--pairs", is_flag=True, help="List the pairs that reach the same drivers twice.")
@prints_result
@reads_files
def billboards(
    files: tuple[str, ...], pairs: bool, as_json: bool, output: str | None, **given: Any
) -> None:
    """List the streets that together reach the most trips."""
    from veilflow.components import terminal_routes as tables

    question = veilflow.billboard_pairs if pairs else veilflow.billboards
    found = question(load(files, given, output), **present(given))
    report(found, tables.title(found), tables.PAIRS if pairs else tables.REACH, as_json, output)


@main.command()
@flags(
    rules_settings.SUPPORT,
    rules_settings.CONFIDENCE,
    rules_settings.MAX_LENGTH,
    rules_settings.LIMIT,
    *rules_settings.FILTERS,
)
@click.option("--itemsets", is_flag=True, help="List itemsets, and skip the rules.")
@click.option("--key", metavar="FILE", help="The key that gives a release its names back.")
@prints_result
@reads_files
def rules(
    files: tuple[str, ...], itemsets: bool, as_json: bool, output: str | None, **given: Any
) -> None:
    """List association rules, from clear sessions or from a release."""
    from veilflow.core.results import counted, interval, percent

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
        title = f"{counted(len(sets), 'itemset')} in {counted(sets.rows, 'row')}."
        report(sets, title, cells, as_json, output)
        return
    found = veilflow.mine_rules(data, **present(given))
    cells = {
        **cells,
        "Confidence": lambda row: percent(row["confidence"]),
        "Lift": lambda row: f"{row['lift']:.2f}",
        "Leverage": lambda row: f"{row['leverage']:.4f}",
        "Conviction": lambda row: "∞" if row["conviction"] is None else f"{row['conviction']:.2f}",
        "Rule": lambda row: f"{', '.join(row['if'])} → {', '.join(row['then'])}",
    }
    title = f"{counted(len(found), 'rule')} in {counted(found.itemsets.rows, 'row')}."
    report(found, title, cells, as_json, output)


@main.command()
@flags(rules_settings.P, rules_settings.R, rules_settings.EPSILON, defaults=False)
@flags(rules_settings.MIN_VISITORS)
@click.option("--items", metavar="FILE", help=rules_settings.ITEMS.help)
@click.option("-o", "--output", required=True, metavar="RELEASE", help="The file to write.")
@click.option("--key", metavar="FILE", help="Hide the item names, and write them to this file.")
@reads_files
def randomize(files: tuple[str, ...], output: str, key: str | None, **given: Any) -> None:
    """Write a randomised table that can be shared and mined. Each run is a fresh draw."""
    if items := given["items"]:
        refuse_overwriting(output, [items])
        given["items"] = veilflow.read_items(items)
    data = load(files, given, output)
    release = veilflow.randomize(data, **present(given))
    veilflow.save_release(release, output, key=key)
    mechanism, items = release.mechanism, len(release.names)
    tell(*data.notices, *release.notices)
    tell(
        f"Wrote {release.rows:,} rows of {items:,} items to {output}. ε is {mechanism.epsilon:.3g} "
        f"for a cell (one item in one session) and {mechanism.row_epsilon(items):,.4g} for a row "
        "(a whole session). A visitor's sessions add up, and releases of the same data add up."
    )


@main.command()
@flags(routes_settings.COUNTERS, rules_settings.MIN_COUNT)
@click.option("-o", "--output", required=True, metavar="COUNTERS", help="The CSV file to write.")
@reads_files
def count(files: tuple[str, ...], output: str, **given: Any) -> None:
    """Write a counter file without rare pages or tiny counts. Such files add up."""
    counted = veilflow.count(load(files, given, output), **present(given))
    veilflow.save_counters(counted, output)
    assert counted.counters is not None
    tell(*counted.notices, f"Wrote {len(counted.counters.count):,} counters to {output}.")


@main.command()
@click.option("--rejects", metavar="FILE", help="Write each dropped line's number and reason.")
@prints_result
@reads_files
def sessions(
    files: tuple[str, ...], rejects: str | None, as_json: bool, output: str | None, **given: Any
) -> None:
    """List the sessions in access logs, and account for every line."""
    from veilflow.core.analysis.sessions import sessions_of
    from veilflow.core.results import counted

    settings = present(given)
    refuse_overwriting(rejects, list(files))
    if rejects and output and Path(rejects).resolve() == Path(output).resolve():
        raise ParameterError("The rejects and the sessions need different files.")
    data = load(files, given, output)
    found = sessions_of(data, settings)
    if rejects:
        listed = veilflow.rejects_of(data, settings)
        veilflow.save(listed, rejects)
        tell(*listed.notices, f"Wrote {counted(len(listed), 'dropped line')} to {rejects}.")
    account = found.account
    dropped = "".join(f", {count:,} {reason}" for reason, count in account.dropped.items() if count)
    title = (
        f"{counted(len(found), 'session')} from {counted(account.lines, 'line')}: "
        f"{account.kept:,} kept{dropped}."
    )
    report(found, title, {"Session": lambda row: " > ".join(row["session"])}, as_json, output)


def names_in(text: str) -> list[str]:
    """Names between commas. One that holds a comma stands in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row]


@main.command()
@flags(simulation_settings.TRIPS, simulation_settings.SEED, simulation_settings.DRIVERS, *COUNTS)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="Write .xml (SUMO routes), .csv (counters) or .txt (one path a line).",
)
@reads_files
def simulate(files: tuple[str, ...], output: str, **given: Any) -> None:
    """Simulate trips on a network, by its own traffic if it has any."""
    from veilflow.core.formats.saving import write_files
    from veilflow.core.formats.trip_files import writer_for

    write = writer_for(Path(output))
    data = load(files, given, output)
    simulated = veilflow.simulate(data, **present(given))
    assert simulated.sequences is not None
    write_files({Path(output): write(simulated.sequences)})
    tell(*data.notices, *simulated.notices)
    tell(f"Wrote {len(simulated.sequences):,} simulated trips to {output}. {simulated.about}")


def present(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


def load(files: tuple[str, ...], given: dict[str, Any], output: str | None = None) -> Dataset:
    """Read the files, taking the reading options out of `given`."""
    refuse_overwriting(output, list(files))
    options = {option.name: given.pop(option.name) for option in READ_OPTIONS}
    example = next((file for file in files if file.startswith(EXAMPLE_PREFIX)), None)
    if example is None:
        return veilflow.read(*files, **options)
    if len(files) > 1:
        raise ParameterError(f"{example} is a whole data set. Give it without other files.")
    if unused := list(present(options)):
        flag = unused[0].replace("_", "-")
        raise ParameterError(f"--{flag} applies to files, and {example} is built in.")
    return veilflow.example(example.removeprefix(EXAMPLE_PREFIX))


def refuse_overwriting(output: str | None, inputs: list[str]) -> None:
    if output and Path(output).exists():
        target = Path(output).resolve()
        if any(target.is_relative_to(Path(source).resolve()) for source in inputs):
            raise ParameterError(f"{output} is part of the input. Write to another file.")
