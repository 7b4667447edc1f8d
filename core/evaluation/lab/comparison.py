"""The result of a comparison: a point for each method and setting, and which to pick."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from veilflow.core.arrays import Ints
from veilflow.core.evaluation.accuracy import Accuracy
from veilflow.core.evaluation.lab.judges import Verdict
from veilflow.core.evaluation.lab.methods import Option
from veilflow.core.evaluation.lab.parameters import UNITS
from veilflow.core.evaluation.observer import Observation
from veilflow.core.results import Result
from veilflow.core.routes.exposure import Exposure

MEASURES = {"f1": "F1", "precision": "Precision", "recall": "Recall", "support_error": "Error"}
# Past this ε an observer's odds can change 3,000-fold, which is too weak a promise to recommend.
WEAKEST_RECOMMENDED = 8


@dataclass(frozen=True)
class Band:
    """The mean of the draws, the lowest and the highest."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Point:
    """`draws[i]` has the i-th draw's accuracy overall, and then for each length.

    `errors` are the worst that the first draw missed and invented.
    """

    option: Option
    draws: tuple[list[Accuracy], ...]
    errors: Verdict
    revealed: Observation | Exposure | None

    def band(self, measure: str, length: int = 0) -> Band | None:
        """None for the support error of a method that reports nothing."""
        values = [getattr(draw[length], measure) for draw in self.draws]
        values = [value for value in values if not math.isnan(value)]
        return Band(fmean(values), min(values), max(values)) if values else None

    @cached_property
    def f1(self) -> float:
        return fmean(draw[0].f1 for draw in self.draws)

    def scores(self, length: int = 0) -> dict[str, float | None]:
        scores: dict[str, float | None] = {}
        for measure in MEASURES:
            band = self.band(measure, length)
            names = measure, f"{measure}_low", f"{measure}_high"
            scores |= zip(names, asdict(band).values() if band else [None] * 3, strict=True)
        return scores


@dataclass(frozen=True)
class Pick:
    """The best point for one kind of protection, and whether it reaches the F1 that is needed."""

    protection: str
    point: Point
    enough: bool


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Comparison(Result):
    """`floor` is the accuracy of guessing without data, and `frequent` the number of true patterns:
    overall, and then for each length."""

    name: str
    sessions: float
    points: tuple[Point, ...]
    floor: list[Accuracy]
    frequent: list[int]

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Comparison({self.summary})"

    def frontier(self, unit: str, measure: str = "f1", length: int = 0) -> list[Point]:
        """The points that nothing at the same or a lower ε matches, by rising ε."""
        sign = -1 if measure == "support_error" else 1
        scored = [
            (point.option.epsilon, sign * band.mean, point)
            for point in self.points
            if point.option.unit == unit and (band := point.band(measure, length))
        ]
        frontier, best = [], -math.inf
        for _, score, point in sorted(scored, key=lambda one: (one[0], -one[1])):
            if score > best:
                frontier.append(point)
                best = score
        return frontier

    @cached_property
    def picks(self) -> list[Pick]:
        """One for each kind of protection, from the strongest kind to none."""
        kinds = {
            "Whole sessions, with nobody to trust": ("session", True),
            "Whole sessions, with a trusted collector": ("session", False),
            "Single items, with nobody to trust": ("item", True),
            "No guarantee, but no sessions are kept": (None, False),
        }
        picks = (
            self._pick(
                protection,
                (p for p in self.points if (p.option.unit, p.option.local) == kind),
            )
            for protection, kind in kinds.items()
        )
        return [pick for pick in picks if pick]

    def _pick(self, protection: str, points: Iterable[Point]) -> Pick | None:
        usable = [
            point
            for point in points
            if point.option.command and (point.option.epsilon or 0) <= WEAKEST_RECOMMENDED
        ]
        # Fixed settings that happen to lie between two tried values of ε are no better for it.
        usable = [point for point in usable if point.option.method.startswith("best")] or usable
        if enough := [point for point in usable if point.f1 >= self.settings["f1"]]:
            return Pick(protection, min(enough, key=_cost), True)
        if not usable:
            return None
        return Pick(protection, min(usable, key=lambda p: (-round(p.f1, 2), _cost(p))), False)

    @property
    def recommended(self) -> Pick | None:
        """The strongest guarantee that reaches the F1 needed, or else the nearest to it.

        One for whole sessions is stronger than any for single items.
        """
        guaranteed = [pick for pick in self.picks if pick.point.option.unit]
        if enough := [pick for pick in guaranteed if pick.enough]:
            return min(
                enough, key=lambda pick: (pick.point.option.unit == "item", _cost(pick.point))
            )
        return max(guaranteed, key=lambda pick: pick.point.f1, default=None)

    @property
    def summary(self) -> str:
        limit = f"an ε of at most {WEAKEST_RECOMMENDED}"
        if (pick := self.recommended) is None:
            return f"No method with {limit} was tried."
        words = f"Use {_described(pick.point)}."
        if not pick.enough:
            words = f"Nothing with {limit} reaches an F1 of {self.settings['f1']:g}. "
            words += f"The nearest is {_described(pick.point)}."
        if pick.point.option.local:
            return words
        local = next((p.point for p in self.picks if p.enough and p.point.option.local), None)
        if local is None:
            return f"{words} That takes a collector who may see the sessions."
        return f"{words} If no collector may see the sessions, use {_described(local)}."

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        records = [_record(self.points[row]) for row in rows.tolist()]
        return {name: [record[name] for record in records] for name in next(iter(records), ())}

    def to_dict(self) -> dict[str, Any]:
        lengths = range(1, len(self.floor))
        frontier = {unit: [point.option.key for point in self.frontier(unit)] for unit in UNITS}
        recommended = self.recommended
        return {
            "sessions": self.sessions,
            **self.header(),
            "summary": self.summary,
            "recommended": recommended and recommended.point.option.key,
            "picks": [
                {"protection": pick.protection, "key": pick.point.option.key, "enough": pick.enough}
                for pick in self.picks
            ],
            "frontier": frontier,
            "frequent": self.frequent[0],
            "floor": {name: getattr(self.floor[0], name) for name in ("precision", "recall", "f1")},
            "methods": [
                {
                    **_record(point),
                    "settings": point.option.settings,
                    "reveals": point.revealed and asdict(point.revealed),
                    "by_length": [{"length": n, **point.scores(n)} for n in lengths],
                }
                for point in self.points
            ],
        }


def _described(point: Point) -> str:
    option = point.option
    assert option.unit is not None
    label = option.label.replace("The ", "the ").replace("Private", "private")
    return f"{label} at ε = {option.epsilon:.3g} for {UNITS[option.unit]} (F1 {point.f1:.2f})"


def _cost(point: Point) -> tuple[float, float]:
    """A lower ε is better. Without one, fewer sessions that stand out."""
    exposed = point.revealed.unique_step_share if isinstance(point.revealed, Exposure) else 0
    return point.option.epsilon or exposed, -point.f1


def _record(point: Point) -> dict[str, Any]:
    option = point.option
    return {
        "name": option.method,
        "label": option.label,
        "unit": option.unit,
        "epsilon": option.epsilon,
        "local": option.local,
        **point.scores(),
        "draws": len(point.draws),
        "command": option.command,
        "key": option.key,
    }
