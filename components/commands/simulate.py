"""The command that simulates trips."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import veilflow
from veilflow.components.commands.options import (
    COUNTS,
    flags,
    load,
    present,
    reads_files,
)
from veilflow.components.commands.terminal import tell
from veilflow.core.routes.scenarios import parameters as simulation_settings


@click.command()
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
