"""Change trips until no counter rests on only a few of them.

It is the trips that change and not their counts, so the counters always balance.
"""

from itertools import count

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, sum_by
from veilflow.core.routes.counting import states_at
from veilflow.core.routes.network import Network
from veilflow.core.sequences import Sequences

OTHER = "(other)"
# Mending takes a round for each step, so the few trips still unsettled after these are cut.
_GENTLE_ROUNDS = 30


def without_rare_symbols(trips: Sequences, fewest: int, network: Network | None) -> Sequences:
    """Skip the pages or links that fewer visitors use, or fewer trips if visitors are unknown."""
    users = _trips_with(trips.symbols, _owners(trips), _weights(trips))
    if trips.visitors is not None:
        users = np.minimum(users, trips.visitors[trips.symbols])
    kept = users >= fewest
    return _keeping(trips, _longest_runs(trips, kept, ~kept) if network else kept)


def with_rare_steps_pooled(trips: Sequences, fewest: int, level: str) -> Sequences:
    """A rare step between pages goes by way of OTHER, so both pages keep their visits.

    Where the step to or from OTHER is rare as well, that visit becomes OTHER itself.
    """
    names = tuple(dict.fromkeys([*trips.names, OTHER]))
    other = names.index(OTHER)
    trips = Sequences(trips.symbols, trips.offsets, names, trips.weights)
    for _ in range(_GENTLE_ROUNDS if len(trips.symbols) else 0):
        rare, may_end = _rare_steps(trips, fewest, level, None)
        (is_first, is_last), is_page = _ends(trips), trips.symbols != other
        follows_other = ~np.roll(is_page, 1) & ~is_first
        before, after = rare & is_page & ~follows_other, is_last & is_page & ~may_end
        lost = is_page & ((rare & follows_other) | np.roll(rare & ~is_page & ~is_first, -1))
        if not (before | after | lost).any():
            break
        steps = np.full((len(rare), 3), other, dtype=np.int32)
        steps[~lost, 1] = trips.symbols[~lost]
        made = np.column_stack([before, np.ones_like(rare), after])
        offsets = offsets_of(made.sum(axis=1))[trips.offsets]
        trips = Sequences(steps[made], offsets, names, trips.weights)
        is_page = trips.symbols != other
        trips = _keeping(trips, is_page | np.roll(is_page, 1) | _ends(trips)[0])
    return trips


def with_stand_in(trips: Sequences) -> Sequences:
    """A file of pages has no row for a trip without a step, so each such trip visits OTHER."""
    empty = trips.offsets[:-1][trips.lengths == 0]
    symbols = np.insert(trips.symbols, empty, trips.names.index(OTHER))
    return Sequences(symbols, offsets_of(np.maximum(trips.lengths, 1)), trips.names, trips.weights)


def without_tiny_steps(
    trips: Sequences, fewest: int, level: str, network: Network | None
) -> Sequences:
    """Each entry, step and exit that is left was made by at least `fewest` trips.

    On a site, the page that a rare step leads to is skipped. Streets cannot be skipped, so there
    a trip keeps its longest stretch of common steps.
    """
    for rounds in count():
        if not len(trips.symbols):
            break
        rare, may_end = _rare_steps(trips, fewest, level, network)
        is_first, is_last = _ends(trips)
        stranded = is_last & ~may_end
        if not rare.any() and not stranded.any():
            break
        if rounds >= _GENTLE_ROUNDS * (10 if network else 1):
            kept = _common_starts(trips, rare, may_end)
        elif network and (rare & ~is_first).any():
            kept = _longest_runs(trips, np.ones_like(rare), rare)
        elif rare.any():
            # Of several rare steps in a row only the first goes, as that may mend the next.
            kept = ~(rare & (is_first | ~np.roll(rare, 1))) & ~(stranded & ~np.roll(rare, 1))
        else:
            kept = ~stranded
        trips = _keeping(trips, kept)
    return trips


def _rare_steps(
    trips: Sequences, fewest: int, level: str, network: Network | None
) -> tuple[Bools, Bools]:
    """For each step: whether it is rare, and whether enough trips end in the state after it."""
    symbol, owner, weights = trips.symbols.astype(np.int64), _owners(trips), _weights(trips)
    first, last = map(np.flatnonzero, _ends(trips))
    states, state, origin = states_at(trips, level, network, symbol, first)
    previous = np.roll(state, 1)
    previous[first] = origin
    rare = _trips_with((previous + 1) * len(trips.names) + symbol, owner, weights) < fewest
    rare[first] |= _trips_with(origin + 1, owner[first], weights) < fewest
    return rare, sum_by(state[last], weights[owner[last]], len(states))[state] >= fewest


def _trips_with(keys: Ints, owner: Ints, weights: Floats) -> Floats:
    """For each key, the trips that have it. A trip that repeats a step counts once."""
    distinct, codes = np.unique(keys, return_inverse=True)
    pairs = np.sort(owner * len(distinct) + codes)
    trip, code = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], max(len(distinct), 1))
    return sum_by(code, weights[trip], len(distinct))[codes]


def _longest_runs(trips: Sequences, usable: Bools, starts_run: Bools) -> Bools:
    starts = starts_run | _ends(trips)[0]
    run, owner = np.cumsum(starts) - 1, _owners(trips)[starts]
    order = np.lexsort((-np.bincount(run, usable), owner))
    return usable & np.isin(run, order[np.diff(owner[order], prepend=-1) != 0])


def _common_starts(trips: Sequences, rare: Bools, may_end: Bools) -> Bools:
    """Each trip up to the last common exit before its first rare step."""
    owner, place = _owners(trips), np.arange(len(rare))
    stop, last = trips.offsets[1:].copy(), np.full(len(trips), -1)
    np.minimum.at(stop, owner[rare], place[rare])
    exits = may_end & (place < stop[owner])
    np.maximum.at(last, owner[exits], place[exits])
    return place <= last[owner]


def _keeping(trips: Sequences, kept: Bools) -> Sequences:
    offsets = offsets_of(kept.astype(np.int64))[trips.offsets]
    return Sequences(trips.symbols[kept], offsets, trips.names, trips.weights)


def _ends(trips: Sequences) -> tuple[Bools, Bools]:
    owner = _owners(trips)
    return np.diff(owner, prepend=-1) != 0, np.diff(owner, append=-1) != 0


def _owners(trips: Sequences) -> Ints:
    return np.repeat(np.arange(len(trips)), trips.lengths)


def _weights(trips: Sequences) -> Floats:
    return np.ones(len(trips)) if trips.weights is None else trips.weights
