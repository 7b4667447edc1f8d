"""The settings of route mining."""

from dataclasses import dataclass, replace

from veilflow.core.parameters import Choice, Count, Number


@dataclass(frozen=True, kw_only=True)
class Name:
    """A setting that names a place or a period. Only the data can tell whether it exists."""

    name: str
    label: str
    help: str
    default: None = None


SUPPORT = Number(
    name="support",
    label="Minimum share of trips",
    symbol="σ",
    help="List a route only if at least this share of all trips takes it.",
    default=0.05,
    above_low=True,
)
# The lower end of σ's slider.
LOWEST_OFFERED = 0.001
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
    help="auto: the best that the counters allow, with destinations on a road network. local: only "
    "turns are fitted, which is quick. paper: the counters as the paper takes them.",
    options={"auto": "Best model", "local": "Turns only", "paper": "The paper's"},
)
COUNTERS = Choice(
    name="counters",
    label="What is counted",
    help="Whole trips or sessions are reduced to these counters before mining. auto is turn, "
    "with more memory for sessions where enough of them support it.",
    options={
        "auto": "As much as the data supports",
        "turn": "Each step and the one before",
        "link": "Each street or page alone",
        "turn2": "Each step and the two before",
        "entry": "Each step, the one before and the entry",
    },
)
MAX_LENGTH = Count(name="max_length", label="Most steps", help="Leave out longer routes.", high=500)
MIN_GAP = Count(
    name="min_gap",
    label="Fewest steps skipped",
    help="Count a trip only if it skips at least this many steps between those of the route.",
    low=0,
    high=50,
)
MAX_GAP = Count(
    name="max_gap",
    label="Most steps skipped",
    help="Count a trip only if it skips at most this many steps between those of the route. "
    "0 gives unbroken routes.",
    low=0,
    high=MIN_GAP.high,
)
LIMIT = Count(
    name="limit",
    label="Most patterns",
    help="The views all, closed and maximal stop after this many patterns.",
    default=1_000_000,
    high=10_000_000,
)
MIN_LENGTH = Count(
    name="min_length", label="Fewest steps", help="Leave out shorter routes.", high=MAX_LENGTH.high
)
START = Name(
    name="start",
    label="Starts at",
    help="Only routes whose first step is on this link, street or page, or leaves this junction.",
)
END = Name(
    name="end",
    label="Ends at",
    help="Only routes whose last step is on this link, street or page, or reaches this junction.",
)
THROUGH = Name(
    name="through",
    label="Passes",
    help="Only routes with a step on this link, street or page, or at this junction.",
)
PERIOD = Name(
    name="period",
    label="Period",
    help="Take the counts of the period with this label. Without it, all are added up.",
)

RARER = Number(
    name="rarer",
    label="Rarer route to tell apart",
    symbol="σₐ/σ",
    help="The share of a route that should stay off the list, as a part of the minimum share.",
    default=0.8,
    high=0.99,
)
MISS_RISK = Number(
    name="miss_risk",
    label="Risk of missing a frequent route",
    symbol="α",
    help="How often a route with just the minimum share may fall below the cut.",
    default=0.05,
    above_low=True,
    high=0.5,
)
FALSE_RISK = Number(
    name="false_risk",
    label="Risk of listing a rarer route",
    symbol="β",
    help="How often the rarer route may rise above the cut.",
    default=0.05,
    above_low=True,
    high=0.5,
)
CURVE_LIMIT = Count(
    name="limit",
    label="Most patterns",
    help="A point of a curve stops counting after this many patterns.",
    default=100_000,
    high=LIMIT.high,
)
GATES = Count(
    name="gates",
    label="Gates",
    help="Keep this many of the busiest entries and exits, and add up the others.",
    high=2_000,
)
BILLBOARDS = Count(
    name="count", label="Billboards", help="How many streets or pairs to list.", default=5, high=50
)

THRESHOLDS = (SUPPORT, ALPHA1, ALPHA2, DEPENDENCE, CONFIDENCE, MAX_LENGTH)
SCORED_LENGTHS = (replace(MIN_LENGTH, default=2), replace(MAX_LENGTH, default=3))
GAPS = (MIN_GAP, MAX_GAP)
FILTERS = (START, END, THROUGH, MIN_LENGTH)
ENOUGH_DATA = (SUPPORT, RARER, MISS_RISK, FALSE_RISK)
MINING = (
    SUPPORT,
    ALPHA1,
    ALPHA2,
    DEPENDENCE,
    CONFIDENCE,
    MODEL,
    COUNTERS,
    SHOW,
    MAX_LENGTH,
    *GAPS,
    LIMIT,
)
