"""Counters that can be handed on in place of the trips or sessions behind them."""

from dataclasses import replace

import numpy as np

from veilflow.core.arrays import offsets_of
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.results import amount, percent
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.folding import without_rare_symbols, without_tiny_steps
from veilflow.core.routes.parameters import COUNTERS
from veilflow.core.rules.names import without_queries
from veilflow.core.rules.parameters import MIN_COUNT
from veilflow.core.sequences import Sequences

OTHER = "(other)"


def count(
    data: Dataset, *, counters: str = COUNTERS.default, min_count: object = MIN_COUNT.default
) -> Dataset:
    """Counters with no query strings, no rare names and no count below `min_count`.

    >>> import veilflow
    >>> count(veilflow.read([["a", "b"]] * 9 + [["a", "/reset/3f9a", "b"]])).counters.symbols
    ('a', 'b')
    """
    level, fewest = COUNTERS.check(counters), MIN_COUNT.check(min_count)
    trips, network = checked(data).sequences, data.network
    if trips is None or not len(trips.symbols):
        raise InputError("counting needs trips or sessions, and it has none.", file=data.name)
    kept = whole = trips if network else without_queries(trips)
    notices = [] if whole is trips else ["Query strings are removed from the names."]
    if fewest > 1:
        common = without_rare_symbols(whole, fewest, network)
        kept = without_tiny_steps(common, fewest, level, network)
        if not len(kept.symbols):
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
            kept = _with_stand_in(kept)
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


def _losses(whole: Sequences, common: Sequences, kept: Sequences, fewest: int) -> list[str]:
    steps = [np.average(some.lengths, weights=some.weights) for some in (whole, common, kept)]
    names = [np.count_nonzero(np.bincount(some.symbols)) for some in (whole, kept)]
    notice = (
        f"Kept {names[1]:,} of {names[0]:,} names and {percent(steps[2] / steps[0])} of the steps: "
        f"{percent(1 - steps[1] / steps[0])} went with names of fewer than {fewest:,} visitors, "
        f"and {percent((steps[1] - steps[2]) / steps[0])} with counts below {fewest:,}."
    )
    return [notice] if steps[2] < steps[0] else []


def _with_stand_in(trips: Sequences) -> Sequences:
    """A file of pages has no row for a trip without a step, so each such trip visits OTHER."""
    names = tuple(dict.fromkeys([*trips.names, OTHER]))
    symbols = np.insert(trips.symbols, trips.offsets[:-1][trips.lengths == 0], names.index(OTHER))
    offsets = offsets_of(np.maximum(trips.lengths, 1))
    return replace(trips, symbols=symbols, offsets=offsets, names=names)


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
