"""The Rules page's settings, and its presets."""

from veilflow.components.controls import Controls
from veilflow.core.parameters import Choice
from veilflow.core.rules.parameters import CONFIDENCE, EPSILON, LIMIT, MAX_LENGTH, SUPPORT, P, R

NOISE = Choice(
    name="noise",
    label="How to set the noise",
    help="Set the eight chances of the paper's two draws, or take the best ones for an ε.",
    options={"draws": "Two draws (p, r)", "epsilon": "One ε"},
)
SHOW = Choice(
    name="show",
    label="View",
    help="List the rules, or the sets of items that they come from.",
    options={"rules": "Rules", "itemsets": "Itemsets"},
)
CONTROLS = Controls(
    "rules",
    (SUPPORT, CONFIDENCE, NOISE, *P.parts, *R.parts, EPSILON, SHOW, MAX_LENGTH, LIMIT),
    defaults={"limit": 20_000},
    logarithmic={"support": 0.001, "epsilon": 0.1},
)
PRESETS = {
    "Moderate noise": (P.default, R.default),
    "No noise": ((1, 0, 0, 0), R.default),
    "MASK, 90% true": ((0.8, 0.1, 0.1, 0), R.default),
    "The paper's example": ((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3)),
    "The paper's Table 9, row 1": ((0.2, 0.3, 0.4, 0.1), (0.2, 0.3, 0.2, 0.3)),
    "The paper's Table 9, row 2": ((0.1, 0.5, 0.2, 0.2), (0.2, 0.3, 0.4, 0.1)),
    "The paper's Table 9, row 3": ((0.2, 0.2, 0.3, 0.3), (0.2, 0.4, 0.2, 0.2)),
    "The paper's Table 9, row 4": ((0.4, 0.1, 0.2, 0.3), (0.3, 0.1, 0.4, 0.2)),
}
