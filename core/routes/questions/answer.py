"""What the answers to all questions share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from veilflow.core.arrays import Floats, Ints
from veilflow.core.results import Result
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import label

# A smaller share of all trips cannot be told from a rounding error.
NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer(Result):
    """Rows, which JSON holds under `ROWS`, with a sentence and further facts about them."""

    ROWS: ClassVar[str]
    automaton: Automaton
    network: Network | None = None

    @property
    @abstractmethod
    def summary(self) -> str: ...

    def facts(self) -> dict[str, Any]:
        """What the rows do not hold: single values, and further tables as lists of records."""
        return {
            "summary": self.summary,
            "trips": self.automaton.trips,
            "assumption": self.automaton.assumption,
        }

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts(), **self.header(), self.ROWS: self.records()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.summary})"

    def _named(self, symbols: Ints) -> dict[str, list[Any]]:
        ids = [self.automaton.symbols[symbol] for symbol in symbols.tolist()]
        return {"symbol": ids, "label": [label(id_, self.network) for id_ in ids]}

    def _amounts(self, trips: Floats, prefix: str = "") -> dict[str, list[Any]]:
        shares = (trips / self.automaton.trips).clip(max=1)
        return {f"{prefix}trips": trips.tolist(), f"{prefix}share": shares.tolist()}
