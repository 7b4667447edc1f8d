"""Every counter that could exist, worked out from names and a map without a look at the trips."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of, ranges
from veilflow.core.errors import LimitError
from veilflow.core.routes.counters import JOINTS, OUTSIDE, SILENT, Counters
from veilflow.core.routes.counting import Memory, tally
from veilflow.core.routes.network import Network, meeting_pairs
from veilflow.core.sequences import Sequences

MOST_COUNTERS = 5_000_000
# Pages may follow each other in any order, so their counters grow as a power of their number.
MOST_PAGES = {"link": 100_000, "turn": 1_000, "turn2": 100, "entry": 100}
IDLE = "(no step)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Structure:
    """Rows as in `Counters`, in order. The state `size` is that of sessions with no step.

    `walk` gives, for trips, the state after each step and the state before each first step.
    """

    symbols: tuple[str, ...]
    size: int
    source: Ints
    target: Ints
    symbol: Ints
    spell: Callable[[int], str]
    walk: Callable[[Ints, Ints], tuple[Ints, Ints]]

    def count(self, trips: Sequences) -> Ints:
        """The true counts, zeros too, of trips over these symbols that make only allowed turns."""
        first = trips.offsets[:-1][trips.lengths > 0]
        counted = tally(trips, ("",) * self.size, *self.walk(trips.symbols.astype(np.int64), first))
        keys, order = self._sorted
        counts = np.zeros(len(keys), dtype=np.int64)
        counts[order[keys.searchsorted(self._keys(counted))]] = counted.count
        return counts

    def counters(self, counts: Floats) -> Counters:
        """The rows above zero, with only the states and symbols that they use."""
        rows = np.flatnonzero(counts)
        states = np.unique(np.r_[OUTSIDE, self.source[rows], self.target[rows]])
        symbols = np.unique(np.r_[SILENT, self.symbol[rows]])
        return Counters(
            states=tuple(IDLE if s == self.size else self.spell(s) for s in states[1:].tolist()),
            symbols=tuple(self.symbols[symbol] for symbol in symbols[1:].tolist()),
            source=states.searchsorted(self.source[rows]) - 1,
            target=states.searchsorted(self.target[rows]) - 1,
            symbol=symbols.searchsorted(self.symbol[rows]) - 1,
            count=counts[rows],
        )

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        keys = self._keys(self)
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    def _keys(self, rows: "Counters | Structure") -> Ints:
        sizes = self.size + 2, self.size + 2, len(self.symbols) + 1
        return np.ravel_multi_index((rows.source + 1, rows.target + 1, rows.symbol + 1), sizes)


def sensitivity(level: str, steps: int) -> int:
    """What one trip adds to all counters: its steps, its exit and, for links, a silent entry."""
    return steps + 1 + (level == "link")


def structure_of(symbols: tuple[str, ...], level: str, network: Network | None) -> Structure:
    """The counters of this level of memory. With a network, the symbols are all its links."""
    if level == "link":
        return _of_links(symbols, network)
    size, every = len(symbols), np.arange(len(symbols))
    turns = np.arange(size**2) if network is None else _turn_codes(network)
    before, after = np.divmod(turns, max(size, 1))
    if level == "entry":
        _check_size(size * (size + len(turns)), level)

    def state_key(context: Ints, symbol: Ints) -> Ints:
        return symbol if level == "turn" else context * size + symbol

    # A state's context is the symbol before or the trip's first; `size` stands for the start.
    opening = state_key(every if level == "entry" else np.full(size, size), every)
    keys = np.arange(size**2) if level == "entry" else opening
    if level == "turn2":
        keys = np.r_[turns, opening]
    context, last = np.divmod(keys, max(size, 1))
    _check_size(int(np.bincount(before, minlength=size)[last].sum()) + len(keys), level)
    source, turn = meeting_pairs(last, before, size)
    target = state_key((context if level == "entry" else last)[source], after[turn])

    def walk(symbol: Ints, first: Ints) -> tuple[Ints, Ints]:
        state, origin = Memory(level, size).states(symbol, first)
        return keys.searchsorted(state), origin

    def spell(state: int) -> str:
        name = symbols[int(last[state])]
        if level == "turn":
            return name
        known = "(start)" if context[state] == size else symbols[context[state]]
        return f"{known}{JOINTS[level]}{name}"

    entries = np.full(size, OUTSIDE), keys.searchsorted(opening), every
    moves = source, keys.searchsorted(target), after[turn]
    return _assembled(symbols, len(keys), (entries, moves), network, spell, walk)


def _of_links(symbols: tuple[str, ...], network: Network | None) -> Structure:
    nowhere = np.zeros(len(symbols), dtype=np.int64)
    states = network.junctions if network else ("(anywhere)",)
    tail, head = (network.tail, network.head) if network else (nowhere, nowhere)
    size = len(states)
    entries = np.full(size, OUTSIDE), np.arange(size), np.full(size, SILENT)
    walk = Memory("link", len(symbols), (tail, head)).states
    moves = tail, head, np.arange(len(symbols))
    return _assembled(symbols, size, (entries, moves), network, states.__getitem__, walk)


def _assembled(
    symbols: tuple[str, ...],
    size: int,
    rows: tuple[tuple[Ints, Ints, Ints], ...],
    network: Network | None,
    spell: Callable[[int], str],
    walk: Callable[[Ints, Ints], tuple[Ints, Ints]],
) -> Structure:
    rows += ((np.arange(size), np.full(size, OUTSIDE), np.full(size, SILENT)),)
    if network is None:
        rows += ((np.array([OUTSIDE, size]), np.array([size, OUTSIDE]), np.full(2, SILENT)),)
    source, target, symbol = map(np.concatenate, zip(*rows, strict=True))
    return Structure(
        symbols=symbols,
        size=size,
        source=source,
        target=target,
        symbol=symbol,
        spell=spell,
        walk=walk,
    )


def _check_size(counters: int, level: str) -> None:
    if counters > MOST_COUNTERS:
        raise LimitError(
            f"Noise goes on every counter that the network allows: {counters:,} at the level "
            f"{level}, and the limit is {MOST_COUNTERS:,}. Count turns or links."
        )


def _turn_codes(network: Network) -> Ints:
    return np.unique(network.allowed_turns @ np.array([len(network.links), 1]))


def on_network(trips: Sequences, network: Network) -> Sequences:
    """The trips over all of the network's links, each up to its first turn that is not allowed."""
    link = np.array([network.link_index[name] for name in trips.names], dtype=np.int64)
    trips = trips.take(np.flatnonzero(trips.lengths))
    symbols = link[trips.symbols]
    banned = ~np.isin(np.roll(symbols, 1) * len(network.links) + symbols, _turn_codes(network))
    banned[trips.offsets[:-1]] = False
    so_far = banned.cumsum()
    allowed = so_far == np.repeat(so_far[trips.offsets[:-1]], trips.lengths)
    return _with_steps(Sequences(symbols, trips.offsets, network.links, trips.weights), allowed)


def on_names(trips: Sequences, names: tuple[str, ...], codes: Ints) -> Sequences:
    """The trips over `names`. `codes` renumbers their symbols; steps that get −1 are skipped."""
    symbols = codes[trips.symbols]
    return _with_steps(Sequences(symbols, trips.offsets, names, trips.weights), symbols >= 0)


def cut(trips: Sequences, steps: int) -> Sequences:
    lengths = np.minimum(trips.lengths, steps)
    symbols = trips.symbols[ranges(trips.offsets[:-1], lengths)]
    return Sequences(symbols, offsets_of(lengths), trips.names, trips.weights)


def _with_steps(trips: Sequences, kept: Bools) -> Sequences:
    offsets = np.r_[0, kept.cumsum()][trips.offsets]
    return Sequences(trips.symbols[kept], offsets, trips.names, trips.weights)
