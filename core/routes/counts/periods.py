"""Pick one period's counts, or add all periods up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.errors import ParameterError
from veilflow.core.results import listing
from veilflow.core.routes.street_counts import StreetCounts

_ADDITIVE = ("volume", "departed", "arrived", "turn_volume", "entries", "exits")


def chosen(periods: Sequence[StreetCounts], label: str | None) -> Sequence[StreetCounts]:
    """The period with this label, or all of them for none."""
    if label is None or label == "":
        return periods
    if found := [counts for counts in periods if counts.period == label]:
        return found
    labels = [f'"{counts.period}"' for counts in periods if counts.period]
    known = f"The periods are {listing(labels, 12)}." if labels else "The data has no periods."
    raise ParameterError(f'There is no period "{label}". {known}')


def added_up(periods: Sequence[StreetCounts]) -> tuple[StreetCounts, StreetCounts]:
    """The totals, NaN where any period lacks the count; and the least that each total can be."""
    listed = [counts.turns for counts in periods if counts.turns is not None]
    turns = np.unique(np.concatenate(listed), axis=0) if listed else None
    if turns is not None:
        periods = [_on_turns(counts, turns) for counts in periods]
    tables = {name: table for name in _ADDITIVE if (table := _table(periods, name)) is not None}
    label = periods[0].period if len(periods) == 1 else ""
    blank = StreetCounts(period=label, volume=periods[0].volume, turns=turns)
    total = replace(blank, **{name: table.sum(axis=0) for name, table in tables.items()})
    least = replace(blank, **{name: np.nansum(table, axis=0) for name, table in tables.items()})
    shares = _table(periods, "turn_share")
    if turns is not None and shares is not None:
        total = replace(total, turn_share=_mean_shares(shares, tables["volume"], turns[:, 0]))
    return total, least


def _table(periods: Sequence[StreetCounts], name: str) -> Floats | None:
    """One kind of count, with a row for each period."""
    rows = [getattr(counts, name) for counts in periods]
    size = next((len(row) for row in rows if row is not None), None)
    if size is None:
        return None
    return np.array([np.full(size, np.nan) if row is None else row for row in rows], np.float64)


def _on_turns(counts: StreetCounts, turns: Ints) -> StreetCounts:
    """The same counts, listed for these sorted turns."""
    if counts.turns is None:
        return counts
    key = np.array([len(counts.volume), 1])
    place = np.searchsorted(turns @ key, counts.turns @ key)

    def moved(values: Floats | None) -> Floats | None:
        if values is None:
            return None
        spread = np.full(len(turns), np.nan)
        spread[place] = values
        return spread

    return replace(
        counts,
        turns=turns,
        turn_volume=moved(counts.turn_volume),
        turn_share=moved(counts.turn_share),
    )


def _mean_shares(shares: Floats, volumes: Floats, link: Ints) -> Floats:
    """Each period weighs as the link's traffic then, or failing that as all counted traffic."""
    always = ~np.isnan(volumes.sum(axis=0))
    overall = volumes[:, always].sum(axis=1, keepdims=True)
    weights = np.where(always[link], volumes[:, link], overall)
    weights[:, weights.sum(axis=0) == 0] = 1
    mean: Floats = np.where(weights > 0, shares * weights, 0).sum(axis=0) / weights.sum(axis=0)
    return mean
