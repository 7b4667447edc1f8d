"""Counts from one link to another, as counts of the single turns between them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from veilflow.core.formats.gathering import Count, Kind, Turn
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.parameters import MAX_GAP_LINKS
from veilflow.core.formats.periods import Period

_Path = tuple[int, ...]


class Relation(NamedTuple):
    """Traffic that passes these links in order, with perhaps uncounted links between them."""

    line: int
    period: Period
    kind: Kind
    links: tuple[str, ...]
    value: float

    @property
    def steps(self) -> Iterator[tuple[str, str]]:
        return pairwise(self.links)

    @property
    def name(self) -> str:
        return " → ".join(self.links)


def turn_counts(relations: Iterable[Relation], lookup: Lookup, misses: Misses) -> list[Count]:
    index = lookup.network.link_index
    bridge = cache(partial(_bridge, lookup))
    groups: dict[tuple[Period, Kind], list[tuple[Relation, _Path]]] = defaultdict(list)
    for relation in relations:
        if unknown := [link for link in relation.links if link not in index]:
            misses.add(unknown[0], relation.line)
            continue
        bridges = [bridge(index[start], index[end]) for start, end in relation.steps]
        if all(bridges):
            path = (index[relation.links[0]], *(link for links in bridges for link in links))
            groups[relation.period, relation.kind].append((relation, path))
        else:
            misses.add(relation.name, relation.line, "joins links that do not meet")
    return [
        Count(period, kind, turn, value)
        for (period, kind), group in groups.items()
        for turn, value in _single_turns(group, lookup, misses)
    ]


def _bridge(lookup: Lookup, start: int, end: int) -> _Path:
    """The fewest links that lead on from `start`, the last of them `end`. Empty if too many."""
    if lookup.meet(start, end):
        return (end,)
    paths: dict[int, _Path] = {start: ()}
    frontier = [start]
    for _ in range(MAX_GAP_LINKS + 1):
        reached = {
            following: (*paths[link], following)
            for link in frontier
            for following in lookup.onward[link]
            if following not in paths and not lookup.are_opposite(link, following)
        }
        if end in reached:
            return reached[end]
        paths |= reached
        frontier = list(reached)
    return ()


def _single_turns(
    group: Sequence[tuple[Relation, _Path]], lookup: Lookup, misses: Misses
) -> Iterator[tuple[Turn, float]]:
    """A turn counted by itself keeps its count. Another gets the sum of the relations over it,
    unless uncounted traffic can join their paths before that turn or leave them after it.
    """
    direct = {path for _, path in group if len(path) == 2}
    yield from (((path[0], path[1]), r.value) for r, path in group if len(path) == 2)
    longer = [(relation, path) for relation, path in group if len(path) > 2]
    if not longer:
        return
    covered = {turn for _, path in group for turn in pairwise(path)}
    inner = {link for _, path in longer for link in path[1:-1]}
    open_turns = [
        turn
        for turn in [*lookup.turns_into(inner), *((a, b) for a in inner for b in lookup.onward[a])]
        if turn not in covered and not lookup.are_opposite(*turn)
    ]
    left, joined = {link for link, _ in open_turns}, {link for _, link in open_turns}
    totals: dict[Turn, float] = defaultdict(float)
    origins: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    partial_turns = set(direct)
    for relation, path in longer:
        for step, turn in enumerate(pairwise(path)):
            totals[turn] += relation.value
            if step:
                origins[turn[0]][path[0]] += relation.value
            if joined.intersection(path[1 : step + 1]) or left.intersection(path[step + 1 : -1]):
                partial_turns.add(turn)
    if group[0][0].kind == "turn_share":
        # A share of the first link's traffic becomes one of the inner link's, if it has one source.
        for turn in totals:
            if arriving := list(origins.get(turn[0], {}).values()):
                if len(arriving) > 1 or not arriving[0]:
                    partial_turns.add(turn)
                else:
                    totals[turn] /= arriving[0]
    for relation, path in longer:
        if partial_turns.issuperset(pairwise(path)):
            cause = "spans turns that other traffic takes too"
            misses.add(relation.name, relation.line, cause)
    yield from ((turn, total) for turn, total in totals.items() if turn not in partial_turns)
