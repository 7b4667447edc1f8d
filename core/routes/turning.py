"""Turn counts fitted to street counts, so that drivers do not turn back without need."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counts.solver import nearest
from veilflow.core.routes.network import Network, meeting_pairs

_ROUNDS = 20
_PASSES = 15
_TOLERANCE = 1e-12
_MOST_TURNS_FOR_A_LINK = 50


def needs_turns(counters: Counters, network: Network | None = None) -> bool:
    """Whether each symbol is one street between junctions, and not every turn is a likely one."""
    moves = (counters.symbol != SILENT) & (counters.count > 0)
    source, target, symbol = counters.source[moves], counters.target[moves], counters.symbol[moves]
    if counters.emits_targets or (source == OUTSIDE).any():
        return False
    size = len(counters.states)
    ends = np.minimum(source, target) * size + np.maximum(source, target)
    ends_of_symbol = np.zeros(len(counters.symbols), dtype=np.int64)
    ends_of_symbol[symbol] = ends
    turns = np.bincount(source, minlength=size) @ np.bincount(target, minlength=size)
    if (ends_of_symbol[symbol] != ends).any() or turns > _MOST_TURNS_FOR_A_LINK * len(source):
        return False
    if network is not None and network.turns is not None:
        return True
    rising, falling = (
        csr_array((np.ones(way.sum()), (source[way], target[way])), (size, size))
        for way in (source < target, source > target)
    )
    return bool(rising.multiply(falling.T).nnz)


def fit_turns(counters: Counters, network: Network | None = None) -> Counters:
    """Counters whose state is the last street. Each junction's own counts are kept."""
    used = np.flatnonzero(counters.count > 0)
    source, target = counters.source[used], counters.target[used]
    symbol, count, size = counters.symbol[used], counters.count[used], len(counters.states)
    ins, outs = np.flatnonzero(target != OUTSIDE), np.flatnonzero(source != OUTSIDE)
    before, after = meeting_pairs(target[ins], source[outs], size)
    before, after = ins[before], outs[after]
    if network is not None and network.turns is not None:
        link = np.array([network.link_index[name] for name in counters.symbols])[symbol]
        key = np.array([len(network.links), 1])
        allowed = np.isin(np.column_stack([link[before], link[after]]) @ key, network.turns @ key)
        allowed |= (symbol[before] == SILENT) | (symbol[after] == SILENT)
        # Counted traffic that no allowed turn can bring or take away has to make the others.
        allowed |= ~np.isin(before, before[allowed]) | ~np.isin(after, after[allowed])
        before, after = before[allowed], after[allowed]
    back = (source[before] == target[after]) & (source[before] != target[before])
    flow = split_traffic(before, after, back, count, count)

    entering, exiting = source[before] == OUTSIDE, target[after] == OUTSIDE
    names = [
        f"{counters.symbols[emitted]} → {counters.states[end]}" if emitted != SILENT else "(gate)"
        for emitted, end in zip(symbol.tolist(), target.tolist(), strict=True)
    ]
    # An entry's row serves as the state in which its trips start.
    gates = np.unique(before[entering])
    return Counters(
        states=tuple(names),
        symbols=counters.symbols,
        source=np.append(before, np.full(len(gates), OUTSIDE)),
        target=np.append(np.where(exiting, OUTSIDE, after), gates),
        symbol=np.append(symbol[after], np.full(len(gates), SILENT)),
        count=np.append(flow, count[gates]),
    )


def split_traffic(before: Ints, after: Ints, back: Bools, supply: Floats, demand: Floats) -> Floats:
    """The flow on each turn, from what each street brings (`supply`) and takes away (`demand`).

    Turns are the most even ones without U-turns (iterative proportional fitting). Whatever the
    counts cannot carry otherwise, as in a dead end, turns back. Where a junction does not balance,
    the streets that leave it keep their proportions.
    """
    flow, live = np.zeros(len(before)), (supply[before] > 0) & (demand[after] > 0)
    if not live.any():
        return flow
    ins, before = np.unique(before[live], return_inverse=True)
    outs, after = np.unique(after[live], return_inverse=True)
    supply, demand, back = supply[ins], demand[outs], back[live]
    size = len(ins) + len(outs)
    graph = csr_array((np.ones(len(before)), (before, len(ins) + after)), shape=(size, size))
    junctions, junction = connected_components(graph, directed=False)
    into, out_of = junction[: len(ins)], junction[len(ins) :]
    # As shares of their junction's traffic, quiet and busy streets are fitted equally well.
    through = sum_by(into, supply, junctions)
    supply, demand = supply / through[into], demand / sum_by(out_of, demand, junctions)[out_of]
    shares = _fit(before, after, into[before], back, supply, demand)
    flow[live] = _repair(shares, before, after, into[before], back, supply, demand)
    flow[live] *= through[into[before]]
    return flow


def _fit(
    before: Ints, after: Ints, junction: Ints, back: Bools, supply: Floats, demand: Floats
) -> Floats:
    # A street whose two directions together carry all of its junction's traffic, or more, fixes
    # the turns there: nothing passes it by. Fitting would only creep towards those zeros.
    excess = supply[before] + demand[after] - 1
    tight = back & (excess >= -1e-9)
    forced = np.where(tight & (excess > 1e-9), excess, 0)
    at_tight = np.isin(junction, junction[tight])
    uses_tight = np.isin(before, before[tight]) | np.isin(after, after[tight])
    flow = (~back & (~at_tight | uses_tight)).astype(np.float64)
    supply = np.maximum(supply - sum_by(before, forced, len(supply)), 0)
    demand = np.maximum(demand - sum_by(after, forced, len(demand)), 0)
    turns = np.flatnonzero(flow)
    for _ in range(_ROUNDS):
        part, ins, outs = flow[turns], before[turns], after[turns]
        brought, taken = supply[ins], demand[outs]
        for _ in range(_PASSES):
            part *= brought / np.maximum(np.bincount(ins, part)[ins], 1e-100)
            part *= taken / np.maximum(np.bincount(outs, part)[outs], 1e-100)
        flow[turns] = part
        unsettled = np.abs(np.bincount(ins, part)[ins] - brought) > _TOLERANCE
        turns = turns[np.isin(junction[turns], junction[turns[unsettled]])]
        if not len(turns):
            break
    return flow + forced


def _repair(
    flow: Floats,
    before: Ints,
    after: Ints,
    junction: Ints,
    back: Bools,
    supply: Floats,
    demand: Floats,
) -> Floats:
    """Meet the counts exactly where fitting has not, as where banned turns force a U-turn."""
    spare = supply - sum_by(before, flow, len(supply))
    lacking = demand - sum_by(after, flow, len(demand))
    missed = (np.abs(spare[before]) > 1e-10) | (np.abs(lacking[after]) > 1e-10)
    turns = np.flatnonzero(np.isin(junction, junction[missed]))
    rows, columns = np.r_[before[turns], len(supply) + after[turns]], np.arange(len(turns))
    equations = csr_array(
        (np.ones(len(rows)), (rows, np.tile(columns, 2))),
        shape=(len(supply) + len(demand), len(turns)),
    )
    target = np.where(back[turns], -10, flow[turns])
    flow[turns] = nearest(equations, np.r_[supply, demand], target, np.ones(len(turns)))
    return flow
