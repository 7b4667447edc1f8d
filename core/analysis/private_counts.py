"""Counters with differential privacy, to hand on or to try out."""

from collections.abc import Iterable
from dataclasses import fields

import numpy as np

from veilflow.core.dataset import Dataset, checked
from veilflow.core.entropy import Entropy, secure_words
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.results import amount
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import fixed_level
from veilflow.core.routes.private.mechanism import Basis, Draw, SeededCounters, draw
from veilflow.core.routes.private.parameters import DELTA, EPSILON, MAX_STEPS
from veilflow.core.routes.private.structure import IDLE
from veilflow.core.rules.names import public_name, without_queries
from veilflow.core.weblog.parameters import HOSTS_APART

# Up to here, sums of votes and steps are exact in floating point.
MOST_TRIPS = 10**12


def private_counters(
    data: Dataset,
    *,
    epsilon: object,
    counters: str = "turn",
    max_steps: object = None,
    items: Iterable[str] | None = None,
    delta: object = DELTA.default,
) -> Dataset:
    """Counters that are (ε, δ)-differentially private for adding or removing a trip or session.

    δ is 0 with a network, or with `items`, a list of names that is public anyway. Each call draws
    new noise from the system's secure generator, and spends ε again.

    >>> import veilflow
    >>> sessions = veilflow.read([["a", "b"]] * 900 + [["a", "/reset/3f9a", "b"]])
    >>> private_counters(sessions, epsilon=2).counters.symbols
    ('a', 'b')
    """
    loss, risk = EPSILON.check(epsilon), DELTA.check(delta)
    if any(notice.endswith(HOSTS_APART) for notice in checked(data).notices):
        raise InputError(
            "it has several hosts. Which of them are named depends on their exact shares of the "
            "views, so the names could give one session away. Set hosts to merge, or count each "
            "host's log by itself.",
            file=data.name,
        )
    drawn = _draw(data, loss, risk, counters, max_steps, _listed(items), secure_words)
    counted = drawn.counters()
    if not counted.symbols:
        raise InputError(
            f"at ε = {loss:g} nothing stands out from the noise. Count more data at once, raise "
            f"{EPSILON.name}{', or give a public list of items' * bool(drawn.delta)}.",
            file=data.name,
        )
    return Dataset(
        name=data.name,
        counters=counted,
        network=data.network,
        # The data's own notices hold exact figures, so none is passed on.
        notices=_guarantee(drawn, loss, on_roads=data.network is not None),
        simulated=data.simulated,
    )


def preview_counters(
    data: Dataset, *, epsilon: object, seed: int, counters: str = "turn", max_steps: object = None
) -> Dataset:
    """What `private_counters` might give. The seed undoes the noise, so this protects no one.

    Where nothing stands out from the noise, it holds one trip with no step, and so no routes.
    """
    words, risk = np.random.PCG64(seed).random_raw, DELTA.check(DELTA.default)
    counted = _draw(data, EPSILON.check(epsilon), risk, counters, max_steps, None, words).counters()
    if not counted.symbols:
        counted = Counters.from_rows([(None, IDLE, None, 1), (IDLE, None, None, 1)])
    return Dataset(
        name=data.name,
        counters=SeededCounters(**{f.name: getattr(counted, f.name) for f in fields(counted)}),
        network=data.network if counted.symbols else None,
        notices=("This is a preview: its noise comes from a seed, and protects no one.",),
        simulated=data.simulated,
    )


def _draw(
    data: Dataset,
    epsilon: float,
    delta: float,
    counters: str,
    max_steps: object,
    items: tuple[str, ...] | None,
    words: Entropy,
) -> Draw:
    level, steps = fixed_level(counters), None if max_steps is None else MAX_STEPS.check(max_steps)
    basis = checked(data).derive(("private basis", items), lambda: _basis(data, items))
    return draw(basis, level, epsilon=epsilon, delta=delta, steps=steps, words=words)


def _listed(items: Iterable[str] | None) -> tuple[str, ...] | None:
    if items is None:
        return None
    names = () if isinstance(items, str) else tuple(public_name(str(name)) for name in items)
    if not names or not all(names):
        raise ParameterError("items must be a list of one or more names, none of them blank.")
    return names


def _basis(data: Dataset, items: tuple[str, ...] | None) -> Basis:
    trips = data.sequences
    if trips is None or not trips.total:
        raise InputError("counting needs trips or sessions, and it has none.", file=data.name)
    if trips.weights is not None and (trips.weights % 1).any():
        raise InputError(
            "a weight is not a whole number, so it is not a number of trips or sessions, and "
            "those are what the noise protects. Give whole weights.",
            file=data.name,
        )
    if trips.total > MOST_TRIPS:
        raise LimitError(f"Private counters take up to {MOST_TRIPS:,} trips or sessions.")
    if data.network is None:
        return Basis.of(without_queries(trips), None, items)
    if items is not None:
        raise ParameterError("A network's links are its public list, so leave out items.")
    return Basis.of(trips, data.network, None)


def _guarantee(drawn: Draw, epsilon: float, *, on_roads: bool) -> tuple[str, ...]:
    unit, person = ("trip", "driver") if on_roads else ("session", "visitor")
    if on_roads:
        names = "The network is taken as public. A trip ends at a turn that it does not allow."
    elif drawn.delta:
        names = "Pages are chosen by a noisy vote, without query strings. The others are skipped."
    else:
        names = "The list of items is taken as public. Other pages are skipped."
    return (
        f"The counters are differentially private with ε = {epsilon:.15g} and "
        f"δ = {drawn.delta:.15g}, for adding or removing one {unit}.",
        f"ε adds up over a {person}'s {unit}s, and over every release that holds them.",
        f"Each {unit} is cut after {drawn.steps:,} steps. Every counter got noise of scale "
        f"{amount(float(drawn.scale))}; then small ones were dropped and the rest balanced.",
        names,
    )
