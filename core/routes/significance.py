"""The paper's statistics: Theorem 1, the proportion test and the dependence tests."""

import math
from contextlib import nullcontext, suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, chdtrc, chdtri, ndtri

from veilflow.core.arrays import Bools, Floats
from veilflow.core.errors import LimitError, ParameterError
from veilflow.core.progress import report, watching
from veilflow.core.results import Z_95
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.slots import MOST_SLOTS, Slots

_STATES_AT_ONCE = 100_000


def required_trips(support: float, rare: float, alpha: float = 0.05, beta: float = 0.05) -> int:
    """Theorem 1: the trips needed to tell a pattern of this `support` from a `rare` one.

    `alpha` is the risk of missing the first and `beta` of listing the second, when the cut is at
    `acceptance_cut`. It holds for one pattern, and covers sampling error only.

    >>> required_trips(0.1, 0.08)
    2208
    """
    if not 0 <= rare < support:
        raise ParameterError(f"The rarer share, {rare:g}, must be below the support, {support:g}.")
    spread = _spread(support, alpha) + _spread(rare, beta)
    return max(1, math.ceil((max(spread, 0) / (support - rare)) ** 2))


def acceptance_cut(support: float, trips: float, alpha: float = 0.05) -> float:
    """Eq. 9: a pattern of this true support measures lower than this with risk `alpha`."""
    return support - _spread(support, alpha) / math.sqrt(trips)


def closest_rival(cut: float, trips: float, beta: float = 0.05) -> float:
    """Eq. 11 solved for σₐ: the highest true support that measures above `cut` with risk `beta`."""
    pull = float(ndtri(beta)) ** 2 / trips
    return (cut + pull / 2 - math.sqrt(pull * cut * (1 - cut) + pull**2 / 4)) / (1 + pull)


def _spread(share: float, risk: float) -> float:
    return -float(ndtri(risk)) * math.sqrt(share * (1 - share))


def proportion_floor(trips: float, alpha1: float) -> float:
    """PROP_TEST, p > z·√(p(1 − p)/N), solved for p: a pattern passes above this support."""
    z = max(0.0, -float(ndtri(alpha1)))
    return z * z / (trips + z * z)


def support_interval(support: Floats, trips: float) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for a share of `trips`."""
    pull = Z_95**2 / trips
    centre = support + pull / 2
    half = np.sqrt(pull * support * (1 - support) + pull**2 / 4)
    return np.clip((centre - half) / (1 + pull), 0, support), np.clip(
        (centre + half) / (1 + pull), support, 1
    )


@dataclass(frozen=True, kw_only=True)
class MajorityTest:
    """Do more than `confidence` of the trips with a pattern's prefix go on to complete it?"""

    trips: float
    alpha: float
    confidence: float
    ahead = None

    def p_value(self, prefix: Floats, support: Floats, ahead: Floats) -> Floats:
        going_on = self.trips * support
        p_value: Floats = betainc(going_on, self.trips * prefix - going_on + 1, self.confidence)
        return p_value

    def passes(self, prefix: Floats, support: Floats, ahead: Floats) -> Bools:
        # Beta(a, b) is sub-Gaussian with variance proxy 1 / (4(a + b + 1)). That settles all but
        # the close cases, for a tenth of the cost of betainc.
        size = self.trips * prefix + 1
        lead = self.trips * support / size - self.confidence
        exponent = 2 * (size + 1) * lead * lead
        passed = (lead > 0) & (exponent > -math.log(self.alpha))
        close = ~passed & ((lead > 0) | (exponent <= -math.log1p(-self.alpha)))
        if close.any():
            passed[close] = self.p_value(prefix[close], support[close], ahead) <= self.alpha
        return passed


@dataclass(frozen=True, eq=False, kw_only=True)
class ChiSquareTest:
    """CHI2_TEST as published: it keeps a pattern when the statistic is small.

    `ahead` holds Σ_z P(z) + π_F from each state. Weighed by where the prefix w′ completes, it gives
    the `ahead` argument of the methods: Σ_z P(w′z) + P(w′#).
    """

    trips: float
    alpha: float
    freedom: int
    ahead: Floats

    @classmethod
    def of(cls, automaton: Automaton, alpha: float, min_gap: int = 0) -> "ChiSquareTest":
        freedom = 2 * (len(automaton.symbols) + 1) - 1
        if "ahead" not in automaton.memo:
            automaton.memo["ahead"] = _symbols_ahead(automaton)
        ahead = automaton.memo["ahead"]
        for _ in range(min_gap):
            ahead = automaton.moves @ ahead
        return cls(
            trips=automaton.trips, alpha=alpha, freedom=freedom, ahead=ahead + automaton.stop
        )

    def statistic(self, prefix: Floats, support: Floats, ahead: Floats) -> Floats:
        others = np.maximum(ahead - support, 0)
        return self.trips * ((prefix - support) ** 2 / (prefix + support) + others)

    def p_value(self, prefix: Floats, support: Floats, ahead: Floats) -> Floats:
        p_value: Floats = chdtrc(self.freedom, self.statistic(prefix, support, ahead))
        return p_value

    def passes(self, prefix: Floats, support: Floats, ahead: Floats) -> Bools:
        return self.statistic(prefix, support, ahead) < float(chdtri(self.freedom, self.alpha))


DependenceTest = MajorityTest | ChiSquareTest


def _symbols_ahead(automaton: Automaton) -> Floats:
    parts, firsts = _all_slots(automaton), np.zeros(len(automaton.states))
    for number, slots in enumerate(parts):
        report("Preparing the χ² test", number / len(parts))
        with watching(lambda *_: None) if len(parts) > 1 else nullcontext():
            firsts += slots.first_time_alone() @ np.ones(len(slots)) @ slots.entering
    return automaton.solver.total_ahead(firsts)


def _all_slots(automaton: Automaton) -> list[Slots]:
    """In one part, or in several if a city's mixture is too large to label at once."""
    used = np.flatnonzero(automaton.expected)
    with suppress(LimitError):
        return [Slots.of(automaton, np.arange(len(automaton.symbols)))]
    if len(used) <= MOST_SLOTS and automaton.solver.factors:
        with suppress(LimitError):
            groups = np.array_split(used, len(automaton.states) // _STATES_AT_ONCE + 1)
            parts = [Slots.of(automaton, symbols) for symbols in groups]
            if all(slots.chained for slots in parts):
                return parts
    raise LimitError(
        f"The χ² test needs every street or page, and can take {MOST_SLOTS:,}, or fewer where the "
        "counters remember more than one step. Use the majority test."
    )
