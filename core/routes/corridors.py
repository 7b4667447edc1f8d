"""Long routes on a mixture of chains, grown outwards from many symbols at once.

A route keeps its support in each chain, so both of its ends follow the same drivers. It takes the
adjoining step that keeps the most trips. Only where no such step is frequent at either end does it
leave a gap, to the nearest symbol that is.
"""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, ranges
from veilflow.core.routes.follows import Chains, Follows

_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class _Steps:
    """The pairs by which a route can grow at one end, those of each symbol together."""

    pairs: Ints
    offsets: Ints

    @classmethod
    def of(cls, pairs: Ints, near: Ints, symbols: int) -> "_Steps":
        near = near[pairs]
        order = np.argsort(near, kind="stable")
        return cls(pairs[order], offsets_of(np.bincount(near, minlength=symbols)))

    def at(self, ends: Ints) -> tuple[Ints, Ints]:
        """Each step from each of the ends: which end it is from, and its pair."""
        counts = self.offsets[ends + 1] - self.offsets[ends]
        return np.repeat(np.arange(len(ends)), counts), self.pairs[
            ranges(self.offsets[ends], counts)
        ]


class Corridors:
    def __init__(self, follows: Follows, pairs: Ints, threshold: float) -> None:
        assert follows.chains is not None
        self._follows, self._threshold = follows, threshold
        self._chains: Chains = follows.chains
        adjoining = follows.adjoining[pairs]
        self._adjoining, self._gapped = (
            [_Steps.of(own, near, len(follows.support)) for near in (follows.before, follows.after)]
            for own in (pairs[adjoining], pairs[~adjoining])
        )

    def through(self, seeds: Ints, longest: int) -> list[tuple[int, Ints]]:
        """For each seed, its position in a pattern through it, and that pattern."""
        follows, factor = self._follows, self._chains.factor
        heads, tails, growing = seeds, seeds, np.arange(len(seeds))
        # The product of each route's pairs, which lacks only its first symbol's own factor.
        kept = np.ones((len(seeds), factor.shape[1]))
        added = [(growing, np.zeros(len(seeds), dtype=np.int64), seeds)]
        for step in range(1, longest):
            pair, backward = self._best(heads, tails, kept, gapped=False)
            if len(stuck := np.flatnonzero(pair < 0)):
                found = self._best(heads[stuck], tails[stuck], kept[stuck], gapped=True)
                pair[stuck], backward[stuck] = found
                going = pair >= 0
                heads, tails, growing = heads[going], tails[going], growing[going]
                pair, backward, kept = pair[going], backward[going], kept[going]
                if not len(growing):
                    break
            kept *= np.minimum(factor[pair], 1)
            heads = np.where(backward, follows.before[pair], heads)
            tails = np.where(backward, tails, follows.after[pair])
            added.append(
                (growing, np.where(backward, -step, step), np.where(backward, heads, tails))
            )
        route, place, symbol = map(np.concatenate, zip(*added, strict=True))
        earlier = np.bincount(route[place < 0], minlength=len(seeds))
        routes = np.split(symbol[np.lexsort((place, route))], np.cumsum(np.bincount(route)))
        return list(zip(earlier.tolist(), routes, strict=False))

    def _best(self, heads: Ints, tails: Ints, kept: Floats, *, gapped: bool) -> tuple[Ints, Bools]:
        """The pair to add to each route, or -1, and whether it goes in front."""
        follows, chains = self._follows, self._chains
        onward, back = self._gapped if gapped else self._adjoining
        (route, pair), (other_route, other_pair) = onward.at(tails), back.at(heads)
        support = np.append(
            _products(kept * chains.first[heads], route, chains.factor, pair),
            _products(kept, other_route, follows.pair_by_chain, other_pair),
        )
        frequent = np.flatnonzero(support >= self._threshold)
        backward = frequent >= len(route)
        route, pair = np.append(route, other_route)[frequent], np.append(pair, other_pair)[frequent]
        # Rounded, so that rounding errors never decide between two steps.
        cost = follows.distance[pair] if gapped else -support[frequent].round(11)
        order = np.lexsort((cost, route))[::-1]
        best = np.full(len(heads), -1)
        best[route[order]] = order
        return np.append(pair, -1)[best], np.append(backward, False)[best]


def _products(left: Floats, left_rows: Ints, right: Floats, right_rows: Ints) -> Floats:
    """The dot products of pairs of rows, in batches that stay in the processor's cache."""
    products, step = np.empty(len(left_rows)), max(_CELLS_AT_ONCE // left.shape[1], 1)
    for low in range(0, len(products), step):
        own = slice(low, low + step)
        products[own] = np.vecdot(left.take(left_rows[own], 0), right.take(right_rows[own], 0))
    return products
