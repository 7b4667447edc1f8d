"""Routes of a data set."""

from veilflow.core.analysis.questions import ask
from veilflow.core.dataset import Dataset
from veilflow.core.routes import parameters
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.mining import mine
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.places import Named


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
    period: str | None = None,
    balance: str = BALANCE.default,
    show: str = parameters.SHOW.default,
    start: Named | None = None,
    end: Named | None = None,
    through: Named | None = None,
    min_length: object = None,
    max_length: object = None,
    min_gap: object = None,
    max_gap: object = None,
    limit: object = parameters.LIMIT.default,
) -> Patterns:
    """The frequent routes, with gaps, that the data's counters imply.

    Whole trips or sessions are first reduced to `counters`. The factorisation stays with `data`,
    so further calls with other thresholds are quick. `start`, `end` and `through` each name a
    link, page, street or junction. `min_gap` and `max_gap` bound the symbols that a trip may skip
    between two steps of a route; `max_gap=0` gives contiguous routes.

    >>> import veilflow
    >>> trips = veilflow.read([["a", "b", "c"]] * 70 + [["a", "d"]] * 30)
    >>> mine_routes(trips).to_frame()["pattern"].tolist()
    [['a', 'b', 'c'], ['d']]
    """
    return ask(
        data,
        mine,
        model=model,
        counters=counters,
        period=period,
        balance=balance,
        support=support,
        alpha1=alpha1,
        alpha2=alpha2,
        dependence=dependence,
        confidence=confidence,
        show=show,
        start=start,
        end=end,
        through=through,
        min_length=min_length,
        max_length=max_length,
        min_gap=min_gap,
        max_gap=max_gap,
        limit=limit,
    )
