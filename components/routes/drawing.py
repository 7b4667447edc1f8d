"""Choose how a data set is drawn."""

from dataclasses import replace

import numpy as np

from veilflow.components.routes.scene import Scene
from veilflow.components.routes.street_map import street_map
from veilflow.core.analysis.counts import automaton_of, counters_of
from veilflow.core.arrays import sum_by
from veilflow.core.dataset import Dataset
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network

_NOT_TO_SCALE = "There are no coordinates, so the layout follows the connections."


def scene_of(data: Dataset) -> Scene:
    return data.derive("scene", lambda: _draw(data))


def _draw(data: Dataset) -> Scene:
    automaton, network = automaton_of(data, model="paper"), data.network
    if network is not None and network.xy is not None:
        return _on_network(automaton, network, "")
    # Laying out takes a while to import, and the first screen does not need it.
    from veilflow.components.routes.diagram import MOST_STATES, page_diagram, state_diagram
    from veilflow.components.routes.placement import spread_out

    if network is not None:
        xy = spread_out(network.tail, network.head, len(network.junctions))
        return _on_network(automaton, replace(network, xy=xy, bends=None), _NOT_TO_SCALE)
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


def _on_network(automaton: Automaton, network: Network, caption: str) -> Scene:
    link = np.array([network.link_index[symbol] for symbol in automaton.symbols])[automaton.symbol]
    trips, junctions = automaton.trips, len(network.junctions)
    first = automaton.start[automaton.source] * automaton.probability
    last = automaton.uses * automaton.stop[automaton.target]
    return street_map(
        network,
        trips * sum_by(link, automaton.uses, len(network.links)),
        trips * sum_by(network.tail[link], first, junctions),
        trips * sum_by(network.head[link], last, junctions),
        caption,
    )
