"""What became of each row of a table: it was kept, or dropped for one reason."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.dataset import LineAccount
from veilflow.core.formats.sources import Source

ROW_REASONS = {
    "total": "it is a total or a note",
    "no case": "it names no case",
    "no visitor": "it names no visitor",
    "no item": "it names no item or page",
    "return": "its quantity is negative, as for a return",
    "zero": "its quantity or weight is 0",
    "no weight": "its weight or count is blank",
    "incomplete": "its lifecycle transition is not “complete”",
    "no time": "its time is blank or cannot be read",
}


def sift(source: Source, lines: Ints, unwanted: Mapping[str, Bools]) -> tuple[Bools, LineAccount]:
    """The rows that are kept. Each other row is dropped for the first reason that fits."""
    fate = np.zeros(len(lines), np.uint8)
    for reason, rows in reversed(list(unwanted.items())):
        fate[rows] = 1 + list(ROW_REASONS).index(reason)
    kept, *counts = np.bincount(fate, minlength=len(ROW_REASONS) + 1).tolist()
    dropped = {reason: count for reason, count in zip(ROW_REASONS, counts, strict=True) if count}
    if not dropped:
        return fate == 0, LineAccount(kept)
    why = "; ".join(f"{count:,} because {ROW_REASONS[r]}" for r, count in dropped.items())
    if not kept:
        raise source.error(f"every row was dropped: {why}.", int(lines[0]))
    first = lines[(fate > 0).argmax()]
    source.note(f"{sum(counts):,} of {len(fate):,} rows were dropped, from line {first} on: {why}.")
    fates = np.zeros(lines[-1], np.uint8)
    fates[lines - 1] = fate
    return fate == 0, LineAccount(kept, dropped, fates=((source.name, fates.tobytes()),))


def added(accounts: Sequence[LineAccount]) -> LineAccount:
    return LineAccount(
        sum(account.kept for account in accounts),
        dict(sum((Counter(account.dropped) for account in accounts), Counter[str]())),
        fates=tuple(file for account in accounts for file in account.fates),
        causes=tuple(ROW_REASONS.items()),
    )
