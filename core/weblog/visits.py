"""Steps 4 and 5 within one partition, which holds all the views of its visitors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.columns import Column
from veilflow.core.partitions import rows_by_hand
from veilflow.core.sequences import Sequences
from veilflow.core.weblog.clients import Clients
from veilflow.core.weblog.hosts import pages_on, plain_hosts, referred_pages, referring_sites
from veilflow.core.weblog.parameters import LogOptions
from veilflow.core.weblog.paths import complete_paths
from veilflow.core.weblog.sessions import split_sessions
from veilflow.core.weblog.visitors import distinct

_SAMPLED_STARTS = 200


@dataclass(frozen=True, eq=False)
class Visits:
    """Sessions, with what puts them in order: their start, then their agent, address and id."""

    sessions: Sequences
    start: Ints
    visitor: tuple[Column, ...]

    @property
    def nbytes(self) -> int:
        return self.sessions.nbytes + self.start.nbytes + sum(one.nbytes for one in self.visitor)


@dataclass(frozen=True, eq=False)
class Unnamed:
    """Visits whose symbols are codes of this partition's own `pages`. The columns follow them."""

    visits: Visits
    pages: Any
    host: Column
    referrer: Column

    @property
    def nbytes(self) -> int:
        return int(self.visits.nbytes + self.pages.nbytes + self.host.nbytes + self.referrer.nbytes)


@dataclass(frozen=True, eq=False)
class Found:
    """A partition's `counts`, and an even sample of its sessions' `starts`."""

    counts: Counter[str]
    starts: Ints


def cut(
    part: Clients, by_address: bool, by_id: bool, unnamed: set[bytes], options: LogOptions
) -> tuple[Unnamed, Found]:
    views, blank = part.views, Column.filled(len(part.views))
    ids = views.id if by_id else blank
    client, has_id = views.address.codes if by_address else part.client, ids.present
    visitor = client.astype(np.int32)
    visitor[has_id] = ids.codes[has_id].astype(np.int32) + int(client.max(initial=0)) + 1
    rows, offsets = split_sessions(
        visitor, views.time, minutes=options.session_minutes, rule=options.session_rule
    )
    first, host = rows[offsets[:-1]], plain_hosts(views.host)
    page = pages_on(host, views.url, unnamed)
    # Numbered afresh, so that the partitions' numbers can follow each other.
    owners = np.cumsum(np.bincount(visitor) > 0, dtype=np.int32).take(visitor[first]) - 1
    sessions = Sequences(page.codes[rows].astype(np.int32), offsets, (), owners=owners)
    keys = (blank if by_address else views.agent, views.address, ids)
    visits = Visits(sessions, views.time[first], tuple(key.take(first) for key in keys))
    counts = Counter(
        sessions=len(first), by_id=distinct(visitor[has_id]), others=distinct(visitor[~has_id])
    )
    followed = rows if options.paths == "complete" else rows[:0]
    return (
        Unnamed(visits, page.values, host.take(followed), views.referrer.take(followed)),
        Found(counts, visits.start[:: len(first) // _SAMPLED_STARTS + 1].copy()),
    )


def pages_of(part: Unnamed) -> Any:
    return part.pages


def votes(part: Unnamed, pages: Any) -> tuple[Counter[bytes], Counter[bytes]]:
    return referring_sites(part.referrer, part.host, pages, part.visits.sessions.offsets[:-1])


def named(
    part: Unnamed, pages: Any, group: Ints, unnamed: set[bytes], options: LogOptions, is_whole: bool
) -> Iterator[tuple[Visits | Sequences, tuple[Counter[str], Ints, Ints]]]:
    """The sessions by the groups of all `pages`, and the visitors of each group that they have.

    Only sessions that will be made whole keep what puts them in order.
    """
    sessions, counts = part.visits.sessions, Counter[str]()
    assert sessions.owners is not None
    symbols, offsets = Column(sessions.symbols, part.pages).codes_in(pages), sessions.offsets
    pairs = (group[symbols].astype(np.int64) << 32) | np.repeat(sessions.owners, sessions.lengths)
    pairs.sort()
    seen, visitors = np.unique(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, return_counts=True)
    if options.paths == "complete":
        referred = referred_pages(part.referrer, part.host, pages, unnamed)
        symbols, offsets = complete_paths(symbols, referred, offsets)
        counts["added"] = len(symbols) - len(referred)
        counts["referred"] = int(np.count_nonzero(referred >= 0))
    sessions = replace(sessions, symbols=group[symbols], offsets=offsets)
    yield (
        replace(part.visits, sessions=sessions) if is_whole else sessions,
        (counts, seen, visitors),
    )


def dealt_by_start(visits: Visits, bounds: Ints, first_owner: int) -> Iterator[Visits]:
    assert visits.sessions.owners is not None
    sessions = replace(visits.sessions, owners=visits.sessions.owners + first_owner)
    for rows in rows_by_hand(np.searchsorted(bounds, visits.start), len(bounds) + 1):
        visitor = tuple(key.take(rows) for key in visits.visitor)
        yield Visits(sessions.take(rows), visits.start[rows], visitor)


def in_order(pieces: Sequence[Visits]) -> Sequences:
    """The sessions of all partitions that start within one span of time."""
    if len(pieces) == 1:
        return pieces[0].sessions
    keys = [Column.joined(key).codes for key in zip(*(p.visitor for p in pieces), strict=True)]
    order = np.lexsort((*keys, np.concatenate([piece.start for piece in pieces])))
    return Sequences.joined([piece.sessions for piece in pieces]).take(order)
