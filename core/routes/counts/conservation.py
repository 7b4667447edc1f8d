"""What arrives must leave: fill in the flows that nobody counted, and reconcile those counted."""

from dataclasses import dataclass, replace

import numpy as np

from veilflow.core.arrays import Bools, Floats, sum_by
from veilflow.core.routes.counts.ledger import Ledger
from veilflow.core.routes.counts.solver import any_solution, determined, least_squares, nearest
from veilflow.core.routes.turning import split_traffic

# What one vehicle costs on an uncounted link, on a U-turn and at a reluctant gate, in units of the
# largest count. Without the first, traffic would seep into every uncounted side street.
_LINK_PRICE = 0.2
_U_TURN_PRICE = 10
_GATE_PRICE = 100


@dataclass(frozen=True, eq=False)
class Flows:
    """A value for every leg, and whether the counts fix it or it is only an estimate."""

    value: Floats
    fixed: Bools


def fill(ledger: Ledger, *, estimate: bool = True) -> Flows:
    """Infer what conservation determines, and estimate the rest.

    The estimate is the least traffic, spread most evenly, that joins the counts up: the smallest
    sum of squares over uncounted links and turns, plus their prices.
    Without `estimate`, which is far quicker, those flows stay at their lower bounds.
    """
    unknown = np.isnan(ledger.count)
    equations, involved = ledger.equations(ledger.touched_by(unknown[: ledger.legs]))
    sought = unknown & involved
    value, fixed = np.where(unknown, ledger.least, ledger.count), ~unknown
    wanted, equations = -(equations @ value), equations[:, sought]
    fixed[sought] = determined(equations)
    if estimate:
        price = np.where(ledger.reluctant, _GATE_PRICE, 0.0)
        price[: ledger.links] += _LINK_PRICE
        price[ledger.legs :] += _U_TURN_PRICE * ledger.turns_back
        target = -price[sought] * value.max(initial=0)
        value[sought] += nearest(equations, wanted, target, np.ones(len(target)))
    else:
        value[sought] += any_solution(equations, wanted) * fixed[sought]
    return Flows(value[: ledger.legs], fixed[: ledger.legs])


def reconciled(ledger: Ledger) -> Ledger:
    """The same ledger, with its counts moved as little as makes them balance."""
    counted = ~np.isnan(ledger.count)
    arriving, leaving = ledger.sides(np.ones(ledger.legs))
    turns = np.bincount(ledger.target[ledger.before], minlength=len(arriving))
    # Where every turn is open and none is counted, one equation does for the whole junction.
    detailed = turns < arriving * leaving
    detailed[ledger.target[ledger.before[ledger.turn_is_counted]]] = True
    equations, involved = ledger.equations(detailed)
    count = ledger.count.copy()
    count[involved] = least_squares(equations[:, involved], count[involved], ledger.least[involved])
    return replace(ledger, count=np.where(counted, count, np.nan))


def turn_flows(ledger: Ledger, legs: Floats) -> Floats:
    """Every turn's traffic: as counted, or else fitted to what its two legs have left."""
    before, after, size = ledger.before, ledger.after, ledger.legs
    flow = ledger.count[size:]
    flow = np.where(np.isnan(flow), ledger.share * legs[before], flow)
    for gate in (before, after):
        alone = (gate >= ledger.links) & (np.bincount(gate, minlength=size)[gate] == 1)
        flow[alone] = legs[gate[alone]]
    free = np.isnan(flow)
    flow[free] = ledger.least[size:][free]
    supply, demand = (legs - sum_by(side, flow, size) for side in (before, after))
    supply, demand = (np.where(left > 1e-9 * legs, left, 0) for left in (supply, demand))
    flow[free] += split_traffic(before[free], after[free], ledger.turns_back[free], supply, demand)
    return flow
