"""Association rules from frequent itemsets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.ordering import stable_order
from veilflow.core.progress import report
from veilflow.core.results import Result, plain
from veilflow.core.rules import notices
from veilflow.core.rules.estimator import ratio_interval, rule_covariances
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.parameters import CONFIDENCE, LIMIT

# The most ways of splitting itemsets into "if" and "then" that one search tries.
MAX_SPLITS = 50_000_000
BATCH_SPLITS = 1 << 17


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules(Result):
    """Rules by falling leverage, then confidence: those that explain the most rows come first.

    `antecedent` (if), `consequent` (then) and their union `whole` are rows of `itemsets`. The
    notices include those of the itemsets.
    """

    itemsets: Itemsets
    whole: Ints
    antecedent: Ints
    consequent: Ints
    confidence: Floats
    confidence_low: Floats
    confidence_high: Floats
    leverage: Floats

    def __len__(self) -> int:
        return len(self.whole)

    @property
    def support(self) -> Floats:
        return self.itemsets.support[self.whole]

    @property
    def low(self) -> Floats:
        return self.itemsets.low[self.whole]

    @property
    def high(self) -> Floats:
        return self.itemsets.high[self.whole]

    @property
    def lift(self) -> Floats:
        return self.confidence / self.itemsets.support[self.consequent]

    @property
    def conviction(self) -> Floats:
        """Infinite for a rule that never fails."""
        expected, failing = 1 - self.itemsets.support[self.consequent], 1 - self.confidence
        conviction = np.full(len(self), np.inf)
        np.divide(expected, failing, out=conviction, where=failing > 0)
        return conviction

    @property
    def length(self) -> Ints:
        return self.itemsets.lengths[self.whole]

    @property
    def raw_support(self) -> Floats:
        return self.itemsets.raw_support[self.whole]

    def take(self, rows: Ints) -> "Rules":
        each = ["whole", "antecedent", "consequent", "leverage"]
        each += ["confidence", "confidence_low", "confidence_high"]
        taken: dict[str, Any] = {name: getattr(self, name)[rows] for name in each}
        return replace(self, **taken)

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        page, whole = self.take(rows), self.itemsets.take(self.whole[rows])
        numbers = ("confidence", "confidence_low", "confidence_high", "lift", "leverage")
        return {
            "if": self.itemsets.items(self.antecedent[rows]),
            "then": self.itemsets.items(self.consequent[rows]),
            **{name: plain(getattr(whole, name)) for name in ("support", "low", "high")},
            **{name: plain(getattr(page, name)) for name in (*numbers, "conviction")},
            "status": self.itemsets.statuses(self.whole[rows]),
            "count": self.itemsets.whole_counts(self.whole[rows]),
            "raw_support": plain(whole.raw_support),
        }

    def to_dict(self) -> dict[str, Any]:
        return {**self.itemsets.to_dict(), **self.header(), "rules": self.records()}


def mine_rules(
    itemsets: Itemsets, *, confidence: object = CONFIDENCE.default, limit: object = LIMIT.default
) -> Rules:
    """Every split of an itemset into "if" and "then" that reaches `confidence`.

    Shorter and better supported itemsets are split first when a limit cuts in.
    """
    least, room = CONFIDENCE.check(confidence), LIMIT.check(limit)
    # The last place stands for the empty set, which every row holds.
    count = np.append(itemsets.count, itemsets.rows)
    triples: list[Ints] = [np.zeros((3, 0), dtype=np.int32)]
    covariances = [np.zeros(0)]
    found, tried, best, cut = 0, 0, 0.0, None
    for length, subsets in subset_tables(itemsets, "Finding rules"):
        tried += subsets.size
        if tried > MAX_SPLITS:
            cut = notices.rule_limit(None, length)
            break
        counts = count[subsets]
        ratios = counts[:, -1:] / counts[:, 1:-1]
        best = max(best, float(ratios.max()))
        row, mask = np.nonzero(ratios >= least)
        mask += 1
        triples.append(np.stack([subsets[row, -1], subsets[row, mask], subsets[row, -1 - mask]]))
        if not itemsets.mechanism.is_clear:
            covariances.append(rule_covariances(counts, itemsets.mechanism)[row, mask])
        found += len(row)
        if found > room:
            cut = notices.rule_limit(room, length)
            break

    whole, antecedent, consequent = np.concatenate(triples, axis=1)[:, :room]
    ratio = low = high = np.minimum(count[whole] / count[antecedent], 1)
    if not itemsets.mechanism.is_clear:
        variance, covariance = itemsets.variance, np.concatenate(covariances)[:room]
        low, high = ratio_interval(
            count[whole], count[antecedent], variance[whole], variance[antecedent], covariance
        )
    support = itemsets.support
    leverage = support[whole] - support[antecedent] * support[consequent]
    order = stable_order(whole * np.int64(len(count)) + antecedent)
    order = order[np.lexsort((-ratio[order], -leverage[order]))]
    remark = cut or (None if found else _why_empty(itemsets, least, best))
    return Rules(
        settings={**itemsets.settings, "confidence": least, "rule_limit": room},
        complete=itemsets.complete and not cut,
        notices=(*itemsets.notices, *filter(None, [remark])),
        itemsets=itemsets,
        whole=whole[order],
        antecedent=antecedent[order],
        consequent=consequent[order],
        confidence=ratio[order],
        confidence_low=low[order],
        confidence_high=high[order],
        leverage=leverage[order],
    )


def subset_tables(itemsets: Itemsets, work: str) -> Iterator[tuple[int, Ints]]:
    """Batches of itemsets of one length, each with the rows of all its subsets by bit mask."""
    done, total = 0, min(np.exp2(itemsets.lengths).sum(), MAX_SPLITS)
    for length in range(2, itemsets.members.shape[1] + 1):
        rows = np.flatnonzero(itemsets.lengths == length).astype(np.int32)
        step = max(1, BATCH_SPLITS >> length)
        for start in range(0, len(rows), step):
            table = rows[start : start + step, None]
            # Dropping members from the last to the first leaves the earlier ones in their places.
            for member in reversed(range(length)):
                table = np.hstack([itemsets.subsets[table, member], table])
            yield length, table
            done += table.size
            report(work, min(done / total, 1))


def _why_empty(itemsets: Itemsets, confidence: float, best: float) -> str | None:
    if best:
        return notices.no_rules(confidence, best)
    if itemsets.settings["max_length"] == 1:
        return "A rule needs two items, and the maximum length is 1."
    if len(itemsets) and itemsets.complete:
        noisy = not itemsets.mechanism.is_clear
        return notices.no_pairs(itemsets.settings["support"], itemsets.best_pair, noisy=noisy)
    return None
