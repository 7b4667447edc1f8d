"""Try a mechanism on one's own data: randomise, mine, and hold the result against the truth."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from veilflow.core.analysis.rules import baskets_of, mine_rules
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.itemsets import Score, score_itemsets
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release, preview
from veilflow.core.rules.rules import Rules

_QUICK_ITEMSETS = 1_000


@dataclass(frozen=True, eq=False)
class Trial:
    """`truth` and `score` are None for data that is a release already."""

    release: Release
    rules: Rules
    truth: Baskets | None = None
    score: Score | None = None


def try_mechanism(data: Dataset, mechanism: Mechanism, **thresholds: Any) -> Trial:
    """The noise is seeded, so that only the settings change the result. It is no release.

    The last trial is kept with the data, as filtering, sorting and paging all ask for it again.
    """
    last: dict[str, Trial] = data.derive("last trial", dict)
    asked = repr((mechanism, thresholds))
    if (trial := last.get(asked)) is None:
        trial = _run(data, mechanism, thresholds)
        last.clear()
        last[asked] = trial
    return trial


def _run(data: Dataset, mechanism: Mechanism, thresholds: dict[str, Any]) -> Trial:
    if data.release is not None:
        return Trial(data.release, mine_rules(data, **thresholds))
    baskets = baskets_of(data)
    release = preview(baskets, mechanism)
    release = replace(release, notices=(*data.notices, *release.notices))
    rules = mine_rules(release, **thresholds)
    score = score_itemsets(rules.itemsets, baskets, truth=_truth(data, rules.itemsets.settings))
    return Trial(release, rules, baskets, score)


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
    # A support that has fallen once will fall again, so mine ahead of it while that is cheap.
    ahead = truth is not None and truth.complete and len(truth) < _QUICK_ITEMSETS
    clear = Release.clear(baskets_of(data))
    truth = mine_itemsets(clear, support=support / 4 if ahead else support, **limits)
    if ahead and not truth.complete:
        truth = mine_itemsets(clear, support=support, **limits)
    kept.clear()
    kept[str(limits)] = truth
    return truth.down_to(support)
