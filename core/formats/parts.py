"""What the files of one format contribute to a data set."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from veilflow.core.dataset import Reject
    from veilflow.core.routes.counters import Counters
    from veilflow.core.routes.network import Network
    from veilflow.core.rules.release import Release
    from veilflow.core.sequences import Sequences
    from veilflow.core.weblog.requests import Requests

# A file's name and a line in it.
Place = tuple[str, int]


@dataclass(frozen=True, eq=False)
class LogBlock:
    """A block of a log: its requests, how many lines were malformed, and the first of those."""

    requests: Requests
    malformed: int
    rejects: list[Reject]


@dataclass(frozen=True, eq=False, kw_only=True)
class Parts:
    """Any of a network, counters, sequences, a release, and logs that are yet to be streamed.

    `places` says where each symbol first stands, for the error if the network lacks it.
    """

    network: Network | None = None
    counters: Counters | None = None
    sequences: Sequences | None = None
    release: Release | None = None
    logs: tuple[Iterable[LogBlock], ...] = ()
    places: Mapping[str, Place] = field(default_factory=dict)
