"""The mined rules or itemsets as an HTML table."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import joined, tag
from veilflow.components.pages import Request
from veilflow.components.tables import ROWS_ON_A_PAGE, pager, sort_button
from veilflow.core.arrays import Ints
from veilflow.core.evaluation.itemsets import true_confidences, true_supports
from veilflow.core.evaluation.trial import Trial
from veilflow.core.results import interval, percent
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.itemsets import NONE, Itemsets
from veilflow.core.rules.rules import Rules

Listed = Rules | Itemsets
_UNDECIDED = "The noise leaves it open whether this reaches the minimum support."
_SUPPORT = "The share of sessions with all the items. Under noise, also its 95% interval."
_LIFT = "How many times more often than by chance the items go together."
_RULE_HEADS = {
    "support": ("Support", _SUPPORT),
    "confidence": ("Confidence", "Of the sessions with the “if”, the share with the “then”."),
    "lift": ("Lift", _LIFT),
    "leverage": ("Leverage", "The share of sessions that the rule explains beyond chance."),
    "conviction": ("Conviction", "How many times more often the rule would fail by chance."),
}
_ITEMSET_HEADS = {
    "support": ("Support", _SUPPORT),
    "lift": ("Lift", _LIFT),
    "length": ("Items", "The number of items."),
    "raw_support": ("Uncorrected", "What counting the noisy table as it stands would give."),
}


def listing(request: Request, trial: Trial, listed: Listed) -> Markup:
    if not len(listed):
        return Markup()
    rows = page_of(listed, int(request.settings["first"]))
    truth = None if trial.release.mechanism.is_clear else trial.truth
    if isinstance(listed, Rules):
        heads, lines = _RULE_HEADS, _rule_cells(listed, rows, truth)
    else:
        heads, lines = _ITEMSET_HEADS, _itemset_cells(listed, rows, truth)
    head = (
        tag("th", sort_button(request, label, key), title=hint)
        for key, (label, hint) in heads.items()
    )
    body = (
        tag("tr", *(tag("td", cell) for cell in cells), data_pick=key, data_place=row, tabindex=0)
        for row, key, cells in zip(rows.tolist(), keys_of(listed, rows), lines, strict=True)
    )
    kind = f"table.listing.of-{request.settings['list']}"
    table = tag(kind, tag("thead", tag("tr", *head)), tag("tbody", *body))
    return joined([table, pager(request, len(listed))])


def page_of(listed: Listed, first: int) -> Ints:
    return np.arange(first, min(first + ROWS_ON_A_PAGE, len(listed)))


def sides_of(listed: Listed, rows: Ints) -> list[list[tuple[int, ...]]]:
    """The items of each row's "if" and of its "then", or of an itemset's only side."""
    if isinstance(listed, Rules):
        tables = [listed.itemsets.members[s[rows]] for s in (listed.antecedent, listed.consequent)]
    else:
        tables = [listed.members[rows]]
    return [[tuple(i for i in row if i != NONE) for row in table.tolist()] for table in tables]


def keys_of(listed: Listed, rows: Ints) -> list[str]:
    """What a row is known by in every view, whatever the thresholds and the order."""
    each = zip(*sides_of(listed, rows), strict=True)
    return ["-".join(".".join(map(str, side)) for side in sides) for sides in each]


def _rule_cells(rules: Rules, rows: Ints, truth: Baskets | None) -> Iterator[list[str]]:
    supports = confidences = np.full(len(rows), np.nan)
    if truth:
        supports = true_supports(rules.itemsets, truth, rules.whole[rows])
        confidences = true_confidences(rules, truth, rows)
    for row, support, confidence in zip(rules.records(rows), supports, confidences, strict=True):
        yield [
            joined([_items(row["if"]), tag("span.then", "→ "), _items(row["then"]), _status(row)]),
            _estimate(row["support"], row["low"], row["high"], support),
            _estimate(row["confidence"], row["confidence_low"], row["confidence_high"], confidence),
            f"{row['lift']:.2f}",
            f"{row['leverage']:.2%}",
            "∞" if row["conviction"] is None else f"{row['conviction']:.2f}",
        ]


def _itemset_cells(itemsets: Itemsets, rows: Ints, truth: Baskets | None) -> Iterator[list[str]]:
    supports = true_supports(itemsets, truth, rows) if truth else np.full(len(rows), np.nan)
    for row, support in zip(itemsets.records(rows), supports, strict=True):
        yield [
            joined([_items(row["items"]), _status(row)]),
            _estimate(row["support"], row["low"], row["high"], support),
            f"{row['lift']:.2f}",
            str(len(row["items"])),
            percent(row["raw_support"]),
        ]


def _items(names: list[str]) -> Markup:
    return joined(tag("span.item", name) for name in names)


def _status(row: Mapping[str, Any]) -> Markup | None:
    return None if row["status"] == "frequent" else tag("span.badge", "undecided", title=_UNDECIDED)


def _estimate(value: float, low: float, high: float, truth: float) -> Markup:
    true = None if math.isnan(truth) else tag("small.truth", f"true {percent(truth)}")
    range_ = tag("small", interval(low, high).removesuffix("%")) if low < high else None
    return joined([tag("b", percent(value)), range_, true])
