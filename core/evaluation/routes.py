"""Routes estimated from counters, held against the whole trips that were counted."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from veilflow.core.analysis.questions import ask
from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.evaluation.accuracy import (
    INVENTED,
    MISSED,
    STATUSES,
    Accuracy,
    Statuses,
    side_by_side,
)
from veilflow.core.evaluation.route_supports import (
    TrueSupports,
    estimated_supports,
    padded,
    unpadded,
)
from veilflow.core.results import percent
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.mining import mine
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.sequences import Sequences

SHORTEST, LONGEST = (setting.default or 1 for setting in parameters.SCORED_LENGTHS)
MOST_PATTERNS = 1_000_000


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RouteScore(Answer):
    """The patterns that are frequent in truth or by estimate. The largest errors are first.

    The support error is the mean over the found, missed and invented patterns.
    """

    ROWS = "patterns"
    patterns: Sequences
    true_support: Floats
    estimated_support: Floats
    status: Statuses

    def __len__(self) -> int:
        return len(self.patterns)

    @cached_property
    def overall(self) -> Accuracy:
        return self._accuracy(np.ones(len(self), dtype=bool))

    @cached_property
    def by_length(self) -> dict[int, Accuracy]:
        lengths = self.patterns.lengths
        return {length: self._accuracy(lengths == length) for length in np.unique(lengths).tolist()}

    @property
    def precision(self) -> float:
        return self.overall.precision

    @property
    def recall(self) -> float:
        return self.overall.recall

    @property
    def f1(self) -> float:
        return self.overall.f1

    @property
    def support_error(self) -> float:
        return self.overall.support_error

    @property
    def span(self) -> str:
        shortest, longest = self.settings["min_length"], self.settings["max_length"]
        if shortest < longest:
            return f"{shortest}–{longest} steps"
        return f"{longest} step{'s' * (longest > 1)}"

    @property
    def summary(self) -> str:
        score, sigma = self.overall, percent(self.settings["support"])
        if not len(self):
            return f"No pattern of {self.span} reaches {sigma}, in truth or by estimate."
        return (
            f"Patterns of {self.span} at {sigma}: {score.found:,} found, {score.missed:,} missed "
            f"and {score.invented:,} invented. Precision {score.precision:.2f}, recall "
            f"{score.recall:.2f}, F1 {score.f1:.2f}. Supports are off by "
            f"{100 * score.support_error:.2f} points on average."
        )

    def facts(self) -> dict[str, Any]:
        lengths = [{"length": length, **asdict(one)} for length, one in self.by_length.items()]
        return {**super().facts(), **asdict(self.overall), "by_length": lengths}

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        patterns = self.patterns.take(rows)
        return {
            "pattern": patterns.to_lists(),
            "length": patterns.lengths.tolist(),
            "status": self.status[rows].tolist(),
            "true_support": self.true_support[rows].tolist(),
            "estimated_support": self.estimated_support[rows].tolist(),
        }

    def _accuracy(self, rows: Bools) -> Accuracy:
        found, missed, invented = (int((rows & (self.status == one)).sum()) for one in STATUSES)
        errors = np.abs(self.estimated_support - self.true_support)[rows]
        error = float(errors.sum()) / max(len(errors), 1)
        return Accuracy.of(found, missed, invented, support_error=error)


def score_routes(
    data: Dataset,
    *,
    support: object = parameters.SUPPORT.default,
    model: str = parameters.MODEL.default,
    counters: str = parameters.COUNTERS.default,
    min_length: object = SHORTEST,
    max_length: object = LONGEST,
) -> RouteScore:
    """Mine the counters of whole trips or sessions, and compare with the trips themselves.

    Both tests are off, so that only the model is judged. The true counts stay with `data`.

    >>> import veilflow
    >>> trips = veilflow.read([["a", "x", "b"]] * 50 + [["c", "x", "d"]] * 50)
    >>> score_routes(trips, support=0.2, counters="turn").overall.invented
    4
    >>> score_routes(trips, support=0.2, counters="turn2").f1
    1.0
    """
    sigma, trips = parameters.SUPPORT.check(support), checked(data).sequences
    lengths = parameters.MIN_LENGTH.check(min_length), parameters.MAX_LENGTH.check(max_length)
    if lengths[0] > lengths[1]:
        raise ParameterError("min_length is {}, which is above max_length, {}.".format(*lengths))
    if trips is None or not trips.total or data.counters is not None:
        raise InputError(
            "The truth is counted in whole trips or sessions. Counts alone do not say which "
            "steps belong to one trip, so there is nothing to hold the estimate against.",
            file=data.name,
        )
    return score_counters(data, data, lengths, support=sigma, model=model, counters=counters)


def score_counters(
    counted: Dataset, whole: Dataset, lengths: tuple[int, int], **options: Any
) -> RouteScore:
    """The routes of `counted`, which may be noisy counters, against the trips of `whole`."""
    return ask(counted, _score, true_supports_of(whole, lengths[1]), lengths[0], **options)


def true_supports_of(data: Dataset, longest: int) -> TrueSupports:
    trips = data.sequences
    assert trips is not None
    return data.derive(("true supports", longest), lambda: TrueSupports(trips, longest))


def _score(
    automaton: Automaton,
    truth: TrueSupports,
    shortest: int,
    *,
    support: float,
    network: Network | None,
) -> RouteScore:
    longest, names = truth.longest, truth.trips.names
    mined = mine(
        automaton,
        support=support,
        alpha1=1,
        alpha2=1,
        show="all",
        max_length=longest,
        limit=MOST_PATTERNS,
    )
    if not mined.complete:
        raise LimitError(
            f"A comparison takes {MOST_PATTERNS:,} patterns, and these settings give more. "
            "Raise the minimum support, or lower the maximum length."
        )
    listed = np.flatnonzero(mined.lengths >= shortest)
    estimated = mined.sequences(listed)
    true_rows, true_values = truth.frequent(support)
    wanted = true_rows[:, shortest - 1] >= 0
    # A model of a map may use streets that no trip took. They are numbered after the others.
    index = {name: number for number, name in enumerate(dict.fromkeys(names + estimated.names))}
    renumbered = np.array([*(index[name] for name in estimated.names), -1])
    listed_rows = renumbered[padded(estimated, longest)]
    rows, true_support, estimate, status = side_by_side(
        true_rows[wanted], true_values[wanted], listed_rows, mined.support[listed]
    )
    missed, invented = status == MISSED, status == INVENTED
    true_support[invented] = truth.of(rows[invented])
    estimate[missed] = estimated_supports(automaton, rows[missed], names)
    order = np.argsort(-np.abs(estimate - true_support).round(12), kind="stable")
    return RouteScore(
        automaton=automaton,
        network=network,
        patterns=unpadded(rows[order], tuple(index)),
        true_support=true_support[order],
        estimated_support=estimate[order],
        status=status[order],
        settings={"support": support, "min_length": shortest, "max_length": longest},
        notices=automaton.notices,
    )
