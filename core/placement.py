"""Where logs are read: on this machine, or by the workers of a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from veilflow.core.partitions import OneMachine, Workers


@dataclass(frozen=True)
class Placement:
    """Who reads a log, and whether its sessions come back whole or stay with them as a `Split`."""

    workers: Workers
    is_whole: bool = True


@contextmanager
def placed(scheduler: object, *, is_whole: bool = True) -> Iterator[Placement]:
    """On the Dask scheduler at this address, or on this machine for None. A placement stays."""
    if isinstance(scheduler, Placement):
        yield scheduler
    elif scheduler is None:
        yield Placement(OneMachine(), is_whole)
    else:
        from veilflow.core.cluster import connected

        with connected(scheduler) as cluster:
            yield Placement(cluster, is_whole)
