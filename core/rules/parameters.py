"""The settings of randomisation and rule mining."""

import math
from dataclasses import replace

from veilflow.core.parameters import Choice, Count, Number
from veilflow.core.rules.lists import Names as Names
from veilflow.core.rules.lists import Shares


def _parts(letter: str, *parts: tuple[str, str, float]) -> tuple[Number, ...]:
    return tuple(
        Number(
            name=f"{letter}{place + 1}",
            symbol=letter + "₁₂₃₄"[place],
            label=label,
            help=words,
            default=default,
        )
        for place, (label, words, default) in enumerate(parts)
    )


P = Shares(
    name="p",
    label="First draw",
    help="The chances that a cell is kept, set to 0, set to 1, or drawn again.",
    parts=_parts(
        "p",
        ("Keep", "The cell shows the truth.", 0.7),
        ("Set to 0", "The cell shows 0, whatever the truth.", 0.1),
        ("Set to 1", "The cell shows 1, whatever the truth.", 0.1),
        ("Draw again", "The second draw decides.", 0.1),
    ),
)
R = Shares(
    name="r",
    label="Second draw",
    help="The chances that a cell drawn again is kept, set to 0, set to 1, or left blank.",
    parts=_parts(
        "r",
        ("Keep", "A cell drawn again shows the truth.", 0.3),
        ("Set to 0", "A cell drawn again shows 0.", 0.2),
        ("Set to 1", "A cell drawn again shows 1.", 0.2),
        ("Leave blank", "A cell drawn again shows nothing (null).", 0.3),
    ),
)
EPSILON = Number(
    name="epsilon",
    label="Privacy loss",
    symbol="ε",
    help="What one cell may reveal. Lower hides more and needs more rows.",
    default=2.0,
    high=20.0,
    above_low=True,
    share=False,
)
BUDGET = replace(EPSILON, name="budget", help="The most for ε₁ + ε₀.", default=None, high=math.inf)
FREQUENCY = Number(name="frequency", label="Frequency", help="The share of rows that hold an item.")
MAX_ITEMS = Count(
    name="max_items",
    label="Most items in a session",
    help="Longer sessions keep this many items, chosen at random. It lowers a whole session's ε, "
    "and biases supports downwards.",
    high=1_000_000,
)
MASK_TRUTH = Number(
    name="p",
    label="Chance of the truth",
    help="MASK shows a cell as it is with this chance, and flips it otherwise.",
    default=0.9,
    low=0.5,
)
SUPPORT = Number(
    name="support",
    label="Minimum support",
    help="The share of rows that must hold all the items.",
    default=0.03,
    above_low=True,
)
CONFIDENCE = Number(
    name="confidence",
    label="Minimum confidence",
    help="Of the rows with a rule's “if” items, the share that must hold its “then” items.",
    default=0.5,
)
MAX_LENGTH = Count(
    name="max_length",
    label="Maximum length",
    help="The most items in an itemset or rule.",
    high=1_000,
)
LIMIT = Count(
    name="limit",
    label="Result limit",
    help="Stop after this many itemsets, and this many rules.",
    default=100_000,
    high=2_000_000,
)
ESTIMATE = Choice(
    name="estimate",
    label="Estimate",
    help="EM gives the most likely supports. They are biased, and differ only under heavy noise.",
    options={"unbiased": "Unbiased", "em": "EM (biased)"},
)
UNIT = Choice(
    name="unit",
    label="What ε protects",
    help="Whether one session holds one item, or all that a session holds.",
    options={"item": "One item in a session", "session": "A whole session"},
)
ACCEPTED_EPSILON = replace(
    EPSILON, help="The most that may be revealed about the unit.", default=None, high=100.0
)
TARGET_F1 = Number(
    name="f1",
    label="Accuracy needed",
    symbol="F1",
    help="The F1 to reach: 100% means that nothing is missed and nothing is invented.",
    above_low=True,
)
TARGET_MARGIN = Number(
    name="margin",
    label="Margin needed",
    help="How far a frequent pair's support may be off, 19 times in 20.",
    above_low=True,
)
MIN_VISITORS = Count(
    name="min_visitors",
    label="Fewest visitors",
    help="A release leaves out items that fewer visitors have, as a name alone can identify.",
    default=5,
    high=1_000_000_000,
)
ITEMS = Names(
    name="items",
    label="Public item list",
    help="A file with one name a line. The columns are then exactly these, so they reveal nothing.",
)
MIN_COUNT = Count(
    name="min_count",
    label="Smallest count",
    help="Skip pages and steps with fewer visitors, or else trips. 1 keeps everything.",
    default=5,
    high=1_000_000_000,
)


def _item_filters(prefix: str, place: str) -> tuple[Names, Names]:
    how = "Put commas between names; * stands for any text."
    return (
        Names(
            name=f"{prefix}include", label="Has", help=f"Keep rows with one of these {place}. {how}"
        ),
        Names(name=f"{prefix}exclude", label="Lacks", help=f"Drop rows with one of these {place}."),
    )


ANYWHERE = _item_filters("", "items")
IF_SIDE = _item_filters("if_", "under “if”")
THEN_SIDE = _item_filters("then_", "under “then”")
MIN_LENGTH = Count(
    name="min_length",
    label="Minimum length",
    help="The fewest items in an itemset or rule.",
    high=MAX_LENGTH.high,
)
MIN_LIFT = Number(
    name="min_lift",
    label="Minimum lift",
    help="How many times more often than by chance the items must go together.",
    high=math.inf,
    share=False,
)
SHOW = Choice(
    name="show",
    label="Itemsets",
    help="Closed: any further item loses rows. Maximal: no further item stays frequent.",
    options={"all": "All", "closed": "Closed", "maximal": "Maximal"},
)
REDUNDANT = Choice(
    name="redundant",
    label="Redundant rules",
    help="A rule is redundant if only some of its “if” items predict its “then” as well.",
    options={"show": "Show", "hide": "Hide"},
)
RULE_MEASURES = ("support", "confidence", "lift", "leverage", "conviction")
ITEMSET_MEASURES = ("support", "lift", "length", "raw_support")
_ORDERS = dict.fromkeys((*RULE_MEASURES, *ITEMSET_MEASURES))
SORT = Choice(
    name="sort",
    label="Order",
    help="The measure to list by, highest first; with a minus sign, lowest first.",
    options=dict.fromkeys(["auto", *_ORDERS, *(f"-{name}" for name in _ORDERS)], ""),
)
Filter = Names | Count | Number | Choice
ITEMSET_FILTERS: tuple[Filter, ...] = (*ANYWHERE, MIN_LENGTH, MIN_LIFT, SHOW, SORT)
FILTERS: tuple[Filter, ...] = (*IF_SIDE, *THEN_SIDE, REDUNDANT, *ITEMSET_FILTERS)
