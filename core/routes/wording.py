"""A pattern in words."""

import math
from collections.abc import Sequence
from itertools import pairwise

from veilflow.core.routes.network import Network

GAP, NEXT = " … ", " → "
_READABLE_ID = 6
_HEADINGS = ("eastbound", "northbound", "westbound", "southbound")


def describe(pattern: Sequence[str], network: Network | None, *, with_extent: bool = False) -> str:
    """A pattern reads "A … B": A and later B.

    On a map, links that join read "A → B", and a run of links of one street reads as that street.
    Links that have only their two junctions for a name read as the chain of those junctions.
    """
    if network is None:
        return GAP.join(pattern)
    if with_extent and (ends := extent(pattern, network)):
        return f"{describe(pattern, network)}, {ends}"
    runs = stretches([network.link_index[symbol] for symbol in pattern], network)
    if network.streets is None and all(
        _is_named_by_its_ends(link, network) for run in runs for link in run
    ):
        chains = ([network.tail[run[0]], *network.head[run]] for run in runs)
        return GAP.join(NEXT.join(network.junctions[end] for end in chain) for chain in chains)
    legs = [_legs(run, network) for run in runs]
    if all(len({street_name(link, network) for link in run}) == 1 for run in runs):
        return GAP.join(NEXT.join(with_heading(leg, network) for leg in run) for run in legs)
    return GAP.join(NEXT.join(street_name(leg[0], network) for leg in run) for run in legs)


def _legs(run: Sequence[int], network: Network) -> list[list[int]]:
    """Links that join, split wherever the street changes or the route turns back."""
    legs = [[run[0]]]
    for last, link in pairwise(run):
        turns_back = network.head[link] == network.tail[last]
        if turns_back or street_name(link, network) != street_name(last, network):
            legs.append([])
        legs[-1].append(link)
    return legs


def _is_named_by_its_ends(link: int, network: Network) -> bool:
    tail, head = (network.junctions[end[link]] for end in (network.tail, network.head))
    return network.links[link] == f"{tail}-{head}"


def label(symbol: str, network: Network | None) -> str:
    """One link by its street, heading and cross streets; a page as it is."""
    return describe([symbol], network, with_extent=True)


def junction_label(junction: int, network: Network) -> str:
    """A junction by the streets that meet there. A short id tells namesakes apart."""
    name, streets = network.junctions[junction], sorted(network.streets_at[junction])
    if streets:
        return " / ".join(streets[:2]) + (f" ({name})" if len(name) <= _READABLE_ID else "")
    if network.zones is not None and network.zones[junction]:
        return f"Zone {name}"
    return f"Junction {name}" if name.isdecimal() else name


def stretches(links: Sequence[int], network: Network) -> list[list[int]]:
    """The links, split wherever one does not start where the last one ended."""
    runs: list[list[int]] = []
    for link in links:
        if runs and network.head[runs[-1][-1]] == network.tail[link]:
            runs[-1].append(link)
        else:
            runs.append([link])
    return runs


def street_name(link: int, network: Network) -> str:
    return (network.streets[link] if network.streets else "") or network.links[link]


def with_heading(links: Sequence[int], network: Network) -> str:
    """A street's name with its direction, which tells its two sides apart."""
    name = street_name(links[0], network)
    if network.xy is None or name == network.links[links[0]]:
        return name
    east, north = network.xy[network.head[links[-1]]] - network.xy[network.tail[links[0]]]
    return f"{name} ({heading(east, north)})"


def heading(east: float, north: float) -> str:
    return _HEADINGS[round(math.atan2(north, east) / (math.pi / 2)) % 4]


def extent(pattern: Sequence[str], network: Network) -> str:
    """The cross streets at a route's two ends, such as "from Mill Lane to High Street"."""
    if network.streets is None:
        return ""
    first, last = (network.link_index[pattern[end]] for end in (0, -1))
    words = []
    for word, link, junction in (("from", first, network.tail), ("to", last, network.head)):
        crossing = network.streets_at[junction[link]] - {network.streets[link]}
        if crossing:
            words.append(f"{word} {min(crossing)}")
    return " ".join(words)
