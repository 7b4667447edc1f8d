"""How many patterns each setting of σ, α₁ and α₂ leaves (the paper's Fig. 5)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.errors import LimitError
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.enumeration import Level, enumerate_levels
from veilflow.core.routes.network import Network
from veilflow.core.routes.questions.answer import Answer
from veilflow.core.routes.thresholds import LONGEST, Thresholds

_POINTS = 20
# Lower supports cost more solves, so the curve goes only this far below σ.
_LOWEST_PART = 0.25
# Frequent symbols times states: what a point looser than the chosen one may cost to solve.
MOST_WORK = 10_000_000
_RISKS = (1e-6, 1e-5, 1e-4, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *(n / 10 for n in range(1, 11)))


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Curves(Answer):
    """With `setting[i]` at `value[i]` and the others as chosen, Algorithm 1 finds `patterns[i]`
    patterns, or at least so many where `lower_bound[i]`. Each setting's values rise."""

    ROWS = "points"
    setting: tuple[str, ...]
    value: Floats
    patterns: Ints
    lower_bound: Bools

    def __len__(self) -> int:
        return len(self.value)

    def curve(self, setting: str) -> tuple[Floats, Ints, Bools]:
        """The values, counts and lower-bound marks of "support", "alpha1" or "alpha2"."""
        own = np.array(self.setting) == setting
        return self.value[own], self.patterns[own], self.lower_bound[own]

    @property
    def summary(self) -> str:
        return "The number of patterns as σ, α₁ or α₂ changes and the other settings stay."

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        return {
            "setting": [self.setting[row] for row in rows.tolist()],
            "value": self.value[rows].tolist(),
            "patterns": self.patterns[rows].tolist(),
            "lower_bound": self.lower_bound[rows].tolist(),
        }


def threshold_curves(
    automaton: Automaton,
    *,
    network: Network | None = None,
    limit: object = parameters.CURVE_LIMIT.default,
    **thresholds: Any,
) -> Curves:
    """Count the `all` view along each threshold. `thresholds` are those of `Thresholds.of`.

    One enumeration at the loosest point answers for all stricter ones: σ and α₁ share one, and α₂
    has another. Only where that passes `limit` do a few more find the last point that fits.
    """
    chosen, most = Thresholds.of(**thresholds), parameters.CURVE_LIMIT.check(limit)
    shares = np.geomspace(_LOWEST_PART * chosen.support, 1, _POINTS)
    values = {
        "support": sorted({chosen.support, *(float(f"{share:.2g}") for share in shares)}),
        "alpha1": sorted({chosen.alpha1, *_RISKS}),
        "alpha2": sorted({chosen.alpha2, *_RISKS}),
    }
    points = {
        name: [Thresholds.of(**{**vars(chosen), name: value}) for value in own]
        for name, own in values.items()
    }
    by_support = sorted(
        points["support"] + points["alpha1"], key=lambda point: -point.least_support(automaton)
    )
    # χ² keeps high p-values, so there a higher α₂ is stricter, until 1 turns the test off.
    by_risk = points["alpha2"]
    if chosen.dependence == "chi2":
        by_risk = [*by_risk[-2::-1], by_risk[-1]]
    counts = _sweep(automaton, by_support, chosen, most, _count_by_support)
    counts |= _sweep(automaton, by_risk, chosen, most, _count_by_risk)
    patterns, bounded = zip(
        *(counts[point] for own in points.values() for point in own), strict=True
    )
    notice = (
        f"Some points are lower bounds: counting stops at {most:,} patterns, or where a support "
        "is too low to solve for quickly."
    )
    return Curves(
        automaton=automaton,
        network=network,
        setting=tuple(name for name, own in values.items() for _ in own),
        value=np.concatenate(list(values.values())),
        patterns=np.array(patterns),
        lower_bound=np.array(bounded),
        settings={**vars(chosen), "limit": most},
        complete=not any(bounded),
        notices=(*automaton.notices, *[notice] * any(bounded)),
    )


Counter = Callable[[Automaton, list[Level], list[Thresholds]], list[int]]


def _sweep(
    automaton: Automaton, points: list[Thresholds], chosen: Thresholds, limit: int, count: Counter
) -> dict[Thresholds, tuple[int, bool]]:
    """Each point's count and whether it is a lower bound. Each point is looser than the last."""
    needed = [(automaton.expected >= point.least_support(automaton)).sum() for point in points]
    allowed = max(needed[points.index(chosen)], MOST_WORK // len(automaton.states))
    too_many = affordable = sum(int(symbols <= allowed) for symbols in needed)
    fitting, past_limit, levels = 0, len(points), list[Level]()
    # The chosen point is solved for already, and if it is too loose, so are all after it.
    probe = points.index(chosen)
    while fitting < too_many:
        try:
            search = points[probe].search(automaton)
        except LimitError:
            if points[probe] == chosen:
                raise
            too_many = probe
        else:
            found, cut = enumerate_levels(
                search, search.passing_pairs(), longest=chosen.max_length or LONGEST, limit=limit
            )
            if cut:
                too_many = past_limit = probe
            else:
                fitting, levels = probe + 1, found
        probe = too_many - 1 if too_many == affordable else (fitting + too_many) // 2
    counts = count(automaton, levels, points[:fitting])
    counts += [max(counts, default=0)] * (past_limit - fitting) + [limit] * len(points[past_limit:])
    longest = len(levels) == LONGEST and chosen.max_length is None
    return {point: (counts[at], at >= fitting or longest) for at, point in enumerate(points)}


def _count_by_support(
    automaton: Automaton, levels: list[Level], points: list[Thresholds]
) -> list[int]:
    supports = np.concatenate([[], *(level.support for level in levels)])
    return [int((supports >= point.least_support(automaton)).sum()) for point in points]


def _count_by_risk(
    automaton: Automaton, levels: list[Level], points: list[Thresholds]
) -> list[int]:
    """Under MERGE, a pattern stands or falls with the worst p-value of its stretches."""
    if not levels:
        return [0] * len(points)
    test, is_chi2 = points[0].test(automaton), points[0].dependence == "chi2"
    worse = np.minimum if is_chi2 else np.maximum
    worst = [np.full(len(levels[0]), float(is_chi2))]
    for below, level in pairwise(levels):
        own = test.p_value(below.support[level.prefix], level.support, below.ahead[level.prefix])
        worst.append(worse(own, worse(worst[-1][level.prefix], worst[-1][level.suffix])))
    p_values = np.concatenate(worst)
    passes = np.greater if is_chi2 else np.less_equal
    return [int((passes(p_values, point.alpha2) | (point.alpha2 == 1)).sum()) for point in points]
