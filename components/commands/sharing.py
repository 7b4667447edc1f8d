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
from veilflow.core.routes.private import parameters as noise_settings
from veilflow.core.rules import parameters as rules_settings

_COUNTING = ("counters", "min_count", "epsilon", "max_steps", "delta", "items")


@click.command()
@flags(rules_settings.P, rules_settings.R, rules_settings.EPSILON, defaults=False)
@flags(rules_settings.MIN_VISITORS, rules_settings.MAX_ITEMS)
@click.option("--items", metavar="FILE", help=rules_settings.ITEMS.help)
@click.option("-o", "--output", required=True, metavar="RELEASE", help="The file to write.")
@click.option("--key", metavar="FILE", help="Hide the item names, and write them to this file.")
@on_a_cluster
@reads_files
def randomize(files: tuple[str, ...], output: str, key: str | None, **given: Any) -> None:
    """Write a randomised table that can be shared and mined. Each run is a fresh draw."""
    given["items"] = _public_items(given["items"], output)
    data = load(files, given, output)
    release = veilflow.randomize(data, **present(given))
    veilflow.save_release(release, output, key=key)
    mechanism, items = release.mechanism, len(release.names)
    tell(*data.notices, *release.notices)
    tell(
        f"Wrote {release.rows:,} rows of {items:,} items to {output}. ε is {mechanism.epsilon:.3g} "
        f"for a cell (one item in one session) and {release.row_epsilon:,.4g} for a row "
        "(a whole session). A visitor's sessions add up, and releases of the same data add up."
    )


@click.command()
@flags(routes_settings.COUNTERS, rules_settings.MIN_COUNT)
@flags(noise_settings.EPSILON, noise_settings.MAX_STEPS, noise_settings.DELTA)
@click.option(
    "--items",
    metavar="FILE",
    help="With --epsilon, count only these pages, one name a line. The list is taken as public.",
)
@click.option("-o", "--output", required=True, metavar="COUNTERS", help="The CSV file to write.")
@on_a_cluster
@reads_files
def count(files: tuple[str, ...], output: str, **given: Any) -> None:
    """Write a counter file without rare pages or tiny counts. Such files add up."""
    from veilflow.core.analysis.sharing import way_to_count

    given["items"] = _public_items(given["items"], output)
    is_private = given["epsilon"] is not None
    if is_private or any(file.startswith(EXAMPLE_PREFIX) for file in files):
        counter = way_to_count(**present({name: given.pop(name) for name in _COUNTING}))
        data = load(files, given, output)
        if is_private and data.notices:
            tell("On reading the input (exact, so not for sharing):", *data.notices, "")
        counted = counter(data)
    else:
        refuse_overwriting(output, list(files))
        counted = veilflow.count_logs(*files, **present(given))
    veilflow.save_counters(counted, output)
    assert counted.counters is not None
    tell(*counted.notices, f"Wrote {len(counted.counters.count):,} counters to {output}.")


def _public_items(file: str | None, output: str) -> tuple[str, ...] | None:
    if file is None:
        return None
    refuse_overwriting(output, [file])
    return veilflow.read_items(file)
