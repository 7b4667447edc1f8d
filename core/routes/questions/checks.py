"""Each test that a pattern must pass to be listed, and how near it comes."""

import math
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtr

from veilflow.core.arrays import Floats, Ints
from veilflow.core.results import amount, percent
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.filters import Filters
from veilflow.core.routes.network import Network
from veilflow.core.routes.significance import MajorityTest
from veilflow.core.routes.support import stretch_supports
from veilflow.core.routes.thresholds import INCLUSIVE, Thresholds
from veilflow.core.routes.wording import describe


@dataclass(frozen=True, kw_only=True)
class Check:
    """`margin` is how far `value` lies on the passing side of `threshold`: negative if it fails.

    `admit` holds settings under which it passes, and `part` the stretch that it is about.
    """

    check: str
    passed: bool
    detail: str
    value: float | None = None
    threshold: float | None = None
    margin: float | None = None
    part: tuple[str, ...] = ()
    admit: dict[str, Any] = field(default_factory=dict)


def support_checks(automaton: Automaton, support: float, chosen: Thresholds) -> list[Check]:
    trips, sigma, floor = automaton.trips, chosen.support, chosen.floor(automaton)
    has = f"{percent(support)} of the trips ({amount(support * trips)}) take it"
    score = math.sqrt(trips * support / (1 - support)) if support < 1 else math.inf
    return [
        Check(
            check="support",
            passed=support >= sigma * INCLUSIVE,
            detail=f"{has}, and σ asks for {percent(sigma)} ({amount(sigma * trips)})",
            value=support,
            threshold=sigma,
            margin=support - sigma,
            admit={"support": _rounded(support * (1 + 1e-12), ROUND_FLOOR)},
        ),
        Check(
            check="proportion",
            passed=support > floor,
            detail=f"{has}, and the proportion test (α₁) asks for more than {percent(floor)}",
            value=support,
            threshold=floor,
            margin=support - floor,
            admit={"alpha1": _rounded(float(ndtr(-score)) * (1 + 1e-6), ROUND_CEILING)},
        ),
    ]


def dependence_checks(
    automaton: Automaton, network: Network | None, pattern: Ints, grid: Floats, chosen: Thresholds
) -> list[Check]:
    """The test of the last step, and of the weakest shorter stretch, which MERGE needs too.

    `grid` holds the supports of the stretches. One that no trip takes has no step to test.
    """
    test = chosen.test(automaton)
    ahead = (
        grid
        if test.ahead is None
        else stretch_supports(automaton, pattern, test.ahead, chosen.gaps)
    )
    start, end = np.nonzero(np.triu(grid, 1))
    before, support, ahead = grid[start, end - 1], grid[start, end], ahead[start, end - 1]
    p_value, off = test.p_value(before, support, ahead), chosen.alpha2 == 1
    passed = np.ones(len(start), dtype=bool) if off else test.passes(before, support, ahead)
    admit: dict[str, Any] = {"alpha2": 1.0}
    if isinstance(test, MajorityTest):
        margin, asks = chosen.alpha2 - p_value, "at most"
        name = f"the test that more than {percent(chosen.confidence)} do"
        going_on, trips = test.trips * support, test.trips
        shown = betaincinv(going_on, trips * before - going_on + 1, chosen.alpha2)
        if (confidence := float(shown.min(initial=1)) * (1 - 1e-6)) >= 0.001:
            admit = {"confidence": _rounded(confidence, ROUND_FLOOR)}
    else:
        margin, asks, name = p_value - chosen.alpha2, "more than", "the χ² test"
    demand = "but is off" if off else f"where α₂ asks for {asks} {chosen.alpha2:g}"

    checks, length = [], end - start + 1
    for check, among in (("dependence", length == len(pattern)), ("parts", length < len(pattern))):
        if among.any():
            # The shortest failing stretch is where the search stopped.
            at = np.lexsort((margin, np.where(passed, len(pattern) + 1, length), ~among))[0]
            part = tuple(automaton.symbols[symbol] for symbol in pattern[start[at] : end[at] + 1])
            subject = f"in its part {describe(part, network)}, " if check == "parts" else ""
            checks.append(
                Check(
                    check=check,
                    passed=bool(passed[at]),
                    detail=f"{subject}{percent(support[at] / before[at])} of the trips go on to "
                    f"the last step, and {name} gives p = {p_value[at]:.2g}, {demand}",
                    value=float(p_value[at]),
                    threshold=None if off else chosen.alpha2,
                    margin=None if off else float(margin[at]),
                    part=part,
                    admit=admit,
                )
            )
    return checks


def length_checks(name: str, length: int, limit: int | None) -> list[Check]:
    """For "max_length" or "min_length", if it is set."""
    if limit is None:
        return []
    margin = limit - length if name == "max_length" else length - limit
    return [
        Check(
            check=name,
            passed=margin >= 0,
            detail=f"its length is {length}, and {name} is {limit}",
            value=length,
            threshold=limit,
            margin=margin,
            admit={name: length},
        )
    ]


def filter_checks(pattern: Ints, filters: Filters) -> list[Check]:
    steps = {"start": pattern[:1], "end": pattern[-1:], "through": pattern}
    checks = []
    for name, place in filters.places.items():
        met = bool(np.isin(steps[name], place.symbols).any())
        detail = f"it {'meets' if met else 'does not meet'} the filter {name} = {place.name}"
        checks.append(Check(check=name, passed=met, detail=detail, admit={name: None}))
    return checks + length_checks("min_length", len(pattern), filters.min_length)


def _rounded(value: float, way: str) -> float:
    """To three digits, towards the side that passes."""
    return float(Context(prec=3, rounding=way).create_decimal_from_float(value))
