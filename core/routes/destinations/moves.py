"""The moves that traffic may make, and which counts each move adds to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import connected_components

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.errors import InputError
from veilflow.core.routes.destinations.equations import Equations
from veilflow.core.routes.gates import find_gates
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

# Where nothing says where trips start and end, an inner street draws this much of a gate's trips.
_INNER_STREET = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class Counted:
    """Every move of a network: its allowed turns, an entry for each link, an exit for each link.

    Move `j` goes from link `source[j]` to `target[j]`, where the number of links stands for the
    outside. Count `i` is the sum of the moves in row `i` of `adds`, or NaN if it was not taken.
    `kinds` says which rows hold each field of `StreetCounts`.
    """

    source: Ints
    target: Ints
    adds: csr_array
    count: Floats
    kinds: dict[str, slice]


@dataclass(frozen=True, eq=False, kw_only=True)
class Moves:
    """The moves that can carry traffic, between `links` as numbered here, with positive counts.

    `number` is each move's place among all moves. `guess` is a first idea of the traffic on each
    entry and exit.
    """

    links: Ints
    number: Ints
    source: Ints
    target: Ints
    turns: slice
    entries: slice
    exits: slice
    adds: csr_array
    count: Floats
    guess: Floats

    @cached_property
    def equations(self) -> Equations:
        return Equations(self.source[self.turns], self.target[self.turns], len(self.links))


def count_moves(network: Network, counts: StreetCounts) -> Counted:
    size, junctions, turns = len(network.links), len(network.junctions), network.allowed_turns
    link, outside = np.arange(size), np.full(size, size)
    source = np.concatenate([turns[:, 0], outside, link])
    target = np.concatenate([turns[:, 1], link, outside])
    entering, exiting = len(turns) + link, len(turns) + size + link

    def rows(row: Ints, move: Ints, height: int) -> csr_array:
        return csr_array((np.ones(len(row)), (row, move)), shape=(height, len(source)))

    adds = {
        "volume": rows(target[: len(turns) + size], np.arange(len(turns) + size), size),
        "departed": rows(link, entering, size),
        "arrived": rows(link, exiting, size),
        "entries": rows(network.tail, entering, junctions),
        "exits": rows(network.head, exiting, junctions),
    }
    if counts.turns is not None:
        move = _turn_numbers(network, counts.turns)
        counts = _shares_as_volumes(counts, counts.turns)
        adds["turn_volume"] = rows(np.flatnonzero(move >= 0), move[move >= 0], len(move))
    taken = {kind: getattr(counts, kind) for kind in adds if getattr(counts, kind) is not None}
    kinds, start = {}, 0
    for kind, values in taken.items():
        if values.shape != adds[kind].shape[:1] or (values < 0).any() or np.isinf(values).any():
            raise InputError(f"`{kind}` needs {adds[kind].shape[0]:,} counts of 0 or more, or NaN.")
        kinds[kind], start = slice(start, start + len(values)), start + len(values)
    return Counted(
        source=source,
        target=target,
        adds=vstack([adds[kind] for kind in taken], format="csr"),
        count=np.concatenate(list(taken.values()), dtype=np.float64),
        kinds=kinds,
    )


def _shares_as_volumes(counts: StreetCounts, turns: Ints) -> StreetCounts:
    """A turning share is a count where its link was counted."""
    if counts.turn_share is None:
        return counts
    going_on = counts.volume - (0 if counts.arrived is None else np.nan_to_num(counts.arrived))
    volume = counts.turn_share * np.maximum(going_on, 0)[turns[:, 0]]
    if counts.turn_volume is not None:
        volume = np.where(np.isnan(counts.turn_volume), volume, counts.turn_volume)
    return replace(counts, turn_volume=volume)


def _turn_numbers(network: Network, pairs: Ints) -> Ints:
    """Each pair's place among the allowed turns, or -1."""
    scale = np.array([len(network.links), 1])
    keys, wanted = np.append(network.allowed_turns @ scale, scale[0] ** 2), pairs @ scale
    order = np.argsort(keys)
    found = order[np.searchsorted(keys[order], wanted)]
    return np.where(keys[found] == wanted, found, -1)


def open_moves(network: Network, counted: Counted) -> Moves:
    """Leave out the moves that a count of 0 closes, and those on no way from entry to exit."""
    size = len(network.links)
    guess = _guess_ends(network, counted)
    is_open = (counted.adds.T @ (counted.count == 0) == 0) & (guess > 0)
    live = on_a_way_through(counted.source[is_open], counted.target[is_open], size)
    number = np.flatnonzero(is_open & live[counted.source] & live[counted.target])
    adds = counted.adds[:, number]
    used = np.flatnonzero((counted.count > 0) & (np.diff(adds.indptr) > 0))
    if not len(used):
        raise InputError("No counted traffic lies on a way from an entry to an exit.")
    renumbered, turns = np.cumsum(live) - 1, len(network.allowed_turns)
    first_entry, first_exit = np.searchsorted(number, [turns, turns + size]).tolist()
    return Moves(
        links=np.flatnonzero(live[:size]),
        number=number,
        source=renumbered[counted.source[number]],
        target=renumbered[counted.target[number]],
        turns=slice(0, first_entry),
        entries=slice(first_entry, first_exit),
        exits=slice(first_exit, len(number)),
        adds=adds[used],
        count=counted.count[used],
        guess=guess[number],
    )


def with_closed_turns(network: Network, counted: Counted, moves: Moves) -> Moves:
    """The same entries and exits, with every link and allowed turn of the map, and no counts."""
    turns, ends = len(network.allowed_turns), slice(moves.turns.stop, None)
    number = np.append(np.arange(turns), moves.number[ends])
    first_exit = turns + moves.entries.stop - moves.entries.start
    return Moves(
        links=np.arange(len(network.links)),
        number=number,
        source=counted.source[number],
        target=counted.target[number],
        turns=slice(0, turns),
        entries=slice(turns, first_exit),
        exits=slice(first_exit, len(number)),
        adds=csr_array((0, len(number))),
        count=np.empty(0),
        guess=np.append(np.ones(turns), moves.guess[ends]),
    )


def on_a_way_through(source: Ints, target: Ints, outside: int) -> Bools:
    """The places, with the outside last, that lie on a way from the outside and back to it."""
    graph = csr_array((np.ones(len(source)), (source, target)), shape=(outside + 1,) * 2)
    part = connected_components(graph, connection="strong")[1]
    live: Bools = part == part[outside]
    return live


def _guess_ends(network: Network, counted: Counted) -> Floats:
    """1 for each turn, and the likely traffic of each entry and exit."""
    size = len(network.links)

    def known(kind: str, length: int) -> Floats:
        rows = counted.kinds.get(kind)
        return np.full(length, np.nan) if rows is None else counted.count[rows]

    volume = known("volume", size)

    def side(on_link: str, at_junction: str, junction: Ints, gates: Bools) -> Floats:
        shared = known(at_junction, len(network.junctions))[junction]
        given = known(on_link, size)
        given = np.where(np.isnan(given), shared / np.bincount(junction)[junction], given)
        likely = np.where(gates, 1, _INNER_STREET)
        if network.zones is not None and network.zones.any():
            likely = network.zones[junction].astype(np.float64)
        elif (given == 0).sum() > np.isnan(given).sum():
            # Most links are known to have no trip ends, so a blank is an end that was not counted.
            likely = np.ones(size)
        typical = next(
            (np.median(c[c > 0]) for c in (given, volume, counted.count) if (c > 0).any()), 1
        )
        return np.where(np.isnan(given), likely * np.fmin(typical, volume), given)

    entries, exits = find_gates(network)
    return np.concatenate(
        [
            np.ones(len(network.allowed_turns)),
            side("departed", "entries", network.tail, entries),
            side("arrived", "exits", network.head, exits),
        ]
    )
