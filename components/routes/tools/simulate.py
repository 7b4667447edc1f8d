"""Simulated traffic that grows while one watches, as in the paper's TrafficMiner.

All trips of a run are drawn at its start, and the clock lets more and more of them count. Those
so far are the open data, so every other tool works on them.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import joined, slot, summary, tag
from veilflow.components.memory import RUN
from veilflow.components.page_settings import Text
from veilflow.components.pages import Request, View
from veilflow.components.routes.cards import route_card
from veilflow.components.routes.marks import Marks, Strokes
from veilflow.components.routes.tool import (
    COUNTING,
    THRESHOLDS,
    Answer,
    Tool,
    automaton,
    while_counts_change,
)
from veilflow.components.tables import page_rows, pager
from veilflow.core.analysis.routes import mine_routes
from veilflow.core.analysis.simulation import simulate
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError
from veilflow.core.parameters import Choice
from veilflow.core.results import amount, counted
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.scenarios.flows import link_flows
from veilflow.core.routes.scenarios.parameters import DRIVERS, SEED

TRIPS_IN_A_RUN = 100_000
SPEED = Choice(
    name="speed",
    label="Trips a second",
    help="",
    options={"100": "100", "10": "10", "1000": "1,000", "10000": "10,000"},
)
_TICK_MILLISECONDS = 400
# A longer gap between two requests is time spent in another tool or tab.
_LONGEST_TICK = 2.0
_CARS_A_TICK = {"10": 4, "100": 14, "1000": 28, "10000": 44}


@dataclass(frozen=True)
class _Run:
    """`source` holds the settings that lead back to the data on which it started.

    `done` trips had been driven at the time `clock`, which is None during a pause.
    """

    source: Mapping[str, str]
    drawn: Dataset
    done: float
    clock: float | None


def _controls() -> list[Markup]:
    speeds = dict(sorted(SPEED.options.items(), key=lambda option: int(option[0])))
    drivers = tag("select", controls.options(DRIVERS.options), name=DRIVERS.name)
    return [
        tag(
            "div.side-by-side.demand",
            controls.field(DRIVERS.label, drivers),
            controls.box(replace(SEED, help="")),
        ),
        tag("div.speed", SPEED.label, controls.switch(replace(SPEED, options=speeds))),
        slot("routes", "transport"),
    ]


def _run_of(data: Dataset) -> _Run | None:
    return data.derive(RUN, lambda: None)


def _keep(request: Request, run: _Run, key: str | None) -> str:
    """Put the trips so far in the workspace, with the run."""
    assert run.drawn.sequences is not None
    so_far = replace(run.drawn, sequences=run.drawn.sequences.take(np.arange(int(run.done))))
    so_far.derive(RUN, lambda: run)
    return request.workspace.add(so_far, key)


def _act(request: Request, action: Mapping[str, Any]) -> dict[str, Any]:
    run, kind, key = _run_of(request.data), action["kind"], request.settings["data"]
    if run is None:
        return _start(request) if kind == "start" else {}
    if kind in ("start", "pause", "reset"):
        _keep(request, replace(run, clock=time.monotonic() if kind == "start" else None), key)
    if kind != "reset":
        return {}
    # Fails, and so keeps the run open, if its source has since been dropped.
    request.workspace.get(run.source["data"])
    return {**run.source, "last_run": key}


def _start(request: Request) -> dict[str, Any]:
    chosen = request.chosen("drivers", "seed", "counters", "period", "balance")
    drawn = simulate(request.data, trips=TRIPS_IN_A_RUN, **chosen)
    run = _Run(request.chosen("data", "period"), drawn, done=1, clock=time.monotonic())
    # A new run takes the place of the one that was reset, or runs would crowd out the uploads.
    key = None
    with suppress(InputError):
        last = request.settings["last_run"]
        key = last if _run_of(request.workspace.get(last)) else None
    return {"data": _keep(request, run, key), "period": ""}


def _advanced(request: Request, run: _Run) -> Request:
    assert run.clock is not None
    now, speed = time.monotonic(), int(SPEED.check(request.settings["speed"]))
    done = min(run.done + speed * min(now - run.clock, _LONGEST_TICK), TRIPS_IN_A_RUN)
    run = replace(run, done=done, clock=now if done < TRIPS_IN_A_RUN else None)
    key = _keep(request, run, request.settings["data"])
    return replace(request, data=request.workspace.get(key))


def _mined(request: Request) -> Patterns:
    names = [*THRESHOLDS, *(setting.name for setting in COUNTING)]
    chosen = request.chosen(*names)
    # A download must hold what is shown, which is never the slow fit.
    chosen["model"] = chosen["model"].replace("auto", "local")
    return mine_routes(request.data, **chosen)


def _answer(request: Request) -> Answer:
    if (network := request.data.network) is None:
        return Answer(
            summary=tag("h2", "No answer"),
            notices=["Simulating needs a road network, and this data has none."],
            view={"html": {"routes-transport": ""}},
        )
    if (earlier := _run_of(request.data)) is None:
        return _ready()
    if earlier.clock is not None:
        request = _advanced(request, earlier)
    run = _run_of(request.data)
    assert run is not None
    found = _mined(request)
    records = found.records(page_rows(request, len(found), {}))
    cards = (route_card(row, found.trips, network) for row in records)
    running = run.clock is not None
    view: View = {"html": {"routes-transport": _transport(run)}, "cars": {"moving": running}}
    marks = Marks()
    if running:
        # Drawing the map again is slow, so until the pause the counters grow as marks over it.
        view |= {"again": _TICK_MILLISECONDS, "scene": {"revision": "running"}}
        view["cars"]["new"] = _cars(request, int(earlier.done), int(run.done))
        marks = _counters(request)
    return Answer(
        summary=summary(found, "route", f"{counted(int(run.done), 'trip')} so far"),
        notices=found.notices if not running else (),
        rows=joined([*cards, pager(request, len(found))]),
        marks=marks,
        view=view,
    )


def _ready() -> Answer:
    paragraphs = (
        "Simulated drivers fill the streets' counters, and the routes are mined as they grow. "
        "Every other tool works on the traffic so far, and Reset brings your data back.",
        "With destinations, each driver takes a near-fastest route to an exit. Junction by "
        "junction, each draws a turn at every junction, as in the ACSM paper.",
        "Where the data has traffic, it gives the entries, exits and turns. On a bare map, most "
        f"trips run between gates at its edge. A run ends after {TRIPS_IN_A_RUN:,} trips.",
    )
    return Answer(
        summary=tag("h2", "Simulate traffic"),
        rows=joined(tag("p", paragraph) for paragraph in paragraphs),
        view={"html": {"routes-transport": _transport(None)}},
    )


def _transport(run: _Run | None) -> Markup:
    """It holds no figure that changes, as a button that is replaced loses the click on it."""
    label, kind, box = ("Resume", "start", "div.begun") if run else ("Start", "start", "div")
    if run and run.clock is not None:
        label, kind, box = "Pause", "pause", "div.begun.running"
    finished = run is not None and run.done >= TRIPS_IN_A_RUN
    main = controls.action_button(
        "Finished" if finished else label,
        {"kind": kind},
        data_name="play",
        disabled="" if finished else None,
    )
    reset = controls.action_button("Reset", {"kind": "reset"}, disabled=None if run else "")
    return tag(box, main, reset)


def _counters(request: Request) -> Marks:
    network = request.data.network
    assert network is not None
    traffic = link_flows(automaton(request), network)[0]
    busiest, trips = traffic.max(), automaton(request).trips
    # Widths grow with every tenfold of the trips, so that the first cars show too.
    grown = (np.log10(trips + 1) / np.log10(TRIPS_IN_A_RUN)) ** 2
    legend = f"Vehicles counted, up to {amount(busiest)}"
    return Marks(
        strokes=[Strokes.of_flows(legend, "flow-high", network.links, traffic, busiest / grown)]
    )


def _cars(request: Request, first: int, end: int) -> list[list[str]]:
    """Some of the trips that have just been counted."""
    assert request.data.sequences is not None
    shown = np.arange(first, min(end, first + _CARS_A_TICK[request.settings["speed"]]))
    return request.data.sequences.take(shown).to_lists()


SIMULATE = Tool(
    name="simulate",
    title="Simulate",
    help="Watch simulated traffic grow, and mine it at any moment.",
    settings=(DRIVERS, SEED, SPEED, Text("last_run")),
    controls=_controls,
    own_model=while_counts_change,
    answer=_answer,
    result=_mined,
    act=_act,
)
