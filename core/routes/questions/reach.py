"""The streets that together reach the most trips."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.progress import report
from veilflow.core.results import amount, counted, percent
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.questions.passage import Passage, visits_after
from veilflow.core.routes.support import symbol_supports

# Shares this close count as equal.
TIE = 1e-10
_FIRST_BATCH, _LARGEST_BATCH = 4, 64


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Billboards(Answer):
    """`symbols[i]` reaches `gain[i]` trips that pass none before it, and `alone[i]` in all."""

    ROWS = "billboards"
    symbols: Ints
    gain: Floats
    alone: Floats

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def reach(self) -> Floats:
        """The trips that pass at least one of the first i + 1 symbols."""
        return np.cumsum(self.gain)

    @property
    def summary(self) -> str:
        reach, total = float(self.gain.sum()), self.automaton.trips
        return (
            f"With {counted(len(self), 'billboard')}, {amount(reach)} of {amount(total)} trips "
            f"({percent(reach / total)}) pass at least one."
        )

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        return {
            "rank": (rows + 1).tolist(),
            **self._named(self.symbols[rows]),
            **self._amounts(self.alone[rows]),
            **self._amounts(self.gain[rows], "new_"),
            **self._amounts(self.reach[rows], "reached_"),
        }


def billboards(
    automaton: Automaton,
    *,
    network: Network | None = None,
    count: object = parameters.BILLBOARDS.default,
) -> Billboards:
    """Add, one at a time, the symbol that reaches the most trips not yet reached.

    Every reach is exact. The set is greedy: it reaches at least 63% of what the best set does.
    """
    wanted = parameters.BILLBOARDS.check(count)
    chosen, gains = np.empty(0, dtype=np.int64), list[float]()
    # A symbol's gain only falls as others are chosen, so an old gain is a bound.
    bound = automaton.expected.copy()
    while len(chosen) < wanted:
        report("Placing billboards", len(chosen) / wanted)
        symbol, gain = _best_addition(automaton, chosen, sum(gains), bound)
        if gain <= TIE:
            break
        chosen = np.append(chosen, symbol)
        gains.append(gain)
        bound = np.minimum(bound, _passes_by_unreached(automaton, chosen))
        bound[chosen] = 0
    early = ["No further billboard would reach anyone new."] * (len(chosen) < wanted)
    return Billboards(
        automaton=automaton,
        network=network,
        symbols=chosen,
        gain=np.array(gains) * automaton.trips,
        alone=symbol_supports(automaton, chosen) * automaton.trips,
        settings={"count": wanted},
        notices=(*automaton.notices, *early),
    )


def _passes_by_unreached(automaton: Automaton, chosen: Ints) -> Floats:
    """How often trips that use none of `chosen` use each symbol: its gain, but for loops."""
    passage = Passage.of(automaton, chosen)
    before = automaton.visits - visits_after(automaton, passage.first_use(automaton.visits))
    missing = 1 - passage.chance(np.ones(len(before)))
    moves = before[automaton.source] * automaton.probability * missing[automaton.target]
    return sum_by(automaton.symbol, moves, len(automaton.symbols))


def _best_addition(
    automaton: Automaton, chosen: Ints, reached: float, bound: Floats
) -> tuple[int, float]:
    """Try symbols by falling `bound`, and tighten it, until none can beat the best."""
    waiting = np.argsort(-bound.round(11), kind="stable")
    best, best_gain, size = -1, 0.0, _FIRST_BATCH
    while len(waiting := waiting[bound[waiting] > best_gain + TIE]):
        batch, waiting, size = waiting[:size], waiting[size:], min(4 * size, _LARGEST_BATCH)
        passage = Passage.of(automaton, np.append(chosen, batch))
        number = {symbol: index for index, symbol in enumerate(passage.slots.symbols.tolist())}
        for symbol in batch.tolist():
            if bound[symbol] > best_gain + TIE:
                members = np.array([number[member] for member in (*chosen.tolist(), symbol)])
                bound[symbol] = gain = passage.reach(members) - reached
                if gain > best_gain + TIE:
                    best, best_gain = symbol, gain
    return best, best_gain
