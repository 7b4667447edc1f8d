"""Settings as someone would type them after `veilflow randomize` or `veilflow count`."""

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

from veilflow.core.rules.mechanism import Mechanism


def short_shares(mechanism: Mechanism) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Its `p` and `r` in few digits. The noise is rounded up, which can only lower ε."""
    (keep, *forced), r = mechanism.shares()
    digits = Context(4 - math.ceil(math.log10(keep or 1)), ROUND_CEILING)
    noise = [digits.create_decimal(Decimal(f"{chance:.14g}")) for chance in forced]
    return tuple(map(float, (max(1 - sum(noise), 0), *noise))), r


def as_flags(keywords: Mapping[str, Any]) -> str:
    return " ".join(f"--{name.replace('_', '-')} {_typed(one)}" for name, one in keywords.items())


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_typed, value))
    return value if isinstance(value, str) else f"{value:.12g}"
