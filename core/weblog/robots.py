"""Step 2: which user agents are robots."""

from functools import cache

import pyarrow.compute as pc

from veilflow.core.arrays import Bools
from veilflow.core.weblog.requests import Column


def robots(agent: Column) -> Bools:
    """Which rows have an agent on the crawler-user-agents list."""
    if not pc.any(pc.greater(pc.binary_length(agent.values), 1)).as_py():
        return agent.codes < 0
    return agent.matches(_known_robots())


@cache
def _known_robots() -> str:
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    return "|".join(robot["pattern"] for robot in CRAWLER_USER_AGENTS_DATA)
