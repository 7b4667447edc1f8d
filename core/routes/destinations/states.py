"""From fitted traffic to an automaton whose states are (group of exits, last link)."""

from dataclasses import dataclass

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.destinations.moves import Moves, on_a_way_through
from veilflow.core.routes.network import Network

ASSUMPTION = "Drivers head for an exit by near-fastest routes, in numbers that fit the counts."
# The smallest moves of each group are dropped, up to this share of its traffic.
NEGLIGIBLE = 5e-4
_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class _Part:
    """One group's moves with their traffic, and the links that they use."""

    move: Ints
    volume: Floats
    links: Ints


def automaton_from(
    network: Network, moves: Moves, group: Ints, volumes: Floats
) -> tuple[Automaton, Floats]:
    """`volumes[g]` is each move's traffic towards group g. Also gives the automaton's own traffic
    on each move. Each group has a start state and then its links, and no move leaves a group."""
    outside, trips = len(moves.links), volumes[:, moves.entries].sum()
    names: list[str] = []
    rows, starts = [], []
    for number, volume in enumerate(volumes):
        part = _pruned(moves, volume, _ROUNDING)
        if not len(part.move):
            continue
        state = np.empty(outside + 1, dtype=np.int64)
        state[np.append(outside, part.links)] = len(names) + np.arange(len(part.links) + 1)
        starts.append((len(names), volume[moves.entries].sum()))
        rows.append(
            (part.move, part.volume, state[moves.source[part.move]], state[moves.target[part.move]])
        )
        busiest = moves.source[moves.exits][volume[moves.exits].argmax()]
        goal = f" towards {network.links[moves.links[busiest]]}"
        goal += " or nearby" if (group == number).sum() > 1 else ""
        names += [
            "(start)" + goal,
            *(network.links[n] + goal for n in moves.links[part.links].tolist()),
        ]
    move, volume, source, target = map(np.concatenate, zip(*rows, strict=True))
    probability = volume / sum_by(source, volume, len(names))[source]
    first, sent = map(np.array, zip(*starts, strict=True))
    goes_on = move < moves.exits.start
    automaton = Automaton(
        states=tuple(names),
        symbols=network.links,
        source=source[goes_on],
        target=target[goes_on],
        symbol=moves.links[moves.target[move[goes_on]]],
        probability=probability[goes_on],
        start=sum_by(first, sent / sent.sum(), len(names)),
        stop=sum_by(source[~goes_on], probability[~goes_on], len(names)),
        trips=float(trips),
        counted_steps=float(volumes[:, : moves.exits.start].sum()),
        assumption=ASSUMPTION,
    )
    carried = sum_by(move, trips * automaton.visits[source] * probability, len(moves.source))
    return automaton, carried


def without_negligible(moves: Moves, volumes: Floats) -> Floats:
    """Each group's traffic without its smallest moves, which keeps the automaton small."""
    kept = np.zeros_like(volumes)
    for row, volume in zip(kept, volumes, strict=True):
        part = _pruned(moves, volume, NEGLIGIBLE)
        row[part.move] = part.volume
    return kept


def _pruned(moves: Moves, volume: Floats, share: float) -> _Part:
    rising = np.sort(volume)
    least = rising[np.searchsorted(rising.cumsum(), share * rising.sum())]
    # Even so, the quietest street that was counted must keep its traffic.
    least = min(least, max(moves.count.min(), moves.count.max() / 5_000) / 20)
    move = np.flatnonzero((volume >= least) & (volume > 0))
    live = on_a_way_through(moves.source[move], moves.target[move], len(moves.links))
    move = move[live[moves.source[move]] & live[moves.target[move]]]
    return _Part(move, volume[move], np.flatnonzero(live[:-1]))
