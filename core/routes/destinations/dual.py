"""The convex function of the counts' multipliers whose minimum is the fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.routes.destinations.flows import Flows, load, sum_ways
from veilflow.core.routes.destinations.moves import Moves
from veilflow.core.routes.destinations.prior import Prior

# A count whose multiplier is m is met as count × m^(−GIVE), so counts need not balance.
GIVE = 0.02


@dataclass(frozen=True, eq=False, kw_only=True)
class Point:
    """The function at the logarithms `push` of the multipliers. Its gradient is `fitted - wanted`."""

    push: Floats
    value: float
    fitted: Floats
    wanted: Floats
    log_weight: Floats
    flows: Flows

    @property
    def gradient(self) -> Floats:
        return self.fitted - self.wanted


@dataclass(frozen=True, eq=False)
class Dual:
    moves: Moves
    prior: Prior

    @cached_property
    def _appeal(self) -> Floats:
        ways = sum_ways(self.moves, self.prior.group, self.prior.log_weight)
        assert ways is not None
        appeal: Floats = self.prior.origins.T @ self.prior.appeal(ways)
        return appeal

    def at(self, push: Floats) -> Point | None:
        """None where traffic would circle without end."""
        moves = self.moves
        log_weight = self.prior.log_weight + push @ moves.adds
        ways = sum_ways(moves, self.prior.group, log_weight)
        if ways is None:
            return None
        flows, given = load(ways, self._appeal), moves.count * np.expm1(-GIVE * push)
        return Point(
            push=push,
            value=float(flows.trips.sum() + given.sum() / GIVE),
            fitted=moves.adds @ flows.volume,
            wanted=moves.count + given,
            log_weight=log_weight,
            flows=flows,
        )
