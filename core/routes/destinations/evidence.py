"""From a survey of a network's counts to what the destination-aware model is fitted to."""

from dataclasses import replace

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

    if not network.meet(turns[volume > 0]).all():
        return None
    network, every, on_every = network.with_counted(turns, volume)
    if not with_turns:
        return network, replace(counts, turns=None, turn_volume=None)
    if every_turn:
        turns, volume = every, on_every
    return network, replace(counts, turns=turns, turn_volume=volume)
