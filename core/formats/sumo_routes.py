"""SUMO route files (.rou.xml), duarouter's alternatives, and vehroute output."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from veilflow.core.arrays import offsets_of, ranges
from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.parameters import MAX_REPEATED_EDGES, MAX_STEPS, ReadOptions
from veilflow.core.formats.parts import Parts, Place
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted
from veilflow.core.formats.xml_elements import Element, elements, root_tag
from veilflow.core.sequences import Sequences

_DEMAND = {"vehicle", "flow", "trip"}
_OTHER_DEMAND = {"person", "personFlow", "container", "containerFlow"}
_ROUTES = {"route", "routeDistribution"}
# A flow with no end runs for a day.
_DAY = 86_400.0

# The number of a distinct route, or the id of a named route or distribution, with its share.
Choices = list[tuple[int | str, float]]


@dataclass
class _Demand:
    """What the files have said so far. A route may be named in one file and used in another."""

    routes: dict[str, int] = field(default_factory=dict)
    route_places: list[Place] = field(default_factory=list)
    named: dict[str, Choices] = field(default_factory=dict)
    uses: dict[str, Place] = field(default_factory=dict)
    trips: Choices = field(default_factory=list)
    vehicle_files: dict[str, Source] = field(default_factory=dict)
    unrouted: Element | None = None
    repeated: int = 0


def recognise(source: Source) -> bool:
    root = root_tag(source)
    if root == "additional":
        return re.search(r"<route\s[^>]*\bedges=", source.sample) is not None
    return root in {"routes", "route-alternatives"}


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    """One sequence for each vehicle; flows and route distributions become weights."""
    demand = _Demand()
    names = {source.name for source in sources}
    for source in sources:
        if (chosen := source.name.replace(".alt.xml", ".xml")) != source.name and chosen in names:
            source.note(f"skipped, as it holds the same vehicles as {chosen}.")
        else:
            _read_file(source, demand)
    if not demand.trips:
        if trip := demand.unrouted:
            cause = f"<{trip.tag}> has no route, nor has any other. Compute routes with duarouter."
            raise trip.source.error(cause, trip.line)
        if not demand.routes:
            raise sources[0].error("there are no vehicles, flows or routes.")
        sources[0].note("there are routes but no vehicles, so each route counts as one trip.")
        demand.trips = [(route, 1.0) for route in demand.routes.values()]
    return _parts(demand)


def _read_file(source: Source, demand: _Demand) -> None:
    left_out: Counter[str] = Counter()
    seen_in: Counter[str] = Counter()
    for element, inner, interval in _definitions(source):
        if element.tag in _OTHER_DEMAND:
            left_out["persons and containers"] += 1
        elif element.tag in _ROUTES:
            demand.named[element.required("id")] = _choices([element, *inner], demand)
        elif inner or "route" in element.attributes:
            count = _flow_size(element, interval) if element.tag == "flow" else 1.0
            choices = _choices(inner, demand) if inner else [(_use(element, "route", demand), 1.0)]
            demand.trips.extend((route, count * share) for route, share in choices)
            vehicle = element.attributes.get("id")
            if vehicle and (first := demand.vehicle_files.setdefault(vehicle, source)) != source:
                seen_in[first.name] += 1
        else:
            left_out["trips and flows without a route (duarouter computes routes)"] += 1
            demand.unrouted = demand.unrouted or element
    for kind, count in left_out.items():
        source.note(f"{kind} were left out: {count:,}.")
    for name, count in seen_in.items():
        source.note(f"{count:,} of its vehicle ids are also in {name}, and count in both files.")


def _definitions(source: Source) -> Iterator[tuple[Element, list[Element], dict[str, str]]]:
    """Each vehicle, flow or named route, the routes inside it, and the interval around it."""
    outer: Element | None = None
    inner: list[Element] = []
    interval: dict[str, str] = {}
    for element in elements(source):
        if outer and element.depth > outer.depth:
            if element.tag in _ROUTES:
                inner.append(element)
            continue
        if outer:
            yield outer, inner, interval
        if element.depth == 1:
            interval = element.attributes if element.tag == "interval" else {}
        if element.tag == "include":
            source.note(f"the <include> on line {element.line} was not followed.")
        defines = element.tag in _DEMAND or element.tag in _ROUTES or element.tag in _OTHER_DEMAND
        outer, inner = element if defines else None, []
    if outer:
        yield outer, inner, interval


def _choices(definition: list[Element], demand: _Demand) -> Choices:
    """The routes that a <route>, or a <routeDistribution> and its children, stand for."""
    first, *routes = definition
    if first.tag == "route":
        return [(_route(first, demand), 1.0)]
    if "last" in first.attributes:
        # duarouter lists the alternatives and marks the one that it chose.
        if (last := int(first.amount("last"))) >= len(routes):
            raise first.invalid("last", "the index of one of its routes")
        return [(_route(routes[last], demand), 1.0)]
    if any("replacedAtTime" in route.attributes for route in routes):
        # A rerouted vehicle's last route is the one that it drove, from the start.
        return [(_route(routes[-1], demand), 1.0)]
    choices: Choices = [(_route(r, demand), r.amount("probability", 1.0)) for r in routes]
    for child, (route, _) in zip(routes, choices, strict=True):
        if "id" in child.attributes and "edges" in child.attributes:
            demand.named[child.attributes["id"]] = [(route, 1.0)]
    listed = first.attributes.get("routes", "").split()
    shares = first.attributes.get("probabilities", "1 " * len(listed)).split()
    if len(shares) != len(listed):
        raise first.invalid("probabilities", "one number for each route")
    for name, share in zip(listed, shares, strict=True):
        demand.uses.setdefault(name, (first.source.name, first.line))
        choices.append((name, first.as_amount("probabilities", share)))
    if not (total := sum(share for _, share in choices)):
        raise first.source.error("the distribution has no route with a probability.", first.line)
    return [(route, share / total) for route, share in choices]


def _route(element: Element, demand: _Demand) -> int | str:
    if "refId" in element.attributes:
        return _use(element, "refId", demand)
    if not (edges := element.required("edges").strip()):
        raise element.invalid("edges", "a list of edge ids")
    if repeats := int(element.amount("repeat", 0.0)):
        demand.repeated += repeats * len(edges.split())
        if demand.repeated > MAX_REPEATED_EDGES:
            limit = f"small enough that all repeats add at most {MAX_REPEATED_EDGES:,} edges"
            raise element.invalid("repeat", limit)
        edges = " ".join([edges] * (repeats + 1))
    if edges not in demand.routes:
        demand.routes[edges] = len(demand.routes)
        demand.route_places.append((element.source.name, element.line))
    return demand.routes[edges]


def _use(element: Element, attribute: str, demand: _Demand) -> str:
    name = element.attributes[attribute]
    demand.uses.setdefault(name, (element.source.name, element.line))
    return name


def _flow_size(flow: Element, interval: dict[str, str]) -> float:
    """How many vehicles a flow inserts; for a random flow, the expected number."""
    flow = flow._replace(attributes=interval | flow.attributes)
    given = flow.attributes
    if "number" in given:
        return flow.amount("number")
    duration = flow.seconds("end") - flow.seconds("begin") if "end" in given else _DAY
    if duration < 0:
        raise flow.invalid("end", "later than its begin")
    if "probability" in given:
        return duration * flow.amount("probability")
    if rate := re.fullmatch(r"exp\((.*)\)", given.get("period", "")):
        return duration * flow.as_amount("period", rate[1])
    if "period" in given:
        if (period := flow.seconds("period")) < 0.001:
            raise flow.invalid("period", "at least a millisecond")
        vehicles = duration / period
    elif hourly := sorted(given.keys() & {"vehsPerHour", "perHour"}):
        vehicles = duration * flow.amount(hourly[0]) / 3600
    else:
        raise flow.source.error(
            "<flow> has no number, period, vehsPerHour or probability.", flow.line
        )
    # The first vehicle leaves at the begin, and none at the end.
    return math.ceil(round(vehicles, 6))


def _resolved(demand: _Demand) -> Iterator[tuple[int, float]]:
    """Each trip's route and weight. A distribution may name routes, but no other distribution."""
    for name, (file, line) in demand.uses.items():
        if name not in demand.named:
            raise InputError(f"no file defines the route {quoted(name)}.", file=file, line=line)
    # All the vehicles that draw from one distribution are one trip for each of its routes.
    trips: Choices = []
    places: dict[int | str, int] = {}
    for route, weight in demand.trips:
        is_drawn = isinstance(route, str) and len(demand.named[route]) > 1
        if is_drawn and (place := places.setdefault(route, len(trips))) < len(trips):
            trips[place] = (route, trips[place][1] + weight)
        else:
            trips.append((route, weight))
    for route, weight in trips:
        for choice, share in demand.named[route] if isinstance(route, str) else [(route, 1.0)]:
            (number, _), *more = demand.named[choice] if isinstance(choice, str) else [(choice, 1)]
            if more or isinstance(number, str):
                file, line = demand.uses[str(choice)]
                raise InputError("a distribution may hold routes only.", file=file, line=line)
            if weight * share:
                yield number, weight * share


def _parts(demand: _Demand) -> Parts:
    trips = np.array(list(_resolved(demand)), dtype=np.float64).reshape(-1, 2)
    used, chosen = np.unique(trips[:, 0].astype(np.int64), return_inverse=True)
    spelled = list(demand.routes)
    # Ids that start with a colon lie within junctions.
    routes = [[edge for edge in spelled[n].split() if edge[0] != ":"] for n in used.tolist()]
    places: dict[str, Place] = {}
    for number, route in zip(used[::-1].tolist(), reversed(routes), strict=True):
        places.update(dict.fromkeys(route, demand.route_places[number]))
    distinct = Sequences.from_lists(routes)
    lengths, weights = distinct.lengths[chosen], trips[:, 1].copy()
    if lengths.sum() > MAX_STEPS:
        raise LimitError(
            f"The trips pass {lengths.sum():,} edges, over the limit of {MAX_STEPS:,}."
        )
    sequences = Sequences(
        distinct.symbols[ranges(distinct.offsets[chosen], lengths)],
        offsets_of(lengths),
        distinct.names,
        None if (weights == 1).all() else weights,
    )
    return Parts(sequences=sequences, places=places)
