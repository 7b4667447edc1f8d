"""Commands that ask about routes."""

from __future__ import annotations

from typing import Any

import click

import veilflow
from veilflow.components.commands.options import (
    COUNTS,
    flags,
    load,
    present,
    prints_result,
    reads_files,
)
from veilflow.components.commands.terminal import report
from veilflow.core.routes import parameters as routes_settings
from veilflow.core.rules.lists import names_in

MODEL = (routes_settings.MODEL, routes_settings.COUNTERS, *COUNTS)


@click.command()
@flags(*routes_settings.MINING, *routes_settings.FILTERS, *COUNTS)
@click.option("--why", metavar="A,B", help="Say why this pattern is listed or is not.")
@prints_result
@reads_files
def routes(
    files: tuple[str, ...], why: str | None, as_json: bool, output: str | None, **given: Any
) -> None:
    """List frequent routes, from counters alone."""
    from veilflow.components.commands import route_tables as tables

    data = load(files, given, output)
    if why is not None:
        reasons = veilflow.explain(data, names_in(why), **present(given))
        report(reasons, reasons.summary, tables.CHECKS, as_json, output)
        return
    found = veilflow.mine_routes(data, **present(given))
    report(found, tables.routes_title(found), tables.routes(found), as_json, output)


@click.command()
@flags(routes_settings.SUPPORT, routes_settings.MODEL, routes_settings.COUNTERS)
@flags(*routes_settings.SCORED_LENGTHS)
@prints_result
@reads_files
def truth(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """Hold the routes from counters against the whole trips or sessions."""
    from veilflow.components.commands import route_tables as tables

    found = veilflow.score_routes(load(files, given, output), **present(given))
    report(found, tables.truth_title(found), tables.truth(found), as_json, output)


@click.command("select-link")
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
    from veilflow.components.commands import route_tables as tables

    found = veilflow.select_link(load(files, given, output), names_in(streets), **present(given))
    report(found, tables.selection_title(found), tables.FLOWS, as_json, output)


@click.command()
@flags(routes_settings.GATES, *MODEL)
@prints_result
@reads_files
def matrix(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """List the trips from each entry to each exit."""
    from veilflow.components.commands import route_tables as tables

    found = veilflow.trip_matrix(load(files, given, output), **present(given))
    report(found, tables.title(found), tables.MATRIX, as_json, output)


@click.command()
@flags(routes_settings.BILLBOARDS, *MODEL)
@click.option("--pairs", is_flag=True, help="List the pairs that reach the same drivers twice.")
@prints_result
@reads_files
def billboards(
    files: tuple[str, ...], pairs: bool, as_json: bool, output: str | None, **given: Any
) -> None:
    """List the streets that together reach the most trips."""
    from veilflow.components.commands import route_tables as tables

    question = veilflow.billboard_pairs if pairs else veilflow.billboards
    found = question(load(files, given, output), **present(given))
    report(found, tables.title(found), tables.PAIRS if pairs else tables.REACH, as_json, output)
