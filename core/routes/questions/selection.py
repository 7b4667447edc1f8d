"""Select-link: where the trips that use some streets, in order, come from and go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.errors import ParameterError
from veilflow.core.results import amount, percent
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import Named, Place, find_place
from veilflow.core.routes.questions.answer import NEGLIGIBLE, Answer
from veilflow.core.routes.questions.gateways import Gateways, busiest_first
from veilflow.core.routes.questions.passage import Passage, visits_after
from veilflow.core.routes.wording import label

MOST_STOPS = 50


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SelectLink(Answer):
    """The trips that use the first place, later the second, and so on. All amounts are vehicles.

    `reached[i]` trips use places 0 to i in order. Each trip that uses them all is cut at its first
    use of the first place, its first use of the second after that, and so on. Those uses are
    `selected`; its other steps are `upstream`, `between` or `downstream` of them. These four are
    arrays over all symbols and count passes, so a trip that loops counts each time. `entries` and
    `exits` are over the gates of `gateways`. The rows are `symbols`, by falling flow.
    """

    ROWS = "links"
    places: tuple[Place, ...]
    reached: Floats
    upstream: Floats
    selected: Floats
    between: Floats
    downstream: Floats
    symbols: Ints
    gateways: Gateways
    entries: Floats
    exits: Floats

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def trips(self) -> float:
        """The trips that use all the places in order."""
        return float(self.reached[-1])

    @property
    def flow(self) -> Floats:
        return self.upstream + self.selected + self.between + self.downstream

    @property
    def labels(self) -> list[str]:
        links = self.network.link_index if self.network else {}
        names = (place.name for place in self.places)
        return [label(name, self.network) if name in links else name for name in names]

    @property
    def summary(self) -> str:
        total, route = self.automaton.trips, ", later ".join(self.labels)
        share = percent(self.trips / total)
        return f"{amount(self.trips)} of {amount(total)} trips ({share}) use {route}."

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        symbols = self.symbols[rows]
        flow = self.flow[symbols]
        return {
            **self._named(symbols),
            "vehicles": flow.tolist(),
            "share": (flow / self.trips).tolist(),
            "upstream": self.upstream[symbols].tolist(),
            "selected": self.selected[symbols].tolist(),
            "between": self.between[symbols].tolist(),
            "downstream": self.downstream[symbols].tolist(),
        }

    def facts(self) -> dict[str, Any]:
        total = self.automaton.trips
        steps = zip(self.places, self.labels, self.reached.tolist(), strict=True)
        return {
            **super().facts(),
            "selected_trips": self.trips,
            "steps": [
                {"place": place.name, "label": words, "trips": trips, "share": trips / total}
                for place, words, trips in steps
            ],
            "entries": self.gateways.records(self.entries),
            "exits": self.gateways.records(self.exits),
        }


def select_link(
    automaton: Automaton, symbols: Sequence[Named], *, network: Network | None = None
) -> SelectLink:
    """Follow the trips that use these places in this order, with any gaps.

    A place is a link or page, a street's name (any of its links), a junction (any link into it),
    or a list of those.
    """
    named = [symbols] if isinstance(symbols, str) else symbols
    if not 1 <= len(named) <= MOST_STOPS:
        raise ParameterError(f"Select from 1 to {MOST_STOPS} streets, not {len(named):,}.")
    places = tuple(find_place(automaton, network, name) for name in named)
    passages = [Passage.of(automaton, place.symbols) for place in places]
    source, target, probability = automaton.source, automaton.target, automaton.probability

    # The visits that trips have left once they have used the first i places.
    remaining, reached = [automaton.visits], []
    for passage in passages:
        arrivals = passage.first_use(remaining[-1])
        arrivals *= arrivals.sum() > NEGLIGIBLE
        reached.append(min(arrivals.sum(), 1))
        remaining.append(visits_after(automaton, arrivals))
    downstream = last_moves = remaining[-1][source] * probability

    # Backwards: a move counts with the chance that its trip goes on to use the other places.
    completing = np.full(len(automaton.states), float(reached[-1] > 0))
    selected, between, on_the_way = np.zeros((3, len(source)))
    for stop in reversed(range(len(places))):
        then, completing = completing, passages[stop].chance(completing)
        is_stop = np.isin(automaton.symbol, places[stop].symbols)
        worth = probability * np.where(is_stop, then[target], completing[target])
        moves = np.maximum(remaining[stop] - remaining[stop + 1], 0)[source] * worth
        between, on_the_way = between + on_the_way, moves * ~is_stop
        selected = selected + moves * is_stop
        if stop == len(places) - 1:
            last_moves = last_moves + selected

    def vehicles(shares: Floats) -> Floats:
        return np.where(shares > NEGLIGIBLE, shares * automaton.trips, 0)

    flows = {
        name: vehicles(sum_by(automaton.symbol, moves, len(automaton.symbols)))
        for name, moves in zip(
            ("upstream", "selected", "between", "downstream"),
            (on_the_way, selected, between, downstream),
            strict=True,
        )
    }
    gateways = Gateways.of(automaton, network)
    return SelectLink(
        automaton=automaton,
        network=network,
        places=places,
        reached=vehicles(np.array(reached)),
        upstream=flows["upstream"],
        selected=flows["selected"],
        between=flows["between"],
        downstream=flows["downstream"],
        symbols=busiest_first(np.sum(list(flows.values()), axis=0) / automaton.trips),
        gateways=gateways,
        entries=vehicles(gateways.entering(automaton.start[source] * worth)),
        exits=vehicles(gateways.leaving(last_moves)),
        settings={"streets": [place.name for place in places]},
        notices=(*automaton.notices, *(notice for place in places for notice in place.notices)),
    )
