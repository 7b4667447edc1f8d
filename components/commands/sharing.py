"""Commands that write files to hand on in place of the sessions."""

from __future__ import annotations

from typing import Any

import click

import veilflow
from veilflow.components.commands.options import (
    EXAMPLE_PREFIX,
    flags,
    load,
    on_a_cluster,
    present,
    reads_files,
    refuse_overwriting,
)
from veilflow.components.commands.terminal import tell
from veilflow.core.routes import parameters as routes_settings
from veilflow.core.rules import parameters as rules_settings


@click.command()
@flags(rules_settings.P, rules_settings.R, rules_settings.EPSILON, defaults=False)
@flags(rules_settings.MIN_VISITORS)
@click.option("--items", metavar="FILE", help=rules_settings.ITEMS.help)
@click.option("-o", "--output", required=True, metavar="RELEASE", help="The file to write.")
@click.option("--key", metavar="FILE", help="Hide the item names, and write them to this file.")
@on_a_cluster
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


@click.command()
@flags(routes_settings.COUNTERS, rules_settings.MIN_COUNT)
@click.option("-o", "--output", required=True, metavar="COUNTERS", help="The CSV file to write.")
@on_a_cluster
@reads_files
def count(files: tuple[str, ...], output: str, **given: Any) -> None:
    """Write a counter file without rare pages or tiny counts. Such files add up."""
    from veilflow.core.partitions import placed

    with placed(given["scheduler"], is_whole=False) as placement:
        # A built-in example has no files to place, and refuses an address.
        if not files[0].startswith(EXAMPLE_PREFIX):
            given["scheduler"] = placement
        counted = veilflow.count(load(files, given, output), **present(given))
    veilflow.save_counters(counted, output)
    assert counted.counters is not None
    tell(*counted.notices, f"Wrote {len(counted.counters.count):,} counters to {output}.")
