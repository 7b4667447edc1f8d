"""Frequent itemsets of a release, one length at a time (Algorithm 4, with reconstruction)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, offsets_of
from veilflow.core.rules import notices
from veilflow.core.rules.candidates import Candidates, Search
from veilflow.core.rules.estimator import discovery_cutoff, estimate_counts, surely_reach, z_scores
from veilflow.core.rules.itemsets import NONE, Itemsets
from veilflow.core.rules.parameters import LIMIT, MAX_LENGTH, SUPPORT
from veilflow.core.rules.release import Release


@dataclass(frozen=True, eq=False)
class _Level:
    """Itemsets of one length, laid out as Candidates, with the sums that the estimator takes."""

    members: Ints
    subsets: Ints
    sums: Floats
    count: Floats
    variance: Floats

    def __len__(self) -> int:
        return len(self.count)

    def take(self, rows: Ints) -> "_Level":
        return _Level(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list["_Level"]) -> "_Level":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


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
        return _assemble(release, [], np.arange(0), [], settings=settings, notices=(obstacle,))

    # Ranking by frequency puts the likeliest candidates first, should the work limit cut in.
    items: Ints = np.argsort(-release.cells.counts, kind="stable")
    ranks = np.arange(len(items), dtype=np.int32)[:, None]
    batches: Iterable[Candidates] = [
        Candidates(ranks, np.zeros_like(ranks), release.cells.counts[items])
    ]
    shorter_sums: Floats = np.array([[float(release.rows)]])
    levels: list[_Level] = []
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
            items = items[level.members[:, 0]]
            level.members[:, 0] = np.arange(len(level))
            search = Search(release, items, least)
        if cut or search.exhausted or len(levels) == longest or len(level) < 2:
            break
        batches, shorter_sums = search.extend(level.members, level.subsets), level.sums
    if search and search.exhausted and not cut:
        cut = notices.work_limit(len(levels) + (outcome is None))

    told = [*release.notices, *notices.findings(release, tests, least), *filter(None, [cut])]
    return _assemble(
        release, levels, items, tests, settings=settings, notices=tuple(told), complete=not cut
    )


def _sift(
    batches: Iterable[Candidates], shorter_sums: Floats, release: Release, support: float, room: int
) -> tuple[_Level, notices.LevelTest] | None:
    """Keep the candidates that reach the support and stand out from noise; None if none came."""
    mechanism, rows = release.mechanism, release.rows
    parts, counts, variances = [], [], []
    for batch in batches:
        if mechanism.is_clear:
            sums = batch.shown[:, None].astype(np.float64)
            count, variance = sums[:, 0], np.zeros(len(sums))
        else:
            sums = _subset_sums(batch, shorter_sums)
            count, variance = estimate_counts(sums, mechanism, rows)
        # Division rounds 7 / 100 to the very number that 0.07 is; 0.07 * 100 is more than 7.
        reaching = np.flatnonzero(count / rows >= support)
        parts.append(_Level(batch.members, batch.subsets, sums, count, variance).take(reaching))
        counts.append(count)
        variances.append(variance)
        # Under noise it takes the whole level to know which of them stay.
        if mechanism.is_clear and sum(map(len, parts)) > room:
            break
    if not parts:
        return None
    level, count = _Level.joined(parts), np.concatenate(counts)
    reached, error = len(level), 0.0
    if not mechanism.is_clear:
        variance = np.concatenate(variances)
        cutoff = discovery_cutoff(z_scores(count, variance))
        level = level.take(np.flatnonzero(z_scores(level.count, level.variance) >= cutoff))
        error = math.sqrt(np.median(variance)) / rows
    best = min(float(count.max(initial=0)) / rows, 1)
    return level, notices.LevelTest(len(count), reached, len(level), best, error)


def _subset_sums(batch: Candidates, shorter_sums: Floats) -> Floats:
    """Each subset of `j` members lies in `length - j` of the subsets that are one shorter."""
    length = batch.subsets.shape[1]
    total = sum(shorter_sums[subset] for subset in batch.subsets.T)
    return np.column_stack([total / np.arange(length, 0, -1), batch.shown])


def _assemble(
    release: Release,
    levels: list[_Level],
    items: Ints,
    tests: list[notices.LevelTest],
    **header: Any,
) -> Itemsets:
    """Lay the levels end to end, clip the supports shown, and sort."""
    starts = offsets_of(np.array([len(level) for level in levels], dtype=np.int64))
    total, rows = int(starts[-1]), release.rows
    members, subsets = np.full((2, total, max(len(levels), 1)), NONE, dtype=np.int32)
    lengths, shown = np.zeros((2, total), dtype=np.int64)
    count, variance, support = np.zeros((3, total))
    frequent = np.zeros(total, dtype=np.bool_)
    for length, (level, test) in enumerate(zip(levels, tests, strict=True), 1):
        part = slice(starts[length - 1], starts[length])
        by_name = np.argsort(items[level.members], axis=1)
        members[part, :length] = np.take_along_axis(items[level.members], by_name, axis=1)
        lengths[part], shown[part] = length, level.sums[:, -1]
        count[part], variance[part] = level.count, level.variance
        share, error = level.count / rows, np.sqrt(level.variance) / rows
        frequent[part] = surely_reach(
            share, error, support=header["settings"]["support"], tested=test.tested
        )
        support[part] = np.minimum(share, 1)
        if length > 1:
            shorter = np.take_along_axis(level.subsets, by_name, axis=1) + starts[length - 2]
            subsets[part, :length] = shorter
            support[part] = np.minimum(share, support[shorter].min(axis=1))
    order = np.lexsort((*members.T[::-1], lengths, -support))
    moved_to = np.full(total + 1, NONE, dtype=np.int32)
    moved_to[order] = np.arange(total)
    item_support = np.ones(len(release.names) + 1)
    item_support[members[lengths == 1, 0]] = support[lengths == 1]
    return Itemsets(
        names=release.names,
        rows=rows,
        mechanism=release.mechanism,
        members=members[order],
        subsets=moved_to[subsets[order]],
        lengths=lengths[order],
        shown=shown[order],
        count=count[order],
        variance=variance[order],
        support=support[order],
        frequent=frequent[order],
        best_pair=tests[1].best if len(tests) > 1 and not tests[1].reached else 0.0,
        item_support=item_support,
        **header,
    )
