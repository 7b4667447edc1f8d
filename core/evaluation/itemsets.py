"""Itemsets and rules mined under noise, held against the true baskets."""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Floats, Ints, places_among
from veilflow.core.errors import InputError
from veilflow.core.progress import report
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.itemsets import NONE, Itemsets
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release
from veilflow.core.rules.rules import Rules

_STEP_ITEMSETS = 4_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Score:
    """How well mined itemsets match the truly frequent ones.

    `missed` are rows of `truth`; `invented` are rows of the mined itemsets, and `true_support`
    has a value for each of those itemsets. `support_error` is the mean absolute error of the
    supports shown. With nothing mined precision is 1, and with nothing to find recall is 1.
    `complete` is false if a limit cut either side, and the figures then describe the cut lists.
    """

    precision: float
    recall: float
    f1: float
    support_error: float
    true_support: Floats
    truth: Itemsets
    missed: Ints
    invented: Ints
    complete: bool


def true_supports(itemsets: Itemsets, baskets: Baskets, rows: Ints | None = None) -> Floats:
    """The share of the baskets that hold each of the given itemsets, or of all."""
    rows = np.arange(len(itemsets)) if rows is None else rows
    return _true_counts(itemsets, baskets, rows) / baskets.rows


def true_confidences(rules: Rules, baskets: Baskets, rows: Ints | None = None) -> Floats:
    """The true confidence of the given rules, or of all. NaN where no basket holds the "if"."""
    sides = np.stack([rules.whole, rules.antecedent])[:, slice(None) if rows is None else rows]
    needed, places = np.unique(sides, return_inverse=True)
    whole, antecedent = _true_counts(rules.itemsets, baskets, needed)[places.reshape(sides.shape)]
    unknown = np.full(len(whole), np.nan)
    confidences: Floats = np.divide(whole, antecedent, out=unknown, where=antecedent > 0)
    return confidences


def true_itemsets(itemsets: Itemsets, baskets: Baskets) -> Itemsets:
    """What the same settings find with no noise."""
    settings = {name: itemsets.settings[name] for name in ("support", "max_length", "limit")}
    return mine_itemsets(Release.clear(baskets), **settings)


def score_itemsets(itemsets: Itemsets, baskets: Baskets, *, truth: Itemsets | None = None) -> Score:
    """Compare with the truth. Pass an earlier score's `truth` while the thresholds stand."""
    if truth is None:
        truth = true_itemsets(itemsets, baskets)
    match = _matches(itemsets, truth, baskets)
    found, unmatched = np.flatnonzero(match >= 0), np.flatnonzero(match < 0)
    true_support = np.empty(len(itemsets))
    true_support[found] = truth.support[match[found]]
    true_support[unmatched] = _true_counts(itemsets, baskets, unmatched) / baskets.rows
    invented = np.flatnonzero(true_support < itemsets.settings["support"])
    precision = 1 - len(invented) / max(len(itemsets), 1)
    recall = len(found) / len(truth) if len(truth) else 1.0
    return Score(
        precision=precision,
        recall=recall,
        f1=2 * precision * recall / (precision + recall) if precision + recall else 0.0,
        support_error=float(np.abs(itemsets.support - true_support).sum()) / max(len(itemsets), 1),
        true_support=true_support,
        truth=truth,
        missed=np.flatnonzero(np.bincount(match[found], minlength=len(truth)) == 0),
        invented=invented,
        complete=itemsets.complete and truth.complete,
    )


def _matches(itemsets: Itemsets, truth: Itemsets, baskets: Baskets) -> Ints:
    """The row of `truth` that has the same items as each itemset, or NONE."""
    tables = [_in_baskets(each, each.members, baskets) for each in (truth, itemsets)]
    both = np.full((len(truth) + len(itemsets), max(t.shape[1] for t in tables)), NONE, np.int32)
    for table, part in zip(tables, np.split(both, [len(truth)]), strict=True):
        part[:, : table.shape[1]] = table
    return places_among(both[: len(truth)], both[len(truth) :])


def _in_baskets(itemsets: Itemsets, members: Ints, baskets: Baskets) -> Ints:
    """The members as items of the baskets: rising, and padded with NONE."""
    if itemsets.names is baskets.names:
        return members
    items = np.full(len(itemsets.names) + 1, NONE, dtype=np.int32)
    used = np.flatnonzero(np.bincount(members[members != NONE]))
    try:
        items[used] = [baskets.index[itemsets.names[item]] for item in used.tolist()]
    except KeyError as error:
        raise InputError(f"The true data has no item {error}.") from None
    # Without a sign, NONE is the largest number.
    return np.sort(items[members].view(np.uint32), axis=1).view(np.int32)


def _true_counts(itemsets: Itemsets, baskets: Baskets, rows: Ints) -> Ints:
    counts = np.zeros(len(rows), dtype=np.int64)
    members, lengths = (
        _in_baskets(itemsets, itemsets.members[rows], baskets),
        itemsets.lengths[rows],
    )
    done = 0
    for length in np.unique(lengths).tolist():
        alike = np.flatnonzero(lengths == length)
        for part in np.array_split(alike, -(-len(alike) // _STEP_ITEMSETS)):
            report("Counting the true supports", done / len(rows))
            counts[part] = baskets.count(members[part, :length])
            done += len(part)
    return counts
