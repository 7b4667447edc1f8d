"""What is kept of the requests once they are filtered: a few dozen bytes for each page view."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Bools, Ints
from veilflow.core.weblog.columns import Column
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Views:
    time: Ints
    url: Column
    host: Column
    referrer: Column
    address: Column
    agent: Column
    id: Column

    @classmethod
    def joined(cls, blocks: Sequence["Views"]) -> "Views":
        columns = {
            name: Column.joined([getattr(block, name) for block in blocks]) for name in _COLUMNS
        }
        return cls(time=np.concatenate([block.time for block in blocks]), **columns)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Bools) -> "Views":
        return Views(time=self.time[rows], **{name: getattr(self, name)[rows] for name in _COLUMNS})


_COLUMNS = [field.name for field in fields(Views) if field.name != "time"]


@dataclass(frozen=True, eq=False)
class Filtered:
    """A block's page views, its requests' fates, and the clients that asked for robots.txt."""

    views: Views
    fates: Fates
    askers: set[tuple[bytes, bytes]]


def filtered(requests: Requests, options: LogOptions) -> Filtered:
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
        url=url,
        host=requests.host.otherwise(host_in(url)),
        referrer=without_queries(requests.referrer, options.query_keys) if is_completed else blank,
        address=client_addresses(requests).map(bare_addresses),
        agent=requests.agent,
        id=session_ids(requests, options.session_keys) if options.visitors == "auto" else blank,
    )
    asks = asks_for_rules(url)
    askers = zip(views.address.cells(asks), views.agent.cells(asks), strict=True)
    return Filtered(views[fates == 0], fates, set(askers))


def oldest_first(logs: Iterable[list[Filtered]]) -> list[Filtered]:
    """All blocks. Where a second spans two rotated files, the older file's requests come first."""
    return [block for log in sorted(logs, key=_span) for block in log]


def _span(log: list[Filtered]) -> tuple[int, int]:
    times = [block.views.time for block in log if len(block.views)]
    first = min((int(time.min()) for time in times), default=0)
    return first, max((int(time.max()) for time in times), default=0)
