"""Choose how a data set is drawn."""

from dataclasses import replace

import numpy as np

from veilflow.components.routes.scene import Scene
from veilflow.components.routes.street_map import street_map
from veilflow.core.analysis.counts import automaton_of, counters_of, survey_of
from veilflow.core.dataset import Dataset
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.counts.survey import Survey
from veilflow.core.routes.network import Network

_NOT_TO_SCALE = "There are no coordinates, so the layout follows the connections."


def scene_of(data: Dataset, period: str = "", balance: str = BALANCE.default) -> Scene:
    if data.network is None:
        return data.derive(("scene", balance), lambda: _diagram(data, balance))
    survey = survey_of(data, period=period, balance=balance)
    return data.derive(("scene", survey), lambda: _map(data, survey))


def _map(data: Dataset, survey: Survey) -> Scene:
    network, caption = survey.network, ""
    if network.xy is None:
        # Laying out takes a while to import, and the first screen does not need it.
        from veilflow.components.routes.placement import spread_out

        links = network.tail, network.head, len(network.junctions)
        network = replace(network, xy=data.derive("layout", lambda: spread_out(*links)), bends=None)
        caption = _NOT_TO_SCALE
    entries, exits = np.nan_to_num([survey.junction_entries, survey.junction_exits])
    return street_map(network, survey.volume, entries, exits, caption)


def _diagram(data: Dataset, balance: str) -> Scene:
    from veilflow.components.routes.diagram import MOST_STATES, page_diagram, state_diagram
    from veilflow.components.routes.placement import spread_out

    automaton = automaton_of(data, model="paper", balance=balance)
    if counters_of(data).emits_targets:
        return page_diagram(automaton)
    if np.count_nonzero(automaton.visits) <= MOST_STATES:
        return state_diagram(automaton)
    network = Network(
        junctions=automaton.states,
        links=tuple(automaton.symbols[symbol] for symbol in automaton.symbol),
        tail=automaton.source,
        head=automaton.target,
        xy=spread_out(automaton.source, automaton.target, len(automaton.states)),
    )
    flows = automaton.uses, automaton.start, automaton.visits * automaton.stop
    traffic, entries, exits = (automaton.trips * flow for flow in flows)
    return street_map(network, traffic, entries, exits, _NOT_TO_SCALE)
