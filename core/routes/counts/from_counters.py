"""Survey counters whose symbols are a network's links."""

from dataclasses import replace

import numpy as np

from veilflow.core.arrays import Floats, Ints, sum_by
from veilflow.core.errors import InputError
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.balance import complete, flows, gaps
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counts.survey import Status, Survey, blocked
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts
from veilflow.core.routes.turning import fit_turns, needs_turns


def survey_trips(network: Network, counters: Counters) -> Survey:
    """Survey the counters of whole trips, in which a link with no row has no traffic."""
    survey = survey_counters(network, counters, "none")
    volume = np.nan_to_num(survey.volume)
    return replace(
        survey,
        measured=replace(
            survey.measured, volume=volume, departed=survey.entries, arrived=survey.exits
        ),
        volume=volume,
        status=np.full(len(volume), Status.COUNTED),
        imbalance=np.nan_to_num(survey.imbalance),
        throughput=np.nan_to_num(survey.throughput),
        gates="Entries and exits are the first and last links of the trips.",
    )


def survey_counters(network: Network, counters: Counters, balance: str) -> Survey:
    measured = _measured(network, counters)
    try:
        filled, notices = complete(counters)
        used, notices = (filled, notices) if balance == "none" else complete(counters, balance)
        Automaton.from_counters(used)
    except InputError as error:
        return blocked(network, measured, error.cause)
    fitted = fit_turns(used, network) if needs_turns(used, network) else None
    volume, unbalanced = _volumes(network, used), _volumes(network, filled)
    entries, exits = _trip_ends(network, fitted or used)
    imbalance, throughput = _junctions(network, counters, filled)
    listed = (counters.source == OUTSIDE).any() or (counters.target == OUTSIDE).any()
    source = "the counters' own rows" + " and the imbalance" * (
        len(used.count) > len(counters.count)
    )
    return Survey(
        network=network,
        measured=measured,
        volume=volume,
        status=np.select(
            [np.isnan(volume), gaps(unbalanced, volume) != 0, np.isnan(measured.volume)],
            [Status.UNKNOWN, Status.ADJUSTED, Status.INFERRED],
            Status.COUNTED,
        ),
        entries=entries,
        exits=exits,
        imbalance=imbalance,
        throughput=throughput,
        gates=f"Entries and exits come from {source if listed else 'the imbalance'}.",
        known_traffic=1.0,
        counters=used,
        fitted=fitted,
        notices=tuple(notices),
    )


def _links(network: Network, counters: Counters) -> Ints:
    """The link that each row emits, or SILENT."""
    links = [network.link_index[name] for name in counters.symbols]
    return np.array([*links, SILENT], dtype=np.int64)[counters.symbol]


def _by_link(network: Network, link: Ints, values: Floats) -> Floats:
    return sum_by(link[link != SILENT], values[link != SILENT], len(network.links))


def _volumes(network: Network, counters: Counters) -> Floats:
    link = _links(network, counters)
    has_row = _by_link(network, link, np.ones(len(link))) > 0
    return np.where(has_row, _by_link(network, link, counters.count), np.nan)


def _measured(network: Network, counters: Counters) -> StreetCounts:
    measured = StreetCounts(volume=_volumes(network, counters))
    if not counters.emits_targets:
        return measured
    moves = (counters.source != OUTSIDE) & (counters.target != OUTSIDE)
    link = np.array([network.link_index.get(name, SILENT) for name in counters.states])
    moves &= link[counters.source] != SILENT
    turns = np.column_stack([link[counters.source[moves]], link[counters.target[moves]]])
    return replace(measured, turns=turns, turn_volume=counters.count[moves])


def _trip_ends(network: Network, counters: Counters) -> tuple[Floats, Floats]:
    """A state's entries and exits, shared among its links in proportion to their traffic."""
    link, source, target = _links(network, counters), counters.source, counters.target
    count, size = counters.count, len(counters.states) + 1
    starting = sum_by(target + 1, count * ((source == OUTSIDE) & (link == SILENT)), size)
    ending = sum_by(source + 1, count * (target == OUTSIDE), size)

    def shared(totals: Floats, state: Ints) -> Floats:
        moving = sum_by(state + 1, count * (link != SILENT), size)
        return count * np.divide(totals, moving, out=np.zeros(size), where=moving > 0)[state + 1]

    first = np.where(source == OUTSIDE, count, shared(starting, source))
    return _by_link(network, link, first), _by_link(network, link, shared(ending, target))


def _junctions(network: Network, given: Counters, filled: Counters) -> tuple[Floats, Floats]:
    """The states' imbalance and throughput, each put at the junction where the state lies."""
    link, size = _links(network, filled), len(network.junctions)
    junction = np.full(len(filled.states), -1)
    leaves = (link != SILENT) & (filled.source != OUTSIDE)
    junction[filled.source[leaves]] = network.tail[link[leaves]]
    junction[filled.target[link != SILENT]] = network.head[link[link != SILENT]]
    arriving, leaving = (sum_by(junction + 1, side, size + 1)[1:] for side in flows(filled))
    # With its blanks and unlisted gates left as NaN, a junction that they touch is not tested.
    count = np.append(given.count, np.full(len(filled.count) - len(given.count), np.nan))
    states = np.r_[filled.source, filled.target]
    inside = states != OUTSIDE
    untested = np.isnan(sum_by(junction[states[inside]] + 1, np.tile(count, 2)[inside], size + 1))
    absent, gap = ~np.isin(np.arange(size), junction), gaps(arriving, leaving)
    return (
        np.where(absent | (untested[1:] & (gap == 0)), np.nan, gap),
        np.where(absent, np.nan, np.maximum(arriving, leaving)),
    )
