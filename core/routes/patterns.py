"""The result of route mining."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.results import Result, plain
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.significance import DependenceTest, support_interval
from veilflow.core.sequences import Sequences


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternTree:
    """Node `i` is the pattern `prefix[i]` (-1 for none) followed by the symbol `last[i]`."""

    prefix: Ints
    last: Ints
    length: Ints
    support: Floats
    ahead: Floats

    def holding(self, pattern: Ints) -> Bools:
        """Which nodes hold these symbols in this order, with any gaps."""
        wanted = np.append(pattern, -1)
        # The extra cell stands for the empty prefix.
        matched = np.zeros(len(self.last) + 1, dtype=np.int64)
        by_length = np.argsort(self.length, kind="stable")
        for nodes in np.split(by_length, np.cumsum(np.bincount(self.length))):
            before = matched[self.prefix[nodes]]
            matched[nodes] = before + (self.last[nodes] == wanted[before])
        held: Bools = matched[:-1] == len(pattern)
        return held


@dataclass(frozen=True, eq=False, kw_only=True)
class Patterns(Result):
    """Frequent patterns. Row `r` is node `nodes[r]` of the tree.

    `low` and `high` bound the support with 95% confidence. They cover the chance in which trips
    were counted, and not the error of the model. `confidence` is the share of the trips with all
    but the last symbol that go on to it, `lift` divides that by the last symbol's own support, and
    `p_value` is the dependence test's. All three are undefined for a single symbol.
    """

    automaton: Automaton
    network: Network | None
    tree: PatternTree
    nodes: Ints
    symbol_support: Floats
    test: DependenceTest
    support_floor: float
    trips_needed: int

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"Patterns({len(self):,} rows{'' if self.complete else ', cut short'})"

    @property
    def trips(self) -> float:
        return self.automaton.trips

    @property
    def support(self) -> Floats:
        return np.minimum(self.tree.support[self.nodes], 1)

    @property
    def lengths(self) -> Ints:
        return self.tree.length[self.nodes]

    def sequences(self, rows: Ints) -> Sequences:
        """The symbols of the given rows."""
        nodes = self.nodes[rows]
        offsets = offsets_of(self.tree.length[nodes])
        symbols, position = np.empty(offsets[-1], dtype=np.int64), offsets[1:] - 1
        while len(nodes):
            symbols[position] = self.tree.last[nodes]
            nodes = self.tree.prefix[nodes]
            nodes, position = nodes[nodes >= 0], position[nodes >= 0] - 1
        return Sequences(symbols, offsets, self.automaton.symbols)

    def measures(self, rows: Ints) -> dict[str, Floats]:
        """The numeric columns of the given rows, NaN where undefined."""
        tree, nodes = self.tree, self.nodes[rows]
        support, prefix = np.minimum(tree.support[nodes], 1), tree.prefix[nodes]
        before = np.where(prefix >= 0, tree.support[prefix], np.nan)
        confidence = np.minimum(support / before, 1)
        low, high = support_interval(support, self.trips)
        return {
            "support": support,
            "trips": support * self.trips,
            "low": low,
            "high": high,
            "confidence": confidence,
            "lift": confidence / self.symbol_support[tree.last[nodes]],
            "p_value": self.test.p_value(before, support, tree.ahead[prefix]),
        }

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        return {
            "pattern": self.sequences(rows).to_lists(),
            "length": self.tree.length[self.nodes[rows]].tolist(),
            **{name: plain(values) for name, values in self.measures(rows).items()},
        }

    def to_dict(self) -> dict[str, Any]:
        return {**self.facts(), **self.header(), "patterns": self.records()}

    def facts(self) -> dict[str, Any]:
        return {
            "trips": self.trips,
            "estimated_trips": self.automaton.estimated_trips,
            "mean_length": self.automaton.mean_length,
            "trips_needed": self.trips_needed,
            "support_floor": self.support_floor,
            "assumption": self.automaton.assumption,
        }
