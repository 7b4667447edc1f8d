"""What was done to a set of street counts, or what they lack, in words."""

from collections.abc import Iterator

import numpy as np

from veilflow.core.arrays import Floats, sum_by
from veilflow.core.results import amount, counted, listing, percent
from veilflow.core.routes import balance
from veilflow.core.routes.counts import trip_ends
from veilflow.core.routes.counts.ledger import Ledger
from veilflow.core.routes.counts.survey import Status, Survey
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

BARE_MAP = (
    "This is a network with no traffic: it has no volumes. Open it together with its routes or "
    "counts, or simulate traffic on it."
)


def no_volumes(counts: StreetCounts) -> str:
    if (counts.volume == 0).any() or _number(counts.turn_volume):
        return "Every count is zero, so there are no trips. Choose another period or other counts."
    if counts.entries is not None:
        return (
            "The trips file says where trips start and end, but there are no volumes on the links. "
            "Open the flow file with it, or simulate traffic on the network."
        )
    if _number(counts.turn_share):
        return (
            "There are turning shares but no volumes, so the number of vehicles is unknown. "
            "Add counts of the links by which traffic enters, or simulate traffic on the network."
        )
    return BARE_MAP


def no_trips_file(network: Network, zones_on_roads: int) -> str:
    zones = (
        "Every node is a zone"
        if zones_on_roads == len(network.junctions)
        else f"{zones_on_roads:,} of the nodes are zones"
    )
    return (
        f"{zones} that traffic also passes through, so the volumes cannot tell where trips start "
        "and end. Open the trips file together with the network and its flows."
    )


def no_trip_ends(survey: Survey) -> str:
    return (
        f"The counts show only {amount(survey.trips)} trips starting and ending, for "
        f"{amount(survey.volume.sum())} vehicles counted on the links: arrivals hide departures. "
        "Add a trips file, zones, or counts of departed and arrived vehicles."
    )


def too_thin(survey: Survey) -> str:
    measured, links = survey.measured, len(survey.volume)
    turns = {"turn count": measured.turn_volume, "turning share": measured.turn_share}
    extras = [counted(_number(values), kind) for kind, values in turns.items() if _number(values)]
    return (
        f"Too few links are counted to find routes: {_number(measured.volume):,} of {links:,}"
        + (f", with {listing(extras)}" if extras else "")
        + f". Conservation gives {survey.coverage[Status.INFERRED]:,} more and leaves "
        f"{survey.coverage[Status.ESTIMATED]:,} unknown, so routes would be guesswork. Count more "
        "of the busy links, cut the network down to the counted area, or simulate traffic on it."
    )


def gates(ledger: Ledger) -> str:
    entries, exits = ledger.gate_sources
    sentence = (
        f"Entries and exits come from {entries}"
        if entries == exits
        else f"Entries come from {entries} and exits from {exits}"
    )
    if {trip_ends.IMBALANCE, trip_ends.BOTH} & {entries, exits}:
        return f"{sentence}; trips that start where others end are missed."
    if trip_ends.COUNTED in ledger.gate_sources and np.isnan(ledger.count[: ledger.links]).any():
        return f"{sentence}; on uncounted links, trips start and end only at the boundary."
    return f"{sentence}."


def disagreement(ledger: Ledger, legs: Floats, turns: Floats) -> str:
    """The widest gap, at a junction or between a link and its turns; or "" if there is none."""
    network, links = ledger.network, ledger.links
    arriving, leaving = ledger.sides(legs)
    if not ledger.turn_is_counted.any() and balance.gaps(arriving, leaving).any():
        return balance.widest_gap(network.junctions, arriving, leaving)
    onto, off = (sum_by(side, turns, ledger.legs)[:links] for side in (ledger.after, ledger.before))
    volume = legs[:links]
    if not balance.gaps(onto, off).any():
        # Both ends can agree with each other, and not with a count taken between them.
        off = np.where(balance.gaps(onto, volume) != 0, volume, off)
    return balance.widest_gap([f"link {name}" for name in network.links], onto, off)


def notices(survey: Survey, taken: Ledger, used: Ledger, gap: str, periods: int) -> Iterator[str]:
    yield survey.gates
    total, coverage, measured = len(survey.volume), survey.coverage, survey.measured
    if inferred := coverage[Status.INFERRED]:
        basis = (
            "the turn counts and conservation" if taken.turn_is_counted.any() else "conservation"
        )
        yield f"The volumes of {inferred:,} of {total:,} links were inferred from {basis}."
    if estimated := coverage[Status.ESTIMATED]:
        yield (
            f"The counts leave {estimated:,} of {total:,} links undetermined. They were estimated "
            "with the least traffic that joins the counts up, which is "
            f"{percent(round(1 - survey.known_traffic, 4))} of all. Routes over them are less sure."
        )
    if partial := int((np.isnan(taken.count) & (taken.least > 0)).sum()):
        yield (
            f"{counted(partial, 'count')} missing in some periods: each total is taken to be at "
            "least the sum of the periods that have it."
        )
    if periods > 1 and _number(measured.turn_share):
        yield "Turning shares are averaged over the periods, weighted by their traffic."
    if measured.turns is not None and len(
        apart := measured.turns[~survey.network.meet(measured.turns)]
    ):
        names = [" → ".join(survey.network.links[link] for link in turn) for turn in apart]
        yield f"Turns between links that do not meet were left out: {listing(names)}."
    if gap:
        remedy = balance.AS_COUNTED if used is taken else balance.moved(taken.count, used.count)
        yield f"{gap} {remedy}"


def _number(values: Floats | None) -> int:
    return 0 if values is None else int(np.count_nonzero(~np.isnan(values)))
