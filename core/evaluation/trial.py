"""Try a mechanism on one's own data: randomise, mine, and hold the result against the truth."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veilflow.core.analysis.rules import baskets_of, mine_itemsets
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.itemsets import Score, score_itemsets
from veilflow.core.results import counted
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import words_for
from veilflow.core.rules.counting import REMEMBERED_WORDS
from veilflow.core.rules.cutting import cutter
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import CONFIDENCE, MAX_ITEMS
from veilflow.core.rules.release import MAX_PREVIEW_CELLS, Cells, Release, preview
from veilflow.core.rules.rules import Rules, mine_rules


@dataclass(frozen=True, eq=False)
class Trial:
    """`truth` and `score` are None for data that is a release already."""

    release: Release
    rules: Rules
    truth: Baskets | None = None
    score: Score | None = None


def try_mechanism(
    data: Dataset,
    mechanism: Mechanism,
    *,
    confidence: object = CONFIDENCE.default,
    max_items: object = None,
    **thresholds: Any,
) -> Trial:
    """The noise is seeded, so that only the settings change the result. It is no release.

    The `thresholds` are those of `mine_itemsets`. The last trial is kept with the data: filtering,
    sorting and paging all ask for it again, and a slider changes only its later steps.
    """
    least, asked = CONFIDENCE.check(confidence), repr(thresholds)
    longest = None if max_items is None or mechanism.is_clear else MAX_ITEMS.check(max_items)
    last: dict[str, tuple[tuple[Mechanism, int | None], str, Trial]] = data.derive(
        "last trial", dict
    )
    tried, answered, trial = last.get("trial", (None, None, None))
    if trial is None or tried != (mechanism, longest):
        trial = _run(data, _release(data, mechanism, longest), least, thresholds)
    elif answered != asked:
        trial = _run(data, trial.release, least, thresholds)
    elif trial.rules.settings["confidence"] != least:
        trial = replace(trial, rules=_rules(trial.rules.itemsets, least))
    last["trial"] = (mechanism, longest), asked, trial
    return trial


def _release(data: Dataset, mechanism: Mechanism, longest: int | None) -> Release:
    if data.release is not None:
        release = data.release
    elif longest is None:
        release = preview(baskets_of(data), mechanism)
    else:
        cut = data.derive("cut baskets", lambda: cutter(baskets_of(data), seed=0))(longest)
        notice = f"Sessions are cut to {counted(longest, 'item')}, which biases supports downwards."
        release = preview(cut, mechanism)
        release = replace(release, longest=longest, notices=(*release.notices, notice))
    return replace(release, notices=(*data.notices, *release.notices))


def _run(data: Dataset, release: Release, confidence: float, thresholds: dict[str, Any]) -> Trial:
    itemsets = mine_itemsets(release, **thresholds)
    rules = _rules(itemsets, confidence)
    if data.release is not None:
        return Trial(release, rules)
    baskets = baskets_of(data)
    truth = itemsets if release.mechanism.is_clear else _truth(data, itemsets.settings)
    return Trial(release, rules, baskets, score_itemsets(itemsets, baskets, truth=truth))


def _rules(itemsets: Itemsets, confidence: float) -> Rules:
    return mine_rules(itemsets, confidence=confidence, limit=itemsets.settings["limit"])


def _truth(data: Dataset, settings: Mapping[str, Any]) -> Itemsets:
    """The true itemsets. Those mined for a lower support answer for every higher one."""
    support, limits = (
        settings["support"],
        {name: settings[name] for name in ("max_length", "limit")},
    )
    kept: dict[str, Itemsets] = data.derive("true itemsets", dict)
    truth = kept.get(str(limits))
    if truth is not None:
        mined_at = truth.settings["support"]
        if mined_at == support or (truth.complete and mined_at < support):
            return truth.down_to(support)
    clear = data.derive("clear release", lambda: _remembering(baskets_of(data)))
    truth = mine_itemsets(clear, support=support, **limits)
    if not truth.complete and len(truth) < limits["limit"] and isinstance(clear.cells, Cells):
        # It ran out of work, of which baskets need less.
        truth = mine_itemsets(Release.clear(baskets_of(data)), support=support, **limits)
    kept.clear()
    kept[str(limits)] = truth
    return truth


def _remembering(baskets: Baskets) -> Release:
    """A long and narrow table as packed cells, on which a lower support counts only what is new."""
    clear, items = Release.clear(baskets), len(baskets.names)
    if words_for(baskets.rows) < REMEMBERED_WORDS or items * baskets.rows > MAX_PREVIEW_CELLS:
        return clear
    ones = baskets.pack(np.arange(items))
    return replace(clear, cells=Cells(ones, np.broadcast_to(np.uint64(0), ones.shape)))
