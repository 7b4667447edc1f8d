"""Is there enough data? Theorem 1 beside the trips that were counted."""

import math
from dataclasses import dataclass
from typing import Any

from veilflow.core.arrays import Ints
from veilflow.core.results import amount, percent
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.significance import acceptance_cut, closest_rival, required_trips


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class EnoughData(Answer):
    """One row. Telling σ from `rarer_share` at the two risks takes `trips_needed` trips.

    With the trips at hand, a route of share σ measures above `cut` but for the first risk, and
    one of share `told_apart` or less measures below it but for the second. They are enough for
    any σ from `lowest_support` up. Either is None if the trips are too few for any.
    """

    ROWS = "rows"
    rarer_share: float
    trips_needed: int
    cut: float
    told_apart: float | None
    lowest_support: float | None

    def __len__(self) -> int:
        return 1

    @property
    def enough(self) -> bool:
        return self.automaton.trips >= self.trips_needed

    @property
    def summary(self) -> str:
        sigma = percent(self.settings["support"])
        rival = (
            "no rarer share" if self.told_apart is None else f"{percent(self.told_apart)} or less"
        )
        return (
            f"Telling {sigma} from {percent(self.rarer_share)} takes {self.trips_needed:,} trips, "
            f"so {amount(self.automaton.trips)} are {'enough' if self.enough else 'too few'}: "
            f"they tell {sigma} from {rival}."
        )

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        trips = self.automaton.trips
        row = {
            "trips": trips,
            "trips_needed": self.trips_needed,
            "enough": self.enough,
            "rarer_share": self.rarer_share,
            "cut": self.cut,
            "cut_trips": self.cut * trips,
            "told_apart": self.told_apart,
            "lowest_support": self.lowest_support,
        }
        return {name: [value] * len(rows) for name, value in row.items()}


def enough_data(
    automaton: Automaton,
    *,
    network: Network | None = None,
    support: object = parameters.SUPPORT.default,
    rarer: object = parameters.RARER.default,
    miss_risk: object = parameters.MISS_RISK.default,
    false_risk: object = parameters.FALSE_RISK.default,
) -> EnoughData:
    """Theorem 1. It holds for one route at a time, and covers sampling error only."""
    given = zip(parameters.ENOUGH_DATA, (support, rarer, miss_risk, false_risk), strict=True)
    settings = {setting.name: setting.check(value) for setting, value in given}
    (sigma, part, alpha, beta), trips = settings.values(), automaton.trips

    def needed(share: float) -> int:
        return required_trips(share, part * share, alpha, beta)

    low, high = 1e-15, 1.0
    for _ in range(60):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if needed(middle) <= trips else (middle, high)
    cut = acceptance_cut(sigma, trips, alpha)
    return EnoughData(
        automaton=automaton,
        network=network,
        rarer_share=part * sigma,
        trips_needed=needed(sigma),
        cut=max(cut, 0),
        told_apart=closest_rival(cut, trips, beta) if cut > 0 else None,
        lowest_support=high if needed(high) <= trips else None,
        settings=settings,
        notices=automaton.notices,
    )
