"""Single counts from any file, gathered into a StreetCounts for each period."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.errors import LimitError
from veilflow.core.formats.parameters import LEAST_COUNT, MAX_PERIOD_CELLS
from veilflow.core.formats.periods import Period, in_time_order, named_alike
from veilflow.core.results import counted
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

Kind = Literal["volume", "departed", "arrived", "turn_volume", "turn_share", "entries", "exits"]
Turn = tuple[int, int]
# In place of a link or junction: all those that have no count of this kind in the period.
REST = -1
_Values = dict[Kind, dict[Any, float]]


class Count(NamedTuple):
    """One value of the StreetCounts field `kind`, at a link, a junction or a turn."""

    period: Period
    kind: Kind
    at: int | Turn
    value: float


def gather(
    counts: Sequence[Count], network: Network, notices: list[str]
) -> tuple[Network, tuple[StreetCounts, ...]]:
    """The periods in time order, and the network with every turn that has traffic allowed."""
    network, counts = _with_counted_turns(network, counts, notices)
    by_period = _added(counts, notices)
    if len(by_period) * len(network.links) > MAX_PERIOD_CELLS:
        raise LimitError(
            f"{len(by_period):,} periods on {len(network.links):,} links are past the limit of "
            f"{MAX_PERIOD_CELLS:,} for their product. Count in longer intervals."
        )
    _spread_shares(by_period)
    periods = in_time_order(by_period)
    if clash := next(((a, b) for a, b in pairwise(periods) if a.overlaps(b)), None):
        notices.append(f"The periods {clash[0].label} and {clash[1].label} overlap.")
    untimed = "no time given" if len(periods) > 1 else ""
    return network, tuple(
        _street_counts(period.label or untimed, by_period[period], network) for period in periods
    )


def _with_counted_turns(
    network: Network, counts: Sequence[Count], notices: list[str]
) -> tuple[Network, Sequence[Count]]:
    turns = {count.at for count in counts if isinstance(count.at, tuple)}
    if network.turns is None or not turns:
        return network, counts
    forbidden = turns - set(map(tuple, network.turns.tolist()))
    used = {count.at for count in counts if count.at in forbidden and count.value > 0}
    if used:
        notices.append(
            f"{counted(len(used), 'turn')} that the network forbids had traffic: allowed."
        )
        network = replace(network, turns=np.unique([*network.turns.tolist(), *used], axis=0))
    unused = forbidden - used
    return network, [count for count in counts if count.at not in unused]


def _added(counts: Sequence[Count], notices: list[str]) -> dict[Period, _Values]:
    by_period: dict[Period, _Values] = defaultdict(lambda: defaultdict(dict))
    repeats, spelling = 0, named_alike(dict.fromkeys(count.period for count in counts))
    for period, kind, at, value in counts:
        values = by_period[spelling[period]][kind]
        repeats += at in values and at != REST and not math.isnan(value)
        values[at] = values.get(at, 0.0) + (0 if 0 < value < LEAST_COUNT else value)
    if repeats:
        notices.append(
            f"{counted(repeats, 'count')} repeated a place and period. They were added up, as is "
            "right for lanes or classes of vehicle."
        )
    return {
        period: kinds
        for period, kinds in by_period.items()
        if not all(math.isnan(value) for values in kinds.values() for value in values.values())
    }


def _spread_shares(by_period: dict[Period, _Values]) -> None:
    """Turn ratios for a whole day hold in each of its counted hours."""
    counted_periods = [p for p, kinds in by_period.items() if kinds.keys() - {"turn_share"}]
    for period in [p for p, kinds in by_period.items() if kinds.keys() == {"turn_share"}]:
        within = [other for other in counted_periods if not period.label or period.overlaps(other)]
        for other in within:
            by_period[other].setdefault("turn_share", by_period[period]["turn_share"])
        if any(by_period[o]["turn_share"] is by_period[period]["turn_share"] for o in within):
            del by_period[period]


def _street_counts(label: str, values: _Values, network: Network) -> StreetCounts:
    links, junctions = len(network.links), len(network.junctions)
    turns = sorted({*values.get("turn_volume", ()), *values.get("turn_share", ())})

    def spread(kind: Kind, size: int) -> Floats | None:
        return _array(values[kind], size) if kind in values else None

    def by_turn(kind: Kind) -> Floats | None:
        return np.array([values[kind].get(t, math.nan) for t in turns]) if kind in values else None

    return StreetCounts(
        period=label,
        volume=_array(values.get("volume", {}), links),
        departed=spread("departed", links),
        arrived=spread("arrived", links),
        turns=np.array(turns, dtype=np.int64) if turns else None,
        turn_volume=by_turn("turn_volume"),
        turn_share=by_turn("turn_share"),
        entries=spread("entries", junctions),
        exits=spread("exits", junctions),
    )


def _array(values: Mapping[int, float], size: int) -> Floats:
    array = np.full(size, values.get(REST, np.nan))
    places = [place for place in values if place != REST]
    array[places] = [values[place] for place in places]
    return array
