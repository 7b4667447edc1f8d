"""Try every method on one data set, over repeated draws."""

import threading
from collections.abc import Iterator
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from veilflow.core.analysis.rules import baskets_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import ParameterError, VeilflowError
from veilflow.core.evaluation.accuracy import Accuracy
from veilflow.core.evaluation.lab import parameters
from veilflow.core.evaluation.lab.comparison import Comparison, Point
from veilflow.core.evaluation.lab.judges import ItemsetJudge, Judge, RouteJudge, Verdict, guessed
from veilflow.core.evaluation.lab.methods import Option, options_for, wants_releases
from veilflow.core.evaluation.lab.sessions import released_baskets, sessions_to_compare
from veilflow.core.evaluation.lab.trials import Trials
from veilflow.core.evaluation.observer import Observation, observe
from veilflow.core.evaluation.spending import NOTHING_TO_RELEASE, can_be_released
from veilflow.core.progress import report, watching
from veilflow.core.results import listing, percent
from veilflow.core.routes.exposure import Exposure, exposure
from veilflow.core.rules.parameters import P, R

ERRORS_LISTED = 50
_WORK = "Comparing methods"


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
            "epsilon": parameters.checked_epsilons(epsilon),
            "only": parameters.checked_methods(only),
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
        # The steps within report the sweep's progress, not their own, and can still be cancelled.
        caller = copy_context()
        with self._lock, watching(lambda *_: caller.run(report, _WORK, self.done)):
            self._run()

    def _run(self) -> None:
        assert len(self._truth.status)
        draws, options = range(self.settings["draws"]), options_for(self._data, self.settings)
        turns = [(seed, one) for seed in draws for one in options if one.noisy or not seed]
        trials = Trials(self._judge, 0)
        for done, (seed, option) in enumerate(turns):
            self.done = max(self.done, done / len(turns))
            report(_WORK, self.done)
            point = self._points.get(option)
            if option in self._failures or (point and len(point.draws) > seed):
                continue
            trials = trials if trials.seed == seed else Trials(self._judge, seed)
            try:
                self._record(option, trials.verdict(option))
            except VeilflowError as error:
                self._failures[option] = str(error)
        self.done = 1
        report(_WORK, 1)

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
            return observe(released_baskets(data), option.mechanism)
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
        left_out = list(_left_out(failures))
        if wants_releases(self.settings) and not can_be_released(baskets_of(self._data)):
            left_out.append(f"Left out the local methods. {NOTHING_TO_RELEASE}")
        return Comparison(
            name=self._data.name,
            sessions=self._data.sequences.total,
            points=tuple(point for option, point in points.items() if option not in failures),
            floor=guessed(self._judge, truth),
            frequent=[sum(frequent), *frequent[1:]],
            settings={**self.settings, "f1": parameters.TARGET.check(f1)},
            complete=self.finished and not left_out,
            notices=(*self._data.notices, *left_out),
        )


def _left_out(failures: dict[Option, str]) -> Iterator[str]:
    for cause in dict.fromkeys(failures.values()):
        keys = [option.key for option, own in failures.items() if own == cause]
        yield f"Left out {listing(keys)}. {cause}"
