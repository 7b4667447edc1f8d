"""The settings at which new data shows rules worth reading, and what noise would ask of it."""

from decimal import ROUND_CEILING, Context

import numpy as np

from veilflow.core.analysis.rules import baskets_of
from veilflow.core.dataset import Dataset
from veilflow.core.rules.condensed import redundant
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.plan import margin
from veilflow.core.rules.release import Release, preview
from veilflow.core.rules.rules import Rules, mine_rules

_SUPPORTS = [n / 10_000 for n in (9000, 7000, 5000, 4000, 3000, 2000, 1500, 1000, 700, 500, 300)]
_SUPPORTS += [n / 10_000 for n in (200, 150, 100, 70, 50, 30, 20, 10, 5, 2)]
_CONFIDENCES = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05)
FEWEST_RULES, ENOUGH_RULES, MOST_RULES = 10, 30, 500
_MOST_ITEMSETS = 2_000
# A rule below this lift says little more than that its "then" is common.
_TELLING_LIFT = 1.2


def first_settings(data: Dataset) -> tuple[dict[str, object], bool]:
    """Thresholds and filters, and whether they give rules under the default noise.

    Where they do not, they are chosen for the clear data.
    """
    if data.release is not None:
        return _search(data.release)[0], True
    baskets = baskets_of(data)
    if not len(baskets.holders):
        return {}, False
    settings, found = _search(preview(baskets, Mechanism.srrcr()))
    if found >= FEWEST_RULES:
        return settings, True
    clear_settings, clear_found = _search(Release.clear(baskets))
    return (settings, True) if found >= max(clear_found, 1) else (clear_settings, False)


def rows_needed(mechanism: Mechanism, support: float) -> int:
    """The rows at which an item's margin is half the support, to two digits."""
    rows = mechanism.rows_needed(margin=support / 2, length=1, frequency=0)
    return int(Context(2, ROUND_CEILING).create_decimal(rows))


def epsilon_needed(rows: int, support: float) -> float | None:
    """The least ε, in steps of a half, at which these rows are enough."""
    steps = (half / 2 for half in range(1, 41))
    return next((e for e in steps if rows_needed(Mechanism.for_epsilon(e), support) <= rows), None)


def _search(release: Release) -> tuple[dict[str, object], int]:
    """Lower the support until enough rules tell something, noise takes over, or they flood in."""
    fewest_rows = int(np.clip(release.rows // 20, min(2, release.rows // 2), 5))
    floor = 1.5 * margin(release.mechanism, release.rows)
    ladder = [s for s in _SUPPORTS if s >= floor and s * release.rows > fewest_rows - 1]
    best = None
    for support in ladder or _SUPPORTS[2:3]:
        itemsets = mine_itemsets(release, support=support, limit=_MOST_ITEMSETS)
        rules = mine_rules(itemsets, confidence=_CONFIDENCES[-1], limit=10 * _MOST_ITEMSETS)
        if best is not None and len(best) and not rules.complete:
            break
        if best is None or len(rules) > len(best) or not len(best):
            best = rules
        if not rules.complete or _telling(rules, _CONFIDENCES[0]) >= ENOUGH_RULES:
            break
    assert best is not None
    wanted = min(ENOUGH_RULES, _telling(best, 0))
    confidence = next(
        share
        for share in _CONFIDENCES
        if share == _CONFIDENCES[-1]
        or (_telling(best, share) >= wanted and (best.confidence >= share).any())
    )
    settings: dict[str, object] = {"support": best.settings["support"], "confidence": confidence}
    listed = best.confidence >= confidence
    if listed.sum() > MOST_RULES:
        settings["redundant"] = "hide"
        listed &= ~redundant(best)
    if listed.sum() > MOST_RULES and wanted:
        settings["min_lift"] = _TELLING_LIFT
    if not best.complete:
        settings["max_length"] = 2
    return settings, _telling(best, confidence)


def _telling(rules: Rules, confidence: float) -> int:
    return int(np.count_nonzero((rules.confidence >= confidence) & (rules.lift >= _TELLING_LIFT)))
