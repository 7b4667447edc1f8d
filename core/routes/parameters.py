"""The settings of route mining."""

from veilflow.core.parameters import Choice, Count, Number

SUPPORT = Number(
    name="support",
    label="Minimum share of trips",
    symbol="σ",
    help="List a route only if at least this share of all trips takes it.",
    default=0.05,
    above_low=True,
)
ALPHA1 = Number(
    name="alpha1",
    label="Risk of a chance route",
    symbol="α₁",
    help="Lower drops routes with too few trips to tell from none. 100% is off.",
    default=0.05,
    above_low=True,
)
ALPHA2 = Number(
    name="alpha2",
    label="Risk of a chance step",
    symbol="α₂",
    help="Lower wants firmer proof that each step follows from the last. 100% is off.",
    default=0.05,
    above_low=True,
)
CONFIDENCE = Number(
    name="confidence",
    label="Minimum confidence",
    symbol="c₀",
    help="The majority test keeps a step if more than this share of trips goes on to it.",
    default=0.5,
)
DEPENDENCE = Choice(
    name="dependence",
    label="Test for each step",
    help="The paper's χ² favours rare routes and rejects certain ones.",
    options={"majority": "Most trips go on", "chi2": "χ², as published"},
)
SHOW = Choice(
    name="show",
    label="View",
    help="routes: a short list that covers every frequent place. all: every pattern. "
    "closed: none longer has the same trips. maximal: none longer is listed.",
    options={"routes": "Routes", "all": "All", "closed": "Closed", "maximal": "Maximal"},
)
MODEL = Choice(
    name="model",
    label="Model",
    help="Take the best model that the counters allow, or take them as the paper does.",
    options={"auto": "Best for these counters", "paper": "The paper's"},
)
COUNTERS = Choice(
    name="counters",
    label="What is counted",
    help="Whole trips or sessions are reduced to these counters before mining.",
    options={
        "turn": "Each step and the one before",
        "link": "Each street or page alone",
        "turn2": "Each step and the two before",
        "entry": "Each step, the one before and the entry",
    },
)
MAX_LENGTH = Count(name="max_length", label="Most steps", help="Leave out longer routes.", high=500)
LIMIT = Count(
    name="limit",
    label="Most patterns",
    help="The views all, closed and maximal stop after this many patterns.",
    default=1_000_000,
    high=10_000_000,
)

MINING = (SUPPORT, ALPHA1, ALPHA2, DEPENDENCE, CONFIDENCE, MODEL, COUNTERS, SHOW, MAX_LENGTH, LIMIT)
