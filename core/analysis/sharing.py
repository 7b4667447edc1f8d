"""Counters that can be handed on in place of the trips or sessions behind them."""

from collections.abc import Iterator

import numpy as np

from veilflow.core.arrays import Floats, sum_by
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.results import amount, percent
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips, fixed_level
from veilflow.core.routes.folding import (
    OTHER,
    with_rare_steps_pooled,
    with_stand_in,
    without_rare_symbols,
    without_tiny_steps,
)
from veilflow.core.rules.names import without_queries
from veilflow.core.rules.parameters import MIN_COUNT
from veilflow.core.sequences import Sequences


def count(
    data: Dataset, *, counters: str = "turn", min_count: object = MIN_COUNT.default
) -> Dataset:
    """Counters with no query strings, no rare names and no count below `min_count`.

    >>> import veilflow
    >>> count(veilflow.read([["a", "b"]] * 9 + [["a", "/reset/3f9a", "b"]])).counters.symbols
    ('a', 'b')
    """
    level, fewest = fixed_level(counters), MIN_COUNT.check(min_count)
    trips, network = checked(data).sequences, data.network
    if trips is None or not len(trips.symbols):
        raise InputError("counting needs trips or sessions, and it has none.", file=data.name)
    kept = whole = trips if network else without_queries(trips)
    notices = [] if whole is trips else ["Query strings are removed from the names."]
    if fewest > 1:
        common = without_rare_symbols(whole, fewest, network)
        pooled = common if network else with_rare_steps_pooled(common, fewest, level)
        kept = without_tiny_steps(pooled, fewest, level, network)
        if not _visits(kept).any():
            raise InputError(
                f"no path is shared by {fewest:,} visitors, so every count could point to a "
                f"person. Count more data at once, or lower {MIN_COUNT.name}.",
                file=data.name,
            )
        notices += _losses(whole, common, kept, fewest)
        emptied = kept.take(np.flatnonzero(kept.lengths == 0)).total
        if emptied < fewest:
            kept = kept.take(np.flatnonzero(kept.lengths))
        elif not network:
            kept = with_stand_in(kept)
        if emptied:
            fate = "are left out" if emptied < fewest else "still count towards the total"
            notices.append(f"Trips with no step left {fate}: {amount(emptied)}.")
    return Dataset(
        name=data.name,
        counters=_in_order_of_names(count_trips(kept, level, network)),
        network=network,
        notices=(*data.notices, *notices),
        simulated=data.simulated,
    )


def _visits(trips: Sequences) -> Floats:
    """The visits to each name but OTHER."""
    weights = np.ones(len(trips)) if trips.weights is None else trips.weights
    visits = sum_by(trips.symbols, np.repeat(weights, trips.lengths), len(trips.names))
    return visits[[name != OTHER for name in trips.names]]


def _losses(whole: Sequences, common: Sequences, kept: Sequences, fewest: int) -> Iterator[str]:
    before, between, after = map(_visits, (whole, common, kept))
    total = before.sum()
    if after.sum() < total:
        yield (
            f"Kept {np.count_nonzero(after):,} of {np.count_nonzero(before):,} names and "
            f"{percent(after.sum() / total)} of the visits: {percent(1 - between.sum() / total)} "
            f"went with names of fewer than {fewest:,} visitors, and "
            f"{percent((between.sum() - after.sum()) / total)} with counts below {fewest:,}."
        )
    if OTHER in kept.names and (kept.symbols == kept.names.index(OTHER)).any():
        yield f"Steps that fewer than {fewest:,} sessions make go by way of the page {OTHER}."


def _in_order_of_names(counters: Counters) -> Counters:
    """Unused names go, and so does the order of first appearance, which tells who came first."""
    states, symbols = (*counters.states, None), (*counters.symbols, None)
    columns = (counters.source, counters.target, counters.symbol, counters.count)
    rows = [
        (states[source], states[target], symbols[symbol], number)
        for source, target, symbol, number in zip(*(c.tolist() for c in columns), strict=True)
        if number
    ]
    return Counters.from_rows(sorted(rows, key=lambda row: [name or "" for name in row[:3]]))
