"""Build the `Follows` table, from one factorisation."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints, offsets_of, ranges, sum_by
from veilflow.core.errors import LimitError
from veilflow.core.routes.entries import PairEntries
from veilflow.core.routes.follows import Follows
from veilflow.core.routes.gaps import ANY_GAPS, Gaps
from veilflow.core.routes.slots import Onward, Slots

MOST_CELLS = 20_000_000
# Bounds are compared with this much room, so that rounding never prunes a frequent pattern.
ROOM = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class _Cells:
    """Cells of H, in any order, and the vector that they multiply."""

    first: Floats
    origin: Ints
    end: Ints
    value: Floats


def build_follows(slots: Slots, floor: float, gaps: Gaps = ANY_GAPS) -> Follows:
    if gaps.most is None:
        cells = _solved_cells
        if slots.labelled and slots.chained and (floor or not slots.fits_table):
            cells = _labelled_cells
        elif not slots.single and slots.chained:
            cells = _mixed_cells
        return _by_pair(slots, floor, gaps, cells(slots, floor, gaps.least))
    ways = slots.within(gaps.least, gaps.most).tocoo()
    entries = slots.chain_entries() if slots.chained and slots.fits_table else None
    first_time = slots.first_time_alone() if entries is None else slots.first_time_in(entries)
    return replace(
        _by_pair(slots, floor, gaps, _Cells(slots.expected, ways.row, ways.col, ways.data)),
        support=slots.per_symbol(slots.expected @ first_time),
        recurrence=1 - first_time @ np.ones(len(slots)),
        chain_entries=entries,
    )


def _by_pair(slots: Slots, floor: float, gaps: Gaps, cells: _Cells) -> Follows:
    first, value = cells.first, cells.value
    cell_from, cell_to = cells.origin.astype(np.int64, copy=False), cells.end
    if slots.single:
        before, after, bound, pair_support = cell_from, cell_to, value, first[cell_from] * value
        cell_counts = np.ones(len(value), dtype=np.int64)
    else:
        keys = slots.owner[cell_from] * len(slots.symbols) + slots.owner[cell_to]
        order = np.argsort(keys, kind="stable")
        keys, cell_from, cell_to, value = (
            keys[order],
            cell_from[order],
            cell_to[order],
            value[order],
        )
        new_pair = np.diff(keys, prepend=-1) != 0
        starts, pair = np.flatnonzero(new_pair), np.cumsum(new_pair) - 1
        before, after = np.divmod(keys[starts], len(slots.symbols))
        cell_counts = np.diff(starts, append=len(keys))
        pair_support = sum_by(pair, first[cell_from] * value, len(starts))
        row_starts = np.flatnonzero(new_pair | (np.diff(cell_from, prepend=-1) != 0))
        bound = np.zeros(len(starts))
        np.maximum.at(bound, pair[row_starts], np.add.reduceat(value, row_starts))
    if gaps.most is not None:
        # A trip has a new chance at each occurrence, so a pair may keep all of a support.
        bound = np.ones(len(bound))

    kept = np.flatnonzero(pair_support >= floor * ROOM if floor else pair_support > 0)
    # Whole numbers, so that pairs which differ by rounding alone always sort the same way.
    falling = np.rint((1.5 - bound[kept]) * 1e9).astype(np.int64)
    kept = kept[np.argsort((before[kept] << 47) | (falling << 16) | after[kept])]
    held = kept if slots.single else ranges(offsets_of(cell_counts)[kept], cell_counts[kept])
    return Follows(
        floor=floor,
        gaps=gaps,
        slots=slots,
        first=first,
        support=slots.per_symbol(first),
        before=before[kept],
        after=after[kept],
        bound=bound[kept],
        pair_support=pair_support[kept],
        cell_offsets=offsets_of(cell_counts[kept]),
        cell_from=cell_from[held],
        cell_to=cell_to[held],
        cell_value=value[held],
    )


def _mixed_cells(slots: Slots, floor: float, skip: int) -> _Cells:
    """H of a mixture, one chain at a time, for the pairs that are frequent over all chains."""
    entries, slot, owner = slots.chain_entries(), slots.chain_slots, slots.owner
    first_time = slots.first_time_in(entries).diagonal()
    if skip:
        early = slots.within(0, skip - 1).tocoo()
        cells, entries = (early.col, owner[early.row]), entries.copy()
        entries[cells] = _without(entries[cells], early.data)
    first = slots.expected * first_time
    support = np.zeros((len(slots.symbols),) * 2)
    for own, leading in zip(slot.T, np.append(first, 0)[slot.T], strict=True):
        rows = own[own >= 0]
        support[own >= 0] += entries[rows] * np.outer(first_time[rows], leading)
    before, after = np.nonzero(floor * ROOM < support.T)
    widths = slots.widths[after]
    _check_size(int(widths.sum()))
    before, end = np.repeat(before, widths), ranges(slots.offsets[after], widths)
    value = entries[end, before] * first_time[end]
    held = np.flatnonzero(value)
    end = end[held]
    return _Cells(first, slot[before[held], slots.chain[end]], end, value[held])


def _labelled_cells(slots: Slots, floor: float, skip: int) -> _Cells:
    """H of a city's chains, without a look at most pairs."""
    lookup, slot, every = PairEntries(slots), slots.chain_slots, np.arange(len(slots.symbols))
    batches, cells = [(every, every)], 0
    for batch in lookup.candidates(floor * ROOM):
        batches.append(batch)
        _check_size(cells := cells + len(batch[0]) * slot.shape[1])
    before, after = map(np.concatenate, zip(*batches, strict=True))
    returns, entries = np.split(lookup.of(before, after), [len(every)])
    first_time = 1 / (1 + returns[slots.owner, slots.chain])
    pair, chain = np.nonzero(entries)
    origin, end = slot[before[len(every) + pair], chain], slot[after[len(every) + pair], chain]
    value = entries[pair, chain]
    if skip and len(value):
        value = _without(value, slots.within(0, skip - 1)[origin, end])
    return _Cells(slots.expected * first_time, origin, end, value * first_time[end])


def _solved_cells(slots: Slots, floor: float, skip: int) -> _Cells:
    """H for the pairs expected at least `floor` times in a trip."""
    none = np.empty(0, dtype=np.int64)
    origins, ends, values, returns = [none], [none], [np.empty(0)], []
    early = slots.within(0, skip - 1) if skip else None
    for batch in slots.onward():
        returns.append(slots.returns(batch))
        if early is not None:
            origin = batch.own.start + np.unique(batch.column, return_index=True)[1]
            batch = replace(batch, entries=_without(batch.entries, early[origin].toarray().T))
        origin, end = (_frequent_steps if slots.single else _frequent_blocks)(slots, batch, floor)
        origins.append(origin + batch.own.start)
        ends.append(end)
        values.append(batch.entries[end, batch.column[origin]])
        _check_size(sum(map(len, values)))
    origin, end, value = np.concatenate(origins), np.concatenate(ends), np.concatenate(values)
    first_time = slots.first_time(returns)
    first = slots.expected @ first_time
    if slots.single:
        return _Cells(first, origin, end, value * first_time.data[end])
    cells = (csr_array((value, (origin, end)), first_time.shape) @ first_time).tocoo()
    return _Cells(first, cells.row, cells.col, cells.data)


def _without(entries: Floats, early: Floats) -> Floats:
    """The entries that come after a minimum gap. What rounding leaves of none is none."""
    late = entries - early
    return np.where(late > 1e-13 * early, late, 0)


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise LimitError(
            f"More than {MOST_CELLS:,} pairs of streets or pages are frequent, which is the "
            "limit. Raise the minimum support."
        )


def _frequent_steps(slots: Slots, batch: Onward, floor: float) -> tuple[Ints, Ints]:
    """Streets into one junction share a column, so test it once, for the busiest of them."""
    expected, sharing = slots.expected[batch.own], np.bincount(batch.column)
    starts = np.cumsum(sharing) - sharing
    needed = floor * ROOM / np.maximum.reduceat(expected, starts)
    end, column = np.divmod(np.flatnonzero(batch.entries > needed), len(needed))
    return ranges(starts[column], sharing[column]), np.repeat(end, sharing[column])


def _frequent_blocks(slots: Slots, batch: Onward, floor: float) -> tuple[Ints, Ints]:
    expected = batch.entries[:, batch.column] * slots.expected[batch.own]
    starts = slots.offsets[batch.low : batch.high] - batch.own.start
    by_pair = np.add.reduceat(np.add.reduceat(expected, starts, axis=1), slots.offsets[:-1])
    frequent = (by_pair > floor * ROOM)[:, slots.owner[batch.own] - batch.low]
    end, origin = np.nonzero(frequent[slots.owner] & (expected > 0))
    return origin, end
