"""The counts of a data set, made complete, and the automaton that they give."""

from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.models import build_automaton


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
