"""A network with some streets closed or reversed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.routes.network import Network, meeting_pairs


@dataclass(frozen=True, eq=False)
class Change:
    """`network` has the old links, and then one for each that now runs the other way.

    `closed` marks the links that nobody may use, and `street[i]` is the old link on whose ground
    link `i` lies.
    """

    network: Network
    closed: Bools
    street: Ints


def opposites(network: Network, link: int) -> list[int]:
    """The links that join the same two junctions in the other direction."""
    back = (network.tail == network.head[link]) & (network.head == network.tail[link])
    return [other for other in np.flatnonzero(back).tolist() if other != link]


def changed(network: Network, close: Sequence[int], reverse: Sequence[int]) -> Change:
    """To reverse one side of a two-way street is to close it, as the other side is there."""
    size, shut = len(network.links), {*close, *reverse}
    added = [link for link in reverse if shut.issuperset(opposites(network, link))]
    street = np.array([*range(size), *added], dtype=np.int64)
    closed = np.isin(np.arange(len(street)), list(shut))
    if not added:
        return Change(network, closed, street)
    tail = np.append(network.tail, network.head[added])
    head = np.append(network.head, network.tail[added])
    pairs = np.column_stack(meeting_pairs(head, tail, len(network.junctions)))
    bends, streets = network.bends, network.streets
    extended = Network(
        junctions=network.junctions,
        links=(*network.links, *(_reversed_id(network, link) for link in added)),
        tail=tail,
        head=head,
        xy=network.xy,
        crs=network.crs,
        bends=bends and (*bends, *(bends[link][::-1] for link in added)),
        streets=streets and (*streets, *(streets[link] for link in added)),
        seconds=None if network.seconds is None else network.seconds[street],
        # No rule is known for a direction that does not exist yet, so all its turns are allowed.
        turns=np.concatenate([network.allowed_turns, pairs[pairs.max(axis=1) >= size]]),
        zones=network.zones,
    )
    return Change(extended, closed, street)


def _reversed_id(network: Network, link: int) -> str:
    name = f"{network.links[link]} (reversed)"
    while name in network.link_index:
        name += "'"
    return name
