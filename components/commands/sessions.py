"""The command that lists the sessions in access logs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import veilflow
from veilflow.components.commands.options import (
    load,
    on_a_cluster,
    present,
    prints_result,
    reads_files,
    refuse_overwriting,
    result_file,
)
from veilflow.components.commands.terminal import report, tell
from veilflow.core.errors import ParameterError


@click.command()
@result_file("--rejects", help="Write each dropped line's number and reason.")
@prints_result
@on_a_cluster
@reads_files
def sessions(
    files: tuple[str, ...], rejects: str | None, as_json: bool, output: str | None, **given: Any
) -> None:
    """List the sessions in access logs, and account for every line."""
    from veilflow.core.analysis.sessions import sessions_of
    from veilflow.core.results import counted

    # The result is the same wherever it was worked out.
    settings = present({**given, "scheduler": None})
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
