"""Step 3: who made each request. A visitor is an address together with a user agent."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Ints
from veilflow.core.results import percent
from veilflow.core.weblog.columns import Column
from veilflow.core.weblog.requests import Requests

CROWDED_SHARE = 0.9
FEWEST_TO_JUDGE = 10

_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_IPV6 = r"[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*"
_FIRST_ADDRESS = rf"^ *(?:({_IPV4})(?::\d+)?|\[({_IPV6})\](?::\d+)?|({_IPV6})) *(?:,.*)?$"


def client_addresses(requests: Requests) -> Column:
    """The forwarded-for field where it starts with an address, or else the peer's address."""
    peer, forwarded = requests.address, requests.forwarded
    proxied = forwarded.matches(_FIRST_ADDRESS)
    codes = np.where(proxied, forwarded.codes + len(peer.values), peer.codes)
    return Column(codes, pa.concat_arrays([peer.values, forwarded.values]))


def bare_addresses(addresses: Any) -> Any:
    """The first address of each list, without its port. Host names stay as they are."""
    dressed = pc.match_substring_regex(addresses, "[:, ]")
    bare = pc.replace_substring_regex(addresses.filter(dressed), _FIRST_ADDRESS, r"\1\2\3")
    return pc.replace_with_mask(addresses, dressed, bare)


def visitor_numbers(address: Column, agent: Column) -> Ints:
    """A number for each row's visitor, from 0 up."""
    pairs = address.codes.astype(np.int64) * len(agent.values) + agent.codes
    return np.unique(pairs, return_inverse=True)[1]


def crowding_notices(address: Column) -> list[str]:
    """A warning if nearly all requests share one address, as they do behind a proxy."""
    if len(address.codes) < FEWEST_TO_JUDGE:
        return []
    share = np.bincount(address.codes).max() / len(address.codes)
    if share < CROWDED_SHARE:
        return []
    return [
        f"{percent(share)} of the page views come from one address, so visitors cannot be told "
        "apart and their sessions may be mixed. If the server is behind a proxy, log the "
        "X-Forwarded-For header as a quoted field after the user agent."
    ]
