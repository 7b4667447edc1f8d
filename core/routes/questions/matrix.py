"""The entry-to-exit matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.progress import report
from veilflow.core.results import amount
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.answer import NEGLIGIBLE, Answer
from veilflow.core.routes.questions.gateways import OTHER, Gateways, busiest_first

_WORK = "Following trips to their exits"
_SOLVES_AT_ONCE = 16


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TripMatrix(Answer):
    """`trips[i, j]` vehicles enter at gate `entries[i]` and leave at gate `exits[j]`.

    Gates are ordered by falling traffic, and a last one may be OTHER, the sum of the rest. The
    result's rows are the cells with any trips, highest first.
    """

    ROWS = "flows"
    gateways: Gateways
    entries: Ints
    exits: Ints
    trips: Floats

    def __len__(self) -> int:
        return len(self._cells)

    @cached_property
    def entry_labels(self) -> list[str]:
        return [self.gateways.label(gate) for gate in self.entries.tolist()]

    @cached_property
    def exit_labels(self) -> list[str]:
        return [self.gateways.label(gate) for gate in self.exits.tolist()]

    @property
    def summary(self) -> str:
        def gates(kept: Ints, one: str, many: str) -> str:
            named = int((kept != OTHER).sum())
            return f"{named:,} {one if named == 1 else many}{' and others' * (OTHER in kept)}"

        return (
            f"{amount(self.automaton.trips)} trips from {gates(self.entries, 'entry', 'entries')} "
            f"to {gates(self.exits, 'exit', 'exits')}."
        )

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        row, column = np.divmod(self._cells[rows], len(self.exits))
        names: dict[str, list[Any]] = {}
        for side, gates, labels, picked in (
            ("entry", self.entries, self.entry_labels, row),
            ("exit", self.exits, self.exit_labels, column),
        ):
            ids = [self.gateways.name(gate) for gate in gates.tolist()]
            names[side] = np.array(ids, dtype=object)[picked].tolist()
            names[f"{side}_label"] = np.array(labels, dtype=object)[picked].tolist()
        trips = self.trips[row, column]
        of_entry = trips / self.trips.sum(axis=1)[row]
        return {**names, **self._amounts(trips), "share_of_entry": of_entry.tolist()}

    @cached_property
    def _cells(self) -> Ints:
        return busiest_first(self.trips.ravel() / self.automaton.trips)


def trip_matrix(
    automaton: Automaton, *, network: Network | None = None, gates: object = None
) -> TripMatrix:
    """The trips from each entry to each exit: the busiest `gates` of each, or all."""
    asked = None if gates is None else parameters.GATES.check(gates)
    most, gateways = asked or parameters.GATES.high, Gateways.of(automaton, network)
    first_moves = automaton.start[automaton.source] * automaton.probability
    no_step = sum_by(gateways.idle, automaton.start * automaton.stop, len(gateways.ids))
    entries, row = _busiest(gateways.entering(first_moves) + no_step, most)
    exits, column = _busiest(gateways.leaving(automaton.uses) + no_step, most)

    move_row, move_column = row[gateways.entry], column[gateways.exit]
    ends, first = automaton.stop[automaton.target], np.flatnonzero(first_moves)
    # Trips of no step, of one step, and then the longer ones.
    shares = np.zeros((len(entries), len(exits)))
    np.add.at(shares, (row, column), no_step)
    np.add.at(shares, (move_row[first], move_column[first]), (first_moves * ends)[first])
    states = len(automaton.states)
    arrivals = csr_array(
        (first_moves[first], (move_row[first], automaton.target[first])), (len(entries), states)
    )
    last = np.flatnonzero(ends)
    last_moves = csr_array(
        ((automaton.probability * ends)[last], (move_column[last], automaton.source[last])),
        (len(exits), states),
    )
    done, from_pages = _from_single_pages(automaton, arrivals, last_moves)
    shares[done] += from_pages
    others = np.setdiff1d(np.arange(len(entries)), done)
    shares[others] += _longer_trips(automaton, arrivals[others], last_moves)

    cut = asked is None and (OTHER in entries or OTHER in exits)
    notice = f"The limit is {most:,} entries and as many exits; the rest are added up as (other)."
    return TripMatrix(
        automaton=automaton,
        network=network,
        gateways=gateways,
        entries=entries,
        exits=exits,
        trips=np.where(shares > NEGLIGIBLE, shares * automaton.trips, 0),
        settings={"gates": asked},
        complete=not cut,
        notices=(*automaton.notices, *[notice] * cut),
    )


def _from_single_pages(
    automaton: Automaton, arrivals: csr_array, last_moves: csr_array
) -> tuple[Ints, Floats]:
    """On a web graph, the entries that lead to one page, and their longer trips all at once."""
    rows = np.flatnonzero(np.diff(arrivals.indptr) == 1)
    if automaton.solver.like_a_site and min(len(rows), last_moves.shape[0]) > _SOLVES_AT_ONCE:
        own = arrivals[rows]
        pages, page = np.unique(own.indices, return_inverse=True)
        if (ends := automaton.solver.by_excursions(pages, last_moves)) is not None:
            return rows, ends.T[page] * own.data[:, None]
    return rows[:0], np.empty((0, last_moves.shape[0]))


def _longer_trips(automaton: Automaton, arrivals: csr_array, last_moves: csr_array) -> Floats:
    """By entry and exit, from a solve for each entry, or for each exit where that takes fewer.

    Trips in different parts never meet, so one solve serves an exit of each part.
    """
    solver, shares = automaton.solver, np.zeros((arrivals.shape[0], last_moves.shape[0]))
    totals, first, last = arrivals.sum(axis=1), arrivals.tocoo(), last_moves.tocoo()
    keys = solver.parts[last.col].astype(np.int64) * last_moves.shape[0] + last.row
    keys, way_out = np.unique(keys, return_inverse=True)
    part, gate = np.divmod(keys, last_moves.shape[0])
    turn, moving = np.arange(len(part)) - np.searchsorted(part, part), np.flatnonzero(totals)
    if 2 * len(solves := np.unique(turn)) > len(moving):
        for low in range(0, len(moving), _SOLVES_AT_ONCE):
            report(_WORK, low / len(moving))
            rows = moving[low : low + _SOLVES_AT_ONCE]
            visits = solver.visits_from(arrivals[rows].toarray().T / totals[rows])
            shares[rows] = (last_moves @ visits * totals[rows]).T
        return shares
    for solve in solves:
        report(_WORK, solve / len(solves))
        own, gate_of = turn[way_out] == solve, np.zeros(solver.parts.max() + 1, dtype=np.int64)
        gate_of[part[turn == solve]] = gate[turn == solve]
        ahead = solver.total_ahead(sum_by(last.col[own], last.data[own], len(solver.parts)))
        cells = first.row, gate_of[solver.parts[first.col]]
        np.add.at(shares, cells, first.data * ahead[first.col])
    return shares


def _busiest(shares: Floats, most: int) -> tuple[Ints, Ints]:
    """The gates to show, and where each gate's trips go among them."""
    used = busiest_first(shares)
    shown = used if len(used) <= most else np.append(used[:most], OTHER)
    position = np.full(len(shares), len(shown) - 1)
    position[used[:most]] = np.arange(len(used[:most]))
    return shown, position
