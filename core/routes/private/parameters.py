"""The settings of private counters."""

from veilflow.core.parameters import Count, Number

EPSILON = Number(
    name="epsilon",
    label="Privacy loss",
    symbol="ε",
    help="Add noise, so that the counters reveal at most this much of any one trip or session.",
    low=0.001,
    high=1_000,
    share=False,
)
DELTA = Number(
    name="delta",
    label="Risk of naming a rare page",
    symbol="δ",
    help="The most chance that the counters name a page that only one session has.",
    default=1e-8,
    above_low=True,
    high=0.01,
    share=False,
)
MAX_STEPS = Count(
    name="max_steps",
    label="Steps counted",
    help="Cut each trip after this many steps. Without it, a part of ε goes to choosing the cut.",
    high=1_000,
)
