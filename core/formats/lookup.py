"""Find a network's links by what files call them, and account for what is not found."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted
from veilflow.core.results import listing
from veilflow.core.routes.network import Network
from veilflow.core.routes.streets import Drawn


@dataclass(frozen=True, eq=False)
class Lookup:
    """`ways` gives the links of each line of a street map, by the line's id."""

    network: Network
    ways: Mapping[str, Drawn] = field(default_factory=dict)

    @cached_property
    def junctions(self) -> dict[str, int]:
        return {junction: index for index, junction in enumerate(self.network.junctions)}

    @cached_property
    def ends(self) -> list[tuple[str, str]]:
        """The ids of each link's two junctions."""
        names = self.network.junctions
        pairs = zip(self.network.tail.tolist(), self.network.head.tolist(), strict=True)
        return [(names[tail], names[head]) for tail, head in pairs]

    @cached_property
    def between(self) -> dict[tuple[str, str], list[int]]:
        """The links from one junction to another."""
        links = defaultdict(list)
        for link, ends in enumerate(self.ends):
            links[ends].append(link)
        return dict(links)

    @cached_property
    def onward(self) -> list[list[int]]:
        """The links that may follow each link."""
        onward: list[list[int]] = [[] for _ in self.network.links]
        for link, following in self.network.allowed_turns.tolist():
            onward[link].append(following)
        return onward

    def turns_into(self, links: Collection[int]) -> list[tuple[int, int]]:
        turns = self.network.allowed_turns
        return [(a, b) for a, b in turns[np.isin(turns[:, 1], list(links))].tolist()]

    def meet(self, link: int, following: int) -> bool:
        return self.ends[link][1] == self.ends[following][0]

    def are_opposite(self, link: int, other: int) -> bool:
        return link != other and self.ends[link] == self.ends[other][::-1]

    def street(self, name: str) -> Sequence[int]:
        """The links with this street name, whatever its case and spacing."""
        return self._streets.get(_plain_name(name), ())

    @cached_property
    def _streets(self) -> dict[str, list[int]]:
        links = defaultdict(list)
        for link, street in enumerate(self.network.streets or ()):
            if street:
                links[_plain_name(street)].append(link)
        return links


class Misses:
    """The counts of one file that found no place on the network."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lines: dict[str, dict[str, int]] = defaultdict(dict)

    def add(self, name: str, line: int, cause: str = "is not in the network") -> None:
        self._lines[cause].setdefault(name, line)

    def report(self, *, any_placed: bool) -> None:
        """A notice for each cause, or an error if the whole file is lost."""
        for cause, lines in self._lines.items():
            name, line = next(iter(lines.items()))
            if not any_placed:
                raise self.source.error(
                    f"{quoted(name)} {cause}, and no other count fits the network either.", line
                )
            names = listing([quoted(name) for name in lines], 3)
            first = f" (line {line})" if line else ""
            each = "each" if len(lines) > 1 else "it"
            self.source.note(f"left out {names}{first}, as {each} {cause}.")


def _plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
