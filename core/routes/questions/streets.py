"""Search for a street or page by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import folded, searchable, unknown_place
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.wording import label


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Streets(Answer):
    """Links or pages by id, and how many vehicles or visits pass each."""

    ROWS = "streets"
    ids: tuple[str, ...]
    vehicles: Floats

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def summary(self) -> str:
        return f'{len(self):,} found for "{self.settings["text"]}".'

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        ids = [self.ids[row] for row in rows.tolist()]
        return {
            "symbol": ids,
            "label": [label(id_, self.network) for id_ in ids],
            "vehicles": self.vehicles[rows].tolist(),
            "share": (self.vehicles[rows] / self.automaton.trips).tolist(),
        }


def find_streets(automaton: Automaton, text: str, *, network: Network | None = None) -> Streets:
    """The links or pages whose name or id holds each word of the text, whatever the case and
    accents. One with exactly that id comes first, and then the busiest."""
    text = str(text)
    words = folded(text).split()
    ids, names = searchable(automaton, network)
    found = list(range(len(ids)))
    for word in words:
        found = [at for at in found if word in folded(names[at]) or word in folded(ids[at])]
    if not found:
        raise unknown_place(text, automaton, network)
    # A link that no counter mentions takes the last cell.
    traffic = np.append(automaton.expected, 0) * automaton.trips
    vehicles = traffic[[automaton.symbol_index.get(ids[at], -1) for at in found]]
    order = np.lexsort((-vehicles.round(6), [ids[at] != text.strip() for at in found]))
    return Streets(
        automaton=automaton,
        network=network,
        ids=tuple(ids[found[row]] for row in order.tolist()),
        vehicles=vehicles[order],
        settings={"text": text},
        notices=automaton.notices,
    )
