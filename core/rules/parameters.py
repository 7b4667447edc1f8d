"""The settings of randomisation and rule mining."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from veilflow.core.errors import ParameterError
from veilflow.core.parameters import Count, Number


@dataclass(frozen=True, kw_only=True)
class Shares:
    """Shares that add up to 1, given as numbers or as text such as `"70%,10%,10%,10%"`."""

    name: str
    label: str
    help: str
    parts: tuple[Number, ...]

    @property
    def default(self) -> tuple[float, ...]:
        return tuple(part.default or 0.0 for part in self.parts)

    def check(self, value: object) -> tuple[float, ...]:
        if isinstance(value, str):
            value = value.split(",")
        given = list(value) if isinstance(value, Iterable) else [value]
        if len(given) != len(self.parts):
            example = ",".join(f"{share:g}" for share in self.default)
            raise ParameterError(
                f"{self.name} must be {len(self.parts)} shares that add up to 1, "
                f"written like {example}; it has {len(given)}."
            )
        shares = [part.check(share) for part, share in zip(self.parts, given, strict=True)]
        total = math.fsum(shares)
        if abs(total - 1) > 1e-6:
            raise ParameterError(f"The shares of {self.name} must add up to 1, not {total:.7g}.")
        return tuple(share / total for share in shares)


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
MIN_VISITORS = Count(
    name="min_visitors",
    label="Fewest visitors",
    help="A release leaves out items that fewer visitors have, as a name alone can identify.",
    default=5,
    high=1_000_000_000,
)
