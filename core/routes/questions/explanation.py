"""Why is this pattern not listed?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.errors import ParameterError
from veilflow.core.results import listing
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.filters import Filters
from veilflow.core.routes.mining import mine
from veilflow.core.routes.network import Network
from veilflow.core.routes.patterns import Patterns
from veilflow.core.routes.places import find_place
from veilflow.core.routes.questions.answer import NEGLIGIBLE, Answer
from veilflow.core.routes.questions.checks import (
    Check,
    dependence_checks,
    filter_checks,
    length_checks,
    support_checks,
)
from veilflow.core.routes.support import stretch_supports
from veilflow.core.routes.thresholds import INCLUSIVE, LONGEST, Thresholds
from veilflow.core.routes.wording import describe, label


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Explanation(Answer):
    """A row for each check. `passes` says whether the pattern is in Algorithm 1's result.

    `row` is the row of the view that is the pattern (it is then `listed`) or holds it, and
    `within` that row's symbols. `admit` holds the changes of settings that let it pass every check.
    """

    ROWS = "checks"
    pattern: tuple[str, ...]
    support: float
    checks: tuple[Check, ...]
    passes: bool
    row: int | None
    within: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.checks)

    @property
    def listed(self) -> bool:
        return self.within == self.pattern

    @property
    def admit(self) -> dict[str, Any]:
        return {name: to for check in self.checks for name, to in self._admit(check).items()}

    @property
    def summary(self) -> str:
        name, view = describe(self.pattern, self.network), self.settings["show"]
        failed = [check for check in self.checks if not check.passed]
        if not self.support:
            if self.settings["min_gap"] or self.settings["max_gap"] is not None:
                return f"{name} is not listed: no trip takes it with these gaps."
            return f"{name} is not listed: no trip takes it, so no setting would admit it."
        if failed:
            remedy = f"{listing(_changes(self.admit), most=10)} would admit it"
            return f"{name} is not listed: {failed[0].detail}; {remedy}."
        passes = f"{name} passes every test"
        if self.row is not None and self.listed:
            return f"{passes}, and is row {self.row + 1:,}."
        if self.row is not None:
            return (
                f"{passes}, and the {view} view shows it within row {self.row + 1:,}: "
                f"{describe(self.within, self.network)}."
            )
        if view == "routes":
            return (
                f"{passes}, but the routes view is a short list that shows its steps on other "
                "routes; the all view lists it."
            )
        return f"{passes}, but the search stopped at its limit before it got there."

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        checks = [self.checks[row] for row in rows.tolist()]
        names = ("check", "passed", "value", "threshold", "margin", "detail")
        return {
            **{name: [getattr(check, name) for check in checks] for name in names},
            "part": [list(check.part) for check in checks],
            "admit": [", ".join(_changes(self._admit(check))) for check in checks],
        }

    def facts(self) -> dict[str, Any]:
        return {
            **super().facts(),
            "pattern": list(self.pattern),
            "support": self.support,
            "pattern_trips": self.support * self.automaton.trips,
            "passes": self.passes,
            "listed": self.listed,
            "within": list(self.within),
            "admit": self.admit,
        }

    def _admit(self, check: Check) -> dict[str, Any]:
        return check.admit if self.support and not check.passed else {}


def explain(
    automaton: Automaton, pattern: Sequence[str], *, network: Network | None = None, **settings: Any
) -> Explanation:
    """Put one pattern through every check of `mine`, whose settings it takes."""
    symbols = _symbols(automaton, network, [pattern] if isinstance(pattern, str) else pattern)
    found = mine(automaton, network=network, **settings)
    chosen = Thresholds(
        **{own.name: found.settings[own.name] for own in (*parameters.THRESHOLDS, *parameters.GAPS)}
    )
    filters = Filters.of(
        automaton, network, **{own.name: settings.get(own.name) for own in parameters.FILTERS}
    )
    grid = stretch_supports(automaton, symbols, gaps=chosen.gaps).clip(max=1)
    grid[grid < min(NEGLIGIBLE, chosen.support / 2)] = 0
    support = float(grid[0, -1])
    tests = [
        *support_checks(automaton, support, chosen),
        *dependence_checks(automaton, network, symbols, grid, chosen),
        *length_checks("max_length", len(symbols), chosen.max_length),
    ]
    row = _row_holding(found, symbols, support)
    return Explanation(
        automaton=automaton,
        network=network,
        pattern=tuple(automaton.symbols[symbol] for symbol in symbols),
        support=support,
        checks=(*tests, *filter_checks(symbols, filters)),
        passes=all(check.passed for check in tests),
        row=row,
        within=() if row is None else tuple(found.sequences(np.array([row])).to_lists()[0]),
        settings=found.settings,
        notices=automaton.notices,
    )


def _symbols(automaton: Automaton, network: Network | None, pattern: Sequence[str]) -> Ints:
    if not 1 <= len(pattern) <= LONGEST:
        raise ParameterError(f"A pattern has from 1 to {LONGEST} steps, not {len(pattern):,}.")
    symbols = []
    for name in pattern:
        meant = find_place(automaton, network, name).symbols
        if not len(meant):
            raise ParameterError(f"No traffic is counted on {name}, so no pattern holds it.")
        if len(meant) > 1:
            busiest = meant[np.argsort(-automaton.expected[meant], kind="stable")]
            ids = [automaton.symbols[symbol] for symbol in busiest]
            choices = [
                id_ if (words := label(id_, network)) == id_ else f"{id_} [{words}]" for id_ in ids
            ]
            raise ParameterError(
                f"{name} has {len(ids):,} links, and a pattern needs one. The busiest are "
                f"{listing(choices, most=3)}."
            )
        symbols.append(meant[0])
    return np.array(symbols)


def _row_holding(found: Patterns, pattern: Ints, support: float) -> int | None:
    """The pattern's own row, or else the longer one with the most trips."""
    holding = found.tree.holding(pattern)[found.nodes]
    own = holding & (found.lengths == len(pattern))
    if own.any() or found.settings["show"] == "all":
        holding = own
    if found.settings["show"] == "closed":
        holding &= found.support >= support * INCLUSIVE
    rows = np.flatnonzero(holding)
    return int(rows[np.argmax(found.support[rows])]) if len(rows) else None


def _changes(settings: dict[str, Any]) -> list[str]:
    return [
        f"no {name} filter" if to is None else f"{name} = {to:g}" for name, to in settings.items()
    ]
