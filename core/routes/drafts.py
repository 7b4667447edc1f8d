"""A network that is being edited, and the changes of size that keep all its columns in step."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.errors import LimitError
from veilflow.core.routes.network import Network, meeting_pairs
from veilflow.core.routes.street_counts import StreetCounts

MOST_LINKS = MOST_JUNCTIONS = 5_000
NO_LINK = -1

LINK_COUNTS = ("volume", "departed", "arrived")
TURN_COUNTS = ("turn_volume", "turn_share")
GATE_COUNTS = ("entries", "exits")


@dataclass(frozen=True, eq=False)
class Draft:
    """A network with coordinates, and its counts in at least one period."""

    network: Network
    periods: tuple[StreetCounts, ...]

    def __post_init__(self) -> None:
        check_size(self.network)

    @property
    def xy(self) -> Floats:
        assert self.network.xy is not None
        return self.network.xy

    @property
    def bends(self) -> tuple[Floats, ...]:
        return self.network.bends or (np.empty((0, 2)),) * len(self.network.links)

    @property
    def streets(self) -> tuple[str, ...]:
        return self.network.streets or ("",) * len(self.network.links)

    @property
    def gates(self) -> Bools:
        zones = self.network.zones
        return np.zeros(len(self.network.junctions), dtype=bool) if zones is None else zones

    @cached_property
    def opposite(self) -> Ints:
        """For each link, the other side of its two-way street, or NO_LINK."""
        network = self.network
        size = len(network.junctions)
        ways = np.array([network.tail * size + network.head, network.head * size + network.tail])
        codes = np.unique(ways, return_inverse=True)[1].reshape(2, -1)
        there, back = meeting_pairs(codes[0], codes[1], codes.size)
        pairs = np.column_stack([there, back])[there < back].tolist()
        rivals = np.bincount(there, minlength=len(network.links)) > 1

        # Of several streets between two junctions, the sides that lie closest belong together.
        def apart(pair: list[int]) -> float:
            if not rivals[pair].any():
                return 0
            return float(np.hypot(*np.subtract(*(network.polyline(one).mean(0) for one in pair))))

        opposite = np.full(len(network.links), NO_LINK)
        for one, other in sorted(pairs, key=apart):
            if opposite[one] == opposite[other] == NO_LINK:
                opposite[one], opposite[other] = other, one
        return opposite

    def sides(self, link: int) -> list[int]:
        """The link, and its opposite if it has one."""
        return [link] if self.opposite[link] == NO_LINK else [link, int(self.opposite[link])]

    def changed(self, **columns: Any) -> "Draft":
        return Draft(replace(self.network, **columns), self.periods)


def check_size(network: Network) -> None:
    for noun, names, most in (
        ("links", network.links, MOST_LINKS),
        ("junctions", network.junctions, MOST_JUNCTIONS),
    ):
        if len(names) > most:
            raise LimitError(
                f"A network of up to {most:,} {noun} can be edited, not {len(names):,}."
            )


def empty_draft() -> Draft:
    none = np.empty(0, dtype=np.int64)
    network = Network(junctions=(), links=(), tail=none, head=none, xy=np.empty((0, 2)))
    return Draft(network, (StreetCounts(volume=np.empty(0)),))


def with_junction(draft: Draft, name: str, point: Floats) -> Draft:
    """One more junction, which is no gate."""
    network = draft.network
    grown = replace(
        network,
        junctions=(*network.junctions, name),
        xy=np.vstack([draft.xy, point]),
        zones=None if network.zones is None else np.append(network.zones, False),
    )
    return Draft(grown, tuple(_lengthened(counts, GATE_COUNTS, 1) for counts in draft.periods))


def with_link(
    draft: Draft, name: str, tail: int, head: int, *, bends: Floats, street: str, seconds: float
) -> Draft:
    """One more link, with no counts. Where the network lists turns, it has none yet."""
    network = draft.network
    grown = replace(
        network,
        links=(*network.links, name),
        tail=np.append(network.tail, tail),
        head=np.append(network.head, head),
        bends=(*draft.bends, bends),
        streets=(*draft.streets, street),
        seconds=None if network.seconds is None else np.append(network.seconds, seconds),
    )
    return Draft(grown, tuple(_lengthened(counts, LINK_COUNTS, 1) for counts in draft.periods))


def with_turns(draft: Draft, turns: Ints) -> Draft:
    """These turns are allowed too. Where turns are counted, theirs are not known."""
    periods = (
        counts
        if counts.turns is None
        else replace(
            _lengthened(counts, TURN_COUNTS, len(turns)), turns=np.vstack([counts.turns, turns])
        )
        for counts in draft.periods
    )
    network = draft.network
    if network.turns is not None:
        network = replace(network, turns=np.vstack([network.turns, turns]))
    return Draft(network, tuple(periods))


def without_links(draft: Draft, links: Ints | list[int]) -> Draft:
    """Their turns and counts go with them."""
    network = draft.network
    kept = np.delete(np.arange(len(network.links)), links)
    number = np.full(len(network.links), NO_LINK)
    number[kept] = np.arange(len(kept))

    def left(turns: Ints) -> Ints:
        return np.flatnonzero((number[turns] != NO_LINK).all(axis=1))

    def recounted(counts: StreetCounts) -> StreetCounts:
        changes = _taken(counts, LINK_COUNTS, kept)
        if counts.turns is not None:
            rows = left(counts.turns)
            changes |= _taken(counts, TURN_COUNTS, rows) | {"turns": number[counts.turns[rows]]}
        return replace(counts, **changes)

    columns = _taken(network, ("links", "tail", "head", "bends", "streets", "seconds"), kept)
    if network.turns is not None:
        columns["turns"] = number[network.turns[left(network.turns)]]
    return Draft(replace(network, **columns), tuple(map(recounted, draft.periods)))


def without_junction(draft: Draft, junction: int) -> Draft:
    """No link may touch it."""
    network = draft.network
    kept = np.delete(np.arange(len(network.junctions)), junction)
    smaller = replace(
        network,
        **_taken(network, ("junctions", "xy", "zones"), kept),
        tail=network.tail - (network.tail > junction),
        head=network.head - (network.head > junction),
    )
    periods = (replace(counts, **_taken(counts, GATE_COUNTS, kept)) for counts in draft.periods)
    return Draft(smaller, tuple(periods))


def _columns(table: Network | StreetCounts, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(table, name) for name in names if getattr(table, name) is not None}


def _taken(table: Network | StreetCounts, names: tuple[str, ...], rows: Ints) -> dict[str, Any]:
    return {
        name: tuple(column[row] for row in rows) if isinstance(column, tuple) else column[rows]
        for name, column in _columns(table, names).items()
    }


def _lengthened(counts: StreetCounts, kinds: tuple[str, ...], rows: int) -> StreetCounts:
    longer: dict[str, Any] = {
        kind: np.append(column, np.full(rows, np.nan))
        for kind, column in _columns(counts, kinds).items()
    }
    return replace(counts, **longer)
