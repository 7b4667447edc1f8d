"""From a survey of a network's counts to what the destination-aware model is fitted to."""

from dataclasses import replace

import numpy as np

from veilflow.core.arrays import sum_by
from veilflow.core.routes.counts.survey import Status, Survey
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts


def evidence_of(
    survey: Survey, *, with_turns: bool, every_turn: bool
) -> tuple[Network, StreetCounts] | None:
    """Only what was measured, with the survey's entries and exits where none were.

    With `every_turn`, a turn that is not listed has no traffic. None if traffic was counted
    between links that do not meet, which no driver on this network could do.
    """
    network, counts = survey.network, survey.measured
    if (survey.status == Status.ADJUSTED).any():
        counts = StreetCounts(volume=survey.volume)
    if every_turn:
        counts = replace(counts, departed=survey.entries, arrived=survey.exits)
    if counts.departed is None and counts.entries is None:
        counts = replace(counts, entries=survey.junction_entries)
    if counts.arrived is None and counts.exits is None:
        counts = replace(counts, exits=survey.junction_exits)
    turns, volume = survey.measured.turns, survey.measured.turn_volume
    if turns is None or volume is None:
        return network, counts

    if (network.head[turns[:, 0]] != network.tail[turns[:, 1]])[volume > 0].any():
        return None
    # A turn that was counted is possible, whatever the map says.
    scale = [len(network.links), 1]
    codes = np.union1d(network.allowed_turns @ scale, turns[volume > 0] @ scale)
    if len(codes) > len(network.allowed_turns):
        network = replace(network, turns=np.column_stack(np.divmod(codes, scale[0])))
    if not with_turns:
        return network, replace(counts, turns=None, turn_volume=None)
    if every_turn:
        listed = volume != 0
        volume = sum_by(codes.searchsorted(turns[listed] @ scale), volume[listed], len(codes))
        turns = np.column_stack(np.divmod(codes, scale[0]))
    return network, replace(counts, turns=turns, turn_volume=volume)
