"""Frequent itemsets of a release, one length at a time (Algorithm 4, with reconstruction)."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.ordering import stable_order
from veilflow.core.rules import notices
from veilflow.core.rules.bits import short_buffers
from veilflow.core.rules.candidates import Search, singles
from veilflow.core.rules.itemsets import Itemsets
from veilflow.core.rules.lattice import lattice_itemsets
from veilflow.core.rules.levels import Candidates, Level, assemble
from veilflow.core.rules.parameters import LIMIT, MAX_LENGTH, SUPPORT
from veilflow.core.rules.release import Release
from veilflow.core.rules.sifting import sift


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
    if (found := lattice_itemsets(release, settings)) is not None:
        return found

    # Ranking by frequency puts the likeliest candidates first, should the work limit cut in.
    items = stable_order(release.rows - release.cells.counts)
    batches: Iterable[Candidates] = [singles(release.cells.counts[items], release.rows)]
    shorter_sums: Floats = np.array([[float(release.rows)]])
    levels: list[Level] = []
    tests: list[notices.LevelTest] = []
    search, cut = None, None
    while outcome := sift(batches, shorter_sums, release, least, room):
        level, test = outcome
        tests.append(test)
        if len(level) > room:
            level = level.take(np.sort(np.argsort(-level.count, kind="stable")[:room]))
            cut = notices.count_limit(LIMIT.check(limit), len(tests))
        elif test.stopped:
            cut = notices.work_limit(len(tests))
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
