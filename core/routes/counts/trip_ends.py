"""Where trips may start and end, taken from the best source that the counts come with."""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.routes.gates import is_u_turn
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

TRIPS_FILE = "the trips file"
COUNTED = "the counts of departed and arrived vehicles"
ZONES = "the links that leave and reach the zones"
BOUNDARY = "the boundary links"
IMBALANCE = "the imbalance at each junction"
BOTH = f"{BOUNDARY} and {IMBALANCE}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Gates:
    """The entries, or the exits. Gate `gate[i]` serves link `link[i]`; all else is for each gate.

    `count` is NaN where it is unknown, but at least `least`. A `reluctant` gate takes only the
    traffic that can go nowhere else; any other unknown gate takes all that its link carries.
    """

    source: str
    junction: Ints
    count: Floats
    least: Floats
    reluctant: Bools
    gate: Ints
    link: Ints


def zones_on_roads(network: Network) -> Bools:
    """The zones that traffic can also drive through, unlike a centroid with its connectors."""
    found = np.zeros(len(network.junctions), dtype=bool)
    if network.zones is not None:
        between = network.zones[network.tail] & network.zones[network.head]
        onward = network.allowed_turns[~is_u_turn(network)]
        found[network.head[onward[between[onward].any(axis=1), 0]]] = True
        found &= network.zones
    return found


def gates_of(
    network: Network, counts: StreetCounts, least: StreetCounts, *, entering: bool, inside: Bools
) -> Gates:
    """With only a boundary to go by, trips may also start or end at the junctions `inside`."""
    end, side = (network.tail, 1) if entering else (network.head, 0)
    at_junctions, least_there = (
        (counts.entries, least.entries) if entering else (counts.exits, least.exits)
    )
    on_links, least_on = (
        (counts.departed, least.departed) if entering else (counts.arrived, least.arrived)
    )
    zones = np.zeros(len(network.junctions), bool) if network.zones is None else network.zones
    if at_junctions is not None and least_there is not None and least_there.any():
        places = np.flatnonzero((least_there > 0) | (np.isnan(at_junctions) & zones))
        served = np.flatnonzero(np.isin(end, places))
        return Gates(
            source=TRIPS_FILE,
            junction=places,
            count=at_junctions[places],
            least=least_there[places],
            reluctant=np.isnan(at_junctions[places]),
            gate=np.searchsorted(places, end[served]),
            link=served,
        )

    def unjoined(turns: Ints) -> Bools:
        return ~np.isin(np.arange(len(end)), turns[:, side])

    loose = unjoined(network.allowed_turns[~is_u_turn(network)])
    # Counted traffic on a link that no turn joins has nowhere else to come from or go.
    cut_off = unjoined(network.allowed_turns) & (least.volume > 0)
    count, floor = np.full(len(end), np.nan), np.zeros(len(end))
    if on_links is not None and least_on is not None and least_on.any():
        source, floor, reluctant = COUNTED, least_on, ~loose
        count = np.where(cut_off & (floor == 0), np.nan, on_links)
        present = (floor > 0) | (np.isnan(count) & loose)
    elif zones.any():
        source, present, reluctant = ZONES, zones[end] | cut_off, zones_on_roads(network)[end]
    else:
        source = BOUNDARY if not inside.any() else BOTH if loose.any() else IMBALANCE
        present, reluctant = loose | inside[end], ~loose
    links = np.flatnonzero(present)
    return Gates(
        source=source,
        junction=end[links],
        count=count[links],
        least=floor[links],
        reluctant=reluctant[links],
        gate=np.arange(len(links)),
        link=links,
    )
