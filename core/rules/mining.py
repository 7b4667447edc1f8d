"""Frequent itemsets of a release, one length at a time (Algorithm 4, with reconstruction)."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.rules import notices
from veilflow.core.rules.bits import short_buffers
from veilflow.core.rules.candidates import Search, singles
from veilflow.core.rules.estimator import discovery_cutoff, estimate_counts, z_scores
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.levels import Candidates, Level, assemble
from veilflow.core.rules.ordering import stable_order
from veilflow.core.rules.parameters import LIMIT, MAX_LENGTH, SUPPORT
from veilflow.core.rules.release import Release


@short_buffers()
def mine_itemsets(
    release: Release,
    *,
    support: object = SUPPORT.default,
    max_length: object = None,
    limit: object = LIMIT.default,
) -> Itemsets:
    """The itemsets that at least `support` of the true rows hold, as far as the release tells.

    Under noise, an itemset is listed and extended only if its estimate reaches `support` and
    stands out from 0 (Benjamini–Hochberg). Shorter itemsets come first when a limit cuts in.
    """
    least, room = SUPPORT.check(support), LIMIT.check(limit)
    longest = None if max_length is None else MAX_LENGTH.check(max_length)
    settings: dict[str, Any] = {"support": least, "max_length": longest, "limit": room}
    if not release.mechanism.is_clear:
        settings["mechanism"] = release.mechanism.to_dict()
    if obstacle := notices.obstacle(release):
        return assemble(release, [], np.arange(0), [], settings=settings, notices=(obstacle,))

    # Ranking by frequency puts the likeliest candidates first, should the work limit cut in.
    items = stable_order(release.rows - release.cells.counts)
    batches: Iterable[Candidates] = [singles(release.cells.counts[items], release.rows)]
    shorter_sums: Floats = np.array([[float(release.rows)]])
    levels: list[Level] = []
    tests: list[notices.LevelTest] = []
    search, cut = None, None
    while outcome := _sift(batches, shorter_sums, release, least, room):
        level, test = outcome
        tests.append(test)
        if len(level) > room:
            level = level.take(np.sort(np.argsort(-level.count, kind="stable")[:room]))
            cut = notices.count_limit(LIMIT.check(limit), len(tests))
        levels.append(level)
        room -= len(level)
        if search is None:
            items = items[level.members[0]]
            level.members[0] = np.arange(len(level))
            search = Search(release, items, least)
        if cut or search.exhausted or len(levels) == longest or len(level) < 2:
            break
        batches, shorter_sums = search.extend(level), level.sums
    if search and search.exhausted and not cut:
        cut = notices.work_limit(len(levels) + (outcome is None))

    told = [*release.notices, *notices.findings(release, tests, least), *filter(None, [cut])]
    return assemble(
        release, levels, items, tests, settings=settings, notices=tuple(told), complete=not cut
    )


def _sift(
    batches: Iterable[Candidates], shorter_sums: Floats, release: Release, support: float, room: int
) -> tuple[Level, notices.LevelTest] | None:
    """Keep the candidates that reach the support and stand out from noise; None if none came."""
    mechanism, rows = release.mechanism, release.rows
    parts, counts, variances = [], [], []
    for batch in batches:
        if mechanism.is_clear:
            count = batch.shown.astype(np.float64)
            sums, variance = np.zeros((0, len(count))), np.zeros(len(count))
        else:
            sums = _subset_sums(batch, shorter_sums)
            count, variance = estimate_counts(sums.T, mechanism, rows)
        # Division rounds 7 / 100 to the very number that 0.07 is; 0.07 * 100 is more than 7.
        reaching = (count / rows >= support).nonzero()[0]
        level = Level(batch.members, batch.subsets, batch.shown, batch.free, sums, count, variance)
        parts.append(level.take(reaching))
        counts.append(count)
        variances.append(variance)
        # Under noise it takes the whole level to know which of them stay.
        if mechanism.is_clear and sum(map(len, parts)) > room:
            break
    if not parts:
        return None
    level, tested = Level.joined(parts), sum(map(len, counts))
    reached, error = len(level), 0.0
    if not mechanism.is_clear:
        variance = np.concatenate(variances)
        cutoff = discovery_cutoff(z_scores(np.concatenate(counts), variance))
        level = level.take(np.flatnonzero(z_scores(level.count, level.variance) >= cutoff))
        error = math.sqrt(np.median(variance)) / rows
    best = min(max(float(count.max(initial=0)) for count in counts) / rows, 1)
    return level, notices.LevelTest(tested, reached, len(level), best, error)


def _subset_sums(batch: Candidates, shorter_sums: Floats) -> Floats:
    """Each subset of `j` members lies in `length - j` of the subsets that are one shorter."""
    total = sum(shorter_sums.take(subset, axis=1) for subset in batch.subsets)
    return np.vstack([total / np.arange(len(batch.subsets), 0, -1)[:, None], batch.shown])
