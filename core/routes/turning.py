"""Turn counts fitted to street counts, so that drivers do not turn back without need."""

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, sum_by
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.network import meeting_pairs

_PASSES = 300
_TOLERANCE = 1e-12
_MOST_TURNS_FOR_A_LINK = 50


def has_two_way_streets(counters: Counters) -> bool:
    """Whether each symbol is one street between junctions, and some street runs both ways."""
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
    return bool(
        (np.isin(source * size + target, target * size + source) & (source != target)).any()
    )


def fit_turns(counters: Counters) -> Counters:
    """Counters whose state is the last street. Each junction's own counts are kept.

    Turns are the most even ones without U-turns (iterative proportional fitting). Whatever the
    counts cannot carry otherwise, as in a dead end, turns back.
    """
    used = np.flatnonzero(counters.count > 0)
    source, target = counters.source[used], counters.target[used]
    symbol, count, size = counters.symbol[used], counters.count[used], len(counters.states)
    ins, outs = np.flatnonzero(target != OUTSIDE), np.flatnonzero(source != OUTSIDE)
    before, after = meeting_pairs(target[ins], source[outs], size)
    before, after = ins[before], outs[after]
    junction = target[before]

    # Scaled to what arrives, the counts leaving an unbalanced junction keep their proportions.
    arriving, leaving = (
        sum_by(target[ins], count[ins], size),
        sum_by(source[outs], count[outs], size),
    )
    supply, demand = np.zeros(len(used)), np.zeros(len(used))
    supply[ins] = count[ins]
    demand[outs] = count[outs] * (arriving / np.where(leaving > 0, leaving, 1))[source[outs]]
    back = (source[before] == target[after]) & (source[before] != junction)
    flow = _fit(before, after, junction, back, supply, demand)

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


def _fit(
    before: Ints, after: Ints, junction: Ints, back: Bools, supply: Floats, demand: Floats
) -> Floats:
    rows, junctions = len(supply), int(junction.max()) + 1

    def scaled(flow: Floats, side: Ints, wanted: Floats) -> Floats:
        total = sum_by(side, flow, rows)
        return np.divide(wanted, total, out=np.zeros(rows), where=total > 0)[side]

    # A street whose two directions together carry all of its junction's traffic, or more, fixes
    # the turns there: nothing passes it by. Fitting would only creep towards those zeros.
    through = sum_by(junction, supply[before] / np.bincount(before)[before], junctions)
    excess = supply[before] + demand[after] - through[junction]
    tight = back & (excess >= -1e-9 * through[junction])
    forced = np.where(tight, np.maximum(excess, 0), 0)
    forced[forced < 1e-9 * through[junction]] = 0
    at_tight = np.isin(junction, junction[tight])
    uses_tight = np.isin(before, before[tight]) | np.isin(after, after[tight])
    flow = (~back & (~at_tight | uses_tight)).astype(np.float64)
    supply = np.maximum(supply - sum_by(before, forced, rows), 0)
    demand = np.maximum(demand - sum_by(after, forced, rows), 0)
    for _ in range(_PASSES):
        flow *= scaled(flow, before, supply)
        factor = scaled(flow, after, demand)
        flow *= factor
        if np.abs(factor[flow > 0] - 1).max(initial=0) < _TOLERANCE:
            break

    # Spread what fitting left over, so that every count is met exactly.
    flow *= np.minimum(scaled(flow, before, supply), 1)
    spare, lacking = supply - sum_by(before, flow, rows), demand - sum_by(after, flow, rows)
    weight = np.maximum(lacking[after], 0)
    rest = weight * scaled(weight, before, spare)
    return flow + forced + np.where(rest > 1e-10 * through[junction], rest, 0)
