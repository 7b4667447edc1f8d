"""A pattern in words."""

import math
from collections.abc import Sequence

from veilflow.core.routes.network import Network

GAP, NEXT = " … ", " → "
_HEADINGS = ("eastbound", "northbound", "westbound", "southbound")


def describe(pattern: Sequence[str], network: Network | None, *, with_extent: bool = False) -> str:
    """A pattern reads "A … B": A and later B.

    On a map, links that join read "A → B", and a run of links of one street reads as that street.
    """
    if network is None:
        return GAP.join(pattern)
    if with_extent and (ends := extent(pattern, network)):
        return f"{describe(pattern, network)}, {ends}"
    runs = stretches([network.link_index[symbol] for symbol in pattern], network)
    names = [[street_name(link, network) for link in run] for run in runs]
    if all(len(set(run)) == 1 for run in names):
        return GAP.join(with_heading(run, network) for run in runs)
    return GAP.join(
        NEXT.join(name for place, name in enumerate(run) if not place or name != run[place - 1])
        for run in names
    )


def label(symbol: str, network: Network | None) -> str:
    """One link by its street, heading and cross streets; a page as it is."""
    return describe([symbol], network, with_extent=True)


def junction_label(junction: int, network: Network) -> str:
    """A junction by the streets that meet there. Its id tells namesakes apart."""
    name, streets = network.junctions[junction], sorted(network.streets_at[junction])
    if streets:
        return f"{' / '.join(streets[:2])} ({name})"
    return f"Zone {name}" if network.zones is not None and network.zones[junction] else name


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
