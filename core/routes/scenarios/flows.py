"""An automaton's traffic on the links of a network."""

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import symbol_links


def links_of(automaton: Automaton, network: Network) -> Ints:
    """The link that each transition drives along."""
    return symbol_links(automaton, network)[automaton.symbol]


def link_flows(automaton: Automaton, network: Network) -> tuple[Floats, Floats, Floats]:
    """For each link: its vehicles, the trips that start on it, and those that end on it."""
    link = links_of(automaton, network)
    first = automaton.start[automaton.source] * automaton.probability
    last = automaton.uses * automaton.stop[automaton.target]
    traffic, entries, exits = (
        automaton.trips * sum_by(link, share, len(network.links))
        for share in (automaton.uses, first, last)
    )
    return traffic, entries, exits
