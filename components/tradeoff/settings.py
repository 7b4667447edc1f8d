"""The Trade-off page's settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from veilflow.components.page_settings import Text, Tick
from veilflow.components.pages import Setting
from veilflow.core.evaluation.lab.comparison import MEASURES
from veilflow.core.evaluation.lab.parameters import (
    DRAWS,
    MAX_LENGTH,
    METHOD_LABELS,
    METHODS,
    PATTERNS,
    SUPPORT,
    TARGET,
)
from veilflow.core.parameters import Choice, Count
from veilflow.core.rules.parameters import EPSILON, UNIT, P, R

MEASURE = Choice(
    name="measure",
    label="Measure",
    help="Precision: how much of what is reported is true. Recall: how much of the truth is "
    "reported. F1: both at once. Error: how far the reported supports are off.",
    options=MEASURES,
)
LENGTH = Count(name="length", label="Length", help="", default=0, low=0, high=MAX_LENGTH.high)
ACCEPTED = replace(
    EPSILON,
    label="Loss I can accept",
    help="For the adviser. Lower hides more.",
)
SWEEP = Choice(name="sweep", label="", help="", options={"running": "", "cancelled": ""})
SHOWN = tuple(Tick(name, label, name in METHODS.default) for name, label in METHOD_LABELS.items())
SETTINGS: tuple[Setting, ...] = (
    *(PATTERNS, SUPPORT, TARGET, ACCEPTED, MAX_LENGTH, DRAWS),
    *(P.parts + R.parts),
    *SHOWN,
    *(UNIT, MEASURE, LENGTH, SWEEP, Text("point")),
)


def shown_methods(settings: Mapping[str, Any]) -> list[str]:
    return [tick.name for tick in SHOWN if tick.check(settings[tick.name])]


def sweep_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Hiding one of the usual methods changes what is shown, and measures nothing again."""
    return {
        **{one.name: settings[one.name] for one in (PATTERNS, SUPPORT, MAX_LENGTH, DRAWS)},
        **{shares.name: [settings[part.name] for part in shares.parts] for shares in (P, R)},
        "only": list(dict.fromkeys([*METHODS.default, *shown_methods(settings)])),
    }
