"""Keep the patterns that start, end or pass somewhere, or are long enough. No support changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.results import listing
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.enumeration import Level, Search
from veilflow.core.routes.follows import Follows
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import Named, Place, Side, find_place


@dataclass(frozen=True, eq=False)
class Marks:
    """For each of some symbols, whether it meets each filter."""

    start: Bools
    end: Bools
    through: Bools
    shortest: int

    def keep(self, pattern: Ints) -> bool:
        ends = self.start[pattern[0]] and self.end[pattern[-1]]
        return bool(ends and len(pattern) >= self.shortest and self.through[pattern].any())

    def keep_alone(self, symbols: Ints) -> Bools:
        return (self.start & self.end & self.through)[symbols] & (self.shortest <= 1)

    def stretches(self, pattern: Ints) -> Bools:
        """Cell [i, j] says whether the filters keep `pattern[i : j + 1]`."""
        span, through = np.arange(len(pattern)), self.through[pattern]
        passed = np.cumsum(through)
        kept: Bools = (passed > (passed - through)[:, None]) & self.end[pattern]
        kept &= self.start[pattern, None] & (span - span[:, None] + 1 >= self.shortest)
        return kept

    def levels(self, levels: list[Level]) -> list[Bools]:
        """Which patterns of each level the filters keep."""
        if self.start.all() and self.end.all() and self.through.all():
            return [np.full(len(level), n + 1 >= self.shortest) for n, level in enumerate(levels)]
        kept = []
        for length, level in enumerate(levels, 1):
            if length == 1:
                started, passed = self.start[level.last], self.through[level.last]
            else:
                started = started[level.prefix]
                passed = passed[level.prefix] | self.through[level.last]
            kept.append(started & passed & self.end[level.last] & (length >= self.shortest))
        return kept


@dataclass(frozen=True, eq=False, kw_only=True)
class Filters:
    start: Place | None = None
    end: Place | None = None
    through: Place | None = None
    min_length: int | None = None

    @classmethod
    def of(
        cls,
        automaton: Automaton,
        network: Network | None,
        *,
        start: Named | None = None,
        end: Named | None = None,
        through: Named | None = None,
        min_length: object = None,
    ) -> "Filters":
        def place(named: Named | None, side: Side) -> Place | None:
            return None if named in (None, "") else find_place(automaton, network, named, side)

        return cls(
            start=place(start, "leaving"),
            end=place(end, "arriving"),
            through=place(through, "both"),
            min_length=None if min_length is None else parameters.MIN_LENGTH.check(min_length),
        )

    @property
    def places(self) -> dict[str, Place]:
        return {name: place for name, place in vars(self).items() if isinstance(place, Place)}

    @property
    def settings(self) -> dict[str, Any]:
        return {**vars(self), **{name: place.name for name, place in self.places.items()}}

    @property
    def notices(self) -> list[str]:
        return [notice for place in self.places.values() for notice in place.notices]

    def named_symbols(self) -> list[int]:
        return [symbol for place in self.places.values() for symbol in place.symbols.tolist()]

    def marks(self, symbols: Ints) -> Marks:
        start, end, through = (
            np.isin(symbols, place.symbols) if place else np.ones(len(symbols), dtype=bool)
            for place in (self.start, self.end, self.through)
        )
        return Marks(start, end, through, self.min_length or 1)

    def useful_symbols(self, follows: Follows) -> Bools:
        """A kept pattern holds only symbols that form a frequent pair with each named place,
        unless a maximum gap keeps them apart."""
        useful = np.ones(len(follows.support), dtype=bool)
        if follows.gaps.most is not None:
            return useful
        for name, place in self.places.items():
            named = np.isin(follows.slots.symbols, place.symbols)
            paired = named.copy()
            if name != "end":
                paired[follows.after[named[follows.before]]] = True
            if name != "start":
                paired[follows.before[named[follows.after]]] = True
            useful &= paired
        return useful

    def useful_pairs(self, search: Search) -> Ints:
        """The passing pairs that a kept pattern can hold."""
        follows, pairs = search.follows, search.passing_pairs()
        if not self.places:
            return pairs
        useful = self.useful_symbols(follows)
        return pairs[useful[follows.before[pairs]] & useful[follows.after[pairs]]]

    def why_empty(self, search: Search, leaves_rows: Callable[["Filters"], bool]) -> str:
        """Name the first filter that, with those before it, leaves nothing."""
        frequent = search.follows.slots.symbols[search.frequent_symbols()]
        for name, place in self.places.items():
            if not np.isin(place.symbols, frequent).any():
                return (
                    f"The filter {name} = {place.name} leaves nothing: too few trips pass there. "
                    "Lower the minimum support."
                )
        given = {name: value for name, value in self.settings.items() if value is not None}
        applied, words = Filters(), []
        for name, value in given.items():
            applied = replace(applied, **{name: getattr(self, name)})
            words.append(f"{name} = {value}")
            if len(words) == len(given) or not leaves_rows(applied):
                break
        others = f" with {listing(words[:-1])}" if words[:-1] else ""
        return (
            f"The filter {words[-1]} leaves none of the routes{others}. "
            "Loosen it, or lower the minimum support or confidence."
        )
