"""Routes of a data set."""

from dataclasses import replace

from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.mining import mine
from veilflow.core.routes.models import build_automaton
from veilflow.core.routes.patterns import Patterns


def mine_routes(
    data: Dataset,
    *,
    support: object = parameters.SUPPORT.default,
    alpha1: object = parameters.ALPHA1.default,
    alpha2: object = parameters.ALPHA2.default,
    dependence: str = parameters.DEPENDENCE.default,
    confidence: object = parameters.CONFIDENCE.default,
    model: str = parameters.MODEL.default,
    counters: str = parameters.COUNTERS.default,
    show: str = parameters.SHOW.default,
    max_length: object = None,
    limit: object = parameters.LIMIT.default,
) -> Patterns:
    """The frequent routes, with gaps, that the data's counters imply.

    Whole trips or sessions are first reduced to `counters`. The factorisation stays with `data`,
    so further calls with other thresholds are quick.

    >>> import veilflow
    >>> trips = veilflow.read([["a", "b", "c"]] * 70 + [["a", "d"]] * 30)
    >>> mine_routes(trips).to_frame()["pattern"].tolist()
    [['a', 'b', 'c'], ['d']]
    """
    found = mine(
        automaton_of(data, model=model, counters=counters),
        support=support,
        alpha1=alpha1,
        alpha2=alpha2,
        dependence=dependence,
        confidence=confidence,
        show=show,
        max_length=max_length,
        limit=limit,
    )
    counted = None if data.sequences is None else counters
    return replace(
        found,
        settings={**found.settings, "model": model, "counters": counted},
        notices=(*data.notices, *found.notices),
    )


def automaton_of(
    data: Dataset,
    *,
    model: str = parameters.MODEL.default,
    counters: str = parameters.COUNTERS.default,
) -> Automaton:
    """The probabilistic automaton that `mine_routes` mines."""
    counted = counters_of(data, counters)
    key = "automaton", counted, parameters.MODEL.check(model)
    try:
        return data.derive(key, lambda: build_automaton(counted, model))
    except InputError as error:
        raise error.in_file(data.name) from None


def counters_of(data: Dataset, level: str = parameters.COUNTERS.default) -> Counters:
    """The data's own counters, or its trips counted at this level."""
    trips, level = checked(data).sequences, parameters.COUNTERS.check(level)
    if data.counters is not None:
        return data.counters
    if trips is not None and trips.total:
        return data.derive(("counters", level), lambda: count_trips(trips, level, data.network))
    if data.release is not None:
        cause = "a release holds no order of visits, so it has no routes. Mine its rules."
    elif trips is None:
        cause = "this is a network with no traffic. Open it together with its routes or counts."
    else:
        cause = " ".join(["there are no trips or sessions in it.", *data.notices])
    raise InputError(cause, file=data.name)
