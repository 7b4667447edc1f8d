"""What is kept of the requests once they are filtered: a few dozen bytes for each page view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import Column
from veilflow.core.partitions import rows_by_hand, scattered
from veilflow.core.weblog.filter import other_method, other_status, static
from veilflow.core.weblog.hosts import host_in
from veilflow.core.weblog.pages import without_queries
from veilflow.core.weblog.parameters import REASONS, LogOptions
from veilflow.core.weblog.requests import Requests
from veilflow.core.weblog.robots import asks_for_rules
from veilflow.core.weblog.visitors import bare_addresses, client_addresses, session_ids

# A byte for each request: 0 if it is kept, or else the code of its reason.
Fates = NDArray[np.uint8]
FATE = {reason: code for code, reason in enumerate(REASONS, 1)}
_ARRAYS = ("time", "line", "is_view", "asks")
_COLUMNS = ("url", "host", "referrer", "address", "agent", "id")


@dataclass(frozen=True, eq=False, kw_only=True)
class Views:
    """Page views, and the requests that ask for robots.txt, which may be no views.

    `line` is a row's place among all lines of the logs. Once joined, a column's values are
    distinct and sorted.
    """

    time: Ints
    line: Ints
    is_view: Bools
    asks: Bools
    url: Column
    host: Column
    referrer: Column
    address: Column
    agent: Column
    id: Column

    @classmethod
    def joined(cls, blocks: Sequence["Views"]) -> "Views":
        fields: dict[str, Any] = {
            **{name: np.concatenate([getattr(b, name) for b in blocks]) for name in _ARRAYS},
            **{name: Column.joined([getattr(b, name) for b in blocks]) for name in _COLUMNS},
        }
        return cls(**fields)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Bools) -> "Views":
        return self if rows.all() else self.take(np.flatnonzero(rows))

    def take(self, rows: Ints) -> "Views":
        return Views(**{name: getattr(self, name).take(rows) for name in (*_ARRAYS, *_COLUMNS)})

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, name).nbytes for name in (*_ARRAYS, *_COLUMNS))

    @property
    def has_agent(self) -> Bools:
        return self.agent.matches("[^-]")


def filtered(requests: Requests, line: Ints, options: LogOptions) -> tuple[Views, Fates]:
    """Step 1: what is left of a block of requests, and each request's fate."""
    url = without_queries(requests.target, options.query_keys)
    unwanted = {
        "method": other_method(requests.method, options.methods),
        "status": other_status(requests.status, options.statuses),
        "static": static(url, options.static_endings),
    }
    fates = np.select(list(unwanted.values()), [FATE[why] for why in unwanted]).astype(np.uint8)
    blank = Column.filled(len(fates))
    is_completed = options.paths == "complete"
    views = Views(
        time=requests.time,
        line=line,
        is_view=fates == 0,
        asks=asks_for_rules(url),
        url=url,
        host=requests.host.otherwise(host_in(url)),
        referrer=without_queries(requests.referrer, options.query_keys) if is_completed else blank,
        address=client_addresses(requests).map(bare_addresses),
        agent=requests.agent,
        id=session_ids(requests, options.session_keys) if options.visitors == "auto" else blank,
    )
    return views.take(np.flatnonzero(views.is_view | views.asks)), fates


def together(pieces: Sequence[Views]) -> Views:
    """Pieces that were each joined before."""
    return pieces[0] if len(pieces) == 1 else Views.joined(pieces)


def dealt_by_client(
    batches: Sequence[Views], starts: Sequence[int], hands: int, options: LogOptions
) -> Iterator[Views]:
    """`starts` holds the lines that come before each batch's file."""
    moved = [replace(b, line=b.line + start) for b, start in zip(batches, starts, strict=True)]
    return dealt(together(moved), hands, options, by_id=False)


def dealt(views: Views, hands: int, options: LogOptions, *, by_id: bool) -> Iterator[Views]:
    """The views in pieces, so that a client or an id has the same piece in every partition."""
    if hands == 1:
        return iter([views])
    key = views.address.checksums()
    if options.visitors != "address":
        # Behind a proxy, the address alone would put the whole log in one partition.
        key += 1_000_003 * views.agent.checksums() * views.has_agent
    if by_id:
        key = np.where(views.id.present, views.id.checksums(), key)
    return map(views.take, rows_by_hand(scattered(key, hands), hands))
