"""Try every method on one data set, over repeated draws."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from veilflow.core.analysis.private_counts import preview_counters
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.dataset import Dataset, checked
from veilflow.core.errors import InputError, ParameterError, VeilflowError
from veilflow.core.evaluation.accuracy import Accuracy
from veilflow.core.evaluation.lab import parameters
from veilflow.core.evaluation.lab.comparison import Comparison, Point
from veilflow.core.evaluation.lab.judges import ItemsetJudge, Judge, RouteJudge, Verdict, guessed
from veilflow.core.evaluation.lab.methods import Option, options_for
from veilflow.core.evaluation.observer import Observation, observe
from veilflow.core.progress import report
from veilflow.core.results import listing, percent
from veilflow.core.routes.exposure import Exposure, exposure
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.cutting import cut_baskets
from veilflow.core.rules.likelihood import with_em
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.names import without_queries
from veilflow.core.rules.parameters import EPSILON as CELL_EPSILON
from veilflow.core.rules.parameters import P, R
from veilflow.core.rules.release import Release, preview

ERRORS_LISTED = 50
_FEWEST_SOUGHT, _MOST_SOUGHT = 20, 2_000


def compare(
    data: Dataset, *, f1: object = parameters.TARGET.default, **settings: Any
) -> Comparison:
    """What each way of collecting or sharing these sessions reveals, and what it gets wrong.

    The settings are `patterns`, `support`, `max_length`, `epsilon` (one or several), `only`,
    `p`, `r` and `draws`. `f1` is the accuracy that the recommendation must reach. The noise is
    seeded, so the same call gives the same numbers.
    """
    parameters.TARGET.check(f1)
    sweep = Sweep(data, **settings)
    sweep.run()
    return sweep.result(f1=f1)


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


class Sweep:
    """`result` may be asked from another thread while it runs. Run again, it takes up its work."""

    def __init__(
        self,
        data: Dataset,
        *,
        patterns: str = parameters.PATTERNS.default,
        support: object = parameters.SUPPORT.default,
        max_length: object = parameters.MAX_LENGTH.default,
        epsilon: object = None,
        only: object = parameters.METHODS.default,
        p: object = P.default,
        r: object = R.default,
        draws: object = parameters.DRAWS.default,
    ) -> None:
        self.settings: dict[str, Any] = {
            "patterns": parameters.PATTERNS.check(patterns),
            "support": parameters.SUPPORT.check(support),
            "max_length": parameters.MAX_LENGTH.check(max_length),
            "epsilon": _epsilons(epsilon),
            "only": _methods(only),
            "p": P.check(p),
            "r": R.check(r),
            "draws": parameters.DRAWS.check(draws),
        }
        if patterns == "routes" and not set(self.settings["only"]) & {*parameters.KEEPING_ORDER}:
            raise ParameterError("A release has no order, so it has no routes. Compare counters.")
        self._data = sessions_to_compare(data)
        judge = ItemsetJudge if patterns == "itemsets" else RouteJudge
        self._judge: Judge = judge(
            self._data, self.settings["support"], self.settings["max_length"]
        )
        self._points: dict[Option, Point] = {}
        self._failures: dict[Option, str] = {}
        self._lock = threading.Lock()
        self.done = 0.0

    @property
    def finished(self) -> bool:
        return self.done == 1

    @cached_property
    def _truth(self) -> Verdict:
        truth = self._judge.of_truth()
        if not len(truth.status):
            raise ParameterError(
                f"Nothing reaches a support of {percent(self.settings['support'])} in the true "
                "sessions, so there is nothing to find. Lower the minimum support."
            )
        return truth

    def run(self) -> None:
        """A first draw of everything comes before any second one, so the whole picture is early."""
        with self._lock:
            self._run()

    def _run(self) -> None:
        assert len(self._truth.status)
        draws, options = range(self.settings["draws"]), options_for(self._data, self.settings)
        turns = [(seed, one) for seed in draws for one in options if one.noisy or not seed]
        trials = _Trials(self._judge, 0)
        for done, (seed, option) in enumerate(turns):
            self.done = max(self.done, done / len(turns))
            report("Comparing methods", self.done)
            point = self._points.get(option)
            if option in self._failures or (point and len(point.draws) > seed):
                continue
            trials = trials if trials.seed == seed else _Trials(self._judge, seed)
            try:
                self._record(option, trials.verdict(option))
            except VeilflowError as error:
                self._failures[option] = str(error)
        self.done = 1
        report("Comparing methods", 1)

    def _record(self, option: Option, verdict: Verdict) -> None:
        scores: list[Accuracy] = [verdict.accuracy(n) for n in range(self._judge.longest + 1)]
        point = self._points.get(option) or Point(
            option=option,
            draws=(),
            errors=verdict.worst(ERRORS_LISTED),
            revealed=self._revealed(option),
        )
        self._points[option] = replace(point, draws=(*point.draws, scores))

    def _revealed(self, option: Option) -> Observation | Exposure | None:
        data = self._data
        if option.mechanism is not None:
            return observe(baskets_of(data), option.mechanism)
        if option.noisy or option.counters in (None, "auto"):
            return None
        level, trips = option.counters, data.sequences
        assert trips is not None
        return data.derive(("exposure", level), lambda: exposure(trips, level, data.network))

    def result(self, *, f1: object = parameters.TARGET.default) -> Comparison:
        """What has been measured so far."""
        assert self._data.sequences is not None
        truth, points, failures = self._truth, dict(self._points), dict(self._failures)
        frequent = np.bincount(truth.patterns.lengths, minlength=self._judge.longest + 1).tolist()
        return Comparison(
            name=self._data.name,
            sessions=self._data.sequences.total,
            points=tuple(point for option, point in points.items() if option not in failures),
            floor=guessed(self._judge, truth),
            frequent=[sum(frequent), *frequent[1:]],
            settings={**self.settings, "f1": parameters.TARGET.check(f1)},
            complete=self.finished and not failures,
            notices=(*self._data.notices, *_left_out(failures)),
        )


class _Trials:
    """One draw of each option. Options that come to the same thing are tried once."""

    def __init__(self, judge: Judge, seed: int) -> None:
        self.seed, self._judge = seed, judge
        self._cut: dict[int, Baskets] = {}
        self._tried: dict[tuple[Mechanism, int | None, bool], Verdict] = {}

    def verdict(self, option: Option) -> Verdict:
        judge = self._judge
        if option.mechanism is not None:
            same = option.mechanism, option.max_items, option.uses_em
            if same not in self._tried:
                self._tried[same] = self._released(*same)
            return self._tried[same]
        if option.counters is None:
            return judge.of_truth()
        if not option.noisy:
            return judge.of_counters(judge.data, option.counters)
        counted = preview_counters(judge.data, seed=self.seed, **option.settings)
        return judge.of_counters(counted, option.counters)

    def _released(self, mechanism: Mechanism, max_items: int | None, uses_em: bool) -> Verdict:
        judge = self._judge
        assert isinstance(judge, ItemsetJudge)
        baskets = judge.baskets
        if max_items is not None:
            if max_items not in self._cut:
                self._cut[max_items] = cut_baskets(baskets, max_items, seed=self.seed)
            baskets = self._cut[max_items]
        release = preview(baskets, mechanism, seed=self.seed)
        found = judge.mine(release)
        return judge.of_itemsets(with_em(found, release) if uses_em else found)


def _epsilons(given: object) -> dict[str, tuple[float, ...]]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(given) if isinstance(given, Iterable) and several else [given]
    if given is None or not values:
        return dict(parameters.EPSILONS)
    losses = sorted(set(map(parameters.EPSILON.check, values)))
    return {"session": tuple(losses), "item": tuple(e for e in losses if e <= CELL_EPSILON.high)}


def _methods(given: object) -> tuple[str, ...]:
    methods, known = parameters.METHODS.check(given), parameters.METHOD_LABELS
    if not methods or not set(methods) <= known.keys():
        raise ParameterError(f"only must name one or more of {', '.join(known)}.")
    return methods


def _left_out(failures: dict[Option, str]) -> Iterator[str]:
    for cause in dict.fromkeys(failures.values()):
        keys = [option.key for option, own in failures.items() if own == cause]
        yield f"Left out {listing(keys)}. {cause}"
