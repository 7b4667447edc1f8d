"""Work on data that is held in partitions, of which only one at a time is in memory.

A job is a function and its arguments. It yields pairs of a part, which the workers keep, and a
small note, which comes back. `OneMachine` and `cluster.Cluster` run the very same jobs.
"""

import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from veilflow.core.arrays import Ints, offsets_of
from veilflow.core.errors import LimitError
from veilflow.core.progress import report
from veilflow.core.sealing import new_key, seal, unseal
from veilflow.core.sequences import Sequences

# Working on a partition takes about five times its size.
PART_BYTES = 80 * 10**6
_VIEW_BYTES = 40

Note = TypeVar("Note")
Job = Callable[..., Iterable[tuple[Any, Note]]]


@dataclass(frozen=True, eq=False)
class Held:
    """A part that the workers keep for as long as this lives. A job gets the part in its place."""

    place: Any
    nbytes: int


class Workers(ABC):
    """Parts have an attribute `nbytes`. An argument may be a `Held`, or a `list` of them."""

    @abstractmethod
    def run(
        self, title: str, job: Job[Note], arguments: Sequence[tuple[Any, ...]]
    ) -> Iterator[list[tuple[Held, Note]]]:
        """What the job yields for each tuple of arguments, in their order."""

    @abstractmethod
    def share(self, value: object) -> Held:
        """A large argument that many jobs need."""

    def parts_for(self, nbytes: int) -> int:
        return max(-(-nbytes // PART_BYTES), 1)

    def ask(
        self, title: str, work: Callable[..., Note], parts: Sequence[Any], *more: Any
    ) -> Iterator[Note]:
        """`work(part, *more)` for each part."""
        outcomes = self.run(title, partial(_asking, work), [(part, *more) for part in parts])
        return (note for ((_, note),) in outcomes)

    def change(
        self, title: str, work: Callable[..., tuple[Any, Note]], parts: Sequence[Any], *more: Any
    ) -> tuple[list[Held], list[Note]]:
        """The new part and the note that `work(part, *more)` makes of each part."""
        outcomes = self.run(title, partial(_changing, work), [(part, *more) for part in parts])
        pairs = [pair for (pair,) in outcomes]
        return [part for part, _ in pairs], [note for _, note in pairs]

    def deal(
        self, title: str, work: Callable[..., Iterable[Any]], arguments: Sequence[tuple[Any, ...]]
    ) -> list[list[Held]]:
        """`work` cuts its part into pieces. The first of each go together, and so on."""
        outcomes = self.run(title, partial(_dealing, work), arguments)
        return [[piece for piece, _ in hand] for hand in zip(*outcomes, strict=True)]


class OneMachine(Workers):
    """Runs jobs in turn. What they yield beyond the size of one partition goes to a file."""

    def run(
        self, title: str, job: Job[Note], arguments: Sequence[tuple[Any, ...]]
    ) -> Iterator[list[tuple[Held, Note]]]:
        spill, total = None, 0
        for done, given in enumerate(arguments, 1):
            outcome = []
            for part, note in job(*map(_loaded, given)):
                nbytes = 0 if part is None else part.nbytes
                total += nbytes
                if part is not None and total > PART_BYTES:
                    spill = spill or _Spill()
                    outcome.append((Held(spill.write(part), nbytes), note))
                else:
                    outcome.append((Held(partial(_itself, part), nbytes), note))
                del part
            if title and len(arguments) > 1:
                report(title, done / len(arguments))
            yield outcome

    def share(self, value: object) -> Held:
        return Held(partial(_itself, value), 0)


@dataclass(frozen=True, eq=False)
class Split:
    """Sequences in parts that share no visitor. The names are here, and not in the parts."""

    workers: Workers
    parts: list[Held]
    names: tuple[str, ...]
    visitors: Ints | None = None

    @classmethod
    def of(cls, whole: Sequences, *, as_one: bool = False) -> "Split":
        workers, bare = OneMachine(), replace(whole, names=(), visitors=None)
        hands = 1 if as_one else workers.parts_for(_VIEW_BYTES * len(whole.symbols))
        pieces = workers.deal("", _dealt_by_owner, [(bare, hands)])
        return cls(workers, [piece for (piece,) in pieces], whole.names, whole.visitors)


def rows_by_hand(hand: Ints, hands: int) -> list[Ints]:
    """The rows of each hand from 0 to `hands` - 1, in their order."""
    order = np.argsort(hand.astype(np.min_scalar_type(hands)), kind="stable")
    return np.split(order, offsets_of(np.bincount(hand, minlength=hands))[1:-1])


def scattered(keys: Ints, hands: int) -> Ints:
    """A hand for each key, evenly spread, and the same in every process."""
    mixed = keys.astype(np.int64, copy=False).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (((mixed >> np.uint64(32)) * np.uint64(hands)) >> np.uint64(32)).view(np.int64)


def _dealt_by_owner(whole: Sequences, hands: int) -> Iterable[Sequences]:
    if hands == 1:
        return [whole]
    owners = np.arange(len(whole)) if whole.owners is None else whole.owners
    return map(whole.take, rows_by_hand(owners % hands, hands))


class _Spill:
    """A file without a name, so that it is gone however the process ends. Its key is in memory."""

    def __init__(self) -> None:
        self.key = new_key()
        try:
            self.file = tempfile.TemporaryFile(prefix="veilflow-", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise _no_room(error) from None
        weakref.finalize(self, self.file.close)

    def write(self, part: object) -> Callable[[], Any]:
        sealed, start = seal(part, self.key), self.file.seek(0, 2)
        try:
            for piece in sealed:
                rest = memoryview(piece)
                while rest:
                    rest = rest[self.file.write(rest) :]
        except OSError as error:
            raise _no_room(error) from None
        return partial(self.read, start, list(map(len, sealed)))

    def read(self, start: int, sizes: list[int]) -> Any:
        self.file.seek(start)
        return unseal([self.file.read(size) for size in sizes], self.key)


def _no_room(error: OSError) -> LimitError:
    return LimitError(
        f"This much data needs temporary files, which cannot be written: {error.strerror}. "
        "Set TMPDIR to a folder with as much free space as the logs take unpacked."
    )


def _loaded(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_loaded, argument))
    return argument.place() if isinstance(argument, Held) else argument


def _itself(value: Any) -> Any:
    return value


def _asking(work: Callable[..., Note], *given: Any) -> list[tuple[None, Note]]:
    return [(None, work(*given))]


def _changing(work: Callable[..., tuple[Any, Note]], *given: Any) -> list[tuple[Any, Note]]:
    return [work(*given)]


def _dealing(work: Callable[..., Iterable[Any]], *given: Any) -> Iterator[tuple[Any, None]]:
    return ((piece, None) for piece in work(*given))
