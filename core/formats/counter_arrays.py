"""Counters, built array-wise from large tables."""

from collections.abc import Sequence

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.columns import Column, matching
from veilflow.core.formats.table_arrays import Grid
from veilflow.core.formats.totals import TOTAL_ROW, total_names
from veilflow.core.ordering import in_order_seen, numbered
from veilflow.core.routes.counters import Counters


def page_counters(
    starts: Sequence[Column], ends: Sequence[Column], counts: Floats, emitted: Sequence[Column] = ()
) -> Counters:
    """What `Counters.from_rows` gives, with a blank name for the outside or for silence.

    Without the symbols that are `emitted`, each move emits its target.
    """
    pages = Column.joined([*starts, *ends, *emitted])
    names = pages.values.to_pylist()
    # The names are sorted, so a blank comes first.
    codes = pages.codes.reshape(-1, len(counts)).T - (names[0] == "")
    names = names[names[0] == "" :]
    states, places = in_order_seen(codes[:, :2].ravel())
    symbols, symbol = in_order_seen(codes[:, -1])
    start, end = places.reshape(-1, 2).T
    move = _numbered((start + 1) * (len(states) + 1) + end + 1)
    if emitted:
        move = _numbered(move * (len(symbols) + 1) + symbol + 1)
    rows = np.zeros(move.max() + 1, np.int64)
    rows[move] = np.arange(len(move))
    return Counters(
        states=tuple(names[page] for page in states.tolist()),
        symbols=tuple(names[page] for page in symbols.tolist()),
        source=start[rows],
        target=end[rows],
        symbol=symbol[rows],
        count=sum_by(move, counts, len(rows)),
    )


def has_plain_moves(grid: Grid) -> bool:
    """False if a row could be a total or a note, or a data frame wrote its ids as 7.0.

    With symbols, also if one is missing or spare, or if no entry or exit rules out street counts.
    """
    start, end = grid.columns["from"], grid.columns["to"]
    distinct = start.values, end.values
    if any(matching(names, r"^(\d+\.0)?$").all() for names in distinct):
        return False
    may_hold_totals = any(matching(names, f"{TOTAL_ROW}| total$").any() for names in distinct)
    if may_hold_totals and total_names({*start.values.to_pylist(), *end.values.to_pylist()}):
        return False
    is_exit = grid.blank("to")
    if "symbol" in grid.columns:
        is_gate = is_exit | grid.blank("from")
        if not is_gate.any() or (is_gate != grid.blank("symbol")).any():
            return False
    if not is_exit.any():
        return True
    linked = {*end.values.to_pylist(), *start[~is_exit].values.to_pylist()} - {""}
    return linked.issuperset(start[is_exit].values.to_pylist())


def _numbered(keys: Ints) -> Ints:
    """Equal keys get one number, and numbers rise as keys first appear."""
    return in_order_seen(numbered(keys)[1])[1]
