"""Simulated traffic on a data set's network."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from veilflow.core.analysis.counts import automaton_of, unused_level
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, LimitError
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.network import Network
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.routes.scenarios.flows import link_flows
from veilflow.core.routes.scenarios.parameters import DRIVERS, MOST_STEPS, SEED, TRIPS
from veilflow.core.routes.simulation import drive_to_destinations, most_origins
from veilflow.core.sequences import Sequences

# On a bare map, so many drivers with destinations show how traffic would turn.
_TURNING_SAMPLE = 20_000
_ABOUT = {
    ("destinations", True): "Drivers take near-fastest routes between the data's entries "
    "and exits.",
    ("destinations", False): "Drivers take near-fastest routes, most of them between gates at the "
    "map's edge.",
    ("junctions", True): "Drivers draw a turn at each junction, in the shares that the data gives.",
    ("junctions", False): "Drivers draw a turn at each junction, in the shares that near-fastest "
    "routes between the map's gates give.",
}


def simulate(
    data: Dataset,
    *,
    trips: object = TRIPS.default,
    seed: object = SEED.default,
    drivers: str | None = None,
    **counting: Any,
) -> Dataset:
    """The same network with simulated trips, in random order, in place of its traffic.

    `drivers` is "destinations" (the default on a network) or "junctions". Where the data has
    traffic, it gives the entries, exits and turns; `counting` holds any options of `automaton_of`.

    >>> import veilflow
    >>> len(simulate(veilflow.example("helsinki"), trips=500).sequences)
    500
    """
    network, number, seed = checked(data).network, TRIPS.check(trips), SEED.check(seed)
    kind = DRIVERS.check(drivers or (DRIVERS.default if network else "junctions"))
    automaton, notices = _traffic(data, counting)
    about = _ABOUT[kind, automaton is not None]
    if kind == "junctions":
        if automaton is None:
            assert network is not None
            sample = drive_to_destinations(network, _TURNING_SAMPLE, seed=0)
            automaton = Automaton.from_counters(count_trips(sample, "turn"))
        automaton = _moving(automaton)
        _check_steps(number, automaton.mean_length)
        drawn = sample_trips(automaton, number, seed=seed)
    elif network is None:
        raise InputError("drivers with destinations need a network.", file=data.name)
    else:
        drawn = _drive(network, automaton, number, seed, notices)
    return Dataset(
        name=f"Simulation on {data.name}",
        network=network,
        sequences=drawn,
        notices=tuple(notices),
        about=" ".join([about, *re.findall(r"Map data .*", data.about)]),
        simulated=True,
    )


def _traffic(data: Dataset, counting: dict[str, Any]) -> tuple[Automaton | None, list[str]]:
    """The data's automaton, or None for a map whose counts, if it has any, give none."""
    if data.network and not (data.sequences or data.counters or data.periods):
        return None, []
    try:
        # Fitting destinations is slow, and a junction's draw does not know them.
        automaton = automaton_of(data, **{"model": "local", **counting})
        return automaton, unused_level(data, counting.get("counters", "auto"))
    except InputError as obstacle:
        if data.network is None:
            raise
        return None, [f"The simulation does not use the data's counts: {obstacle.cause}"]


def _moving(automaton: Automaton) -> Automaton:
    """Without the trips that leave where they enter: they have no step to drive or to write."""
    if not (automaton.start * automaton.stop).any():
        return automaton
    first = automaton.start[automaton.source] * automaton.probability
    if not first.any():
        raise InputError("No trip takes a step, so there is nothing to simulate.")
    outset = len(automaton.states)
    return replace(
        automaton,
        states=(*automaton.states, "(outset)"),
        source=np.append(automaton.source, np.full(len(first), outset)),
        target=np.tile(automaton.target, 2),
        symbol=np.tile(automaton.symbol, 2),
        probability=np.append(automaton.probability, first / first.sum()),
        start=np.append(np.zeros(outset), 1),
        stop=np.append(automaton.stop, 0),
        counted_visits=None,
    )


def _drive(
    network: Network, automaton: Automaton | None, trips: int, seed: int, notices: list[str]
) -> Sequences:
    entries = exits = None
    if automaton:
        _, entries, exits = link_flows(automaton, network)
        if (starts := np.count_nonzero(entries)) > most_origins(network):
            notices.append(
                f"Trips start on at most {most_origins(network):,} of the {starts:,} entry links, "
                "drawn by their traffic."
            )
    if trips * np.sqrt(len(network.links)) > MOST_STEPS:
        # Routes may be too long to hold them all, and a few tell before the memory is spent.
        few = drive_to_destinations(network, 50, seed=seed, entries=entries, exits=exits)
        _check_steps(trips, float(np.average(few.lengths, weights=few.weights)))
    routes = drive_to_destinations(network, trips, seed=seed, entries=entries, exits=exits)
    assert routes.weights is not None
    _check_steps(trips, float(np.average(routes.lengths, weights=routes.weights)))
    each = np.repeat(np.arange(len(routes)), routes.weights.astype(np.int64))
    order = np.random.default_rng(seed).permutation(each)
    return Sequences(routes.symbols, routes.offsets, routes.names).take(order)


def _check_steps(trips: int, mean_length: float) -> None:
    if trips * mean_length > MOST_STEPS:
        raise LimitError(
            f"Trips here take about {mean_length:,.0f} links each, and a simulation holds "
            f"{MOST_STEPS:,} in all. Ask for fewer than {MOST_STEPS / mean_length:,.0f} trips."
        )
