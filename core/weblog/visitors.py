"""Step 3: who made each request. A visitor is a session id, or else an address and an agent."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import Column
from veilflow.core.weblog.requests import Requests

CROWDED_SHARE = 0.9
FEWEST_TO_JUDGE = 10

_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_IPV6 = r"[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*"
# IIS may put a backslash first.
FIRST_ADDRESS = rf"^[ \\]*(?:({_IPV4})(?::\d+)?|\[({_IPV6})\](?::\d+)?|({_IPV6})) *(?:,.*)?$"
_ID_NAMES = r"[\w.-]*sess(?:ion)?[_-]?id\w*"
# In a URL, `sid` and `session` as often name a story or a talk.
_ID_COOKIES = rf"{_ID_NAMES}|session|sid|connect\.sid|(?:visitor|client)[_-]?id"


def client_addresses(requests: Requests) -> Column:
    """The forwarded-for field where it starts with an address, or else the peer's address."""
    return requests.forwarded.where(requests.forwarded.matches(FIRST_ADDRESS), requests.address)


def bare_addresses(addresses: Any) -> Any:
    """The first address of each list, without its port. Host names stay as they are."""
    dressed = pc.match_substring_regex(addresses, r"[:, \\]")
    bare = pc.replace_substring_regex(addresses.filter(dressed), FIRST_ADDRESS, r"\1\2\3")
    return pc.replace_with_mask(addresses, dressed, bare)


def session_ids(requests: Requests, keys: tuple[str, ...]) -> Column:
    """Each request's id: from a field of its own, else from a cookie, else from the URL."""
    named = "|".join(map(re.escape, keys))
    in_cookie = rf'(?i)(?:^"?|[;,](?:[ +]|%20|%2520)*)(?:{named or _ID_COOKIES})="?(?P<id>[^;,"]+)'
    in_url = rf"(?i)[?&;](?:{named or _ID_NAMES})=(?P<id>[^?&;#/]+)"
    ids = Column.filled(len(requests.time))
    # Named keys come before a field that the user did not choose.
    fields = [(requests.session, "(?P<id>.+)")]
    found_in = [(requests.cookie, in_cookie), (requests.target, in_url)]
    for column, pattern in found_in + fields if keys else fields + found_in:
        if column.matches(pattern).any():
            found = column.extract(pattern)
            ids = ids.otherwise(found.where(~found.matches("^(-|deleted)$"), ids))
    return ids


def client_numbers(address: Column, agent: Column) -> Ints:
    """A number for each row's address and agent, from 0 up."""
    pairs = address.codes.astype(np.int64) * len(agent.values) + agent.codes
    return np.unique(pairs, return_inverse=True)[1].astype(np.int32)


def are_fleeting(ids: int, views: int, clients: int) -> bool:
    """True if the ids of these views change with nearly every request, as signed cookies do."""
    return ids >= 2 * FEWEST_TO_JUDGE and ids > CROWDED_SHARE * views and ids >= 2 * clients


def lent_ids(client: Ints, ids: Column, time: Ints, limit: int) -> Column:
    """A visit's first request comes before the server has set its cookie.

    So a request without an id takes that of its client's next request with one, if this is within
    `limit` milliseconds.
    """
    has_id = ids.present
    order = np.lexsort((time, client))
    places = np.where(has_id[order], np.arange(len(order)), len(order) - 1)
    lender = np.empty_like(order)
    lender[order] = order[np.minimum.accumulate(places[::-1])[::-1]]
    borrows = has_id[lender] & (client[lender] == client) & (time[lender] - time <= limit)
    return Column(np.where(borrows, ids.codes[lender], ids.codes), ids.values)


def crowded_address(address: Column, rows: Bools) -> list[bytes]:
    """The address that nearly all these rows share, if there is one."""
    counts = np.bincount(address.codes[rows], minlength=1)
    is_crowded = counts.max() >= max(CROWDED_SHARE * counts.sum(), 1)
    return [address.values[int(counts.argmax())].as_py()] if is_crowded else []


def is_crowd(at_address: int, views: int) -> bool:
    """Whether one address has so many of the views that it may be a proxy."""
    return views >= FEWEST_TO_JUDGE and at_address >= CROWDED_SHARE * views


def distinct(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))
