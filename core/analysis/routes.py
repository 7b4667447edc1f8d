"""Routes of a data set."""

from dataclasses import replace

from veilflow.core.analysis.counts import automaton_of
from veilflow.core.dataset import Dataset
from veilflow.core.routes import parameters
from veilflow.core.routes.mining import mine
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
