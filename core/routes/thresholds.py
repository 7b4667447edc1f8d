"""The settings that decide which patterns are in Algorithm 1's result."""

import math
from dataclasses import dataclass

from veilflow.core.errors import ParameterError
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.bounded import BoundedSupports
from veilflow.core.routes.enumeration import Search
from veilflow.core.routes.gaps import Gaps
from veilflow.core.routes.significance import (
    ChiSquareTest,
    DependenceTest,
    MajorityTest,
    proportion_floor,
)
from veilflow.core.routes.support import frequent_follows

# A support that equals σ on paper must not fail by a rounding error.
INCLUSIVE = 1 - 1e-9
LONGEST = parameters.MAX_LENGTH.high


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    support: float
    alpha1: float
    alpha2: float
    dependence: str
    confidence: float
    max_length: int | None
    min_gap: int
    max_gap: int | None

    @classmethod
    def of(
        cls,
        *,
        support: object = parameters.SUPPORT.default,
        alpha1: object = parameters.ALPHA1.default,
        alpha2: object = parameters.ALPHA2.default,
        dependence: str = parameters.DEPENDENCE.default,
        confidence: object = parameters.CONFIDENCE.default,
        max_length: object = None,
        min_gap: object = None,
        max_gap: object = None,
    ) -> "Thresholds":
        gaps = Gaps.of(min_gap, max_gap)
        if dependence == "chi2" and gaps.most is not None:
            raise ParameterError(
                "The χ² test follows a pattern from where it first completes, and under max_gap a "
                "later occurrence may be the one that goes on. Use the majority test."
            )
        return cls(
            support=parameters.SUPPORT.check(support),
            alpha1=parameters.ALPHA1.check(alpha1),
            alpha2=parameters.ALPHA2.check(alpha2),
            dependence=parameters.DEPENDENCE.check(dependence),
            confidence=parameters.CONFIDENCE.check(confidence),
            max_length=None if max_length is None else parameters.MAX_LENGTH.check(max_length),
            min_gap=gaps.least,
            max_gap=gaps.most,
        )

    @property
    def gaps(self) -> Gaps:
        return Gaps(self.min_gap, self.max_gap)

    def floor(self, automaton: Automaton) -> float:
        return proportion_floor(automaton.trips, self.alpha1)

    def least_support(self, automaton: Automaton) -> float:
        """The support that meets both σ and the proportion test."""
        return max(self.support * INCLUSIVE, math.nextafter(self.floor(automaton), 1))

    def test(self, automaton: Automaton) -> DependenceTest:
        """The dependence test. It gives p-values even when α₂ = 1 turns it off."""
        if self.dependence == "chi2":
            return ChiSquareTest.of(automaton, self.alpha2, self.min_gap)
        return MajorityTest(trips=automaton.trips, alpha=self.alpha2, confidence=self.confidence)

    def search(self, automaton: Automaton) -> Search:
        test, threshold = self.test(automaton), self.least_support(automaton)
        follows = frequent_follows(automaton, threshold, self.gaps)
        return Search(
            follows=follows,
            bounded=None if self.max_gap is None else BoundedSupports(follows),
            threshold=threshold,
            test=test if self.alpha2 < 1 else None,
            ahead=test.ahead,
        )
