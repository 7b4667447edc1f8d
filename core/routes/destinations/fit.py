"""Fit the destination-aware model to counts, and say how well it meets them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Floats, sum_by
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.destinations.descent import descend
from veilflow.core.routes.destinations.dual import Dual, Point
from veilflow.core.routes.destinations.flows import by_group
from veilflow.core.routes.destinations.moves import count_moves
from veilflow.core.routes.destinations.prior import Habits, prior_of, sharpened
from veilflow.core.routes.destinations.setting import Setting, setting_of
from veilflow.core.routes.destinations.settling import settled
from veilflow.core.routes.destinations.states import automaton_from, without_negligible
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

# Counts cannot tell these drivers apart, so the model is the mean of a fit for each kind.
MIXED_HABITS = (
    Habits(detour=60, turn=2),
    Habits(detour=60, turn=0, main_roads=0.05),
)
# A large network has one fit, and steps times states stay within WORK.
USUAL_HABITS = Habits(detour=45, turn=0.7)
MOST_STATES_TO_MIX = 150_000
WORK = 105_000_000
MOST_STEPS = 500
ROUNDS = 3
# Planners take a count as met if its GEH is below this.
GOOD_GEH = 5.0


@dataclass(frozen=True, eq=False, kw_only=True)
class DestinationFit:
    """`fitted` is the automaton's own traffic: on every link, on every allowed turn, and at every
    entry and exit. `geh` is laid out like the evidence, with NaN where nothing was counted."""

    automaton: Automaton
    fitted: StreetCounts
    geh: StreetCounts

    @property
    def all_geh(self) -> Floats:
        """The GEH of every count that was taken."""
        geh = self.geh
        kinds = geh.volume, geh.turn_volume, geh.departed, geh.arrived, geh.entries, geh.exits
        return np.concatenate([kind[~np.isnan(kind)] for kind in kinds if kind is not None])

    @property
    def share_met(self) -> float:
        """The share of the counts with a GEH below 5."""
        return float(np.mean(self.all_geh < GOOD_GEH))


def fit_destinations(
    network: Network, evidence: StreetCounts, *, progress: Callable[[float], object] | None = None
) -> DestinationFit:
    """The traffic closest to near-fastest routes between entries and exits that meets the counts.

    `progress` is called with the share of the work that is done, and may raise to cancel.
    """
    report = progress or (lambda _: None)
    report(0.0)
    counted = count_moves(network, evidence)
    setting = setting_of(network, counted)
    moves = setting.moves
    states = len(moves.links) * (int(setting.group.max()) + 1)
    mixed = [sharpened(habits, setting) for habits in MIXED_HABITS]
    if states > MOST_STATES_TO_MIX:
        mixed = [USUAL_HABITS]
    steps = min(MOST_STEPS, max(WORK // states, 1))
    towards = np.zeros((setting.group.max() + 1, len(moves.number)))
    for number, habits in enumerate(mixed):
        for done, point in _rounds(setting, habits, steps):
            report(0.95 * (number + done) / len(mixed))
            flows = point.flows
        towards += by_group(flows) / len(mixed)
    towards = settled(moves, without_negligible(moves, towards))
    automaton, carried = automaton_from(network, moves, setting.group, towards)
    report(1.0)

    volume, size = np.zeros(len(counted.source)), len(network.links)
    volume[moves.number] = carried
    turns, departed, arrived = np.split(volume, [-2 * size, -size])
    fitted = StreetCounts(
        period=evidence.period,
        volume=sum_by(counted.target, volume, size + 1)[:size],
        departed=departed,
        arrived=arrived,
        turns=network.allowed_turns,
        turn_volume=turns,
        entries=sum_by(network.tail, departed, len(network.junctions)),
        exits=sum_by(network.head, arrived, len(network.junctions)),
    )
    misfit = geh(counted.adds @ volume, counted.count)
    by_kind = {kind: misfit[rows] for kind, rows in counted.kinds.items()}
    return DestinationFit(
        automaton=automaton,
        fitted=fitted,
        geh=StreetCounts(period=evidence.period, turns=evidence.turns, **by_kind),
    )


def _rounds(setting: Setting, habits: Habits, steps: int) -> Iterator[tuple[float, Point]]:
    """The share done and the fit so far. Each round starts from the last one's traffic, to take up
    what the counts gave way. A later round counts only once done: half-way it may be worse."""
    prior, taken, settled = prior_of(setting, habits), 0, None
    for number in range(ROUNDS):
        first = taken
        for point in descend(Dual(setting, prior)):
            yield max(taken / steps, (number + (taken - first) / steps) / ROUNDS), settled or point
            taken += 1
            if taken >= steps:
                return
        prior, settled = point.posterior, point
    yield 1.0, point


def geh(fitted: Floats, counted: Floats) -> Floats:
    """The GEH statistic, of the counts as they are: its usual limits are for an hour's traffic."""
    mean = (fitted + counted) / 2
    return np.abs(fitted - counted) / np.sqrt(np.where(mean > 0, mean, 1))
