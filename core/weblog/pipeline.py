"""Logs to sessions: filter, robots, visitors, sessions, with a count of what each step dropped."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.sequences import Sequences
from veilflow.core.weblog.columns import Column
from veilflow.core.weblog.filter import failed, other_method, static
from veilflow.core.weblog.pages import page_names, without_queries
from veilflow.core.weblog.parameters import LogOptions
from veilflow.core.weblog.requests import Requests
from veilflow.core.weblog.robots import robots
from veilflow.core.weblog.sessions import split_sessions
from veilflow.core.weblog.visitors import (
    bare_addresses,
    client_addresses,
    crowding_notices,
    visitor_numbers,
)


@dataclass(frozen=True, eq=False)
class Sessions:
    """The sessions, and how many requests were dropped for each reason."""

    sequences: Sequences
    dropped: dict[str, int]
    notices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Views:
    """What is kept of a block: 20 bytes for each page view."""

    time: Ints
    url: Column
    address: Column
    agent: Column


def find_sessions(logs: Iterable[Iterable[Requests]], options: LogOptions) -> Sessions:
    """The sessions in one or more logs, each a run of blocks. The logs may come in any order."""
    dropped = dict.fromkeys(("method", "status", "static", "robot"), 0)
    filtered = [[_page_views(block, options, dropped) for block in log] for log in logs]
    # Where a second spans two rotated files, the older file's requests come first.
    blocks = [block for log in sorted(filtered, key=_span) for block in log if len(block.time)]
    if not blocks:
        return Sessions(Sequences.from_lists([]), dropped)

    agent = Column.joined([block.agent for block in blocks])
    human = ~robots(agent) if options.robots == "drop" else np.ones(len(agent.codes), np.bool_)
    dropped["robot"] = len(human) - int(human.sum())
    address = Column.joined([block.address.map(bare_addresses) for block in blocks])[human]
    visitor = visitor_numbers(address, agent[human])
    urls = Column.joined([block.url for block in blocks])[human]
    page = Column.joined([urls.map(page_names)])
    time = np.concatenate([block.time for block in blocks])[human]
    del filtered, blocks, agent, urls

    rows, offsets = split_sessions(
        visitor, time, minutes=options.session_minutes, rule=options.session_rule
    )
    names = tuple(name.decode() for name in page.values.to_pylist())
    visitors = _visitors_of_pages(page.codes, visitor, len(names))
    sequences = Sequences(page.codes[rows], offsets, names, visitors=visitors)
    return Sessions(sequences, dropped, tuple(crowding_notices(address)))


def _page_views(requests: Requests, options: LogOptions, dropped: dict[str, int]) -> _Views:
    """The block's page views. Each other request is added to `dropped` under its first reason."""
    url = without_queries(requests.target, options.query_keys)
    kept = np.ones(len(requests.time), dtype=np.bool_)
    unwanted = {"method": other_method(requests), "status": failed(requests), "static": static(url)}
    for reason, rows in unwanted.items():
        dropped[reason] += int(np.count_nonzero(rows & kept))
        kept &= ~rows
    return _Views(
        requests.time[kept], url[kept], client_addresses(requests)[kept], requests.agent[kept]
    )


def _span(log: list[_Views]) -> tuple[int, int]:
    times = [block.time for block in log if len(block.time)]
    first = min((int(time.min()) for time in times), default=0)
    return first, max((int(time.max()) for time in times), default=0)


def _visitors_of_pages(page: Ints, visitor: Ints, pages: int) -> Ints:
    pairs = np.sort(visitor.astype(np.int64) * pages + page)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] % max(pages, 1), minlength=pages)
