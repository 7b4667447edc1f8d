"""Step 4: a visitor's requests to sessions (Wu and Xiao, Algorithm 1).

Unlike the published algorithm, the request that ends a session starts the next one, and sessions
still open at the end of the log are kept.
"""

import numpy as np

from veilflow.core.arrays import Ints, offsets_of, ranges

MILLISECONDS_A_MINUTE = 60_000


def split_sessions(visitor: Ints, time: Ints, *, minutes: float, rule: str) -> tuple[Ints, Ints]:
    """Rows in session order, and the offset of each session among them.

    Sessions are ordered by their first request, then by visitor. Requests of one instant keep
    their order. A request exactly `minutes` later still belongs to the session.
    """
    limit = round(minutes * MILLISECONDS_A_MINUTE)
    order = np.lexsort((time, visitor))
    time = time[order]
    gaps = np.minimum(np.diff(time, prepend=time[:1]), limit + 1)
    gaps[np.diff(visitor[order], prepend=-1) != 0] = limit + 1
    opens = gaps > limit
    if rule == "first":
        # On this clock a visitor's requests keep their distances and other visitors' lie too far.
        clock = np.cumsum(gaps)
        latest = np.flatnonzero(opens)
        while len(latest):
            latest = np.searchsorted(clock, clock[latest] + limit, side="right")
            latest = latest[latest < len(clock)]
            latest = latest[~opens[latest]]
            opens[latest] = True
    starts = np.flatnonzero(opens)
    lengths = np.diff(starts, append=len(order))
    by_start = np.argsort(time[starts], kind="stable")
    return order[ranges(starts[by_start], lengths[by_start])], offsets_of(lengths[by_start])
