"""Step 2: which clients are robots, by their agent or their behaviour."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import Column, matching
from veilflow.core.weblog.sessions import MILLISECONDS_A_MINUTE

# All patterns in one expression overflow RE2's automaton, which then runs 250 times slower.
_PATTERNS_AT_ONCE = 250


def listed_robots(agent: Column) -> Bools:
    """Which rows have an agent on the crawler-user-agents list."""
    listed = np.zeros(len(agent.values), dtype=np.bool_)
    for expression in _known_robots():
        listed |= matching(agent.values, expression)
    return listed[agent.codes]


def asks_for_rules(url: Column) -> Bools:
    return url.matches(r"(?i)^([a-z]+://[^/]*)?/robots\.txt($|[?;# ])")


def hasty_clients(client: Ints, time: Ints, most: int) -> Ints:
    """The clients with more than `most` page views in less than a minute."""
    order = np.lexsort((time, client))
    client, time = client[order], time[order]
    is_quick = time[most:] - time[:-most] < MILLISECONDS_A_MINUTE
    return np.unique(client[most:][is_quick & (client[most:] == client[:-most])])


@cache
def _known_robots() -> list[str]:
    # Importing the package reads its list in the locale's encoding, and fails in some locales.
    package = find_spec("crawleruseragents")
    assert package is not None
    listing = Path(str(package.origin)).with_name("crawler-user-agents.json")
    patterns = [robot["pattern"] for robot in json.loads(listing.read_bytes())]
    return [
        "|".join(patterns[start : start + _PATTERNS_AT_ONCE])
        for start in range(0, len(patterns), _PATTERNS_AT_ONCE)
    ]
