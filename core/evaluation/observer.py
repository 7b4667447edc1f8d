"""What someone who sees a release learns about one cell, and about shuffled columns."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mechanism import Mechanism


@dataclass(frozen=True, kw_only=True)
class Beliefs:
    """How likely a true 1 is before a cell is seen, and after. None for what is never shown."""

    prior: float
    after_one: float | None
    after_zero: float | None
    after_null: float | None

    @classmethod
    def at(cls, prior: float, mechanism: Mechanism) -> "Beliefs":
        one, zero, null = (
            mechanism.belief(shown, prior=prior) if mechanism.chance(shown, truth=truth) else None
            for shown, truth in ((1, 1), (0, 0), (None, 0))
        )
        return cls(prior=prior, after_one=one, after_zero=zero, after_null=null)


@dataclass(frozen=True, kw_only=True)
class Observation(Beliefs):
    """The beliefs about an average cell, and in `commonest` those about `commonest_item`.

    `mask_privacy` is MASK's measure, from 0 to 100. Of the `columns`, shuffled and renamed,
    someone who knows the items' true frequencies names `recovered` correctly.
    """

    commonest_item: str | None
    commonest: Beliefs
    mask_privacy: float
    recovered: int
    columns: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def observe(baskets: Baskets, mechanism: Mechanism, *, seed: int = 0) -> Observation:
    """The beliefs are exact. The matching is one seeded draw of the columns' totals."""
    top = int(baskets.counts.max(initial=0))
    return Observation(
        **asdict(Beliefs.at(baskets.density, mechanism)),
        commonest_item=baskets.names[baskets.counts.argmax()] if top else None,
        commonest=Beliefs.at(top / max(baskets.rows, 1), mechanism),
        mask_privacy=mechanism.mask_privacy(prior=baskets.density),
        recovered=_matched(baskets, mechanism, np.random.default_rng(seed)),
        columns=len(baskets.names),
    )


def _matched(baskets: Baskets, mechanism: Mechanism, generator: np.random.Generator) -> int:
    """Pair items and columns by rank. Ties fall at random, as the shuffle would have them."""
    true = baskets.counts
    shown = generator.binomial(true, mechanism.chance(1, truth=1))
    shown += generator.binomial(baskets.rows - true, mechanism.chance(1, truth=0))
    by_shown = np.lexsort((generator.random(len(true)), shown))
    return int(np.count_nonzero(by_shown == np.argsort(true, kind="stable")))
