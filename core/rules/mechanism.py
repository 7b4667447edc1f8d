"""What randomisation does to one cell, and what that reveals and costs."""

import math
from dataclasses import asdict, astuple, dataclass
from typing import Any

from veilflow.core.errors import ParameterError
from veilflow.core.results import Z_95
from veilflow.core.rules.parameters import BUDGET, EPSILON, FREQUENCY, MASK_TRUTH, P, R

# Each cell draws one integer of this many bits, so every chance is a multiple of 1 / SCALE.
DRAW_BITS = 32
SCALE = 1 << DRAW_BITS


@dataclass(frozen=True)
class Mechanism:
    """The chances that a cell is kept, forced to 0, forced to 1, or blanked.

    They are exactly the chances drawn, so ε and the estimates carry no rounding error. Build one
    with `srrcr`, `mask`, `for_epsilon`, `for_budget` or `clear`.

    >>> round(Mechanism.srrcr((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3)).epsilon, 4)
    1.0116
    """

    keep: float
    force_zero: float
    force_one: float
    null: float

    def __post_init__(self) -> None:
        chances = self.keep, self.force_zero, self.force_one, self.null
        if sum(chances) != 1 or any(chance < 0 or chance * SCALE % 1 for chance in chances):
            raise ParameterError(
                f"A mechanism's chances must be multiples of 1/{SCALE} that add up to 1."
            )

    @classmethod
    def srrcr(cls, p: object = P.default, r: object = R.default) -> "Mechanism":
        """The two draws of Wu and Xiao's Algorithm 3, as one."""
        keep, zero, one, again = P.check(p)
        keep_later, zero_later, one_later, null = R.check(r)
        return cls._rounded(
            keep + again * keep_later,
            zero + again * zero_later,
            one + again * one_later,
            again * null,
        )

    @classmethod
    def mask(cls, p: object) -> "Mechanism":
        """Rizvi and Haritsa's MASK: the truth with chance `p`, else its opposite."""
        flip = 1 - MASK_TRUTH.check(p)
        return cls._rounded(1 - 2 * flip, flip, flip, 0)

    @classmethod
    def for_epsilon(cls, epsilon: object) -> "Mechanism":
        """The most accurate mechanism whose cell ε does not exceed `epsilon`."""
        flip = 1 / (1 + math.exp(EPSILON.check(epsilon)))
        return cls._at_least(flip, flip)

    @classmethod
    def for_budget(cls, budget: object, *, frequency: object) -> "Mechanism":
        """The most accurate mechanism with ε₁ + ε₀ ≤ `budget`, for items of this `frequency`.

        Where 1s are rare it forces few of them, and pays by dropping up to half of the true ones.

        >>> [round(share, 3) for share in Mechanism.for_budget(3, frequency=0).shares()[0]]
        [0.453, 0.5, 0.047, 0.0]
        """
        odds = math.exp(min(BUDGET.check(budget), 2 * EPSILON.high))
        ones = FREQUENCY.check(frequency)
        tilt = ((1 - ones) * odds + ones) / (ones * odds + 1 - ones)
        return cls._at_least(1 / (1 + math.sqrt(odds / tilt)), 1 / (1 + math.sqrt(odds * tilt)))

    @classmethod
    def _at_least(cls, *forced: float) -> "Mechanism":
        """Forcing cells to 0 and to 1 a little more often than asked can only lower ε."""
        zero, one = ((math.floor(chance * SCALE) + 1) / SCALE for chance in forced)
        return cls(1 - zero - one, zero, one, 0.0) if zero + one < 1 else cls(0.0, 0.5, 0.5, 0.0)

    @classmethod
    def clear(cls) -> "Mechanism":
        """No noise."""
        return cls(1.0, 0.0, 0.0, 0.0)

    @classmethod
    def _rounded(cls, *chances: float) -> "Mechanism":
        steps = [round(chance * SCALE) for chance in chances]
        # The remainder goes where it leaves equal chances equal and impossible ones impossible.
        steps[0 if steps[0] > len(steps) else steps.index(max(steps))] += SCALE - sum(steps)
        return cls(*(step / SCALE for step in steps))

    def shares(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """A `p` and an `r` for which `srrcr` gives this mechanism."""
        return astuple(self), (0.0, 0.0, 0.0, 1.0)

    @property
    def is_clear(self) -> bool:
        return self.keep == 1

    @property
    def epsilon_one(self) -> float:
        """ε₁, the log of how much likelier a shown 1 is from a true 1 than from a true 0."""
        return self._loss(self.force_one)

    @property
    def epsilon_zero(self) -> float:
        """ε₀, the same for a shown 0."""
        return self._loss(self.force_zero)

    @property
    def epsilon(self) -> float:
        """The ε of one cell: whether one row holds one item."""
        return max(self.epsilon_one, self.epsilon_zero)

    def row_epsilon(self, items: int, *, longest: int | None = None) -> float:
        """The ε of a row of `items` cells, of which at most `longest` can be a true 1."""
        if longest is None:
            return items * self.epsilon
        return min(items * self.epsilon, longest * (self.epsilon_one + self.epsilon_zero))

    def _loss(self, forced: float) -> float:
        if not self.keep:
            return 0.0
        return math.log1p(self.keep / forced) if forced else math.inf

    def chance(self, shown: int | None, *, truth: int) -> float:
        """The chance that a cell whose true value is `truth` shows 0, 1 or None."""
        if shown is None:
            return self.null
        return (self.force_one if shown else self.force_zero) + self.keep * (shown == truth)

    def belief(self, shown: int | None, *, prior: float) -> float:
        """How likely a true 1 is to an observer who believed `prior` and then sees the cell."""
        from_one = prior * self.chance(shown, truth=1)
        total = from_one + (1 - prior) * self.chance(shown, truth=0)
        return from_one / total if total else prior

    def mask_privacy(self, *, prior: float, weight: float = 0.9) -> float:
        """MASK's privacy measure, from 0 to 100. `weight` is how much the 1s matter."""
        beliefs = {shown: self.belief(shown, prior=prior) for shown in (0, 1, None)}
        ones = sum(self.chance(shown, truth=1) * belief for shown, belief in beliefs.items())
        zeros = sum(self.chance(shown, truth=0) * (1 - belief) for shown, belief in beliefs.items())
        return 100 * (1 - weight * ones - (1 - weight) * zeros)

    def variance(self, *, truth: int) -> float:
        """The variance of one cell's unbiased estimate."""
        one = self.chance(1, truth=truth)
        return one * (1 - one) / self.keep**2 if self.keep else math.inf

    def rows_needed(self, *, margin: float, length: int, frequency: float) -> float:
        """Rows for a 95% interval of ± `margin` on `length` independent items of `frequency`."""
        if not self.keep:
            return math.inf
        absent, present = self.variance(truth=0), self.variance(truth=1)
        square = (1 - frequency) * absent + frequency * (1 + present)
        return max(square**length - frequency**length, 0.0) * (Z_95 / margin) ** 2

    def to_dict(self) -> dict[str, Any]:
        """The chances and the cell ε, which is None where it is infinite."""
        return {**asdict(self), "epsilon": self.epsilon if math.isfinite(self.epsilon) else None}
