"""Which candidates of one length stay: those that reach the support and stand out from noise."""

import math
from collections.abc import Iterable

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.progress import report
from veilflow.core.rules.estimator import (
    LEAST_DISCOVERY,
    discovery_cutoff,
    estimate_counts,
    z_scores,
)
from veilflow.core.rules.levels import Candidates, Level
from veilflow.core.rules.notices import LevelTest
from veilflow.core.rules.release import Release

# Under noise it takes the whole level to know which stay, so this many more than fit are held.
_SPARE_ROOM = 500_000


def sift(
    batches: Iterable[Candidates], shorter_sums: Floats, release: Release, support: float, room: int
) -> tuple[Level, LevelTest] | None:
    """None if no candidates came. It stops early once it holds more than there is `room` for."""
    mechanism, rows, is_clear = release.mechanism, release.rows, release.mechanism.is_clear
    parts, scores, variances = [], [], []
    tested, reached, held, best, is_full = 0, 0, 0, 0.0, False
    for batch in batches:
        if is_clear:
            count = batch.shown.astype(np.float64)
            sums, variance = np.zeros((0, len(count))), np.zeros(len(count))
        else:
            sums = _subset_sums(batch, shorter_sums)
            count, variance = estimate_counts(sums.T, mechanism, rows)
        # Division rounds 7 / 100 to the very number that 0.07 is; 0.07 * 100 is more than 7.
        staying = count / rows >= support
        tested, reached = tested + len(count), reached + int(np.count_nonzero(staying))
        best = max(best, float(count.max(initial=0)))
        if not is_clear:
            score = z_scores(count, variance)
            staying &= (hopeful := score >= LEAST_DISCOVERY)
            scores.append(score[hopeful])
            variances.append(variance.astype(np.float32))
        level = Level(batch.members, batch.subsets, batch.shown, batch.free, sums, count, variance)
        parts.append(level.take(staying.nonzero()[0]))
        held += len(parts[-1])
        if is_full := held > room + (0 if is_clear else _SPARE_ROOM):
            break
    if not parts:
        return None
    level, error = Level.joined(parts), 0.0
    parts.clear()
    if held > _SPARE_ROOM:
        report("Testing itemsets", 0.5)
    if not is_clear:
        cutoff = discovery_cutoff(np.concatenate(scores), tested)
        level = level.take(np.flatnonzero(z_scores(level.count, level.variance) >= cutoff))
        error = math.sqrt(np.median(np.concatenate(variances), overwrite_input=True)) / rows
    return level, LevelTest(tested, reached, len(level), min(best / rows, 1), error, is_full)


def _subset_sums(batch: Candidates, shorter_sums: Floats) -> Floats:
    """Each subset of `j` members lies in `length - j` of the subsets that are one shorter."""
    total = sum(shorter_sums.take(subset, axis=1) for subset in batch.subsets)
    return np.vstack([total / np.arange(len(batch.subsets), 0, -1)[:, None], batch.shown])
