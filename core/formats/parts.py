"""What the files of one format contribute to a data set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from veilflow.core.dataset import LineAccount
    from veilflow.core.formats.gathering import Count
    from veilflow.core.formats.lookup import Lookup
    from veilflow.core.formats.positions import Nodes
    from veilflow.core.formats.sources import Source
    from veilflow.core.routes.counters import Counters
    from veilflow.core.routes.network import Network
    from veilflow.core.routes.street_counts import StreetCounts
    from veilflow.core.routes.streets import Drawn
    from veilflow.core.rules.release import Release
    from veilflow.core.sequences import Sequences

# A file's name and a line in it.
Place = tuple[str, int]


@dataclass(frozen=True, eq=False)
class Ground:
    """What the other files offer for counts to stand on."""

    lookup: Lookup | None
    nodes: Nodes | None
    has_trips: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Parts:
    """Any of a network, counters, sequences, a release, and logs that are yet to be streamed.

    `places` says where each symbol first stands, for the error if the network lacks it. `join` is
    called once the network is known, and returns `counts` on it, or counters, or a network made
    from the counts. A network from a `map_file` may instead lend its shapes to another network.
    A network file brings its own `periods`, `about` and `simulated`.
    """

    network: Network | None = None
    ways: Mapping[str, Drawn] = field(default_factory=dict)
    map_file: Source | None = None
    nodes: Nodes | None = None
    join: Callable[[Ground], Parts] | None = None
    counts: Sequence[Count] = ()
    periods: tuple[StreetCounts, ...] = ()
    counters: Counters | None = None
    sequences: Sequences | None = None
    release: Release | None = None
    logs: tuple[Source, ...] = ()
    places: Mapping[str, Place] = field(default_factory=dict)
    accounts: Sequence[LineAccount] = ()
    about: str = ""
    simulated: bool = False


# A format's parts, with a name for the files that they came from.
Named = tuple[str, Parts]
