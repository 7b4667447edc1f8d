"""Requests to sessions in the five steps of Wu and Xiao's section 2, with what each step did."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.results import counted, listing, percent
from veilflow.core.sequences import Sequences
from veilflow.core.weblog.columns import Column
from veilflow.core.weblog.groups import group_names
from veilflow.core.weblog.hosts import (
    pages_on,
    plain_hosts,
    referred_pages,
    unnamed_hosts,
    views_by_host,
)
from veilflow.core.weblog.parameters import SESSION_RULE, LogOptions
from veilflow.core.weblog.paths import complete_paths
from veilflow.core.weblog.requests import Requests
from veilflow.core.weblog.robots import hasty_clients, listed_robots
from veilflow.core.weblog.sessions import MILLISECONDS_A_MINUTE, split_sessions
from veilflow.core.weblog.steps import Step
from veilflow.core.weblog.views import FATE, Fates, Views, filtered, oldest_first
from veilflow.core.weblog.visitors import (
    are_fleeting,
    client_numbers,
    crowded_rows,
    visitor_numbers,
)


@dataclass(frozen=True, eq=False)
class Sessions:
    """The sessions, and the fate of each request, log after log."""

    sequences: Sequences
    fates: Fates
    steps: list[Step]
    notices: list[str]


@dataclass(frozen=True)
class _Report:
    steps: list[Step] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def find_sessions(logs: Iterable[Iterable[Requests]], options: LogOptions) -> Sessions:
    """The sessions in logs of one or more blocks each. The logs may come in any order."""
    report = _Report()
    views, client, fates = _human_views(logs, options, report)
    visitor = _visitors(views, client, options, report)
    rows, offsets = split_sessions(
        visitor, views.time, minutes=options.session_minutes, rule=options.session_rule
    )
    rule = SESSION_RULE.options[options.session_rule].lower()
    found = {"sessions": len(offsets) - 1}
    summary = (
        f"{counted(len(offsets) - 1, 'session')}, by {options.session_minutes:g} minutes {rule}."
    )
    report.steps.append(Step(name="sessions", taken=len(views), summary=summary, found=found))
    sequences = _paths(views, visitor, rows, offsets, options, report)
    return Sessions(sequences, fates, report.steps, report.notices)


def _human_views(
    logs: Iterable[Iterable[Requests]], options: LogOptions, report: _Report
) -> tuple[Views, Ints, Fates]:
    """Steps 1 and 2: the views that are left, their clients, and every request's fate."""
    by_log = [[filtered(block, options) for block in log] for log in logs]
    blocks = oldest_first(by_log)
    views = Views.joined([block.views for block in blocks])
    taken = sum(len(block.fates) for block in blocks)
    summary = (
        f"Page views have the method {' or '.join(options.methods)} and the status "
        f"{' or '.join(options.statuses)}, and are not static files."
    )
    dropped = _count(np.concatenate([b.fates for b in blocks]), "method", "status", "static")
    report.steps.append(Step(name="filter", taken=taken, summary=summary, dropped=dropped))

    client = client_numbers(views.address, views.agent)
    askers = set().union(*(block.askers for block in blocks))
    verdicts = _robots(views, client, askers, options, report)
    ends = np.cumsum([len(block.views) for block in blocks])
    for block, part in zip(blocks, np.split(verdicts, ends[:-1]), strict=True):
        block.fates[block.fates == 0] = part
    fates = np.concatenate([block.fates for log in by_log for block in log])
    del by_log, blocks
    return views[verdicts == 0], client[verdicts == 0], fates


def _robots(
    views: Views,
    client: Ints,
    askers: set[tuple[bytes, bytes]],
    options: LogOptions,
    report: _Report,
) -> Fates:
    fates = np.zeros(len(views), dtype=np.uint8)
    summary = "Robots are kept."
    if options.robots != "keep":
        fates[listed_robots(views.agent)] = FATE["robot"]
        summary = "Robots are known by their agent."
    if options.robots == "drop":
        rest = np.flatnonzero(fates == 0)
        suspects = _asking_clients(views, client, rest, askers)
        summary = "Robots are known by their agent, or by asking for robots.txt."
        if pace := options.robot_pace:
            suspects = np.union1d(suspects, hasty_clients(client[rest], views.time[rest], pace))
            summary += f" So is a client that views over {counted(pace, 'page')} in a minute."
        fates[rest[np.isin(client[rest], suspects)]] = FATE["behaviour"]
    if options.robots != "keep" and len(views) and not views.agent.matches("[^-]").any():
        summary += " This log has no agents."
    found = {"robots": len(np.unique(client[fates > 0]))}
    dropped = _count(fates, "robot", "behaviour")
    report.steps.append(
        Step(name="robots", taken=len(views), summary=summary, dropped=dropped, found=found)
    )
    return fates


def _asking_clients(
    views: Views, client: Ints, rows: Ints, askers: set[tuple[bytes, bytes]]
) -> Ints:
    """The clients of these rows that asked for robots.txt, but for those that may be a proxy."""
    if not askers:
        return rows[:0]
    crowded = crowded_rows(views.address.codes[rows])
    shared = rows[crowded]
    if len(np.unique(client[shared])) > 1 or not views.agent.matches("[^-]")[shared].all():
        rows = rows[~crowded]
    clients, first = np.unique(client[rows], return_index=True)
    pairs = zip(views.address.cells(rows[first]), views.agent.cells(rows[first]), strict=True)
    return clients[np.array([pair in askers for pair in pairs], dtype=np.bool_)]


def _visitors(views: Views, client: Ints, options: LogOptions, report: _Report) -> Ints:
    ids, means = views.id, "address and agent"
    if options.visitors == "address" or not views.agent.matches("[^-]").any():
        client, means = views.address.codes, "address"
    if not options.session_keys and are_fleeting(ids, client):
        ids = Column.filled(len(views))
        report.notices.append(
            "The session ids change with nearly every request, so they are not used. "
            "Name a lasting cookie in session_keys."
        )
    elif options.session_keys and options.visitors == "auto" and not ids.present.any():
        keys = listing(options.session_keys)
        report.notices.append(f"No page view has a cookie or URL parameter named {keys}.")
    limit = round(options.session_minutes * MILLISECONDS_A_MINUTE)
    visitor, by_id = visitor_numbers(client, ids, views.time, limit)
    found = {"session id": len(np.unique(visitor[by_id])), means: len(np.unique(visitor[~by_id]))}
    ways = [f"{counted(count, 'visitor')} by {way}" for way, count in found.items() if count]
    summary = f"{', and '.join(ways) or 'No visitors'}."
    report.steps.append(Step(name="visitors", taken=len(views), summary=summary, found=found))
    mixed = crowded_rows(views.address.codes) & ~by_id
    if 2 * mixed.sum() > len(views):
        report.notices.append(
            f"{percent(mixed.mean())} of the page views come from one address, so visitors cannot "
            "be told apart and their sessions may be mixed. If the server is behind a proxy, log "
            "the X-Forwarded-For header or a session cookie."
        )
    return visitor


def _paths(
    views: Views, visitor: Ints, rows: Ints, offsets: Ints, options: LogOptions, report: _Report
) -> Sequences:
    """The sessions by page name, completed and grouped."""
    host = plain_hosts(views.host)
    hosts = views_by_host(host)
    unnamed = unnamed_hosts(hosts, options.hosts)
    page = pages_on(host, views.url, unnamed)
    if len(unnamed) < len(hosts):
        report.notices.append(
            f"The log has {len(hosts):,} hosts. Their pages are kept apart by the host's name"
            f"{', but for those of the main host' if unnamed else ''}. "
            "If they are one site, set hosts to merge."
        )

    symbols, summary = page.codes[rows], "Off: sessions hold the logged pages only."
    if options.paths == "complete":
        referred = referred_pages(views.referrer, page, host, unnamed, rows[offsets[:-1]])
        symbols, offsets = complete_paths(symbols, referred[rows], offsets)
        summary = f"Referrers show {counted(len(symbols) - len(rows), 'step')} back."
        if not (referred >= 0).any():
            summary = "No referrer names a page of this log, so no path can be completed."
            report.notices.append(summary)
    added = len(symbols) - len(rows)
    report.steps.append(Step(name="paths", taken=len(rows), summary=summary, added=added))

    pages = [name.decode() for name in page.values.to_pylist()]
    group, names, notices = group_names(pages, options.groups)
    report.notices.extend(notices)
    summary = counted(len(pages), "page")
    summary += f" on {len(hosts):,} hosts" if len(hosts) > 1 else ""
    summary += f", and {len(names):,} once grouped." if options.groups else "."
    found = {"hosts": len(hosts), "pages": len(pages), "names": len(names)}
    report.steps.append(Step(name="pages", taken=len(symbols), summary=summary, found=found))
    visitors = _visitors_of_pages(group[page.codes], visitor, len(names))
    return Sequences(group[symbols], offsets, names, visitors=visitors)


def _count(fates: Fates, *reasons: str) -> dict[str, int]:
    return {reason: int(np.count_nonzero(fates == FATE[reason])) for reason in reasons}


def _visitors_of_pages(page: Ints, visitor: Ints, pages: int) -> Ints:
    pairs = np.sort(visitor.astype(np.int64) * pages + page)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] % max(pages, 1), minlength=pages)
