"""What a release would hold, and the mechanism that spends an ε on one item or a whole session."""

from veilflow.core.arrays import Ints
from veilflow.core.errors import InputError
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import EPSILON, MIN_VISITORS
from veilflow.core.rules.plan import common_items

FEWEST_VISITORS = MIN_VISITORS.check(MIN_VISITORS.default)
NOTHING_TO_RELEASE = (
    f"No item has {FEWEST_VISITORS} visitors or more, so a release would hold nothing. "
    "Give more sessions."
)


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


def can_be_released(baskets: Baskets) -> bool:
    return bool((baskets.visitors >= FEWEST_VISITORS).any())


def released_items(baskets: Baskets) -> Ints:
    """Those that a release holds by default."""
    if not can_be_released(baskets):
        raise InputError(NOTHING_TO_RELEASE)
    return common_items(baskets, FEWEST_VISITORS)[0]


def typical_frequency(baskets: Baskets) -> float:
    """That of the item behind a typical 1, so that a long tail of rare items does not count."""
    shares = baskets.counts[released_items(baskets)] / baskets.rows
    return float(shares @ shares / shares.sum())


def _symmetric(epsilon: float) -> Mechanism:
    return Mechanism.for_epsilon(min(epsilon, EPSILON.high))
