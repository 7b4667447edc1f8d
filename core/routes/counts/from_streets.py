"""Survey the counts taken on a network's streets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.balance import gaps
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counts import wording
from veilflow.core.routes.counts.conservation import Flows, fill, reconciled, turn_flows
from veilflow.core.routes.counts.ledger import Ledger, ledger_of
from veilflow.core.routes.counts.periods import added_up
from veilflow.core.routes.counts.survey import Status, Survey, blocked
from veilflow.core.routes.counts.trip_ends import BOUNDARY, ZONES, zones_on_roads
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

# The line between estimating and refusing; docs/counts.md has the measurements behind it.
LEAST_KNOWN_TRAFFIC = 0.6
LEAST_KNOWN_LINKS = 0.25
# A gap above this share of its junction's traffic is more than a miscount.
_WIDE_GAP = 0.25


def survey_streets(network: Network, periods: Sequence[StreetCounts], balance: str) -> Survey:
    """Complete the periods' total as far as it can be, or say why it gives no routes."""
    counts, least = added_up(periods)
    if not least.volume.any() and (least.turn_volume is None or not least.turn_volume.any()):
        return blocked(network, counts, wording.no_volumes(counts))
    taken = ledger_of(network, counts, least)
    if ZONES in taken.gate_sources and network.zones is not None:
        on_roads = int(zones_on_roads(network).sum())
        if 2 * on_roads > network.zones.sum():
            return blocked(network, counts, wording.no_trips_file(network, on_roads))

    flows = fill(taken)
    imbalance, throughput = _junctions(taken, flows)
    if BOUNDARY in taken.gate_sources and _trips_start_inside(taken, flows):
        taken = ledger_of(network, counts, least, anywhere=True)
        flows = fill(taken)
    ledger, turns = taken, turn_flows(taken, flows.value)
    disagreement = wording.disagreement(taken, flows.value, turns)
    if disagreement and balance != "none":
        ledger = reconciled(taken)
        flows = fill(ledger)
        turns = turn_flows(ledger, flows.value)

    volume, status = flows.value[: ledger.links], _status(taken, flows)
    known = _known_volume(taken, flows)
    entries, exits = _trip_ends(ledger, flows.value, turns)
    survey = Survey(
        network=network,
        measured=counts,
        volume=volume,
        status=status,
        entries=entries,
        exits=exits,
        imbalance=imbalance,
        throughput=throughput,
        gates=wording.gates(ledger),
        known_traffic=float(known.sum() / volume.sum()) if volume.any() else 0.0,
    )
    if obstacle := _obstacle(survey, known):
        guessed, nothing = status == Status.ESTIMATED, np.full(len(volume), np.nan)
        return replace(
            survey,
            volume=np.where(guessed, np.nan, volume),
            status=np.where(guessed, Status.UNKNOWN, status),
            entries=nothing,
            exits=nothing,
            gates="",
            known_traffic=np.nan,
            obstacle=obstacle,
        )
    by_turn = _turn_counters(ledger, turns, survey)
    turns_counted = ledger.turn_is_counted.any() or ledger.least[ledger.legs :].any()
    return replace(
        survey,
        counters=by_turn if turns_counted else _junction_counters(ledger, survey),
        fitted=None if turns_counted else by_turn,
        notices=tuple(wording.notices(survey, taken, ledger, disagreement, len(periods))),
    )


def _junctions(ledger: Ledger, flows: Flows) -> tuple[Floats, Floats]:
    """Each junction's imbalance and throughput."""
    arriving, leaving = ledger.sides(flows.value)
    gap = gaps(arriving, leaving)

    def lacking(legs: Bools) -> Bools:
        return np.add(*ledger.sides(legs.astype(np.float64))) > 0

    # A flow chosen to balance its junction says nothing of whether the counts there agree.
    untested = lacking(np.isnan(ledger.count))
    untested[ledger.target[ledger.before[ledger.turn_is_counted]]] = False
    unsure = lacking(~flows.fixed)
    return (
        np.where((untested | unsure) & (gap == 0), np.nan, gap),
        np.where(unsure & (gap == 0), np.nan, np.maximum(arriving, leaving)),
    )


def _trips_start_inside(ledger: Ledger, flows: Flows) -> bool:
    """Whether the boundary has no way in or out, or carries less than the wide gaps inside."""
    arriving, leaving = ledger.sides(flows.value)
    gap = np.abs(arriving - leaving)
    entries, exits = (flows.value[end == OUTSIDE].sum() for end in (ledger.source, ledger.target))
    wide = gap[gap > _WIDE_GAP * np.maximum(arriving, leaving)].sum()
    return bool(not entries or not exits or wide > entries + exits)


def _status(taken: Ledger, flows: Flows) -> Ints:
    count, volume = taken.count[: taken.links], flows.value[: taken.links]
    return np.select(
        [~flows.fixed[: taken.links], np.isnan(count), gaps(count, volume) != 0],
        [Status.ESTIMATED, Status.INFERRED, Status.ADJUSTED],
        Status.COUNTED,
    )


def _known_volume(taken: Ledger, flows: Flows) -> Floats:
    """The part of each link's volume that rests on counts, those of its turns included."""
    turns, legs = taken.least[taken.legs :], taken.legs
    bounds = [sum_by(side, turns, legs) for side in (taken.before, taken.after)]
    least = np.minimum(np.max([taken.least[:legs], *bounds], axis=0), flows.value)
    return np.where(flows.fixed, flows.value, least)[: taken.links]


def _obstacle(survey: Survey, known: Floats) -> str | None:
    informed = (known > 0) | ~np.isnan(survey.measured.volume)
    # Few links are enough if their counts join up with no traffic on the others.
    thin = informed.mean() < LEAST_KNOWN_LINKS and survey.known_traffic < 0.99
    if thin or survey.known_traffic < LEAST_KNOWN_TRAFFIC:
        return wording.too_thin(survey)
    if survey.volume.sum() >= 2 * len(survey.network.junctions) * survey.trips:
        return wording.no_trip_ends(survey)
    return None


def _trip_ends(ledger: Ledger, legs: Floats, turns: Floats) -> tuple[Floats, Floats]:
    """The trips that start and end on each link. Traffic with no way in or on must do so."""

    def ends(gate: Ints, link: Ints) -> Floats:
        # Fitting scales an unbalanced junction's flows; a gate keeps its own count.
        fitted = sum_by(gate, turns, ledger.legs)
        scale = np.divide(legs, fitted, out=np.zeros(ledger.legs), where=fitted > 0)
        trips = sum_by(link, turns * scale[gate] * (gate >= ledger.links), ledger.legs)
        return np.where(sum_by(link, turns, ledger.legs) > 0, trips, legs)[: ledger.links]

    return ends(ledger.before, ledger.after), ends(ledger.after, ledger.before)


def _turn_counters(ledger: Ledger, turns: Floats, survey: Survey) -> Counters:
    """Counters whose state is the last link."""
    names, links = ledger.network.links, np.arange(ledger.links)
    moves = (ledger.before < ledger.links) & (ledger.after < ledger.links)
    outside = np.full(len(links), OUTSIDE)
    target = np.r_[ledger.after[moves], links, outside]
    return _used(
        Counters(
            states=names,
            symbols=names,
            source=np.r_[ledger.before[moves], outside, links],
            target=target,
            symbol=np.where(target == OUTSIDE, SILENT, target),
            count=np.r_[turns[moves], survey.entries, survey.exits],
        )
    )


def _junction_counters(ledger: Ledger, survey: Survey) -> Counters:
    """The paper's counters. Traffic into a zone with no way through ends in a state of its own."""
    network, size = ledger.network, len(ledger.network.junctions)
    closed = np.zeros(size, dtype=bool) if network.zones is None else network.zones.copy()
    moves = (ledger.before < ledger.links) & (ledger.after < ledger.links)
    closed[ledger.target[ledger.before[moves]]] = False
    states = (*network.junctions, *(f"{network.junctions[z]} (end)" for z in closed.nonzero()[0]))
    head = np.where(closed, size + closed.cumsum() - 1, np.arange(size))[network.head]
    every, outside = np.arange(len(states)), np.full(len(states), OUTSIDE)
    return _used(
        Counters(
            states=states,
            symbols=network.links,
            source=np.r_[network.tail, outside, every],
            target=np.r_[head, every, outside],
            symbol=np.r_[np.arange(ledger.links), np.full(2 * len(states), SILENT)],
            count=np.r_[
                survey.volume,
                sum_by(network.tail, survey.entries, len(states)),
                sum_by(head, survey.exits, len(states)),
            ],
        )
    )


def _used(counters: Counters) -> Counters:
    rows = counters.count > 0
    return replace(
        counters,
        source=counters.source[rows],
        target=counters.target[rows],
        symbol=counters.symbol[rows],
        count=counters.count[rows],
    )
