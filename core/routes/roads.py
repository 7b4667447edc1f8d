"""What a route costs a driver."""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.routes.gates import is_u_turn, link_lengths, link_points
from veilflow.core.routes.network import Network

# The cost of a right-angled turn, in median link times.
TURN_COST = 0.5


@dataclass(frozen=True, eq=False)
class Roads:
    """The links' lengths and times, and a cost for each of the network's allowed turns.

    Where the network has no times, the lengths stand in for them.
    """

    network: Network
    lengths: Floats
    seconds: Floats
    turn_costs: Floats
    u_turn_cost: float

    @classmethod
    def of(cls, network: Network) -> "Roads":
        lengths = _positive(link_lengths(network))
        seconds = lengths if network.seconds is None else _positive(network.seconds)
        link, onward = network.allowed_turns.T
        turn_costs = np.zeros(len(link))
        if network.xy is not None:
            points, offsets = link_points(network)
            east, north = np.diff(points, axis=0).T
            heading = np.arctan2(north, east)
            angle = heading[offsets[onward]] - heading[offsets[link + 1] - 2]
            turn_costs = TURN_COST * np.median(seconds) * (1 - np.cos(angle))
        # Dearer than any route without one.
        u_turn_cost = 100 * float(seconds.sum() + turn_costs.sum())
        turn_costs += u_turn_cost * is_u_turn(network)
        return cls(network, lengths, seconds, turn_costs, u_turn_cost)


def _positive(values: Floats) -> Floats:
    """Unknown values become typical ones, and zeros very small ones."""
    known = values[np.isfinite(values) & (values > 0)]
    typical = float(np.median(known)) if len(known) else 1.0
    return np.maximum(np.where(np.isfinite(values), values, typical), typical / 1000)
