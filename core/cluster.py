"""Partitions on the workers of a Dask cluster.

Every part is the result of a task, so the scheduler makes again whatever a lost worker held.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from operator import getitem
from typing import Any

from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.partitions import Held, Job, Note, Workers
from veilflow.core.progress import report
from veilflow.core.sealing import Sealed, new_key, seal, unseal

CONNECT_SECONDS = 3
# How long a job waits for its first worker, and for a new one after losing the last.
FIRST_WORKER_SECONDS = 5
NEXT_WORKER_SECONDS = 60
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>\d{1,5})")


class Cluster(Workers):
    """Parts are sealed, since workers write them to their own disks when memory runs short."""

    def __init__(self, client: Any) -> None:
        self.client, self.key = client, new_key()

    def run(
        self, title: str, job: Job[Note], arguments: Sequence[tuple[Any, ...]]
    ) -> Iterator[list[tuple[Held, Note]]]:
        pending = [self._start(job, given) for given in arguments][::-1]
        while pending:
            whole, notes = pending.pop()
            outcome = [
                (Held(None if size is None else self._submit(getitem, whole, at), size or 0), note)
                for at, (size, note) in enumerate(self._result(notes))
            ]
            if title:
                report(title, 1 - len(pending) / len(arguments))
            yield outcome

    def share(self, value: object) -> Held:
        # Scattered data would be lost with its worker. A task is not.
        return Held(self._submit(_shared, _Opaque(seal(value, self.key))), 0)

    def parts_for(self, nbytes: int) -> int:
        return max(super().parts_for(nbytes), sum(self.client.nthreads().values()))

    def on_each(self, work: Callable[..., Note], *given: Any) -> dict[str, Note]:
        """What `work` returns on each worker, by the worker's address."""
        answers = self.client.run(work, *given, on_error="return")
        # A worker that has just been lost has no say.
        return {at: answer for at, answer in answers.items() if not isinstance(answer, OSError)}

    def _start(self, job: Job[Note], given: tuple[Any, ...]) -> tuple[Any, Any]:
        plain = [_marked(argument) for argument in given]
        whole = self._submit(_run, _Opaque((job, plain, self.key)), *_places(given))
        return whole, self._submit(getitem, whole, -1)

    def _submit(self, work: Callable[..., Any], *given: Any) -> Any:
        return self.client.submit(work, *given, pure=False)

    def _result(self, future: Any) -> Any:
        staffed = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if future.status == "error":
                    raise
                if self.client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > NEXT_WORKER_SECONDS:
                    raise InputError("The cluster lost all its workers. Start some.") from None


@contextmanager
def connected(scheduler: object) -> Iterator[Cluster]:
    address = str(scheduler).strip()
    if not (match := _ADDRESS.fullmatch(address)) or int(match["port"]) > 65535:
        raise ParameterError(
            f"scheduler must be an address such as tcp://10.0.0.5:8786, not {address or 'blank'}."
        )
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ParameterError("A scheduler needs Dask: pip install 'veilflow[cluster]'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, RuntimeError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Check the address and any TLS settings, or "
            "start one with `dask scheduler`."
        ) from None
    try:
        cluster = Cluster(client)
        _check_workers(cluster, address)
        yield cluster
    except KilledWorker:
        raise LimitError(
            "One task ended several workers in turn, most likely for lack of memory. Give each "
            "worker 2 GB a thread, or split the largest log."
        ) from None
    except (CancelledError, OSError) as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise InputError(f"The connection to the scheduler at {address} was lost.") from None
    finally:
        client.close()


def _check_workers(cluster: Cluster, address: str) -> None:
    try:
        cluster.client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The scheduler has no workers. Start some with `dask worker {address}`."
        ) from None
    ours = version("veilflow")
    for worker, theirs in cluster.on_each(version, "veilflow").items():
        if theirs != ours:
            raise InputError(f"The worker {worker} lacks Veilflow {ours}. Install it there.")


class _Opaque:
    """Dask looks for tasks in lists, tuples and dataclasses, but not in this."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _marked(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_marked, argument))
    return Held(None, 0) if isinstance(argument, Held) else argument


def _places(arguments: Sequence[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, list):
            yield from _places(argument)
        elif isinstance(argument, Held):
            yield argument.place


def _shared(sealed: _Opaque) -> Any:
    return sealed.value


def _run(task: _Opaque, *held: Sealed) -> list[Any]:
    """Each part that the job yields, and last a list of their sizes and notes."""
    (job, given, key), waiting = task.value, iter(held)

    def loaded(argument: Any) -> Any:
        if isinstance(argument, list):
            return list(map(loaded, argument))
        return unseal(next(waiting), key) if isinstance(argument, Held) else argument

    parts, notes = [], []
    for part, note in job(*map(loaded, given)):
        parts.append(None if part is None else seal(part, key))
        notes.append((None if part is None else part.nbytes, note))
    return [*parts, notes]
