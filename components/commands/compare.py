"""The command that compares the methods on one data set."""

import json
from pathlib import Path
from typing import Any

import click

import veilflow
from veilflow.components.commands.options import flags, load, present, prints_json, reads_files
from veilflow.components.commands.terminal import Cells, report, tell
from veilflow.core.evaluation.lab import parameters as lab
from veilflow.core.rules.parameters import TARGET_F1, TARGET_MARGIN, UNIT, P, R


@click.command()
@flags(lab.SUPPORT, lab.TARGET, lab.PATTERNS, lab.MAX_LENGTH, lab.METHODS, lab.DRAWS, P, R)
@click.option("--epsilon", multiple=True, metavar="VALUE", help=lab.EPSILON.help)
@prints_json
@click.option(
    "-o", "--output", metavar="FILE", help="Write .html (a report), .csv, .xlsx or .json."
)
@reads_files
def compare(files: tuple[str, ...], as_json: bool, output: str | None, **given: Any) -> None:
    """Compare what each method reveals and what it gets wrong, and say which to use."""
    from veilflow.core.formats.saving import export_kind, write_files
    from veilflow.core.results import optional

    as_report = output is not None and output.lower().endswith(".html")
    if output and not as_report:
        export_kind(output)
    data = load(files, given, output)
    found = veilflow.compare(data, **present(given))
    if output and as_report:
        from veilflow.components.tradeoff.report import report_bytes

        write_files({Path(output): report_bytes(data, found)})
        tell(f"Wrote the report to {output}.")
    cells: Cells = {
        "Protects": lambda row: row["unit"] or "–",
        "ε": lambda row: optional(row["epsilon"], "{:.3g}".format),
        "Local": lambda row: "yes" if row["local"] else "no",
        "Precision": lambda row: f"{row['precision']:.2f}",
        "Recall": lambda row: f"{row['recall']:.2f}",
        "F1": lambda row: f"{row['f1']:.2f}",
        "Error": lambda row: optional(row["support_error"], "{:.2%}".format),
        "Method": lambda row: row["label"],
    }
    chosen = [found.recommended.point.option.command] if found.recommended else []
    floor = f"Guessing without data has an F1 of {found.floor[0].f1:.2f}."
    title = "\n".join([found.summary, *chosen, floor])
    report(found, title, cells, as_json, None if as_report else output)


@click.command()
@flags(lab.SUPPORT, UNIT, lab.MAX_LENGTH, TARGET_F1, TARGET_MARGIN)
@click.option("--epsilon", metavar="VALUE", help="The ε that you can accept.")
@prints_json
@reads_files
def advise(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Give the best p and r for an ε, or the ε or the sessions that an accuracy needs."""
    data = load(files, given)
    advice = veilflow.advise(data, **present(given))
    tell(*data.notices)
    click.echo((json.dumps(advice.to_dict()) if as_json else advice.summary).encode())
