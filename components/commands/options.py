"""The flags that commands share, and the files that they name."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import veilflow
from veilflow.core.errors import ParameterError
from veilflow.core.formats.parameters import READ_OPTIONS
from veilflow.core.routes import parameters as routes_settings
from veilflow.core.routes.counts.parameters import BALANCE

if TYPE_CHECKING:
    from veilflow.core.dataset import Dataset

Command = Callable[..., None]
EXAMPLE_PREFIX = "example:"
COUNTS = (routes_settings.PERIOD, BALANCE)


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


def on_a_cluster(command: Command) -> Command:
    """It is no reading option, since a browser can set those."""
    about = "Read logs on the workers of this Dask scheduler, such as tcp://10.0.0.5:8786."
    return click.option("--scheduler", metavar="ADDRESS", help=about)(command)


def prints_result(command: Command) -> Command:
    kinds = "Write .csv, .xlsx, .json or .geojson."
    return prints_json(result_file("-o", "--output", help=kinds)(command))


def result_file(*names: str, help: str) -> Callable[[Command], Command]:
    return click.option(*names, metavar="FILE", help=help, callback=_check_ending)


def prints_json(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def _check_ending(_: click.Context, option: click.Parameter, output: str | None) -> str | None:
    """A wrong ending is refused before the work, which may take minutes."""
    if output:
        from veilflow.core.formats.saving import export_kind

        export_kind(output)
    return output


def present(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


def load(files: tuple[str, ...], given: dict[str, Any], output: str | None = None) -> Dataset:
    """Read the files, taking the reading options out of `given`."""
    refuse_overwriting(output, list(files))
    options = {option.name: given.pop(option.name) for option in READ_OPTIONS}
    options["scheduler"] = given.pop("scheduler", None)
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
