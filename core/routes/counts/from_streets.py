"""Survey the counts taken on a network's streets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.balance import gaps, widest_gap
from veilflow.core.routes.counters import OUTSIDE
from veilflow.core.routes.counts import wording
from veilflow.core.routes.counts.conservation import Flows, fill, reconciled, turn_flows
from veilflow.core.routes.counts.ledger import Ledger, ledger_of
from veilflow.core.routes.counts.periods import added_up
from veilflow.core.routes.counts.survey import Status, Survey, blocked
from veilflow.core.routes.counts.to_counters import junction_counters, link_ends, turn_counters
from veilflow.core.routes.counts.trip_ends import BOUNDARY, ZONES, zones_on_roads
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

# The line between estimating and refusing; docs/counts.md has the measurements behind it.
LEAST_KNOWN_TRAFFIC = 0.6
LEAST_KNOWN_LINKS = 0.25
# Fewer links will do if no more than this share of their traffic leads off them.
_STRAYS = 0.01
# A gap above this share of its junction's traffic is more than a miscount.
_WIDE_GAP = 0.25
# Past this multiple of the boundary's traffic, wide gaps show that the boundary misses many trips.
# Asking for balancing says that gaps are miscounts, so then it takes more.
_MOST_WIDE_GAPS = {"none": 0.5, "least-squares": 2}
# Counts are taken as precise if this share of the junctions balances exactly.
_EXACT = 0.25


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

    scattered = _scattered(taken)
    flows = scattered or fill(taken)
    imbalance, throughput = _junctions(taken, flows)
    if scattered:
        unsure = taken.touched_by(~flows.fixed)
        imbalance[unsure] = throughput[unsure] = np.nan
        survey = replace(
            blocked(network, counts, ""),
            volume=flows.value[: taken.links],
            status=_status(taken, flows, flows),
            imbalance=imbalance,
            throughput=throughput,
        )
        return _refused(survey, wording.too_thin(survey))
    inside, remarks = _trip_ends_inside(taken, flows, imbalance, balance), []
    if inside.any():
        if gap := widest_gap(network.junctions, *taken.sides(flows.value)):
            remarks.append(f"{gap} Trips are taken to start or end at such gaps.")
        taken = ledger_of(network, counts, least, inside=inside)
        flows = fill(taken)
    ledger, unbalanced, turns = taken, flows, turn_flows(taken, flows.value)
    disagreement = wording.disagreement(taken, flows.value, turns)
    if disagreement and balance != "none":
        ledger = reconciled(taken)
        flows = fill(ledger)
        turns = turn_flows(ledger, flows.value)

    volume, status = flows.value[: ledger.links], _status(taken, unbalanced, flows)
    known = np.minimum(_known_volume(taken, flows), volume)
    entries, exits = link_ends(ledger, flows.value, turns)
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
    if survey.known_traffic < LEAST_KNOWN_TRAFFIC:
        return _refused(survey, wording.too_thin(survey))
    if volume.sum() >= 2 * len(network.junctions) * survey.trips:
        return _refused(survey, wording.no_trip_ends(survey))
    by_turn = turn_counters(ledger, turns, survey)
    turns_counted = ledger.turn_is_counted.any() or ledger.least[ledger.legs :].any()
    return replace(
        survey,
        counters=by_turn if turns_counted else junction_counters(ledger, survey),
        fitted=None if turns_counted else by_turn,
        notices=(*wording.notices(survey, taken, ledger, disagreement, len(periods)), *remarks),
    )


def _junctions(ledger: Ledger, flows: Flows) -> tuple[Floats, Floats]:
    """Each junction's imbalance and throughput."""
    arriving, leaving = ledger.sides(flows.value)
    gap = gaps(arriving, leaving)

    # A flow chosen to balance its junction says nothing of whether the counts there agree.
    untested = ledger.touched_by(np.isnan(ledger.count[: ledger.legs]))
    untested[ledger.target[ledger.before[ledger.turn_is_counted]]] = False
    unsure = ledger.touched_by(~flows.fixed)
    return (
        np.where((untested | unsure) & (gap == 0), np.nan, gap),
        np.where(unsure & (gap == 0), np.nan, np.maximum(arriving, leaving)),
    )


def _trip_ends_inside(ledger: Ledger, flows: Flows, imbalance: Floats, balance: str) -> Bools:
    """The junctions where a gap is read as trips that start or end there, not as a miscount."""
    if BOUNDARY not in ledger.gate_sources:
        return np.zeros(len(imbalance), dtype=bool)
    gap, throughput = np.abs(np.nan_to_num(imbalance)), np.maximum(*ledger.sides(flows.value))
    entries, exits = (flows.value[end == OUTSIDE].sum() for end in (ledger.source, ledger.target))
    wide = gap[gap > _WIDE_GAP * throughput].sum()
    if not entries or not exits or wide > _MOST_WIDE_GAPS[balance] * (entries + exits):
        return np.ones(len(gap), dtype=bool)
    # Miscounts leave a gap nearly everywhere. Where many junctions are exact, the gaps are real.
    exact = np.count_nonzero((imbalance == 0) & (throughput > 0))
    real = exact >= max(_EXACT * (exact + np.count_nonzero(gap)), 1) and balance == "none"
    return (gap > 0) & real


def _status(taken: Ledger, unbalanced: Flows, flows: Flows) -> Ints:
    status = np.select(
        [
            ~flows.fixed,
            gaps(unbalanced.value, flows.value) != 0,
            np.isnan(taken.count[: taken.legs]),
        ],
        [Status.ESTIMATED, Status.ADJUSTED, Status.INFERRED],
        Status.COUNTED,
    )
    return status[: taken.links]


def _known_volume(taken: Ledger, flows: Flows) -> Floats:
    """The part of each link's volume that rests on counts, those of its turns included."""
    turns, legs = taken.least[taken.legs :], taken.legs
    bounds = [sum_by(side, turns, legs) for side in (taken.before, taken.after)]
    least = np.max([taken.least[:legs], *bounds], axis=0)
    return np.where(flows.fixed, flows.value, least)[: taken.links]


def _scattered(taken: Ledger) -> Flows | None:
    """The flows that the counts fix, if they cover few links and traffic leads off those."""
    links = taken.links
    if np.mean(~np.isnan(taken.count[:links])) >= LEAST_KNOWN_LINKS:
        return None
    flows = fill(taken, estimate=False)
    known = _known_volume(taken, flows)
    if np.mean((known > 0) | flows.fixed[:links]) >= LEAST_KNOWN_LINKS:
        return None
    alone = fill(replace(taken, count=np.append(known, taken.count[links:])), estimate=False)
    strays = np.abs(np.subtract(*taken.sides(alone.value))).sum()
    return flows if strays > _STRAYS * known.sum() else None


def _refused(survey: Survey, obstacle: str) -> Survey:
    """The same survey without its estimates."""
    guessed = survey.status == Status.ESTIMATED
    return replace(
        blocked(survey.network, survey.measured, obstacle),
        volume=np.where(guessed, np.nan, survey.volume),
        status=np.where(guessed, Status.UNKNOWN, survey.status),
        imbalance=survey.imbalance,
        throughput=survey.throughput,
    )
