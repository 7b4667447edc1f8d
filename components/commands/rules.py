"""The command that mines itemsets and rules."""

from __future__ import annotations

from typing import Any

import click

import veilflow
from veilflow.components.commands.options import (
    flags,
    load,
    present,
    prints_result,
    reads_files,
    refuse_overwriting,
)
from veilflow.components.commands.terminal import Cells, report
from veilflow.core.errors import ParameterError
from veilflow.core.rules import parameters as rules_settings


@click.command()
@flags(
    rules_settings.SUPPORT,
    rules_settings.CONFIDENCE,
    rules_settings.MAX_LENGTH,
    rules_settings.LIMIT,
    rules_settings.ESTIMATE,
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

    # Each list has a flag that only the other uses. A mistyped value is still an error.
    unused = rules_settings.CONFIDENCE if itemsets else rules_settings.ESTIMATE
    if (value := given.pop(unused.name)) is not None and unused.check(value) == "em":
        raise ParameterError("Rules come from the unbiased counts. Use EM with --itemsets.")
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
