"""Turn the lines of a street map into a Network, and simplify one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.routes.network import Network

REVERSE_SUFFIX = ":rev"

# The links of one drawn line, each with whether it runs in the drawing order.
Drawn = list[tuple[int, bool]]


@dataclass(frozen=True, kw_only=True)
class Line:
    """A street drawn through numbered points.

    `forward` and `backward` are the speeds in km/h along and against the drawing order, and 0
    closes that direction. `seconds`, where the source gives it, is the time for the whole line.
    """

    id: str
    points: Sequence[int]
    street: str
    forward: float
    backward: float
    seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Restriction:
    """From line `source` at point `via`, `targets` are forbidden, or else the `only` ways on."""

    source: str
    via: int
    targets: frozenset[str]
    only: bool


def to_local_plane(lonlat: Floats) -> tuple[Floats, str]:
    """Metres east and north of the points' middle, and that plane's name for PROJ."""
    from pyproj import Proj

    longitude, latitude = np.quantile(lonlat, 0.5, axis=0, method="lower")
    crs = f"+proj=tmerc +lat_0={latitude:.2f} +lon_0={longitude:.2f} +datum=WGS84 +units=m"
    return np.column_stack(Proj(crs)(lonlat[:, 0], lonlat[:, 1])), crs


@dataclass(frozen=True, eq=False)
class StreetMap:
    """A network, and the links of each line that it was built from."""

    network: Network
    lines: Sequence[Line]
    drawn: list[Drawn]

    @property
    def ways(self) -> dict[str, Drawn]:
        """The links of all the lines that have each id."""
        ways: dict[str, Drawn] = defaultdict(list)
        for line, links in zip(self.lines, self.drawn, strict=True):
            ways[line.id] += links
        return dict(ways)

    def merged(self) -> "StreetMap":
        """The same map after `merge_chains`."""
        chains = _chains(self.network)
        joined = {link: number for number, chain in enumerate(chains) for link in chain}
        drawn = [[(joined[link], along) for link, along in links] for links in self.drawn]
        return StreetMap(_from_chains(self.network, chains), self.lines, drawn)


def build_map(
    lines: Sequence[Line],
    xy: Floats,
    point_names: Sequence[str],
    *,
    crs: str,
    restrictions: Sequence[Restriction] = (),
) -> StreetMap:
    """Cut the lines wherever they share a point, and make a link for each open direction.

    A link takes its line's id, then `#0`, `#1`... if the line is cut, and `:rev` if it runs
    against the drawing order.
    """
    uses = Counter(point for line in lines for point in line.points)
    drawn: list[Drawn] = [[] for _ in lines]
    pieces = [
        (line, own, piece)
        for line, own in zip(lines, drawn, strict=True)
        for piece in _cut(line.points, uses)
    ]
    piece_count = Counter(line.id for line, *_ in pieces)
    numbered: Counter[str] = Counter()
    links: list[str] = []
    owners, paths, seconds = [], [], []
    for line, own, piece in pieces:
        link = line.id if piece_count[line.id] == 1 else f"{line.id}#{numbered[line.id]}"
        numbered[line.id] += 1
        metres = length(xy[piece])
        for suffix, path, speed in (
            ("", piece, line.forward),
            (REVERSE_SUFFIX, piece[::-1], line.backward),
        ):
            if not speed:
                continue
            own.append((len(links), not suffix))
            links.append(link + suffix)
            owners.append(line)
            paths.append(path)
            if line.seconds is None:
                seconds.append(3.6 * metres / speed)
            else:
                whole = length(xy[list(line.points)])
                seconds.append(line.seconds * (metres / whole if whole else 1))
    ends = np.array([(path[0], path[-1]) for path in paths])
    points, tail, head = _renumber(ends[:, 0], ends[:, 1])
    network = Network(
        junctions=tuple(point_names[point] for point in points),
        links=tuple(links),
        tail=tail,
        head=head,
        xy=xy[points],
        crs=crs,
        bends=tuple(xy[path[1:-1]] for path in paths),
        streets=tuple(line.street for line in owners),
        seconds=np.array(seconds),
    )
    if restrictions:
        network = _restrict(network, [line.id for line in owners], paths, restrictions)
    return StreetMap(network, lines, drawn)


def merge_chains(network: Network) -> Network:
    """Join the links of one street across points where no other meets it.

    A joined link keeps the id of whichever of its parts came first in the network.
    """
    return _from_chains(network, _chains(network))


def _chains(network: Network) -> list[list[int]]:
    following = _sole_continuations(network)
    continued = set(following.values())
    starts = [link for link in range(len(network.links)) if link not in continued]
    chains = []
    for link in starts:
        chain = [link]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        chains.append(chain)
    # A ring that meets nothing has no first link, and stays in its parts.
    chains += [[link] for link in continued.difference(*chains)]
    return sorted(chains, key=min)


def keep_links(network: Network, keep: Bools) -> Network:
    """The network with the marked links only, and the junctions that they touch."""
    return _from_chains(network, [[link] for link in np.flatnonzero(keep).tolist()])


def _cut(points: Sequence[int], uses: Counter[int]) -> Iterable[list[int]]:
    inner = [index for index in range(1, len(points) - 1) if uses[points[index]] > 1]
    for start, end in pairwise([0, *inner, len(points) - 1]):
        yield list(points[start : end + 1])


def length(points: Floats) -> float:
    return float(np.hypot(*(points[1:] - points[:-1]).T).sum())


def _renumber(tail: Ints, head: Ints) -> tuple[Ints, Ints, Ints]:
    used, numbers = np.unique(np.concatenate([tail, head]), return_inverse=True)
    return used, numbers[: len(tail)], numbers[len(tail) :]


def _restrict(
    network: Network,
    line_of: Sequence[str],
    paths: Sequence[Sequence[int]],
    restrictions: Iterable[Restriction],
) -> Network:
    turns = network.allowed_turns.tolist()
    choices = defaultdict(list)
    for index, (link, _) in enumerate(turns):
        choices[line_of[link], paths[link][-1]].append(index)
    allowed = np.ones(len(turns), dtype=bool)
    for rule in restrictions:
        named, others = [], []
        for index in choices.get((rule.source, rule.via), ()):
            link, onward = turns[index]
            # From a line to itself means turning back, even where the line runs on past the point.
            runs_on = line_of[link] == line_of[onward] and paths[link][-2] != paths[onward][1]
            if line_of[onward] in rule.targets and (rule.only or not runs_on):
                named.append(index)
            else:
                others.append(index)
        # A rule whose target is not on the map is void, or it would make a dead end.
        if named:
            allowed[others if rule.only else named] = False
    return replace(network, turns=network.allowed_turns[allowed])


def _sole_continuations(network: Network) -> dict[int, int]:
    """For each link that ends where its street merely runs on, the link that follows."""
    tail, head = network.tail.tolist(), network.head.tolist()
    streets = network.streets or ("",) * len(tail)
    allowed = set(map(tuple, network.allowed_turns.tolist()))
    arriving, leaving = defaultdict(list), defaultdict(list)
    for link in range(len(tail)):
        arriving[head[link]].append(link)
        leaving[tail[link]].append(link)
    following: dict[int, int] = {}
    for junction, incoming in arriving.items():
        outgoing = leaving[junction]
        neighbours = {tail[link] for link in incoming} | {head[link] for link in outgoing}
        if len(neighbours) != 2 or junction in neighbours:
            continue
        through = [(a, b) for a in incoming for b in outgoing if tail[a] != head[b]]
        if (
            sorted(a for a, _ in through) == incoming
            and sorted(b for _, b in through) == outgoing
            and all((a, b) in allowed and streets[a] == streets[b] for a, b in through)
        ):
            following.update(through)
    return following


def _from_chains(network: Network, chains: Sequence[list[int]]) -> Network:
    """The network in which each chain of consecutive links is one link."""
    first, last = np.array([(chain[0], chain[-1]) for chain in chains]).T
    junctions, tail, head = _renumber(network.tail[first], network.head[last])
    turns = None
    if network.turns is not None:
        ending, starting = np.full((2, len(network.links)), -1)
        ending[last] = starting[first] = np.arange(len(chains))
        turns = np.column_stack([ending[network.turns[:, 0]], starting[network.turns[:, 1]]])
        turns = turns[(turns >= 0).all(axis=1)]
    xy, streets, seconds = network.xy, network.streets, network.seconds
    return Network(
        junctions=tuple(network.junctions[junction] for junction in junctions),
        links=tuple(network.links[min(chain)] for chain in chains),
        tail=tail,
        head=head,
        xy=None if xy is None else xy[junctions],
        crs=network.crs,
        bends=None if xy is None else tuple(_bends(network, chain) for chain in chains),
        streets=None if streets is None else tuple(streets[link] for link in first),
        seconds=None if seconds is None else np.array([seconds[chain].sum() for chain in chains]),
        turns=turns,
    )


def _bends(network: Network, chain: Sequence[int]) -> Floats:
    return np.concatenate([network.polyline(link)[1:] for link in chain])[:-1]
