"""The traffic before and after streets are closed or reversed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from veilflow.core.analysis.counts import automaton_of, unused_level
from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.results import amount
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counting import fixed_level
from veilflow.core.routes.mining import mine
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.scenarios.changes import Change, changed
from veilflow.core.routes.scenarios.detours import reroute
from veilflow.core.routes.scenarios.displaced import split_automaton, split_trips
from veilflow.core.routes.scenarios.flows import link_flows
from veilflow.core.routes.wording import with_heading

ASSUMPTION = (
    "Trips keep their origin and destination. Those that used a closed street take the fastest "
    "open route, with no congestion; all others drive as before."
)
_MODELLED = (
    "Counts do not say who goes where, so the trips come from the model. Changes far from the "
    "closure are the least certain."
)
_ROUNDING = 6


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Scenario(Answer):
    """A row for each link that is closed or whose traffic changes, the largest change first.

    `before` and `after` hold the vehicles on every link of `network`. `stranded_from` and
    `stranded_to` hold, for each junction, the trips left with no way out, which `after` lacks.
    `automaton` is the traffic before, and `counters` count that after.
    """

    ROWS: ClassVar[str] = "links"
    change: Change
    before: Floats
    after: Floats
    links: Ints
    rerouted: float
    stranded_from: Floats
    stranded_to: Floats
    counters: Counters

    def __len__(self) -> int:
        return len(self.links)

    @property
    def summary(self) -> str:
        return (
            f"Of {amount(self.automaton.trips)} trips, {amount(self.rerouted)} are re-routed and "
            f"{amount(self.stranded)} have no way out."
        )

    @property
    def stranded(self) -> float:
        return float(self.stranded_from.sum())

    @cached_property
    def remaining(self) -> Automaton | None:
        """The automaton after the change, or None if no trip is left."""
        if not self.counters.count[self.counters.source == OUTSIDE].any():
            return None
        return replace(Automaton.from_counters(self.counters), assumption=ASSUMPTION, notices=())

    def routes(self, **thresholds: Any) -> Patterns:
        """The routes after the change, with the thresholds of `mine_routes`."""
        if self.remaining is None:
            raise InputError("No trip is left with a way out, so there are no routes.")
        return mine(self.remaining, network=self.network, **thresholds)

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        network, links = self.change.network, self.links[rows]
        added = self.change.street[links] != links
        status = np.select([self.change.closed[links], added], ["closed", "reversed"], "open")
        before, after = self.before[links], self.after[links]
        return {
            "symbol": [network.links[link] for link in links],
            "label": [with_heading([link], network) for link in links],
            "status": status.tolist(),
            "before": before.round(_ROUNDING).tolist(),
            "after": after.round(_ROUNDING).tolist(),
            "change": (after - before).round(_ROUNDING).tolist(),
        }

    def facts(self) -> dict[str, Any]:
        names = self.change.network.junctions
        ends = {"stranded_from": self.stranded_from, "stranded_to": self.stranded_to}
        return {
            **super().facts(),
            "rerouted": self.rerouted,
            "stranded": self.stranded,
            **{
                key: [
                    {"junction": names[junction], "trips": float(trips[junction])}
                    for junction in np.flatnonzero(trips)
                ]
                for key, trips in ends.items()
            },
        }


def what_if(
    data: Dataset, *, close: Iterable[str] = (), reverse: Iterable[str] = (), **counting: Any
) -> Scenario:
    """Close or reverse links, by id. `counting` holds any options of `automaton_of`.

    Trips keep the junctions at which they start and end. Those that used one of these links take
    the fastest open route, or are stranded if there is none. The others are unchanged.
    """
    if (network := checked(data).network) is None:
        raise InputError("closing a street needs a network. Open one with it.", file=data.name)
    closing, reversing = _links(network, close), _links(network, reverse)
    if both := set(closing) & set(reversing):
        raise ParameterError(f"{network.links[min(both)]} cannot be both closed and reversed.")
    change, notices = changed(network, closing, reversing), [ASSUMPTION]
    if data.sequences and data.counters is None:
        # Whole trips need no fitted destinations, and both sides are counted alike.
        level = fixed_level(counting.get("counters", "turn")).replace("link", "turn")
        counting |= {"model": "local", "counters": level}
        automaton = automaton_of(data, **counting)
        undisturbed, displaced = split_trips(data.sequences, network, change.closed, level)
    else:
        automaton = automaton_of(data, **counting)
        undisturbed, displaced = split_automaton(automaton, network, change.closed)
        notices += [_MODELLED, *unused_level(data, counting.get("counters", "auto"))]
    detours = reroute(displaced, change)

    counters = _together(undisturbed, detours.counters, change.network)
    moving, size = counters.symbol != SILENT, len(change.closed)
    before = link_flows(automaton, change.network)[0]
    after = sum_by(counters.symbol[moving], counters.count[moving], size)
    difference = np.abs(after - before).round(_ROUNDING)
    listed = np.flatnonzero((difference > 0) | change.closed)
    rerouted = float(detours.counters.count[detours.counters.source == OUTSIDE].sum())
    if detours.pooled:
        notices.append(
            f"On a network this large, {amount(detours.pooled)} trips from the smallest origins "
            "take the fastest route by way of the open street nearest to the closure."
        )
    return Scenario(
        settings={
            "close": [network.links[link] for link in closing],
            "reverse": [network.links[link] for link in reversing],
            **counting,
        },
        notices=(*notices, *data.notices, *automaton.notices),
        change=change,
        before=before,
        after=after,
        links=listed[np.argsort(-difference[listed], kind="stable")],
        automaton=automaton,
        network=change.network,
        rerouted=rerouted,
        stranded_from=detours.stranded_from,
        stranded_to=detours.stranded_to,
        counters=counters,
    )


def _links(network: Network, ids: Iterable[str]) -> list[int]:
    names = dict.fromkeys([ids] if isinstance(ids, str) else map(str, ids))
    if unknown := [name for name in names if name not in network.link_index]:
        raise ParameterError(f"The network has no link with the id {unknown[0]}.")
    return [network.link_index[name] for name in names]


def _together(undisturbed: Counters, detours: Counters, network: Network) -> Counters:
    """The two kinds of trip keep their own states, so that neither takes the other's turns."""
    link = np.array([*(network.link_index[symbol] for symbol in undisturbed.symbols), SILENT])
    shift = len(undisturbed.states)
    source, target = (
        np.where(state == OUTSIDE, OUTSIDE, state + shift)
        for state in (detours.source, detours.target)
    )
    return Counters(
        states=(*undisturbed.states, *(f"{state} (detour)" for state in detours.states)),
        symbols=network.links,
        source=np.append(undisturbed.source, source),
        target=np.append(undisturbed.target, target),
        symbol=np.append(link[undisturbed.symbol], detours.symbol),
        count=np.append(undisturbed.count, detours.count),
    )
