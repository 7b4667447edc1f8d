"""Random draws for packed cells, and the mechanism applied to them.

A cell's draw is an integer held one bit to a plane, so that 64 cells meet a threshold at once.
From the lowest draws up, a cell is forced to 1, forced to 0, blanked or kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.entropy import Entropy, secure_words
from veilflow.core.ordering import order_of_words
from veilflow.core.progress import report
from veilflow.core.rules.bits import ALL_ONES, Bits
from veilflow.core.rules.mechanism import DRAW_BITS, SCALE, Mechanism

# A prime, so that a preview's blocks do not line up with its columns.
_BLOCK_WORDS = 8191
_OWN_BITS = 8
# With three thresholds, these leave a tie in one word of twenty.
_FIRST_BITS = 12


def secure_order(size: int, entropy: Entropy = secure_words) -> Ints:
    return order_of_words(entropy(size))


@dataclass(frozen=True)
class SecureDraws:
    """Bits from a cryptographic generator, which are never kept."""

    words: int
    entropy: Entropy = secure_words

    def below(self, thresholds: Sequence[int]) -> Iterator[list[Bits]]:
        """For each block of words and each threshold, the cells whose draw is below it.

        The low bits of a draw are asked for only in words where the top bits tie with a threshold.
        """
        rest = DRAW_BITS - _FIRST_BITS
        for start in range(0, self.words, _BLOCK_WORDS):
            size = min(_BLOCK_WORDS, self.words - start)
            high = self.entropy(_FIRST_BITS * size).reshape(_FIRST_BITS, size)
            # For each threshold, the cells that are surely below it, and those that may be.
            bounds = np.zeros((len(thresholds), 2, size), dtype=np.uint64)
            bounds[:, 1] = ALL_ONES
            for threshold, (surely, maybe) in zip(thresholds, bounds, strict=True):
                _compare(high, threshold >> rest, surely)
                _compare(high, threshold >> rest, maybe)
            tied = np.flatnonzero((bounds[:, 0] != bounds[:, 1]).any(axis=0))
            low = self.entropy(rest * len(tied)).reshape(rest, len(tied))
            for threshold, (surely, maybe) in zip(thresholds, bounds, strict=True):
                surely[tied] |= maybe[tied] & _compare(low, threshold, np.zeros_like(low[0]))
            yield list(bounds[:, 0])


@dataclass(frozen=True, eq=False)
class SeededDraws:
    """Draws kept for previews, at a byte a cell.

    Each cell has its own top 8 bits. The low bits only break ties, for 1 cell in 256, and all
    blocks share them: every chance is exact, and two cells that share them are all but independent.
    """

    high: Bits
    low: Bits

    @classmethod
    def from_seed(cls, seed: int, words: int) -> "SeededDraws":
        generator = np.random.SFC64(seed)
        low = generator.random_raw((DRAW_BITS - _OWN_BITS, min(words, _BLOCK_WORDS)))
        return cls(generator.random_raw((_OWN_BITS, words)), low)

    def below(self, thresholds: Sequence[int]) -> Iterator[list[Bits]]:
        ties = [_compare(self.low, each, np.zeros_like(self.low[0])) for each in thresholds]
        for start in range(0, self.high.shape[1], _BLOCK_WORDS):
            planes = self.high[:, start : start + _BLOCK_WORDS]
            yield [
                _compare(planes, threshold >> len(self.low), tie[: planes.shape[1]].copy())
                for threshold, tie in zip(thresholds, ties, strict=True)
            ]


def randomize_cells(
    truth: Bits, rows: int, mechanism: Mechanism, draws: SecureDraws | SeededDraws
) -> tuple[Bits, Bits]:
    """The cells that show 1, and those that show null."""
    chances = [mechanism.force_one, mechanism.force_zero]
    if mechanism.null:
        chances.append(mechanism.null)
    thresholds = [int(total * SCALE) for total in accumulate(chances)]
    cells = truth.reshape(-1)
    ones, nulls = np.empty_like(cells), np.zeros(len(cells), dtype=np.uint64)
    for block, below in enumerate(draws.below(thresholds)):
        if block % 64 == 63:
            report("Randomising", block * _BLOCK_WORDS / len(cells))
        part = slice(block * _BLOCK_WORDS, (block + 1) * _BLOCK_WORDS)
        # A certainty is one bit too wide to compare.
        below = [
            ~np.zeros_like(cut) if threshold == SCALE else cut
            for threshold, cut in zip(thresholds, below, strict=True)
        ]
        ones[part] = below[0] | (cells[part] & ~below[-1])
        if mechanism.null:
            nulls[part] = below[2] & ~below[1]
    shown = ones.reshape(truth.shape), nulls.reshape(truth.shape)
    for columns in shown:
        columns[:, -1:] &= ALL_ONES >> np.uint64(-rows % 64)
    return shown


def _compare(planes: Bits, threshold: int, below: Bits) -> Bits:
    """Carry `below` from the lowest plane to the highest. A plane's 1 is a 0 bit of the draw."""
    for place, plane in enumerate(planes):
        if threshold >> place & 1:
            below |= plane
        else:
            below &= plane
    return below
