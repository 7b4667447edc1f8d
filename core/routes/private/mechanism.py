"""Choose the names, choose the cut, count with noise. The three parts of ε add up to the whole."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.entropy import Entropy
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import merged
from veilflow.core.routes.network import Network
from veilflow.core.routes.private.choices import chosen_cut, common_names, cut_costs, votes_of
from veilflow.core.routes.private.laplace import discrete_laplace, scale_for
from veilflow.core.routes.private.repair import repaired
from veilflow.core.routes.private.structure import (
    MOST_PAGES,
    Structure,
    cut,
    on_names,
    on_network,
    sensitivity,
    structure_of,
)
from veilflow.core.sequences import Sequences

NAMES_SHARE = Fraction(3, 10)
CUT_SHARE = Fraction(1, 20)
# A public list this short is counted whole. A longer one is thinned, as noise grows with it.
SHORT_LIST = 40


class SeededCounters(Counters):
    """Counters whose noise anyone can repeat and take off, so they must not be saved."""


@dataclass(frozen=True, eq=False)
class Basis:
    """Trips over names in an order that says nothing of them, and whether the names are public."""

    trips: Sequences
    network: Network | None
    public: bool

    @classmethod
    def of(
        cls, trips: Sequences, network: Network | None, items: tuple[str, ...] | None
    ) -> "Basis":
        if network is not None:
            return cls(on_network(merged(trips), network), network, public=True)
        names = tuple(sorted(set(trips.names if items is None else items)))
        number = {name: index for index, name in enumerate(names)}
        codes = np.array([number.get(name, -1) for name in trips.names], dtype=np.int32)
        parts = [merged(on_names(part, names, codes)) for part in trips.batches()]
        return cls(Sequences.joined(parts), None, public=items is not None)

    @cached_property
    def votes(self) -> Ints:
        return reduce(np.add, map(votes_of, self.trips.batches()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Draw:
    """All that leaves the trips, with the privacy that it spent. The rest follows from it."""

    structure: Structure
    noisy: Ints
    steps: int
    scale: Fraction
    delta: float

    def counters(self) -> Counters:
        return self.structure.counters(repaired(self.structure, self.noisy, float(self.scale)))


def draw(
    basis: Basis, level: str, *, epsilon: float, delta: float, steps: int | None, words: Entropy
) -> Draw:
    trips, delta = basis.trips, 0.0 if basis.public else delta
    whole = left = Fraction(str(epsilon))
    if basis.network is None and (delta or len(trips.names) > SHORT_LIST):
        left -= whole * NAMES_SHARE
        kept = common_names(basis.votes, whole * NAMES_SHARE, delta, MOST_PAGES[level], words)
        codes = np.full(len(trips.names), -1, dtype=np.int32)
        codes[kept] = np.arange(len(kept))
        names = tuple(trips.names[name] for name in kept.tolist())
        trips = Sequences.joined([on_names(part, names, codes) for part in trips.batches()])
    if steps is None:
        left -= whole * CUT_SHARE
        steps = chosen_cut(cut_costs(trips, left), whole * CUT_SHARE, words)
    structure = structure_of(trips.names, level, basis.network)
    counts = reduce(np.add, (structure.count(cut(part, steps)) for part in trips.batches()))
    scale = scale_for(sensitivity(level, steps), left)
    noisy = counts + discrete_laplace(scale, len(counts), words)
    return Draw(structure=structure, noisy=noisy, steps=steps, scale=scale, delta=delta)
