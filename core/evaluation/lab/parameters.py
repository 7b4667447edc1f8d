"""The settings of a comparison."""

from collections.abc import Iterable
from dataclasses import replace

from veilflow.core.errors import ParameterError
from veilflow.core.parameters import Choice, Count
from veilflow.core.rules import parameters as rules
from veilflow.core.rules.parameters import Names

PATTERNS = Choice(
    name="patterns",
    label="What to find",
    help="Itemsets are pages seen in one session, in any order. Routes have an order, which only "
    "counters keep.",
    options={"itemsets": "Itemsets", "routes": "Routes"},
)
SUPPORT = replace(rules.SUPPORT, help="The share of sessions that must hold a pattern.")
MAX_LENGTH = Count(
    name="max_length",
    label="Maximum length",
    help="The most items or steps in a pattern that is scored.",
    default=3,
    high=5,
)
DRAWS = Count(
    name="draws",
    label="Draws",
    help="How often each noisy method is tried. A band spans the worst and the best draw.",
    default=5,
    high=100,
)
TARGET = replace(rules.TARGET_F1, default=0.85)
EPSILON = replace(rules.ACCEPTED_EPSILON, help="An ε to try. Repeat it for more.")
UNITS = {"item": "one item in a session", "session": "a whole session"}
EPSILONS = {"session": (0.25, 0.5, 1, 2, 4, 6, 8, 16, 32), "item": (0.25, 0.5, 0.75, 1, 2, 3, 4, 6)}
METHOD_LABELS = {
    "true": "The true sessions",
    "counters": "Exact counters",
    "private-counters": "Private counters",
    "srrcr": "SRRCR, your p and r",
    "srrcr-paper": "SRRCR, the paper's settings",
    "mask": "MASK",
    "best": "The best mechanism",
    "best-em": "The best mechanism with EM (biased)",
    "paper-em": "The paper's settings with EM (biased)",
}
KEEPING_ORDER = ("true", "counters", "private-counters")
METHODS = Names(
    name="only",
    label="Methods",
    help=f"The methods to compare, from {', '.join(METHOD_LABELS)}.",
    default=tuple(name for name in METHOD_LABELS if not name.endswith("-em")),
)


def checked_epsilons(given: object) -> dict[str, tuple[float, ...]]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if given is None or not values:
        return dict(EPSILONS)
    losses = sorted(set(map(EPSILON.check, values)))
    return {"session": tuple(losses), "item": tuple(e for e in losses if e <= rules.EPSILON.high)}


def checked_methods(given: object) -> tuple[str, ...]:
    methods, known = METHODS.check(given), METHOD_LABELS
    if not methods or not set(methods) <= known.keys():
        raise ParameterError(f"only must name one or more of {', '.join(known)}.")
    return methods
