"""The pairs of streets that reach the same drivers twice."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.results import counted, percent
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import symbol_links
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.questions.gateways import busiest_first
from veilflow.core.routes.questions.passage import Passage
from veilflow.core.routes.questions.reach import TIE

MOST_CANDIDATES = 400
_FIRST_CANDIDATES = 50


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BillboardPairs(Answer):
    """`both[i]` trips pass the two symbols `symbols[i]` in either order, the commoner order being
    the one given. `either[i]` pass at least one of them."""

    ROWS = "pairs"
    symbols: Ints
    both: Floats
    either: Floats

    def __len__(self) -> int:
        return len(self.both)

    @property
    def summary(self) -> str:
        return (
            f"{counted(len(self), 'pair')} that the same trips pass, leaving out neighbours and "
            "pairs on one street or corridor."
        )

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        first, second = (self._named(symbols) for symbols in self.symbols[rows].T)
        return {
            "pair": [list(pair) for pair in zip(first["symbol"], second["symbol"], strict=True)],
            "first_label": first["label"],
            "second_label": second["label"],
            **self._amounts(self.both[rows]),
            **self._amounts(self.either[rows], "either_"),
        }


def billboard_pairs(
    automaton: Automaton,
    *,
    network: Network | None = None,
    count: object = parameters.BILLBOARDS.default,
) -> BillboardPairs:
    """The pairs that the most trips pass both of.

    Left out are links of one street, of one unbroken corridor, or with a junction in common. Two
    streets or corridors are listed once, by their best pair of links.
    """
    wanted, size = parameters.BILLBOARDS.check(count), _FIRST_CANDIDATES
    busiest, corridor = busiest_first(automaton.expected), corridors(automaton)
    while True:
        passage = Passage.of(automaton, busiest[:size])
        found = _best_pairs(passage, corridor[passage.slots.symbols], network, wanted)
        # No pair has more trips than its quieter symbol.
        beyond = float(automaton.expected[busiest[size:]].max(initial=0))
        complete = beyond <= float(found[-1][0] if len(found) == wanted else 0) + TIE
        if complete or size == MOST_CANDIDATES:
            break
        size = min(2 * size, MOST_CANDIDATES)
    notice = (
        f"Only the {MOST_CANDIDATES} busiest links or pages are paired, which is the limit. "
        f"A pair with another has at most {percent(min(beyond, 1))} of the trips."
    )
    return BillboardPairs(
        automaton=automaton,
        network=network,
        symbols=passage.slots.symbols[np.array([row[2:] for row in found], int).reshape(-1, 2)],
        both=np.array([row[0] for row in found]) * automaton.trips,
        either=np.array([row[1] for row in found]) * automaton.trips,
        settings={"count": wanted},
        complete=complete,
        notices=(*automaton.notices, *[notice] * (not complete)),
    )


def corridors(automaton: Automaton) -> Ints:
    """For each symbol, its corridor: a run that no traffic joins or leaves by another symbol."""
    size = len(automaton.symbols)
    following = _only_neighbour(automaton, automaton.source, automaton.target)
    preceding = _only_neighbour(automaton, automaton.target, automaton.source)
    joined = np.flatnonzero((following >= 0) & (preceding[following] == np.arange(size)))
    graph = csr_array((np.ones(len(joined)), (joined, following[joined])), (size, size))
    corridor: Ints = connected_components(graph, directed=False)[1]
    return corridor


def _only_neighbour(automaton: Automaton, near: Ints, far: Ints) -> Ints:
    """For each symbol, the one whose `near` end meets its `far` end, or -1 unless there is one."""
    size, extremes = len(automaton.symbols), []
    for extreme, empty in ((np.minimum, size), (np.maximum, -1)):
        at_state, at_symbol = np.full(len(automaton.states), empty), np.full(size, empty)
        extreme.at(at_state, near, automaton.symbol.astype(at_state.dtype))
        extreme.at(at_symbol, automaton.symbol, at_state[far])
        extremes.append(at_symbol)
    return np.where(extremes[0] == extremes[1], extremes[0], -1)


def _best_pairs(
    passage: Passage, corridor: Ints, network: Network | None, wanted: int
) -> list[tuple[float, float, int, int]]:
    """(both, either, first, second), by falling share of both."""
    slots, size = passage.slots, len(passage.slots.symbols)
    if not size:
        return []
    first_time = passage.first_time
    first = slots.expected @ first_time
    owned = csr_array((np.ones(len(slots)), (np.arange(len(slots)), slots.owner)))
    in_order = (owned.T.multiply(first) @ passage.onward @ first_time @ owned).toarray()
    support = slots.per_symbol(first)
    # Only trips that pass the two in both orders make this more than the true share.
    bound = np.minimum(in_order + in_order.T, np.minimum.outer(support, support))
    street, trivial = _streets(slots.automaton, slots.symbols, corridor, network)
    bound[trivial | np.tri(size, dtype=bool)] = 0

    best: dict[frozenset[int], tuple[float, float, int, int]] = {}
    ranked: list[tuple[float, float, int, int]] = []
    for cell in busiest_first(bound.ravel()).tolist():
        one, other = divmod(cell, size)
        if bound[one, other] <= (ranked[-1][0] if len(ranked) == wanted else 0) + TIE:
            break
        streets = frozenset((street[one], street[other]))
        to_beat = best.get(streets, (0.0,))[0] + TIE
        if bound[one, other] > to_beat:
            either = passage.reach(np.array([one, other]))
            if (both := support[one] + support[other] - either) > to_beat:
                if in_order[other, one] > in_order[one, other] + TIE:
                    one, other = other, one
                best[streets] = both, either, one, other
                ranked = sorted(best.values(), key=lambda row: -round(row[0], 11))[:wanted]
    return ranked


def _streets(
    automaton: Automaton, symbols: Ints, corridor: Ints, network: Network | None
) -> tuple[list[int], Bools]:
    """Each symbol's named street, or else its corridor; and which pairs are trivial."""
    street, trivial = corridor.tolist(), corridor[:, None] == corridor
    if network:
        links = symbol_links(automaton, network)[symbols]
        ends = np.array([network.tail[links], network.head[links]])
        trivial |= (ends[:, None, :, None] == ends[None, :, None, :]).any(axis=(0, 1))
        numbers: dict[str, int] = {}
        for index, link in enumerate(links.tolist()):
            if network.streets and (name := network.streets[link]):
                street[index] = numbers.setdefault(name, -1 - len(numbers))
    return street, trivial | np.equal.outer(street, street)
