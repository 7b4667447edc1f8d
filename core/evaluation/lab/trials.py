"""Put one method to work on the sessions, and have its result judged."""

import gc
from collections.abc import Callable
from functools import cached_property

from veilflow.core.analysis.private_counts import preview_counters
from veilflow.core.evaluation.lab.judges import ItemsetJudge, Judge, Verdict
from veilflow.core.evaluation.lab.methods import Option
from veilflow.core.evaluation.lab.sessions import released_baskets
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.cutting import cutter
from veilflow.core.rules.likelihood import with_em
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import preview


class Trials:
    """One draw of each option. Options that come to the same thing are tried once."""

    def __init__(self, judge: Judge, seed: int) -> None:
        self.seed, self._judge = seed, judge
        self._tried: dict[tuple[Mechanism, int | None, bool], Verdict] = {}

    def verdict(self, option: Option) -> Verdict:
        judge = self._judge
        if option.mechanism is not None:
            same = option.mechanism, option.max_items, option.uses_em
            if same not in self._tried:
                self._tried[same] = self._released(*same)
            return self._tried[same]
        if option.counters is None:
            return judge.of_truth()
        if not option.noisy:
            return judge.of_counters(judge.data, option.counters)
        if judge.data.network is not None:
            # The last fitted model is a cycle of few and large objects, which Python would leave.
            gc.collect()
        counted = preview_counters(judge.data, seed=self.seed, **option.settings)
        return judge.of_counters(counted, option.counters)

    def _released(self, mechanism: Mechanism, max_items: int | None, uses_em: bool) -> Verdict:
        judge = self._judge
        assert isinstance(judge, ItemsetJudge)
        baskets = released_baskets(judge.data) if max_items is None else self._cut(max_items)
        release = preview(baskets, mechanism, seed=self.seed)
        found = judge.mine(release)
        return judge.of_itemsets(with_em(found, release) if uses_em else found)

    @cached_property
    def _cut(self) -> Callable[[int], Baskets]:
        return cutter(released_baskets(self._judge.data), seed=self.seed)
