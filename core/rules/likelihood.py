"""Maximum-likelihood supports: the point that EM converges to, for each itemset on its own.

The unbiased estimate lets the share of rows with some pattern of an itemset's items be negative.
Forbidding that lowers the error under heavy noise, at the price of a bias. Null reads as 0.
"""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from veilflow.core import progress
from veilflow.core.arrays import Floats, Ints
from veilflow.core.errors import LimitError, ParameterError
from veilflow.core.results import counted
from veilflow.core.rules.bits import count_ones, words_for
from veilflow.core.rules.itemsets import NONE, Itemsets
from veilflow.core.rules.release import Release

MAX_EM_LENGTH = 7
# In steps of 64 rows, as the miner counts. A pattern's share of the solving is in the same unit.
MAX_EM_WORK = 2_000_000_000
_SOLVING_WORK = 150
_BATCH_WORDS = 1 << 18
_ROUNDS = 40


def em_supports(release: Release, members: Ints) -> Floats:
    """The most likely support of each itemset, for itemsets of one length."""
    return np.minimum(_supports(release, members, constrained=True), 1)


def unbiased_supports(release: Release, members: Ints) -> Floats:
    """The miner's estimate before it is clipped, for any itemsets of one length."""
    return _supports(release, members, constrained=False)


def _supports(release: Release, members: Ints, *, constrained: bool) -> Floats:
    mechanism, length = release.mechanism, members.shape[1]
    if not mechanism.keep:
        raise ParameterError("These settings never keep a cell's true value. Raise p1 or epsilon.")
    _check_work(np.full(len(members), length), release.rows)
    ones = np.array([mechanism.chance(1, truth=truth) for truth in (0, 1)])
    channel = reduce(np.kron, [np.array([1 - ones, ones])] * length)
    inverse = np.linalg.inv(channel)
    supports = np.empty(len(members))
    step = max(1, _BATCH_WORDS // (words_for(release.rows) + 4**length))
    for start in range(0, len(members), step):
        progress.report("Estimating supports", start / len(members))
        shown = _patterns(release, members[start : start + step]) / release.rows
        shares = shown @ inverse.T
        # With no negative share, the unbiased estimate is the most likely one already.
        impossible = (shares < 0).any(axis=1)
        if constrained and impossible.any():
            shares[impossible] = _most_likely(shown[impossible], channel)
        supports[start : start + step] = shares[:, -1]
    return supports


def with_em(itemsets: Itemsets, release: Release) -> Itemsets:
    """Itemsets mined from the release, with EM's supports, less those that then fall short.

    `count`, `variance`, the intervals and the status stay those of the unbiased estimate. Few
    supports move: the miner leaves out the itemsets whose noise is heavy enough for EM to help.
    """
    if release.mechanism.is_clear:
        return itemsets
    _check_work(itemsets.lengths, release.rows)
    # The last place stands for the empty set.
    support = np.ones(len(itemsets) + 1)
    for length in np.unique(itemsets.lengths).tolist():
        rows = np.flatnonzero(itemsets.lengths == length)
        likeliest = em_supports(release, itemsets.members[rows, :length])
        support[rows] = np.minimum(likeliest, support[itemsets.subsets[rows]].min(axis=1))
    order = np.lexsort((*itemsets.members.T[::-1], itemsets.lengths, -support[:-1]))
    order = order[support[order] >= itemsets.settings["support"]]
    moved_to = np.full(len(support), NONE, dtype=np.int32)
    moved_to[order] = np.arange(len(order))
    singles = order[itemsets.lengths[order] == 1]
    item_support = np.ones_like(itemsets.item_support)
    item_support[itemsets.members[singles, 0]] = support[singles]
    notice = "Supports are EM estimates, which are biased. Intervals are the unbiased estimate's."
    if dropped := len(itemsets) - len(order):
        notice += f" EM puts {counted(dropped, 'itemset')} below the support."
    settings: dict[str, Any] = {**itemsets.settings, "estimate": "em"}
    return replace(
        itemsets.take(order),
        subsets=moved_to[itemsets.subsets[order]],
        support=support[order],
        item_support=item_support,
        settings=settings,
        notices=(*itemsets.notices, notice),
    )


def _check_work(lengths: Ints, rows: int) -> None:
    patterns = np.exp2(lengths)
    if lengths.max(initial=0) > MAX_EM_LENGTH:
        raise LimitError(
            f"This estimate takes itemsets of up to {MAX_EM_LENGTH} items. Ask for no longer ones."
        )
    if (patterns * (words_for(rows) + _SOLVING_WORK * patterns)).sum() > MAX_EM_WORK:
        raise LimitError(
            f"EM for {len(lengths):,} itemsets is over the work limit. Raise the support or set a "
            "maximum length."
        )


def _patterns(release: Release, members: Ints) -> Floats:
    """The rows that show each pattern of 0s and 1s, the first member being the highest bit."""
    size = members.shape[1]
    columns = [release.cells.columns(member) for member in members.T]
    counts = np.full((len(members), 1 << size), float(release.rows))
    pending = [(place, 1 << size - 1 - place, columns[place]) for place in range(size)]
    while pending:
        last, subset, shared = pending.pop()
        counts[:, subset] = count_ones(shared)
        for place in range(last + 1, size):
            pending.append((place, subset | 1 << size - 1 - place, shared & columns[place]))
    # So far each count includes the patterns with more 1s.
    for place in range(size):
        halves = counts.reshape(len(counts), -1, 2, 1 << place)
        halves[:, :, 0] -= halves[:, :, 1]
    return counts


def _most_likely(shown: Floats, channel: Floats) -> Floats:
    """The true patterns' shares that best explain those `shown`, given the chances in `channel`.

    EM's own steps need millions of rounds under heavy noise. This takes primal-dual Newton steps
    on Σ shown · log(expected) − Σ shares, which has the same peak, where the shares add up to 1.
    """
    size = len(channel)
    shares, slack = np.full_like(shown, 1 / size), np.ones_like(shown)
    for _ in range(_ROUNDS):
        expected = shares @ channel.T
        barrier = np.maximum(0.2 * (shares * slack).mean(axis=1, keepdims=True), 1e-16) / shares
        curvature = channel.T * (shown / expected**2)[:, None] @ channel
        curvature[:, range(size), range(size)] += slack / shares
        slope = (shown / expected) @ channel - 1 + barrier
        move = np.linalg.solve(curvature, slope[..., None])[..., 0]
        slack_move = barrier - slack - slack / shares * move
        shrinking = np.maximum(-move / shares, -slack_move / slack).max(axis=1, keepdims=True)
        stride = 0.99 / np.maximum(shrinking, 0.99)
        shares, slack = shares + stride * move, slack + stride * slack_move
    return shares
