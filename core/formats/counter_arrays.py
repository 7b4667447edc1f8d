"""Counters in which each move emits its target, built array-wise from large tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.formats.table_arrays import Grid
from veilflow.core.formats.totals import TOTAL_ROW
from veilflow.core.routes.counters import OUTSIDE, Counters
from veilflow.core.weblog.columns import Column, matching


def page_counters(starts: Sequence[Column], ends: Sequence[Column], counts: Floats) -> Counters:
    """What `Counters.from_rows` gives, with a blank name for the outside."""
    pages = Column.joined([*starts, *ends])
    names = pages.values.to_pylist()
    # The names are sorted, so a blank comes first.
    codes = pages.codes.reshape(2, -1).T - (names[0] == "")
    names = names[names[0] == "" :]
    states, codes = _in_order_seen(codes.ravel())
    start, end = codes.reshape(-1, 2).T + 1
    moves, move = _in_order_seen(start * (len(states) + 1) + end)
    source, target = (part - 1 for part in np.divmod(moves, len(states) + 1))
    reached, symbol = _in_order_seen(target)
    return Counters(
        states=tuple(names[page] for page in states.tolist()),
        symbols=tuple(names[page] for page in states[reached].tolist()),
        source=source,
        target=target,
        symbol=symbol,
        count=sum_by(move, counts, len(moves)),
    )


def has_plain_moves(grid: Grid) -> bool:
    """False if a row could be a total or a note, or a data frame wrote its ids as 7.0."""
    start, end = grid.columns["from"], grid.columns["to"]
    for column in (start, end):
        if matching(column.values, r"^(\d+\.0)?$").all() or column.matches(TOTAL_ROW).any():
            return False
    is_exit = grid.blank("to")
    linked = {*end.values.to_pylist(), *start[~is_exit].values.to_pylist()} - {""}
    return linked.issuperset(start[is_exit].values.to_pylist())


def _in_order_seen(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers as they first appear, and each one's place. OUTSIDE stays as it is."""
    inside = numbers != OUTSIDE
    seen = Column.of(_as_arrow(numbers[inside]))
    places = np.full(len(numbers), OUTSIDE)
    places[inside] = seen.codes
    return np.from_dlpack(seen.values).astype(np.int64), places


def _as_arrow(numbers: Ints) -> Any:
    return pa.Array.from_buffers(
        pa.int64(), len(numbers), [None, pa.py_buffer(numbers.astype(np.int64))]
    )
