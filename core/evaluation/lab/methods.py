"""The ways to collect or share the data that a comparison tries, each at its settings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from veilflow.core.analysis.rules import baskets_of
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.adviser import advise
from veilflow.core.evaluation.flags import as_flags, short_shares
from veilflow.core.evaluation.lab.parameters import KEEPING_ORDER, METHOD_LABELS
from veilflow.core.evaluation.lab.sessions import released_baskets
from veilflow.core.evaluation.spending import can_be_released, mechanism_for, typical_frequency
from veilflow.core.rules.cutting import usual_longest
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.paper import PAPER_SETTINGS

MEMORY = {
    "link": "each page or street alone",
    "turn": "one step of memory",
    "turn2": "two steps of memory",
    "entry": "one step and the entry",
    "auto": "as much memory as the data supports",
}
# Replacing a session is removing one and adding another, and `count` gives the ε of one of those.
_CHANGES_IN_A_REPLACEMENT = 2


@dataclass(frozen=True, kw_only=True)
class Option:
    """A method at one setting. `epsilon` is the loss for its `unit`; None means no guarantee.

    The ε of a session is that of replacing it by any other, under every method.
    """

    method: str
    variant: str = ""
    unit: str | None = None
    epsilon: float | None = None
    mechanism: Mechanism | None = None
    max_items: int | None = None
    counters: str | None = None

    @property
    def key(self) -> str:
        """The same for the same choice, whatever the data or the support."""
        place = self.variant or ("" if self.epsilon is None else f"{self.epsilon:g}")
        return ":".join(filter(None, (self.method, self.unit, place)))

    @property
    def label(self) -> str:
        return ": ".join(filter(None, (METHOD_LABELS[self.method], self.variant)))

    @property
    def local(self) -> bool:
        """Whether each person's own device could add the noise, so that nobody sees the truth."""
        return self.mechanism is not None

    @property
    def noisy(self) -> bool:
        return self.local or self.epsilon is not None

    @property
    def uses_em(self) -> bool:
        return self.method.endswith("-em")

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of `randomize` or `count` that put it to use."""
        if self.mechanism is not None:
            if self.unit == "item" and self.method.startswith(("best", "mask")):
                return {"epsilon": self.epsilon}
            p, r = short_shares(self.mechanism)
            cut = {} if self.max_items is None else {"max_items": self.max_items}
            return {"p": list(p), "r": list(r), **cut}
        if self.epsilon is not None:
            return {"counters": self.counters, "epsilon": self.epsilon / _CHANGES_IN_A_REPLACEMENT}
        return {} if self.counters is None else {"counters": self.counters, "min_count": 1}

    @property
    def command(self) -> str:
        if not self.settings or self.counters == "auto":
            return ""
        verb, file = ("randomize", "release") if self.local else ("count", "counters")
        return f"veilflow {verb} FILE {as_flags(self.settings)} -o {file}.csv"


def wants_releases(settings: Mapping[str, Any]) -> bool:
    """A release has no order, so it takes part only where itemsets are sought."""
    return settings["patterns"] == "itemsets" and not set(settings["only"]) <= set(KEEPING_ORDER)


def options_for(data: Dataset, settings: Mapping[str, Any]) -> list[Option]:
    options, methods, epsilons = [Option(method="true")], settings["only"], settings["epsilon"]
    if wants_releases(settings) and can_be_released(baskets_of(data)):
        for unit in epsilons:
            options += _releases(data, unit, settings)
    options += [
        Option(method="private-counters", unit="session", epsilon=epsilon, counters="turn")
        for epsilon in epsilons.get("session", ())
    ]
    levels = [level for level in MEMORY if level != "auto" or data.network is None]
    options += [Option(method="counters", variant=MEMORY[one], counters=one) for one in levels]
    return list({option.key: option for option in options if option.method in methods}.values())


def _releases(data: Dataset, unit: str, settings: Mapping[str, Any]) -> Iterator[Option]:
    baskets, own = released_baskets(data), Mechanism.srrcr(settings["p"], settings["r"])
    sought = {name: settings[name] for name in ("support", "max_length")}

    def loss(mechanism: Mechanism, longest: int | None) -> float:
        if unit == "item":
            return mechanism.epsilon
        return mechanism.row_epsilon(len(baskets.names), longest=longest)

    def as_given(method: str, variant: str, mechanism: Mechanism) -> Option:
        option = Option(method=method, variant=variant, mechanism=mechanism)
        if math.isinf(mechanism.epsilon):
            return option
        longest = usual_longest(baskets) if unit == "session" else None
        if loss(mechanism, longest) >= loss(mechanism, None):
            longest = None
        return replace(option, unit=unit, epsilon=loss(mechanism, longest), max_items=longest)

    def scaled(epsilon: float, longest: int | None) -> Mechanism:
        """The user's mechanism, keeping as many cells as this ε allows."""
        low, high = 0.0, 1.0
        for _ in range(32):
            keep = (low + high) / 2
            fits = loss(_with_keep(own, keep), longest) <= epsilon
            low, high = (keep, high) if fits else (low, keep)
        return _with_keep(own, low)

    columns, typical = len(baskets.names), typical_frequency(baskets)
    for epsilon in settings["epsilon"][unit]:
        # All get the cut that the adviser expects to do best at this ε.
        cut = None if unit == "item" else advise(data, epsilon=epsilon, unit=unit, **sought).longest
        option = partial(Option, unit=unit, epsilon=epsilon, max_items=cut)
        for method, frequency in (("best", typical), ("best-em", typical), ("mask", None)):
            mechanism = mechanism_for(
                epsilon, unit=unit, columns=columns, longest=cut, frequency=frequency
            )
            yield option(method=method, mechanism=mechanism)
        if math.isfinite(own.epsilon):
            yield option(method="srrcr", mechanism=scaled(epsilon, cut))
    if own.keep:
        yield as_given("srrcr", "as set", own)
    for name, (p, r) in PAPER_SETTINGS.items():
        for method in ("srrcr-paper", "paper-em"):
            yield as_given(method, name, Mechanism.srrcr(p, r))


def _with_keep(mechanism: Mechanism, keep: float) -> Mechanism:
    """The other three outcomes share what is left as they did before."""
    others = mechanism.force_zero, mechanism.force_one, mechanism.null
    shares = keep, *((1 - keep) * chance / sum(others) for chance in others)
    return Mechanism.srrcr(shares, (0, 0, 0, 1))
