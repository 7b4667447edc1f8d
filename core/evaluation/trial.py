"""Try a mechanism on one's own data: randomise, mine, and hold the result against the truth."""

from dataclasses import dataclass, replace
from typing import Any

from veilflow.core.analysis.rules import baskets_of, mine_rules
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.itemsets import Score, score_itemsets
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import Release, preview
from veilflow.core.rules.rules import Rules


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
    # The true itemsets stay the same while only the noise changes.
    latest: dict[str, Itemsets] = data.derive("true itemsets", dict)
    asked = str([rules.settings[name] for name in ("support", "max_length", "limit")])
    score = score_itemsets(rules.itemsets, baskets, truth=latest.get(asked))
    latest.clear()
    latest[asked] = score.truth
    return Trial(release, rules, baskets, score)
