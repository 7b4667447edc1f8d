"""Counts of entries, moves and exits: all that ACSM needs to know."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Floats, Ints

OUTSIDE = -1
SILENT = -1
# What stands between the remembered symbol and the last one, in the name of a state.
JOINTS = {"turn2": " > ", "entry": " … "}

CounterRow = tuple[str | None, str | None, str | None, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class Counters:
    """Row `i` counts `count[i]` moves from state `source[i]` to `target[i]` that emit `symbol[i]`.

    An entry's source and an exit's target are OUTSIDE. Exits are SILENT, moves never are, and an
    entry may be either. NaN is an unknown count, which is not zero. Rows are distinct.
    """

    states: tuple[str, ...]
    symbols: tuple[str, ...]
    source: Ints
    target: Ints
    symbol: Ints
    count: Floats

    @classmethod
    def from_rows(cls, rows: Iterable[CounterRow]) -> "Counters":
        """Build from (from, to, symbol, count), with None for outside or silent. Repeats add up.

        >>> Counters.from_rows([(None, "0", None, 9), ("0", "1", "a", 9), ("1", None, None, 9)])
        Counters(2 states, 1 symbols, 3 rows)
        """
        states: dict[str, int] = {}
        symbols: dict[str, int] = {}
        totals: dict[tuple[int, int, int], float] = {}
        for source, target, symbol, count in rows:
            key = (
                OUTSIDE if source is None else states.setdefault(source, len(states)),
                OUTSIDE if target is None else states.setdefault(target, len(states)),
                SILENT if symbol is None else symbols.setdefault(symbol, len(symbols)),
            )
            totals[key] = totals.get(key, 0.0) + count
        sources, targets, emitted = np.array(list(totals), dtype=np.int64).reshape(-1, 3).T.copy()
        return cls(
            states=tuple(states),
            symbols=tuple(symbols),
            source=sources,
            target=targets,
            symbol=emitted,
            count=np.array(list(totals.values()), dtype=np.float64),
        )

    @cached_property
    def emits_targets(self) -> bool:
        """Whether states are the symbols themselves, as with pages or turn counts."""
        arriving = self.target != OUTSIDE
        target, symbol = self.target[arriving], self.symbol[arriving]
        emitted = np.full(len(self.states), SILENT)
        emitted[target] = symbol
        if (symbol == SILENT).any() or (emitted[target] != symbol).any():
            return False
        pairs = zip(self.states, emitted.tolist(), strict=True)
        return all(own == SILENT or self.symbols[own] == state for state, own in pairs)

    @cached_property
    def level(self) -> str:
        """The level of `count_trips` whose states these look like."""
        if self.emits_targets:
            return "turn"
        moves = np.flatnonzero(self.symbol != SILENT)
        rows = zip(self.target[moves].tolist(), self.symbol[moves].tolist(), strict=True)
        named = {(self.states[target], self.symbols[symbol]) for target, symbol in rows}
        for level, joint in JOINTS.items():
            if all(state.endswith(joint + symbol) for state, symbol in named):
                return level
        return "link"

    def __repr__(self) -> str:
        return (
            f"Counters({len(self.states)} states, {len(self.symbols)} symbols, "
            f"{len(self.count)} rows)"
        )
