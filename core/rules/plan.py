"""What a release will hold and leave out. All that can refuse one is decided here."""

import math
from dataclasses import dataclass, replace

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.results import Z_95, counted, listing, percent
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.cutting import row_lengths
from veilflow.core.rules.itemsets import NONE
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.names import public_name
from veilflow.core.rules.parameters import ITEMS, MAX_ITEMS, MIN_VISITORS

MAX_RELEASE_CELLS = 500_000_000
# A smaller table is judged as one of this size, so that a worked example can be released.
_FEWEST_ROWS_JUDGED = 1_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """`items` holds the baskets' item for each of `names`, or NONE for a name that no row has.

    With `longest`, each row keeps at most that many of those items.
    """

    baskets: Baskets
    mechanism: Mechanism
    names: tuple[str, ...]
    items: Ints
    notices: tuple[str, ...]
    longest: int | None = None

    @property
    def left_out(self) -> Ints:
        """The baskets' items that get no column, the most common first."""
        others = np.setdiff1d(np.flatnonzero(self.baskets.counts), self.items)
        return others[np.argsort(-self.baskets.counts[others], kind="stable")]

    @property
    def row_epsilon(self) -> float:
        return self.mechanism.row_epsilon(len(self.names), longest=self.longest)


def plan_release(
    baskets: Baskets,
    mechanism: Mechanism,
    *,
    min_visitors: object = MIN_VISITORS.default,
    items: object = None,
    max_items: object = None,
) -> Plan:
    """With public `items` the columns are those, whatever the data holds; else the common ones."""
    _check_releasable(mechanism, baskets.rows)
    fewest = MIN_VISITORS.check(min_visitors)
    longest = None if max_items is None else MAX_ITEMS.check(max_items)
    check_has_items(baskets)
    if items is None:
        columns, notices = common_items(baskets, fewest)
        names = tuple(baskets.names[item] for item in columns)
    else:
        names = tuple(sorted(ITEMS.check(items)))
        columns, notices = _listed_items(baskets, names)
    if len(names) > (fitting := MAX_RELEASE_CELLS // baskets.rows):
        advice = f"List at most {fitting:,} items."
        if items is None:
            enough = np.sort(baskets.visitors)[-fitting - 1] + 1
            advice = f"Raise {MIN_VISITORS.name} to {enough} to leave out the rarer items."
        raise LimitError(
            f"{baskets.rows:,} rows of {len(names):,} items are over the limit of "
            f"{MAX_RELEASE_CELLS:,} cells in a release. {advice}"
        )
    plan = Plan(
        baskets=baskets,
        mechanism=mechanism,
        names=names,
        items=columns,
        notices=notices,
        longest=longest,
    )
    return plan if longest is None else replace(plan, notices=(*notices, _cut(plan, longest)))


def margin(mechanism: Mechanism, rows: int) -> float:
    """Half the width of the 95% interval for the support of a rare item."""
    return Z_95 * math.sqrt(mechanism.variance(truth=0) / rows)


def too_noisy(mechanism: Mechanism, rows: int) -> bool:
    """Whether an item's interval would be wider than 0 to 100%."""
    return margin(mechanism, max(rows, _FEWEST_ROWS_JUDGED)) >= 0.5


def check_has_items(baskets: Baskets) -> None:
    if not len(baskets.holders):
        raise InputError("There are no items to release.")


def _check_releasable(mechanism: Mechanism, rows: int) -> None:
    if not mechanism.keep:
        raise ParameterError(
            "These settings never keep a cell's true value, so nothing could be estimated from "
            "the release. Raise p1 or epsilon."
        )
    if mechanism.is_clear:
        raise ParameterError(
            "These settings add no noise, so the release would be the true data and ε is "
            "infinite. Choose an epsilon, or raise p2 and p3 above 0."
        )
    if math.isinf(mechanism.epsilon):
        shown, share = (0, "p2") if mechanism.force_one else (1, "p3")
        raise ParameterError(
            f"These settings never set a cell to {shown}, so every {shown} in the release would "
            f"be true and ε is infinite. Raise {share} above 0."
        )
    if too_noisy(mechanism, rows):
        raise ParameterError(
            f"With {rows:,} rows and this much noise, an item's interval is wider than 0 to 100%, "
            "so nothing could be estimated from the release. Raise p1 or epsilon."
        )


def _cut(plan: Plan, longest: int) -> str:
    lengths = row_lengths(plan.baskets, plan.items[plan.items != NONE])
    promise = f"A whole session has ε = {plan.row_epsilon:,.4g}."
    if lengths.max() <= longest:
        return f"No session has more than {counted(longest, 'item')}, so none is cut. {promise}"
    shortened = float(np.mean(lengths > longest))
    lost = np.maximum(lengths - longest, 0).sum() / lengths.sum()
    return (
        f"Sessions are cut to {counted(longest, 'item')}, chosen at random. That shortens "
        f"{percent(shortened)} of them and drops {percent(lost)} of the 1s, so "
        "supports are biased downwards, those of longer itemsets most. Intervals do not allow for "
        f"that and the file does not record it, so tell whoever mines it. {promise}"
    )


def common_items(baskets: Baskets, min_visitors: int) -> tuple[Ints, tuple[str, ...]]:
    """The items that enough visitors have to be named, and a notice of the rest."""
    items = np.flatnonzero(baskets.visitors >= min_visitors)
    if not len(items):
        raise InputError(
            f"No item has {min_visitors:,} visitors or more, and a release leaves out rarer ones "
            f"because a name alone can identify someone. The most is {baskets.visitors.max():,}. "
            f"If the names are public, list them as {ITEMS.name} or set {MIN_VISITORS.name} to 1."
        )
    rare = np.count_nonzero(baskets.counts) - len(items)
    notice = (
        f"Items with fewer than {min_visitors:,} visitors are left out, because a name alone can "
        f"identify someone: {rare:,} of {rare + len(items):,}."
    )
    return items, (notice,) if rare else ()


def _listed_items(baskets: Baskets, names: tuple[str, ...]) -> tuple[Ints, tuple[str, ...]]:
    if not names:
        raise ParameterError("The public item list is empty.")
    if unfit := [name for name in names if public_name(name) != name]:
        raise ParameterError(
            f"A release holds no query strings, but the item list has “{unfit[0]}”. "
            f"List “{public_name(unfit[0])}” instead."
        )
    items = np.array([baskets.index.get(name, NONE) for name in names])
    notices = []
    if others := np.count_nonzero(baskets.counts) - np.count_nonzero(items != NONE):
        notices.append(f"Items that are not on the public list are left out: {others:,}.")
    if absent := [name for name in names if name not in baskets.index]:
        notices.append(
            f"Listed items that no session holds get a column of noise alone: {len(absent):,} of "
            f"{len(names):,} ({listing(absent, 3)})."
        )
    return items, tuple(notices)
