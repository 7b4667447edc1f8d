"""Networks from bare lists: of links between junctions, or of turns between links."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Bools
from veilflow.core.errors import LimitError
from veilflow.core.formats.parameters import MAX_TURNS
from veilflow.core.formats.tables import quoted
from veilflow.core.routes.network import Network


def network_of_links(ends: Sequence[tuple[str, str]], ids: Sequence[str] = ()) -> Network:
    """Links without ids are named as `1-117`, and parallel ones as `1-117#2`, `1-117#3`..."""
    junctions: dict[str, int] = {}
    numbers = [junctions.setdefault(junction, len(junctions)) for pair in ends for junction in pair]
    links: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for (start, end), given in zip(ends, ids or [""] * len(ends), strict=True):
        link = base = given or f"{start}-{end}"
        while link in links:
            uses[base] += 1
            link = f"{base}#{uses[base] + 1}"
        links[link] = None
    tail, head = np.array(numbers, dtype=np.int64).reshape(-1, 2).T.copy()
    network = Network(junctions=tuple(junctions), links=tuple(links), tail=tail, head=head)
    check_turns(network)
    return network


def network_of_turns(turns: Iterable[tuple[str, str]]) -> Network:
    """The links that the turns name, with a junction wherever turns tie their ends together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links: dict[str, int] = {}
    pairs = np.unique([[links.setdefault(x, len(links)) for x in turn] for turn in turns], axis=0)
    # Link i starts at point 2i and ends at point 2i + 1.
    ties = (2 * pairs[:, 0] + 1, 2 * pairs[:, 1])
    size, junction = connected_components(
        coo_array((np.ones(len(pairs)), ties), shape=(2 * len(links),) * 2), directed=False
    )
    return Network(
        junctions=tuple(f"j{number + 1}" for number in range(size)),
        links=tuple(links),
        tail=junction[::2].astype(np.int64),
        head=junction[1::2].astype(np.int64),
        turns=pairs,
    )


def check_turns(network: Network) -> None:
    """Where a network lists no turns, each link into a junction may turn into each link out."""
    into, out = (
        np.bincount(end, minlength=len(network.junctions)) for end in (network.head, network.tail)
    )
    if network.turns is None and into @ out > MAX_TURNS:
        busiest = network.junctions[int((into * out).argmax())]
        raise LimitError(
            f"The network has {into @ out:,} turns, past the limit of {MAX_TURNS:,}. Most are at "
            f"junction {quoted(busiest)}."
        )


def with_turns(network: Network, closed: Bools, listed: Iterable[tuple[int, int]] = ()) -> Network:
    """At a closed junction, or one with listed turns, only the listed turns are allowed."""
    given = np.array(list(listed), dtype=np.int64).reshape(-1, 2)
    closed = closed.copy()
    closed[network.head[given[:, 0]]] = True
    if not closed.any():
        return network
    turns = network.allowed_turns
    turns = turns[~closed[network.head[turns[:, 0]]]]
    if len(given):
        turns = np.unique(np.concatenate([turns, given]), axis=0)
    return replace(network, turns=turns)
