"""The sessions that a comparison takes as its truth, and a support that suits them."""

from dataclasses import replace

from veilflow.core.analysis.rules import baskets_of
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError
from veilflow.core.evaluation.lab import parameters
from veilflow.core.evaluation.spending import released_items
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.names import without_queries
from veilflow.core.rules.release import Release

_FEWEST_SOUGHT, _MOST_SOUGHT = 20, 2_000


def sessions_to_compare(data: Dataset) -> Dataset:
    """The sessions under the names that releases and counter files give them."""
    trips = checked(data).sequences
    if trips is None or not len(trips.symbols) or data.counters is not None:
        raise InputError(
            "a comparison needs whole sessions, baskets or trips as its truth, and this has none.",
            file=data.name,
        )
    if data.network is not None:
        return data
    # A copy, whose draws are kept apart from those that the Rules page tries.
    return data.derive("compared", lambda: replace(data, sequences=without_queries(trips)))


def released_baskets(data: Dataset) -> Baskets:
    """The true table without the rare items, which a release leaves out."""

    def build() -> Baskets:
        baskets = baskets_of(data)
        items = released_items(baskets)
        return baskets if len(items) == len(baskets.names) else baskets.with_items(items)

    return data.derive("released baskets", build)


def telling_support(data: Dataset) -> float:
    """The support nearest the usual one that leaves neither a handful of itemsets nor a flood."""
    clear, usual = (
        Release.clear(baskets_of(data)),
        parameters.SUPPORT.check(parameters.SUPPORT.default),
    )

    def found(support: float) -> int:
        return len(mine_itemsets(clear, support=support, max_length=3, limit=_MOST_SOUGHT))

    if found(usual) >= _MOST_SOUGHT:
        return next((s for s in (0.05, 0.1, 0.2, 0.3, 0.5) if found(s) < _MOST_SOUGHT), 0.7)
    lower = [s for s in (0.02, 0.01, 0.005, 0.002) if s * clear.rows >= _FEWEST_SOUGHT]
    return next((s for s in (usual, *lower) if found(s) >= _FEWEST_SOUGHT), [usual, *lower][-1])
