"""From what a user types, a link, page, street or junction, to the symbols that it means."""

import difflib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.errors import ParameterError
from veilflow.core.results import listing
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network

# One name, or several of which any will do.
Named = str | Sequence[str]
# Which of a junction's links stand for it.
Side = Literal["leaving", "arriving", "both"]
JUNCTION = "junction:"


@dataclass(frozen=True, eq=False)
class Place:
    """`symbols` is empty for a street of the map that no counter mentions."""

    name: str
    symbols: Ints
    notices: tuple[str, ...] = ()


def find_place(
    automaton: Automaton, network: Network | None, named: Named, side: Side = "arriving"
) -> Place:
    """A link or page by its id, else a junction by its id, else all links of a street.

    "junction:7" is the junction even if a link has that id too.
    """
    if isinstance(named, Sequence) and not isinstance(named, str):
        places = [find_place(automaton, network, name, side) for name in named]
        if not places:
            raise ParameterError("Name at least one link, street or page.")
        symbols = np.unique(np.concatenate([place.symbols for place in places]))
        return Place(" or ".join(place.name for place in places), symbols)

    name = str(named)
    junctions = network.junctions if network else automaton.states
    if name in automaton.symbol_index or (network and name in network.link_index):
        both = network is not None and name in junctions
        notice = f"{name} is taken as the link. For the junction, write {JUNCTION}{name}."
        return Place(name, _known(automaton, [name]), (notice,) if both else ())
    if (junction := name if name in junctions else name.removeprefix(JUNCTION)) in junctions:
        return Place(name, _at_junction(automaton, network, junctions.index(junction), side))
    ids, names = searchable(automaton, network)
    wanted = folded(name)
    found = {id_: known for id_, known in zip(ids, names, strict=True) if folded(known) == wanted}
    if not found:
        raise unknown_place(name, automaton, network)
    return Place(min(found.values()), _known(automaton, list(found)))


def searchable(automaton: Automaton, network: Network | None) -> tuple[Sequence[str], list[str]]:
    """Every link or page, and the name that people know it by."""
    ids = network.links if network else automaton.symbols
    streets = network.streets if network and network.streets else ids
    return ids, [street or id_ for street, id_ in zip(streets, ids, strict=True)]


@lru_cache(maxsize=200_000)
def folded(name: str) -> str:
    """Without case, accents or extra spaces."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return " ".join("".join(char for char in letters if not unicodedata.combining(char)).split())


def unknown_place(name: str, automaton: Automaton, network: Network | None) -> ParameterError:
    spelled = {folded(known): known for known in searchable(automaton, network)[1]}
    wanted = folded(name)
    near = [known for known in spelled if wanted and wanted in known][:3]
    near = near or difflib.get_close_matches(wanted, spelled)
    kinds = "link, street or junction" if network else "page, street or state"
    hint = f" Close to it: {listing([spelled[known] for known in near])}." if near else ""
    return ParameterError(f'There is no {kinds} called "{name}".{hint}')


def symbol_links(automaton: Automaton, network: Network) -> Ints:
    """The link that each symbol stands for."""
    key = f"links of {id(network)}"
    if key not in automaton.memo:
        # Holding the network keeps its id from being given to another.
        links = np.array([network.link_index[name] for name in automaton.symbols], dtype=np.int64)
        automaton.memo[key] = network, links
    known: Ints = automaton.memo[key][1]
    return known


def _known(automaton: Automaton, names: Sequence[str]) -> Ints:
    index = automaton.symbol_index
    return np.array([index[name] for name in names if name in index], dtype=np.int64)


def _at_junction(automaton: Automaton, network: Network | None, junction: int, side: Side) -> Ints:
    symbol, tail, head = automaton.symbol, automaton.source, automaton.target
    if network:
        links = symbol_links(automaton, network)
        symbol, tail, head = np.arange(len(links)), network.tail[links], network.head[links]
    leaving, arriving = tail == junction, head == junction
    sides = {"leaving": leaving, "arriving": arriving, "both": leaving | arriving}
    return np.unique(symbol[sides[side]])
