"""The adviser's answer, as figures, as flags and in words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from veilflow.core.evaluation.flags import as_flags
from veilflow.core.evaluation.forecast import Forecast
from veilflow.core.results import counted, percent
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import UNIT
from veilflow.core.rules.plan import too_noisy


@dataclass(frozen=True, kw_only=True)
class Advice:
    """Settings that spend `epsilon` on the `unit`, and what is `expected` of them.

    `epsilon` is the one given; or else the least that reaches the target; or else, if none does,
    the highest tried. Rows are cut to `longest` items. `mask` is what symmetric MASK would give at
    the same ε and cut. `frequent` counts the itemsets there are to find.

    With a target, `least_epsilon` is the ε that these `sessions` need, and with a given ε too,
    `sessions_needed` is how many that ε needs, cut to `longest_needed`. None is out of reach.
    """

    unit: str
    support: float
    max_length: int
    sessions: int
    frequent: int
    epsilon: float
    epsilon_given: bool
    mechanism: Mechanism
    p: tuple[float, ...]
    r: tuple[float, ...]
    longest: int | None
    expected: Forecast
    mask: Forecast
    target_f1: float | None = None
    target_margin: float | None = None
    least_epsilon: float | None = None
    sessions_needed: int | None = None
    longest_needed: int | None = None

    @property
    def has_target(self) -> bool:
        return (self.target_f1, self.target_margin) != (None, None)

    @property
    def reached(self) -> bool:
        """Whether these settings are expected to meet the target, if there is one."""
        return self.expected.meets(self.target_f1, self.target_margin)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords for `veilflow.randomize`."""
        if self.unit == "item":
            return {"epsilon": self.epsilon}
        cut = {} if self.longest is None else {"max_items": self.longest}
        return {"p": self.p, "r": self.r, **cut}

    @property
    def flags(self) -> str:
        """The same, for the command `veilflow randomize`."""
        return as_flags(self.options)

    @property
    def summary(self) -> str:
        return " ".join([*self._on_target(), *self._on_settings()])

    def to_dict(self) -> dict[str, Any]:
        return {
            **asdict(self),
            "mechanism": self.mechanism.to_dict(),
            "p": list(self.p),
            "r": list(self.r),
            "reached": self.reached,
            "flags": self.flags,
            "summary": self.summary,
        }

    def _on_target(self) -> Iterator[str]:
        if not self.has_target:
            return
        goals = [f"an F1 of {percent(self.target_f1)}"] if self.target_f1 else []
        goals += [f"a margin of ±{percent(self.target_margin)}"] if self.target_margin else []
        goal, these = " and ".join(goals), counted(self.sessions, "session")
        if self.least_epsilon is None:
            yield f"With {these}, {goal} is out of reach at any ε on offer."
        else:
            yield f"With {these}, {goal} takes ε = {self.least_epsilon:g} or more."
        if not self.epsilon_given:
            return
        if self.sessions_needed is None:
            yield f"At ε = {self.epsilon:g}, no realistic number of sessions reaches it."
        else:
            cut = f", cut to {counted(self.longest_needed, 'item')}" if self.longest_needed else ""
            needed = counted(self.sessions_needed, "session")
            yield f"At ε = {self.epsilon:g} it takes about {needed}{cut}."

    def _on_settings(self) -> Iterator[str]:
        unit, expected = UNIT.options[self.unit].lower(), self.expected
        yield f"For ε = {self.epsilon:g} on {unit}, randomise with {self.flags}."
        if self.frequent:
            yield (
                f"Of the {counted(self.frequent, 'itemset')} with a support of "
                f"{percent(self.support)}, expect to find {expected.recall:.0%}, and "
                f"{expected.precision:.0%} of those listed to be right (F1 {expected.f1:.0%})."
            )
        else:
            yield f"No item reaches a support of {percent(self.support)}, so lower it."
        noun, error, mask = (
            "a pair" if expected.pairs else "an item",
            expected.error,
            self.mask.error,
        )
        against = ""
        if mask.standard_error > 1.05 * error.standard_error:
            against = f", against {percent(mask.standard_error)} with MASK"
        yield f"The standard error on {noun}'s support is {percent(error.standard_error)}{against}."
        if self.longest is not None and error.bias:
            yield (
                f"Cutting sessions to {counted(self.longest, 'item')} also takes about "
                f"{percent(error.lost)} of that support away, however many sessions there are."
            )
        if too_noisy(self.mechanism, self.sessions):
            yield "That is too much noise to estimate anything, so a release would be refused."
