"""What a set of files holds once it is read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from veilflow.core.errors import InputError

if TYPE_CHECKING:
    from veilflow.core.partitions import Split
    from veilflow.core.routes.counters import Counters
    from veilflow.core.routes.network import Network
    from veilflow.core.routes.street_counts import StreetCounts
    from veilflow.core.rules.release import Release
    from veilflow.core.sequences import Sequences
    from veilflow.core.weblog.steps import Step

T = TypeVar("T")
_MISSING: Any = object()


@dataclass(frozen=True)
class Reject:
    """Where a line that could not be read stands, and why. It never holds the line's text."""

    file: str
    line: int
    reason: str


@dataclass(frozen=True)
class LineAccount:
    """What became of a log's records: each was kept, or dropped for one reason.

    `rejects` are the first lines that could not be read, and `steps` what each step did. `fates`
    has a byte for each line of each file: 0, or 1 + its place in `causes` if it was dropped.
    A cause is a key of `dropped` and its wording.
    """

    kept: int
    dropped: Mapping[str, int] = field(default_factory=dict)
    rejects: tuple[Reject, ...] = ()
    steps: tuple[Step, ...] = ()
    fates: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    causes: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def lines(self) -> int:
        return self.kept + sum(self.dropped.values())


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Whole trips or sessions, counters, or a release; with a network where there is one.

    With a network, the symbols of the sequences or counters are its link ids, and `periods` holds
    any counts taken on its streets, in time order. `about` says what a built-in example is and
    whom it credits; `formats` names the formats that were read. Sessions that are only to be
    counted stay in their partitions, as `split`.
    """

    name: str
    sequences: Sequences | None = None
    split: Split | None = None
    counters: Counters | None = None
    network: Network | None = None
    periods: tuple[StreetCounts, ...] = ()
    release: Release | None = None
    account: LineAccount | None = None
    formats: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    about: str = ""
    simulated: bool = False
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def derive(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build something costly from this data once, and keep it in `derived`.

        Threads that build it at the same time all get the first to be finished.
        """
        known: T = self.derived.get(key, _MISSING)
        if known is _MISSING:
            known = self.derived.setdefault(key, build())
        return known


def checked(data: object) -> Dataset:
    if not isinstance(data, Dataset):
        raise InputError(f"Expected data from veilflow.read(), not a {type(data).__name__}.")
    return data
