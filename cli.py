"""The `veilflow` command. Its subcommands are in `components/commands/`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from veilflow.components.commands import compare, routes, rules, sessions, sharing, simulate
from veilflow.components.commands.options import flags, load
from veilflow.components.commands.terminal import showing_progress, tell
from veilflow.core.errors import VeilflowError
from veilflow.core.formats.parameters import READ_OPTIONS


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


for command in (
    routes.routes,
    routes.truth,
    routes.select_link,
    routes.matrix,
    routes.billboards,
    rules.rules,
    sharing.randomize,
    sharing.count,
    sessions.sessions,
    simulate.simulate,
    compare.compare,
    compare.advise,
):
    main.add_command(command)
