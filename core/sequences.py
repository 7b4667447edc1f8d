"""Trips or sessions as integer arrays: no addresses, agents or clock times."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of, ranges

BATCH_SEQUENCES = 250_000


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence `i` is `symbols[offsets[i]:offsets[i + 1]]`, and `names` spells the symbols.

    `weights` says how many times each sequence occurred (once, if None). `visitors` is the number
    of distinct visitors behind each name, where the source can tell visitors apart. There, `owners`
    numbers the visitor of each sequence, so that one person's many sessions can count as one.
    """

    symbols: Ints
    offsets: Ints
    names: tuple[str, ...]
    weights: Floats | None = None
    visitors: Ints | None = None
    owners: Ints | None = None

    @classmethod
    def from_lists(
        cls, rows: Iterable[Sequence[str]], weights: Floats | None = None
    ) -> "Sequences":
        codes: dict[str, int] = {}
        symbols: list[int] = []
        lengths: list[int] = []
        for row in rows:
            symbols.extend([codes.setdefault(name, len(codes)) for name in row])
            lengths.append(len(row))
        offsets = offsets_of(np.array(lengths, dtype=np.int64))
        return cls(np.array(symbols, dtype=np.int32), offsets, tuple(codes), weights)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def multiples(self) -> Floats:
        """The weights, or a 1 for each sequence."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def row_of_steps(self) -> Ints:
        """The number of the sequence that each step is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def total(self) -> float:
        """The number of trips or sessions, with weights."""
        return float(len(self) if self.weights is None else self.weights.sum())

    @property
    def nbytes(self) -> int:
        arrays = (self.symbols, self.offsets, self.weights, self.owners)
        return sum(array.nbytes for array in arrays if array is not None)

    def take(self, rows: Ints) -> "Sequences":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        symbols = self.symbols[ranges(self.offsets[rows], lengths)]
        weights = None if self.weights is None else self.weights[rows]
        owners = None if self.owners is None else self.owners[rows]
        return Sequences(symbols, offsets_of(lengths), self.names, weights, owners=owners)

    def renamed(self, codes: Ints, names: tuple[str, ...]) -> "Sequences":
        """Name `i` becomes `names[codes[i]]`.

        Names that merge may have the same visitors, so only the largest of their numbers is sure.
        """
        visitors = None
        if self.visitors is not None:
            visitors = np.zeros(len(names), dtype=np.int64)
            np.maximum.at(visitors, codes, self.visitors)
        return replace(self, symbols=codes[self.symbols], names=names, visitors=visitors)

    def batches(self) -> Iterator["Sequences"]:
        """At least one run of whole sequences, so that work on each needs little memory."""
        if len(self) <= BATCH_SEQUENCES:
            yield self
            return
        for start in range(0, len(self), BATCH_SEQUENCES):
            yield self.take(np.arange(start, min(start + BATCH_SEQUENCES, len(self))))

    @classmethod
    def joined(cls, parts: Sequence["Sequences"]) -> "Sequences":
        """Parts with the same names, end to end."""
        weights = [part.weights for part in parts if part.weights is not None]
        owners = [part.owners for part in parts if part.owners is not None]
        return cls(
            np.concatenate([part.symbols for part in parts]),
            offsets_of(np.concatenate([part.lengths for part in parts])),
            parts[0].names,
            np.concatenate(weights) if weights else None,
            owners=np.concatenate(owners) if owners else None,
        )

    def to_lists(self, limit: int | None = None) -> list[list[str]]:
        """The first `limit` sequences, or all, by name."""
        offsets = self.offsets[: None if limit is None else limit + 1].tolist()
        spelled = list(map(self.names.__getitem__, self.symbols[: offsets[-1]].tolist()))
        return [spelled[start:end] for start, end in pairwise(offsets)]
