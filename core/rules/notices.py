"""What a result of mining says about itself, in words for the command line and the dashboard."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from veilflow.core.results import Z_95, percent
from veilflow.core.rules.release import Release

_NARROW = "Raise the support or set a maximum length."


@dataclass(frozen=True)
class LevelTest:
    """The candidates of one length: how many were tested, reached the support, and were kept.

    `best` is their highest support and `error` their median standard error. The test was
    `stopped` if it held too many to go on.
    """

    tested: int
    reached: int
    kept: int
    best: float
    error: float
    stopped: bool


def obstacle(release: Release) -> str | None:
    """Why there is nothing to mine, if so."""
    if not release.rows or not release.names:
        return "There are no items to mine."
    if not release.mechanism.keep:
        return "These settings never keep a cell's true value, so nothing can be estimated."
    return None


def findings(release: Release, tests: list[LevelTest], support: float) -> Iterator[str]:
    """Why a result is empty, and what the noise hides."""
    if not tests[0].reached:
        yield (
            f"No item reaches a support of {percent(support)}: "
            f"the best support is {_attainable(tests[0].best)}."
        )
    if doubtful := sum(test.reached - test.kept for test in tests):
        yield (
            f"Itemsets left out because they reach the support but could be noise alone: "
            f"{doubtful:,}. More rows or less noise would tell."
        )
    for length, test in enumerate(tests, 1):
        margin = Z_95 * test.error
        if margin > support:
            needed = Context(2, ROUND_CEILING).create_decimal(
                release.rows * (margin / support) ** 2
            )
            yield (
                f"Supports as low as {percent(support)} cannot be measured for "
                f"{_from_length(length)}: with {release.rows:,} rows the noise is about "
                f"±{percent(margin)}. That takes about {int(needed):,} rows, or less noise."
            )
            break


def count_limit(limit: int, length: int) -> str:
    return f"Stopped at the limit of {limit:,} itemsets: {_missing(length)}. {_NARROW}"


def work_limit(length: int) -> str:
    return f"Stopped at the work limit for one search: {_missing(length)}. {_NARROW}"


def rule_limit(limit: int | None, length: int) -> str:
    """For the count limit, or for the work limit if `limit` is None."""
    name = "the work limit for rules" if limit is None else f"the limit of {limit:,} rules"
    return (
        f"Stopped at {name}: some rules, mostly of {length} or more items, may be missing. "
        "Raise the support or the confidence, or set a maximum length."
    )


def no_pairs(support: float, best: float, *, noisy: bool) -> str:
    if not noisy:
        advice = f"a support of {_attainable(best)} finds a pair" if best else "try a lower support"
    elif best:
        advice = f"the best estimate for a pair is {_attainable(best)}"
    else:
        advice = "try less noise, or a lower support"
    return f"No rules, as no two items were found together in {percent(support)} of rows: {advice}."


def no_rules(confidence: float, best: float) -> str:
    return (
        f"No rule reaches a confidence of {percent(confidence)}: "
        f"the best confidence is {_attainable(best)}."
    )


def _attainable(share: float) -> str:
    """Rounded down, so that typing it in as the threshold does give a result."""
    return percent(float(Context(3, ROUND_FLOOR).create_decimal(repr(share))))


def _missing(length: int) -> str:
    return f"some {_from_length(length)} may be missing"


def _from_length(length: int) -> str:
    return "itemsets of any length" if length == 1 else f"itemsets of {length} or more items"
