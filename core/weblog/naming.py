"""Steps 4 and 5 over all partitions: sessions, and one name for each page."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints, offsets_of
from veilflow.core.columns import Column, array_of
from veilflow.core.partitions import Held, Split
from veilflow.core.results import counted
from veilflow.core.sequences import Sequences
from veilflow.core.weblog import visits
from veilflow.core.weblog.groups import group_names
from veilflow.core.weblog.hosts import unnamed_hosts
from veilflow.core.weblog.parameters import HOSTS_APART, SESSION_RULE
from veilflow.core.weblog.pipeline import Run, total
from veilflow.core.weblog.steps import Step


@dataclass(frozen=True, eq=False)
class _Pages:
    names: tuple[str, ...]
    visitors: Ints
    views: int


def find_sessions(run: Run, *, by_id: bool, is_whole: bool) -> Sequences | Split:
    """The sessions in order of their start if they are to be whole, or else in their partitions."""
    options, views = run.options, run.people["views"]
    unnamed = unnamed_hosts(run.hosts, options.hosts)
    run.parts, found = run.workers.change(
        "Cutting sessions", visits.cut, run.parts, run.by_address, by_id, unnamed, options
    )
    counts = total(one.counts for one in found)
    means = "address" if run.by_address else "address and agent"
    visitors = {"session id": counts["by_id"], means: counts["others"]}
    ways = [f"{counted(count, 'visitor')} by {way}" for way, count in visitors.items() if count]
    summary = f"{', and '.join(ways) or 'No visitors'}."
    run.steps.append(Step(name="visitors", taken=views, summary=summary, found=visitors))
    rule, sessions = SESSION_RULE.options[options.session_rule].lower(), counts["sessions"]
    summary = f"{counted(sessions, 'session')}, by {options.session_minutes:g} minutes {rule}."
    run.steps.append(
        Step(name="sessions", taken=views, summary=summary, found={"sessions": sessions})
    )
    if len(unnamed) < len(run.hosts):
        run.notices.append(
            f"The log has {len(run.hosts):,} hosts. Their pages are kept apart by the host's name"
            f"{', but for those of the main host' if unnamed else ''}. {HOSTS_APART}"
        )
    pages = _name_pages(run, unnamed, is_whole)
    if is_whole:
        return _gathered(run, found, pages)
    return Split(run.workers, run.parts, pages.names, pages.visitors)


def _name_pages(run: Run, unnamed: set[bytes], is_whole: bool) -> _Pages:
    workers, options, views, title = run.workers, run.options, run.people["views"], "Naming pages"
    pages = _all_pages(run, title)
    shared = workers.share(pages)
    group, names, notices = group_names(
        [name.decode() for name in pages.to_pylist()], options.groups
    )
    if options.paths == "complete" and run.people["without_host"]:
        unnamed = unnamed | _own_site(run, shared)
    more = (shared, workers.share(group), unnamed, options, is_whole)
    outcomes = workers.run(title, visits.named, [(part, *more) for part in run.parts])
    run.parts, counts, visitors = [], Counter[str](), np.zeros(len(names), dtype=np.int64)
    for ((part, (own, seen, own_visitors)),) in outcomes:
        run.parts.append(part)
        counts.update(own)
        visitors[seen] += own_visitors

    summary, added = "Off: sessions hold the logged pages only.", counts["added"]
    if counts["referred"]:
        summary = f"Referrers show {counted(added, 'step')} back."
    elif options.paths == "complete":
        summary = "No referrer names a page of this log, so no path can be completed."
        run.notices.append(summary)
    run.steps.append(Step(name="paths", taken=views, summary=summary, added=added))
    run.notices.extend(notices)
    summary = counted(len(pages), "page")
    summary += f" on {len(run.hosts):,} hosts" if len(run.hosts) > 1 else ""
    summary += f", and {len(names):,} once grouped." if options.groups else "."
    found = {"hosts": len(run.hosts), "pages": len(pages), "names": len(names)}
    run.steps.append(Step(name="pages", taken=views + added, summary=summary, found=found))
    return _Pages(names, visitors, views + added)


def _all_pages(run: Run, title: str) -> Any:
    """Sorted. They are merged as they come, since most pages are in many partitions."""
    no_rows = np.zeros(0, dtype=np.int32)
    waiting = [Column(no_rows, array_of([]))]
    for pages in run.workers.ask(title, visits.pages_of, run.parts):
        if len(run.parts) == 1:
            return pages
        waiting.append(Column(no_rows, pages))
        if sum(len(some.values) for some in waiting) > 3 * len(waiting[0].values):
            waiting = [Column.joined(waiting)]
    return Column.joined(waiting).values


def _own_site(run: Run, pages: Held) -> set[bytes]:
    """The log does not name its site. That is where links to its pages come from in mid-visit."""
    inner, every = Counter[bytes](), Counter[bytes]()
    for to_pages, to_any in run.workers.ask("Reading referrers", visits.votes, run.parts, pages):
        inner.update(to_pages)
        every.update(to_any)
    votes = inner or every
    return {max(sorted(votes), key=votes.__getitem__)} if votes else set()


def _gathered(run: Run, found: Sequence[visits.Found], pages: _Pages) -> Sequences:
    workers, title = run.workers, "Putting sessions in order"
    spans = workers.parts_for(2 * sum(part.nbytes for part in run.parts))
    starts = np.sort(np.concatenate([one.starts for one in found]))
    is_cut = len(found) > 1 and len(starts)
    bounds = starts[np.arange(1, spans if is_cut else 1) * len(starts) // spans]
    firsts = offsets_of(np.array([one.counts["by_id"] + one.counts["others"] for one in found]))
    jobs = [(part, bounds, first) for part, first in zip(run.parts, firsts.tolist(), strict=False)]
    pieces = workers.deal(title, visits.dealt_by_start, jobs)
    run.parts = []
    del jobs
    size, done = sum(one.counts["sessions"] for one in found), 0
    symbols, owners = np.empty(pages.views, np.int32), np.empty(size, np.int32)
    offsets = np.zeros(size + 1, np.int64)
    for span in workers.ask(title, visits.in_order, pieces):
        assert span.owners is not None
        start, end = offsets[done], done + len(span)
        symbols[start : start + len(span.symbols)] = span.symbols
        offsets[done : end + 1], owners[done:end] = span.offsets + start, span.owners
        done = end
    return Sequences(symbols, offsets, pages.names, visitors=pages.visitors, owners=owners)
