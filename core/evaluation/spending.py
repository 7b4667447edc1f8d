"""The mechanism that spends a given ε on one item, or on a whole session."""

from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import EPSILON


def mechanism_for(
    epsilon: float, *, unit: str, columns: int, longest: int | None, frequency: float | None
) -> Mechanism:
    """The best one for items of this `frequency`, or symmetric MASK if that is None.

    Two rows cut to `longest` items differ in at most that many 1s each way. Two whole rows can
    differ in all the `columns`. For those, and for one item, MASK is the best.
    """
    if unit == "item":
        return _symmetric(epsilon)
    if longest is None:
        return _symmetric(epsilon / max(columns, 1))
    if frequency is None:
        return _symmetric(epsilon / (2 * longest))
    return Mechanism.for_budget(epsilon / longest, frequency=frequency)


def typical_frequency(baskets: Baskets) -> float:
    """That of the item behind a typical 1, so that a long tail of rare items does not count."""
    shares = baskets.counts / max(baskets.rows, 1)
    return float(shares @ shares / shares.sum()) if shares.any() else 0.0


def _symmetric(epsilon: float) -> Mechanism:
    return Mechanism.for_epsilon(min(epsilon, EPSILON.high))
