"""The mined rules or itemsets as an HTML table."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import joined, tag
from veilflow.components.pages import Request
from veilflow.components.tables import page_rows, pager, sort_button, table
from veilflow.core.evaluation.itemsets import true_confidences
from veilflow.core.evaluation.trial import Trial
from veilflow.core.results import interval, percent

_UNDECIDED = "The noise leaves it open whether this reaches the minimum support."


def rules_table(request: Request, trial: Trial) -> Markup:
    rules, sorts = trial.rules, {"support": "Support", "confidence": "Confidence", "lift": "Lift"}
    rows = page_rows(request, len(rules), {key: partial(getattr, rules, key) for key in sorts})
    supports = confidences = np.full(len(rows), np.nan)
    if trial.truth and trial.score and not trial.release.mechanism.is_clear:
        supports = trial.score.true_support[rules.whole[rows]]
        confidences = true_confidences(rules, trial.truth, rows)
    lines = (
        [
            joined([_items(row["if"]), tag("span.then", "→ "), _items(row["then"]), _status(row)]),
            _estimate(row["support"], row["low"], row["high"], support),
            _estimate(row["confidence"], row["confidence_low"], row["confidence_high"], confidence),
            f"{row['lift']:.2f}",
        ]
        for row, support, confidence in zip(rules.records(rows), supports, confidences, strict=True)
    )
    return _table(request, "If → then", sorts, lines, len(rules))


def itemsets_table(request: Request, trial: Trial) -> Markup:
    itemsets = trial.rules.itemsets
    sorts = {"support": "Support", "count": "Rows", "raw_support": "Uncorrected"}
    rows = page_rows(
        request, len(itemsets), {key: partial(getattr, itemsets, key) for key in sorts}
    )
    supports = np.full(len(rows), np.nan)
    if trial.score and not trial.release.mechanism.is_clear:
        supports = trial.score.true_support[rows]
    lines = (
        [
            joined([_items(row["items"]), _status(row)]),
            _estimate(row["support"], row["low"], row["high"], support),
            f"{row['count']:,}",
            percent(row["raw_support"]),
        ]
        for row, support in zip(itemsets.records(rows), supports, strict=True)
    )
    return _table(request, "Items", sorts, lines, len(itemsets))


def _table(
    request: Request, subject: str, sorts: Mapping[str, str], lines: Iterable[list[str]], size: int
) -> Markup:
    if not size:
        return Markup()
    heads = [subject, *(sort_button(request, label, key) for key, label in sorts.items())]
    return joined([table(heads, lines), pager(request, size)])


def _items(names: list[str]) -> Markup:
    return joined(tag("span.item", name) for name in names)


def _status(row: Mapping[str, Any]) -> Markup | None:
    return None if row["status"] == "frequent" else tag("span.badge", "undecided", title=_UNDECIDED)


def _estimate(value: float, low: float, high: float, truth: float) -> Markup:
    true = None if math.isnan(truth) else tag("small.truth", f"true {percent(truth)}")
    range_ = tag("small", interval(low, high)) if low < high else None
    return joined([tag("b", percent(value)), tag("div", range_, true)])
