"""A ledger's completed flows, as the counters that the miner takes."""

from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counts.ledger import Ledger
from veilflow.core.routes.counts.survey import Survey


def link_ends(ledger: Ledger, legs: Floats, turns: Floats) -> tuple[Floats, Floats]:
    """The trips that start and end on each link. Traffic with no way in or on must do so."""

    def ends(gate: Ints, link: Ints) -> Floats:
        # Fitting scales an unbalanced junction's flows; a gate keeps its own count.
        fitted = sum_by(gate, turns, ledger.legs)
        scale = np.divide(legs, fitted, out=np.zeros(ledger.legs), where=fitted > 0)
        trips = sum_by(link, turns * scale[gate] * (gate >= ledger.links), ledger.legs)
        return np.where(sum_by(link, turns, ledger.legs) > 0, trips, legs)[: ledger.links]

    return ends(ledger.before, ledger.after), ends(ledger.after, ledger.before)


def turn_counters(ledger: Ledger, turns: Floats, survey: Survey) -> Counters:
    """Counters whose state is the last link."""
    names, links = ledger.network.links, np.arange(ledger.links)
    moves = (ledger.before < ledger.links) & (ledger.after < ledger.links)
    outside = np.full(len(links), OUTSIDE)
    target = np.r_[ledger.after[moves], links, outside]
    return _used(
        Counters(
            states=names,
            symbols=names,
            source=np.r_[ledger.before[moves], outside, links],
            target=target,
            symbol=np.where(target == OUTSIDE, SILENT, target),
            count=np.r_[turns[moves], survey.entries, survey.exits],
        )
    )


def junction_counters(ledger: Ledger, survey: Survey) -> Counters:
    """The paper's counters. Traffic into a zone with no way through ends in a state of its own."""
    network, size = ledger.network, len(ledger.network.junctions)
    closed = np.zeros(size, dtype=bool) if network.zones is None else network.zones.copy()
    moves = (ledger.before < ledger.links) & (ledger.after < ledger.links)
    closed[ledger.target[ledger.before[moves]]] = False
    states = (*network.junctions, *(f"{network.junctions[z]} (end)" for z in closed.nonzero()[0]))
    head = np.where(closed, size + closed.cumsum() - 1, np.arange(size))[network.head]
    every, outside = np.arange(len(states)), np.full(len(states), OUTSIDE)
    return _used(
        Counters(
            states=states,
            symbols=network.links,
            source=np.r_[network.tail, outside, every],
            target=np.r_[head, every, outside],
            symbol=np.r_[np.arange(ledger.links), np.full(2 * len(states), SILENT)],
            count=np.r_[
                survey.volume,
                sum_by(network.tail, survey.entries, len(states)),
                sum_by(head, survey.exits, len(states)),
            ],
        )
    )


def _used(counters: Counters) -> Counters:
    rows = counters.count > 0
    return replace(
        counters,
        source=counters.source[rows],
        target=counters.target[rows],
        symbol=counters.symbol[rows],
        count=counters.count[rows],
    )
