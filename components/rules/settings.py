"""The Rules page's settings, and its presets."""

from veilflow.components.pages import Setting
from veilflow.components.tables import FIRST_ROW, sort_setting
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
SORT = sort_setting("support", "confidence", "lift", "count", "raw_support")
THRESHOLDS = (SUPPORT, CONFIDENCE, MAX_LENGTH, LIMIT)
SETTINGS: tuple[Setting, ...] = (
    *THRESHOLDS,
    NOISE,
    *P.parts,
    *R.parts,
    EPSILON,
    SHOW,
    SORT,
    FIRST_ROW,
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
