"""Counters that can be handed on in place of the trips or sessions behind them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.partitions import Split
from veilflow.core.results import amount, percent
from veilflow.core.routes.adding import added_by_name
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import Memory, count_trips, fixed_level
from veilflow.core.routes.folding import (
    OTHER,
    Tally,
    with_stand_in,
    without_symbols,
)
from veilflow.core.routes.folding_rounds import Folding, folded
from veilflow.core.routes.network import Network
from veilflow.core.routes.private.parameters import DELTA, EPSILON, MAX_STEPS
from veilflow.core.rules.names import without_queries
from veilflow.core.rules.parameters import MIN_COUNT
from veilflow.core.sequences import Sequences

_TITLE = "Counting"


@dataclass(frozen=True, eq=False)
class _Use:
    """The `people` and `visits` of each name, and the trips that have no step and their people."""

    people: Floats
    visits: Floats
    emptied: float
    emptied_people: float
    knows_visitors: bool


def count(
    data: Dataset,
    *,
    counters: str = "turn",
    min_count: object = None,
    epsilon: object = None,
    max_steps: object = None,
    delta: object = None,
    items: Iterable[str] | None = None,
) -> Dataset:
    """Counters with no query strings, no rare names and no count from under `min_count` people.

    With `epsilon`, noise takes the place of `min_count`, and the counters are (ε, `delta`)-
    differentially private for one trip or session. Trips are then cut after `max_steps`, and
    `items` may give a public list of names. Each call draws new noise, and spends ε again.

    >>> import veilflow
    >>> count(veilflow.read([["a", "b"]] * 9 + [["a", "/reset/3f9a", "b"]])).counters.symbols
    ('a', 'b')
    """
    return way_to_count(
        counters=counters,
        min_count=min_count,
        epsilon=epsilon,
        max_steps=max_steps,
        delta=delta,
        items=items,
    )(data)


def way_to_count(
    *, counters: str = "turn", min_count: object = None, epsilon: object = None, **noise: Any
) -> Callable[[Dataset], Dataset]:
    """`count` with its settings checked, so that a mistake shows before a long read."""
    level = fixed_level(counters)
    noise = {name: value for name, value in noise.items() if value is not None}
    if epsilon is None:
        if noise:
            raise ParameterError(f"{next(iter(noise))} applies to noisy counters. Give epsilon.")
        fewest = MIN_COUNT.check(MIN_COUNT.default if min_count is None else min_count)
        return partial(_suppressed, level=level, fewest=fewest)
    if min_count is not None:
        raise ParameterError(
            "Give min_count or epsilon: noise takes the place of a smallest count."
        )
    from veilflow.core.analysis.private_counts import private_counters

    noise["epsilon"] = epsilon
    for setting in (EPSILON, MAX_STEPS, DELTA):
        if setting.name in noise:
            setting.check(noise[setting.name])
    return partial(private_counters, counters=level, **noise)


def _suppressed(data: Dataset, level: str, fewest: int) -> Dataset:
    trips, network = checked(data).split, data.network
    if data.sequences is not None and len(data.sequences.symbols):
        # On streets, how a trip is mended depends on all the others.
        trips = Split.of(data.sequences, as_one=network is not None)
    if trips is None or not trips.names:
        raise InputError("counting needs trips or sessions, and it has none.", file=data.name)
    every = np.arange(len(trips.names), dtype=np.int32)
    named = Sequences(every, np.array([0, len(every)]), trips.names, visitors=trips.visitors)
    public = named if network else without_queries(named)
    notices = [] if public is named else ["Query strings are removed from the names."]
    trips, empty = _recoded(trips, public.symbols, public.names, network), "kept"
    if fewest > 1:
        trips = replace(trips, visitors=public.visitors)
        trips, empty = _folded(trips, fewest, level, data, notices)
    workers = trips.workers
    more = (workers.share(trips.names), level, network, empty)
    return Dataset(
        name=data.name,
        counters=added_by_name(workers.ask(_TITLE, _counted, trips.parts, *more)),
        network=network,
        notices=(*data.notices, *notices),
        simulated=data.simulated,
    )


def _folded(
    trips: Split, fewest: int, level: str, data: Dataset, notices: list[str]
) -> tuple[Split, str]:
    """The trips without what is rare, and what is to become of those with no step left."""
    whole, network = _use(trips), data.network
    people = whole.people if trips.visitors is None else np.minimum(whole.people, trips.visitors)
    is_common = people >= fewest
    names = [trips.names[code] for code in np.flatnonzero(is_common).tolist()]
    codes = np.where(is_common, np.cumsum(is_common, dtype=np.int32) - 1, -1)
    trips = _recoded(trips, codes, tuple(dict.fromkeys(names + [OTHER] * (not network))), network)
    common, other = _use(trips), None if network else trips.names.index(OTHER)
    memory = Memory.of(level, trips.names, network)
    trips = replace(trips, parts=folded(trips.workers, trips.parts, memory, fewest, other))
    kept = _use(trips)
    if not kept.visits.any():
        raise InputError(
            f"no path is shared by {fewest:,} visitors, so every count could point to a "
            f"person. Count more data at once, or lower {MIN_COUNT.name}.",
            file=data.name,
        )
    notices += _losses(whole.visits, common.visits, kept.visits, fewest)
    if other is not None and kept.people[other]:
        who = "visitors" if kept.knows_visitors else "sessions"
        notices.append(
            f"Steps that fewer than {fewest:,} {who} make go by way of the page {OTHER}."
        )
    are_few = kept.emptied_people < fewest
    if kept.emptied:
        fate = "are left out" if are_few else "still count towards the total"
        notices.append(f"Trips with no step left {fate}: {amount(kept.emptied)}.")
    return trips, "dropped" if are_few else "kept" if network else "other"


def _losses(before: Floats, between: Floats, after: Floats, fewest: int) -> Iterator[str]:
    total = before.sum()
    # The sums are taken in different orders, so fractional weights may differ in the last digit.
    if after.sum() < total * (1 - 1e-12):
        yield (
            f"Kept {np.count_nonzero(after):,} of {np.count_nonzero(before):,} names and "
            f"{percent(after.sum() / total)} of the visits: {percent(1 - between.sum() / total)} "
            f"went with names of fewer than {fewest:,} visitors, and "
            f"{percent((between.sum() - after.sum()) / total)} with counts below {fewest:,}."
        )


def _recoded(trips: Split, codes: Ints, names: tuple[str, ...], network: Network | None) -> Split:
    workers = trips.workers
    parts, _ = workers.change(_TITLE, _recode, trips.parts, workers.share(codes), bool(network))
    return Split(workers, parts, names)


def _recode(part: Sequences | Folding, codes: Ints, on_streets: bool) -> tuple[Folding, None]:
    trips = part.trips if isinstance(part, Folding) else part
    return Folding(without_symbols(trips, codes, on_streets)), None


def _use(trips: Split) -> _Use:
    """Visits to OTHER do not count."""
    people, visits = np.zeros((2, len(trips.names)))
    emptied, emptied_people, knows_visitors = 0.0, 0.0, False
    for symbols, own in trips.workers.ask(_TITLE, _use_in, trips.parts):
        people[symbols] += own.people
        visits[symbols] += own.visits
        emptied, emptied_people = emptied + own.emptied, emptied_people + own.emptied_people
        knows_visitors = own.knows_visitors
    if OTHER in trips.names:
        visits[trips.names.index(OTHER)] = 0
    return _Use(people, visits, emptied, emptied_people, knows_visitors)


def _use_in(part: Folding) -> tuple[Ints, _Use]:
    trips, weights = part.trips, part.trips.multiples
    tally = Tally.of(trips.symbols, trips.row_of_steps, trips)
    visits = sum_by(trips.symbols, np.repeat(weights, trips.lengths), 0)[tally.keys]
    empty = np.flatnonzero(trips.lengths == 0)
    people = Tally.of(np.zeros_like(empty), empty, trips).people.sum()
    return tally.keys, _Use(
        tally.people, visits, weights[empty].sum(), people, trips.owners is not None
    )


def _counted(
    part: Folding, names: tuple[str, ...], level: str, network: Network | None, empty: str
) -> Counters:
    trips = replace(part.trips, names=names)
    if empty == "dropped":
        trips = trips.take(np.flatnonzero(trips.lengths))
    elif empty == "other":
        trips = with_stand_in(trips, names.index(OTHER))
    return count_trips(trips, level, network)
