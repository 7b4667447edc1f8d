"""Which settings to use: the best for an ε, or the ε or the sessions that an accuracy takes."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeVar

from veilflow.core.analysis.rules import public_baskets
from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError
from veilflow.core.evaluation.advice import Advice
from veilflow.core.evaluation.flags import short_shares
from veilflow.core.evaluation.forecast import Forecast, Forecaster
from veilflow.core.evaluation.length_groups import LengthGroups
from veilflow.core.evaluation.spending import (
    FEWEST_VISITORS,
    mechanism_for,
    released_items,
    typical_frequency,
)
from veilflow.core.rules import parameters
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.plan import check_has_items

# Answers have two digits: ε from 0.01 up, and from 10 sessions to ten billion.
_EPSILONS = [float(f"{digits}e{power}") for power in range(-3, 1) for digits in range(10, 100)]
_EPSILONS.append(100.0)
_SESSIONS = [digits * 10**power for power in range(9) for digits in range(10, 100)]
_CUTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 32, 48, 64)
Step = TypeVar("Step", int, float)


def advise(
    data: Dataset,
    *,
    support: object = parameters.SUPPORT.default,
    epsilon: object = None,
    f1: object = None,
    margin: object = None,
    unit: object = parameters.UNIT.default,
    max_length: object = 3,
) -> Advice:
    """How to randomise data like this, given an `epsilon`, a target `f1` or `margin`, or both.

    The `unit` is "item" (whether one session holds one item) or "session" (all that it holds).
    `margin` is the 95% margin on a frequent pair's support, with the bias of cutting.

    >>> import veilflow
    >>> advise(veilflow.example("shop"), support=0.03, epsilon=2).flags
    '--epsilon 2'
    """
    unit, least = parameters.UNIT.check(unit), parameters.SUPPORT.check(support)
    length = parameters.MAX_LENGTH.check(max_length)
    allowed = parameters.EPSILON if unit == "item" else parameters.ACCEPTED_EPSILON
    given, wanted_f1, wanted_margin = (
        None if value is None else setting.check(value)
        for setting, value in (
            (allowed, epsilon),
            (parameters.TARGET_F1, f1),
            (parameters.TARGET_MARGIN, margin),
        )
    )
    has_target = (wanted_f1, wanted_margin) != (None, None)
    if given is None and not has_target:
        raise ParameterError("Give the epsilon you can accept, or the f1 or margin you need.")
    baskets = public_baskets(data)
    check_has_items(baskets)
    columns = released_items(baskets)
    groups = data.derive("length groups", lambda: LengthGroups.of(baskets, columns))
    forecaster = data.derive("forecasters", lambda: _forecasters(groups))(least, length)
    choices = _Choices(
        forecaster, unit, len(columns), typical_frequency(baskets), wanted_f1, wanted_margin
    )

    steps = [step for step in _EPSILONS if step <= allowed.high]
    least_epsilon = choices.least_epsilon(steps) if has_target else None
    spent = given or least_epsilon or allowed.high
    longest = choices.best_cut(spent)
    mechanism = choices.mechanism(spent, longest)
    p, r = short_shares(mechanism)
    if unit == "session":
        # Its flags are the rounded shares.
        mechanism = Mechanism.srrcr(p, r)
    if not mechanism.keep:
        raise ParameterError(f"At an epsilon of {spent:g} nothing could be estimated. Raise it.")
    needed = choices.least_sessions(given) if given and has_target else (None, None)
    return Advice(
        unit=unit,
        support=least,
        max_length=length,
        sessions=baskets.rows,
        frequent=forecaster.frequent,
        epsilon=spent,
        epsilon_given=given is not None,
        mechanism=mechanism,
        p=p,
        r=r,
        longest=longest,
        expected=choices.forecast(spent, longest),
        mask=forecaster.forecast(choices.mechanism(spent, longest, best=False), longest),
        target_f1=wanted_f1,
        target_margin=wanted_margin,
        least_epsilon=least_epsilon,
        sessions_needed=needed[0],
        longest_needed=needed[1],
    )


@dataclass(frozen=True)
class _Choices:
    """The ways to spend an ε on one table, and the target that they are held to."""

    forecaster: Forecaster
    unit: str
    columns: int
    frequency: float
    f1: float | None
    margin: float | None

    @property
    def cuts(self) -> list[int | None]:
        """None leaves rows whole, and so does the longest row's length, often for less ε."""
        if self.unit == "item":
            return [None]
        most = self.forecaster.longest_row
        lengths = [*(cut for cut in _CUTS if cut < most), most]
        return [*(cut for cut in lengths if 2 * cut <= self.columns), None]

    def mechanism(self, epsilon: float, longest: int | None, *, best: bool = True) -> Mechanism:
        frequency = self.frequency if best else None
        return mechanism_for(
            epsilon, unit=self.unit, columns=self.columns, longest=longest, frequency=frequency
        )

    def forecast(self, epsilon: float, longest: int | None, rows: int | None = None) -> Forecast:
        return self.forecaster.forecast(self.mechanism(epsilon, longest), longest, rows=rows)

    def meets(self, epsilon: float, longest: int | None, rows: int | None = None) -> bool:
        return self.forecast(epsilon, longest, rows).meets(self.f1, self.margin)

    def best_cut(self, epsilon: float) -> int | None:
        """One that meets the target comes first. Then F1 decides, unless only a margin is wanted.

        A harsh cut can list the right itemsets with the wrong supports, so it loses up to half.
        """

        def merit(longest: int | None) -> tuple[bool, float, float]:
            expected = self.forecast(epsilon, longest)
            f1 = expected.f1 * (1 - expected.error.lost / 2) if self.f1 or not self.margin else 0
            return expected.meets(self.f1, self.margin), round(f1, 3), -expected.margin

        return max(self.cuts, key=merit)

    def least_epsilon(self, steps: list[float]) -> float | None:
        return self._least(steps, lambda cut, step: self.meets(step, cut))[0]

    def least_sessions(self, epsilon: float) -> tuple[int | None, int | None]:
        # Among fewer, a frequent item has too few visitors to be released at all.
        fewest = FEWEST_VISITORS / self.forecaster.support
        steps = _SESSIONS[bisect_left(_SESSIONS, min(fewest, self.forecaster.rows)) :]
        return self._least(steps, lambda cut, rows: self.meets(epsilon, cut, rows))

    def _least(
        self, steps: Sequence[Step], enough: Callable[[int | None, Step], bool]
    ) -> tuple[Step | None, int | None]:
        """The lowest step that is enough with some cut, and that cut."""
        end, winner = len(steps), None
        for cut in self.cuts:
            if end and enough(cut, steps[end - 1]):
                end = bisect_left(steps, True, hi=end - 1, key=partial(enough, cut))
                winner = cut
        return (steps[end] if end < len(steps) else None), winner


def _forecasters(groups: LengthGroups) -> Callable[[float, int], Forecaster]:
    @lru_cache(maxsize=4)
    def forecaster(support: float, max_length: int) -> Forecaster:
        return Forecaster.of(groups, support=support, max_length=max_length)

    return forecaster
