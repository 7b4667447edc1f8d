"""The convex function of the counts' multipliers whose minimum is the fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.routes.destinations.flows import NO_WAY, Flows, load, sum_ways
from veilflow.core.routes.destinations.prior import Prior
from veilflow.core.routes.destinations.setting import Setting

# A count whose multiplier is m is met as count × m^(−GIVE), so counts need not balance.
GIVE = 0.02
# If the multipliers make a pair's routes m times as heavy, its trips grow by m^DEMAND_GIVE. Below
# 1, counts are met more by a change of routes than by a change of destinations.
DEMAND_GIVE = 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Point:
    """The function where the multipliers have the logarithms `push`."""

    push: Floats
    value: float
    fitted: Floats
    wanted: Floats
    posterior: Prior
    flows: Flows

    @property
    def gradient(self) -> Floats:
        return self.fitted - self.wanted


@dataclass(frozen=True, eq=False)
class Dual:
    setting: Setting
    prior: Prior

    @cached_property
    def _through(self) -> Floats:
        setting = self.setting
        ways = sum_ways(setting.moves, setting.group, self.prior.log_weight)
        assert ways is not None
        through: Floats = np.maximum(setting.origins @ ways.through, NO_WAY)
        return through

    def at(self, push: Floats) -> Point | None:
        """None where traffic would circle without end."""
        moves, origins = self.setting.moves, self.setting.origins
        log_weight = self.prior.log_weight + push @ moves.adds
        ways = sum_ways(moves, self.setting.group, log_weight)
        if ways is None:
            return None
        through = np.maximum(origins @ ways.through, NO_WAY)
        gain = np.exp(DEMAND_GIVE * (np.log(through) - np.log(self._through)))
        trips = self.prior.trips * gain * (through > NO_WAY)
        flows, given = (
            load(ways, origins.T @ (trips / through)),
            moves.count * np.expm1(-GIVE * push),
        )
        return Point(
            push=push,
            value=float(trips.sum() / DEMAND_GIVE + given.sum() / GIVE),
            fitted=moves.adds @ flows.volume,
            wanted=moves.count + given,
            posterior=Prior(trips=trips, log_weight=log_weight),
            flows=flows,
        )
