"""The one network of a data set, with other files' positions and counts joined to it."""

from collections.abc import Sequence

from veilflow.core.errors import InputError
from veilflow.core.formats.link_lists import check_turns
from veilflow.core.formats.lookup import Lookup
from veilflow.core.formats.parts import Ground, Named
from veilflow.core.formats.positions import Nodes, drawn_like, placed
from veilflow.core.routes.network import Network


def on_one_network(named: Sequence[Named]) -> tuple[Network | None, list[Named]]:
    """The network, if there is one, and the parts with what each `join` adds to them."""
    tables = [part.nodes for _, part in named if part.nodes]
    nodes = tables[0] if tables else None
    for other in tables[1:]:
        other.source.note(f"not used, as {tables[0].source.name} places the junctions.")
    lookup = _given_network(named, nodes)
    has_trips = any(part.sequences is not None for _, part in named)
    joined = list(named)
    for files, part in named:
        if part.join:
            added = part.join(Ground(lookup, nodes, has_trips))
            joined.append((files, added))
            if network := added.network:
                lookup = Lookup(placed(network, nodes) if nodes and network.xy is None else network)
    if nodes and not lookup:
        cause = "these are nodes without links. Open them with their links or counts."
        if not any(part.counters or part.sequences is not None for _, part in joined):
            raise nodes.source.error(cause)
        nodes.source.note("not used, as the other files name no junctions.")
    return lookup.network if lookup else None, joined


def _given_network(named: Sequence[Named], nodes: Nodes | None) -> Lookup | None:
    networks = [(files, part, part.network) for files, part in named if part.network]
    if not networks:
        return None
    (files, part, network), *others = sorted(networks, key=lambda n: n[1].map_file is not None)
    for other_files, other, drawing in others:
        shared = set(drawing.junctions).intersection(network.junctions)
        if not other.map_file or 2 * len(shared) < len(network.junctions):
            raise InputError(f"a data set has one network, and {files} is one.", file=other_files)
        network = drawn_like(network, drawing, other.map_file)
    if nodes and network.xy is None:
        network = placed(network, nodes)
    elif nodes and not others:
        nodes.source.note("not used, as the network has positions of its own.")
    check_turns(network)
    return Lookup(network, part.ways)
