"""Results that are written a batch of rows at a time."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.progress import report
from veilflow.core.results import Result

BATCH_ROWS = 20_000


class LongResult(Result):
    """A result that may have too many rows to be spelled out at once."""

    @abstractmethod
    def outline(self) -> dict[str, Any]:
        """As `to_dict`, with an iterator of batches in place of each long list."""

    def to_dict(self) -> dict[str, Any]:
        return {
            name: list(chain.from_iterable(value)) if isinstance(value, Iterator) else value
            for name, value in self.outline().items()
        }


def batches_of(result: Result) -> Iterator[Ints]:
    return (np.arange(part.start, part.stop) for part in slices_of(len(result)))


def slices_of(rows: int) -> Iterator[slice]:
    """So many rows in batches, of which there is at least one. It reports the progress."""
    for start in range(0, max(rows, 1), BATCH_ROWS):
        yield slice(start, end := min(start + BATCH_ROWS, rows))
        if rows > BATCH_ROWS:
            report("Writing", end / rows)
