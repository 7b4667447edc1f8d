"""Questions about the traffic of a data set.

Each takes the options of `automaton_of` (`model`, `counters`, `period`, `balance`) beside its own.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from veilflow.core.analysis.counts import automaton_of, pages_of, unused_level
from veilflow.core.dataset import Dataset
from veilflow.core.results import Result
from veilflow.core.routes import parameters
from veilflow.core.routes.contexts import Pages
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.places import Named
from veilflow.core.routes.questions import (
    curves,
    enough,
    explanation,
    matrix,
    pairs,
    reach,
    selection,
    streets,
)
from veilflow.core.routes.thresholds import INCLUSIVE

R = TypeVar("R", bound=Result)


def ask(
    data: Dataset,
    question: Callable[..., R],
    *subject: object,
    model: str = parameters.MODEL.default,
    counters: str = parameters.COUNTERS.default,
    period: str | None = None,
    balance: str = BALANCE.default,
    **options: Any,
) -> R:
    """Put a question to the data's automaton, and record how that was made."""
    counters = counters_for(data, subject, options, model=model, counters=counters)
    automaton = automaton_of(data, model=model, counters=counters, period=period, balance=balance)
    found = question(automaton, *subject, network=data.network, **options)
    made = {
        "model": model,
        "counters": None if data.sequences is None else counters,
        "period": period,
        "balance": balance,
    }
    notices = (*data.notices, *unused_level(data, counters), *found.notices)
    return replace(found, settings={**found.settings, **made}, notices=notices)


def counters_for(
    data: Dataset,
    subject: Sequence[object],
    options: Mapping[str, Any],
    *,
    model: str,
    counters: str,
) -> str:
    """What to count for a question. The model with more memory leaves rare pages out."""
    pages = pages_of(data, model=model, counters=counters)
    return "turn" if pages and _depends_on_rare(pages, subject, options) else counters


def _depends_on_rare(pages: Pages, subject: Sequence[object], options: Mapping[str, Any]) -> bool:
    """Whether a rare page could be listed, is asked about, or enters the χ² statistic."""
    if not pages.rare_names:
        return False
    support = parameters.SUPPORT.check(options.get("support", parameters.SUPPORT.default))
    named = (name for names in subject if isinstance(names, list | tuple) for name in names)
    return (
        support * INCLUSIVE <= pages.rare_share
        or options.get("dependence") == "chi2"
        or any(isinstance(name, str) and name in pages.rare_names for name in named)
    )


def select_link(data: Dataset, streets: Sequence[Named], **options: Any) -> selection.SelectLink:
    """Where the trips that use these streets, in this order, come from and go.

    >>> import veilflow
    >>> trips = veilflow.read([["a", "b", "c"]] * 70 + [["a", "d"]] * 30)
    >>> select_link(trips, ["a", "c"]).summary
    '70 of 100 trips (70%) use a, later c.'
    """
    return ask(data, selection.select_link, streets, **options)


def trip_matrix(data: Dataset, **options: Any) -> matrix.TripMatrix:
    """The trips from each entry to each exit: of the busiest `gates`, or of all."""
    return ask(data, matrix.trip_matrix, **options)


def find_streets(data: Dataset, text: str, **options: Any) -> streets.Streets:
    """The links or pages whose name or id holds the text, busiest first."""
    return ask(data, streets.find_streets, text, **options)


def explain(data: Dataset, pattern: Sequence[str], **options: Any) -> explanation.Explanation:
    """Why `mine_routes`, with these options, lists the pattern or does not."""
    return ask(data, explanation.explain, pattern, **options)


def enough_data(data: Dataset, **options: Any) -> enough.EnoughData:
    """Theorem 1 beside the actual trips, for `support`, `rarer`, `miss_risk` and `false_risk`."""
    return ask(data, enough.enough_data, **options)


def threshold_curves(data: Dataset, **options: Any) -> curves.Curves:
    """The number of patterns against σ, α₁ and α₂, around the given thresholds."""
    return ask(data, curves.threshold_curves, **options)


def billboards(data: Dataset, **options: Any) -> reach.Billboards:
    """The `count` streets that together reach the most trips, chosen greedily."""
    return ask(data, reach.billboards, **options)


def billboard_pairs(data: Dataset, **options: Any) -> pairs.BillboardPairs:
    """The `count` pairs of streets that reach the most drivers twice."""
    return ask(data, pairs.billboard_pairs, **options)
