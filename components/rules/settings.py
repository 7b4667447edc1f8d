"""The Rules page's settings, and its presets."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from veilflow.components.page_settings import Text
from veilflow.components.pages import Setting
from veilflow.components.tables import FIRST_ROW
from veilflow.core.parameters import Choice
from veilflow.core.rules import parameters
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.paper import PAPER_SETTINGS
from veilflow.core.rules.parameters import CONFIDENCE, EPSILON, LIMIT, MAX_LENGTH, SUPPORT, P, R

STEP = Choice(
    name="step",
    label="Step",
    help="Trying settings shares nothing. A release is a file to hand to someone else.",
    options={"try": "Try settings on my data", "release": "Make a release"},
)
NOISE = Choice(
    name="noise",
    label="How to set the noise",
    help="Set the eight chances of the paper's two draws, or take the best ones for an ε.",
    options={"draws": "Two draws (p, r)", "epsilon": "One ε", "none": "None"},
)
LIST = Choice(
    name="list",
    label="What to list",
    help="List the rules, or the sets of items that they come from.",
    options={"rules": "Rules", "itemsets": "Itemsets"},
)
VIEW = Choice(
    name="view",
    label="View",
    help="Pick a row, a dot or a cell to find it in the others.",
    options={"noise": "Noise", "graph": "Graph", "scatter": "Scatter", "matrix": "Matrix"},
)
WIDTH = Choice(
    name="width",
    label="Width",
    help="A wide view takes the place of the controls.",
    options={"narrow": "Narrow", "wide": "Widen"},
)
_MEASURES = (*parameters.RULE_MEASURES, "length")
ACROSS = Choice(name="across", label="Across", help="", options={m: m.title() for m in _MEASURES})
UP = replace(ACROSS, name="up", label="Up", options={"confidence": "", **ACROSS.options})
NAMES = Choice(
    name="names",
    label="Item names",
    help="Hidden names go in a separate key. They earn no ε: how common an item is can betray it.",
    options={"shown": "In the release", "hidden": "Hidden, with a key"},
)
ITEM_LIST = Text("item_list", "[0-9a-f]*")
THRESHOLDS = (SUPPORT, CONFIDENCE, MAX_LENGTH, LIMIT)
SETTINGS: tuple[Setting, ...] = (
    *(STEP, LIST, VIEW, WIDTH, ACROSS, UP),
    FIRST_ROW,
    *THRESHOLDS,
    NOISE,
    *(*P.parts, *R.parts, EPSILON),
    parameters.MAX_ITEMS,
    parameters.ESTIMATE,
    *(Text(one.name) if isinstance(one, parameters.Names) else one for one in parameters.FILTERS),
    *(parameters.MIN_VISITORS, ITEM_LIST, NAMES),
)
PRESETS = {
    "Moderate noise": (P.default, R.default),
    "MASK, 90% true": ((0.8, 0.1, 0.1, 0), R.default),
    **{f"The paper's {name}": shares for name, shares in PAPER_SETTINGS.items()},
}


def mechanism_of(settings: Mapping[str, Any]) -> Mechanism:
    if settings["noise"] == "none":
        return Mechanism.clear()
    if settings["noise"] == "epsilon":
        return Mechanism.for_epsilon(settings["epsilon"])
    return Mechanism.srrcr(*([settings[part.name] for part in shares.parts] for shares in (P, R)))
