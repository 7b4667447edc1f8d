"""Closed and maximal itemsets, and redundant rules. Under noise, "equal" means not told apart."""

import numpy as np

from veilflow.core.arrays import Bools
from veilflow.core.errors import LimitError
from veilflow.core.progress import report
from veilflow.core.results import Z_95
from veilflow.core.rules.estimator import rule_covariances
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.rules import BATCH_SPLITS, MAX_SPLITS, Rules, subset_tables


def maximal(itemsets: Itemsets) -> Bools:
    """Those that no listed itemset extends."""
    unextended = np.ones(len(itemsets) + 1, dtype=np.bool_)
    unextended[itemsets.subsets] = False
    return unextended[:-1]


def closed(itemsets: Itemsets) -> Bools:
    """Those that lose rows to each listed extension: under noise, more than its 95% margin."""
    count, variance = np.append(itemsets.count, itemsets.rows), itemsets.variance
    kept = np.ones(len(count), dtype=np.bool_)
    if itemsets.mechanism.is_clear:
        kept[itemsets.subsets[count[itemsets.subsets] == itemsets.count[:, None]]] = False
        return kept[:-1]
    _check_work(np.exp2(itemsets.lengths).sum(), "closed itemsets")
    for length, subsets in subset_tables(itemsets, "Finding closed itemsets"):
        all_but_one = -1 - (1 << np.arange(length))
        whole, shorter = subsets[:, -1:], subsets[:, all_but_one]
        covariance = rule_covariances(count[subsets], itemsets.mechanism)[:, all_but_one]
        spread = np.sqrt(np.maximum(variance[shorter] + variance[whole] - 2 * covariance, 0))
        kept[shorter[count[shorter] - count[whole] <= Z_95 * spread]] = False
    return kept[:-1]


def redundant(rules: Rules) -> Bools:
    """Whether only some of a rule's "if" items predict its "then" as well.

    Under noise it is enough that their confidence reaches the low end of the rule's interval.
    """
    itemsets = rules.itemsets
    lengths = itemsets.lengths[rules.antecedent]
    done, total = 0, np.exp2(lengths).sum()
    _check_work(total, "redundant rules")
    beaten = np.zeros(len(rules), dtype=np.bool_)
    for length in np.unique(lengths[lengths > 1]).tolist():
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, 1 + (len(alike) << length) // BATCH_SPLITS):
            sides, wholes = rules.antecedent[rows, None], rules.whole[rows, None]
            members, among = itemsets.members[sides[:, 0]], itemsets.members[wholes[:, 0]]
            for member in reversed(range(length)):
                place = (among == members[:, member, None]).argmax(axis=1)[:, None]
                sides = np.hstack([itemsets.subsets[sides, member], sides])
                wholes = np.hstack([itemsets.subsets[wholes, place], wholes])
            simpler = itemsets.count[wholes[:, 1:-1]] / itemsets.count[sides[:, 1:-1]]
            beaten[rows] = simpler.max(axis=1) >= rules.confidence_low[rows]
            done += sides.size
            report("Finding redundant rules", done / total)
    return beaten


def _check_work(subsets: float, wanted: str) -> None:
    if subsets > MAX_SPLITS:
        raise LimitError(
            f"Finding the {wanted} here takes more than {MAX_SPLITS:,} comparisons, which is the "
            "limit. Raise the support or set a maximum length."
        )
