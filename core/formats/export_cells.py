"""A result as cells that a table can hold."""

from collections.abc import Iterator
from typing import Any

from veilflow.core.analysis.long_results import batches_of
from veilflow.core.analysis.volumes import LinkVolumes
from veilflow.core.arrays import Ints
from veilflow.core.results import Result
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.wording import describe

_ORDERED_COLUMNS = {"pattern", "session", "part", "within", "streets"}


def network_of(result: Result) -> Network | None:
    return result.network if isinstance(result, Patterns | Answer | LinkVolumes) else None


def facts_of(result: Result) -> dict[str, Any]:
    return result.facts() if isinstance(result, Patterns | Answer) else {}


def batches_of_columns(result: Result) -> Iterator[dict[str, list[Any]]]:
    """All rows, some thousands at a time. Routes on named streets also get those names."""
    return (_columns(result, rows) for rows in batches_of(result))


def _columns(result: Result, rows: Ints) -> dict[str, list[Any]]:
    columns, network = result.columns(rows), network_of(result)
    if "pattern" in columns and network and any(network.streets or ()):
        patterns = columns["pattern"]
        streets = [describe(pattern, network, with_extent=True) for pattern in patterns]
        return {"pattern": patterns, "streets": streets, **columns}
    return columns


def flat(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {
        name: [cell(name, value) for value in values]
        if values and isinstance(values[0], list)
        else values
        for name, values in columns.items()
    }


def cell(name: str, value: Any) -> Any:
    """Names in one cell: in order for a route or session, as a list for a set."""
    if isinstance(value, list | tuple):
        return (" > " if name in _ORDERED_COLUMNS else ", ").join(map(str, value))
    if isinstance(value, dict):
        return ", ".join(f"{key}={own}" for key, own in value.items())
    return value
