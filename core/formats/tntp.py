"""The net, flow, node and trips files of Transportation Networks for Research (TNTP)."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from veilflow.core.formats.gathering import Count
from veilflow.core.formats.link_lists import network_of_links, with_turns
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.numbers import read_counts, read_numbers
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.periods import Period
from veilflow.core.formats.positions import Nodes, nodes_of
from veilflow.core.formats.sources import HEAD_BYTES, Source
from veilflow.core.formats.tables import Row, Table, quoted, rows_of
from veilflow.core.formats.totals import is_total
from veilflow.core.results import amount
from veilflow.core.routes.network import Network

_METADATA = re.compile(r'^[ \t"]*<([A-Z][A-Z ]*)>(.*)', re.MULTILINE | re.IGNORECASE)
# The first pattern that a line of the file's start fits says which file it is.
_KINDS = {
    "trips": r"\W*origin\W+\d+\W*$",
    "flow": r"[~\s]*(from|tail)\s+(to|head)[\s:]+(volume|flow)\s+(capacity\s+)?cost\b",
    "net": r'[\s"]*<(NUMBER OF (LINKS|NODES)|FIRST THRU NODE)>',
    "node": r"[~\s]*node\w*\s+x\w*\s+y\w*\s*;\s*$",
}
_NAMED = re.compile(r"(trips|flow|net|node)s?\.tntp\b", re.IGNORECASE)
_TIME_COLUMN = 4
_MARKS = str.maketrans(';:"', "   ")
# Rows as a spreadsheet saves them: with commas, or with every cell in quotation marks.
_DELIMITED = re.compile(
    r'^(?:[ ,]*+\d++(?:\.0)?(,) *+[\d",]|(?:""[,;\t])?"\d++"([,;\t]))', re.MULTILINE
)
_SPACED_THOUSANDS = re.compile(r"(?<=\t)\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?= *(?:\t|$))", re.MULTILINE)

Numbers = Callable[..., list[float]]


@dataclass(frozen=True)
class _File:
    source: Source
    metadata: dict[str, str]
    # The garbage collector passes over tuples of text, and would visit each list again and again.
    rows: list[tuple[int, tuple[str, ...]]]
    decimal: str

    def stated(self, key: str) -> float | None:
        """A number from the metadata, where -1 stands for none."""
        number = re.search(r"-?\d{1,20}(\.\d*)?([eE][+-]?\d\d?)?", self.metadata.get(key, ""))
        return float(number[0]) if number and float(number[0]) >= 0 else None

    def column(self, at: int, name: str, read: Numbers = read_counts) -> list[float]:
        if short := next((line for line, cells in self.rows if at >= len(cells)), None):
            raise self.source.error(f"the row ends before its {name}.", short)
        lines, cells = [line for line, _ in self.rows], [cells[at] for _, cells in self.rows]
        return self.numbers(lines, cells, name, read)

    def numbers(
        self, lines: list[int], cells: list[str], name: str, read: Numbers = read_counts
    ) -> list[float]:
        """The standard has decimal points, so 1.234 is read as in a comma-separated file."""
        return read(Table(self.source, ",", lines, {name: cells}), name, decimal=self.decimal)

    def ends(self) -> list[tuple[str, str]]:
        for line, cells in self.rows:
            if len(cells) < 3 or not (cells[0].isdecimal() and cells[1].isdecimal()):
                raise self.source.error("a link needs two node numbers and its values.", line)
        return [(cells[0], cells[1]) for _, cells in self.rows]


def recognise(source: Source) -> bool:
    return _kind(source) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    files: dict[str, _File] = {}
    for source in sources:
        if (kind := _kind(source)) is None:
            raise source.error("this is none of TNTP's net, flow, node and trips files.")
        if kind in files:
            first = files[kind].source.name
            raise source.error(f"a data set has one {kind} file, and {first} is one already.")
        files[kind] = _parse(source, options)
    return Parts(
        network=_network(files["net"]) if "net" in files else None,
        nodes=_nodes(files["node"]) if "node" in files else None,
        join=partial(_join, files.get("flow"), files.get("trips")),
    )


def _kind(source: Source) -> str | None:
    lines = [line[:200] for line in source.sample_lines[:30]]
    has_metadata = any(re.match(r'[\s"]*<(NUMBER OF|END OF META)', line, re.I) for line in lines)
    named = _NAMED.search(source.name)
    for kind, pattern in _KINDS.items():
        # Old flow files have the net file's metadata and no header.
        if kind == "net" and named:
            return named[1].lower()
        if any(re.match(pattern, line, re.I) for line in (lines if has_metadata else lines[:2])):
            return kind if has_metadata or named or kind != "trips" else None
    return None


def _cells(source: Source, text: str) -> Iterator[Row]:
    if delimited := _DELIMITED.search(source.sample):
        text = _METADATA.sub("", text)
        for line, cells in rows_of(source, text, delimited[1] or delimited[2]):
            row = "\t".join(cells).partition("~")[0]
            yield line, _SPACED_THOUSANDS.sub(_unspaced, row).translate(_MARKS).split()
        return
    if _SPACED_THOUSANDS.search(source.sample):
        text = _SPACED_THOUSANDS.sub(_unspaced, text)
    if "," in text:
        # Amid spaces, only a comma between digits is part of a number.
        text = re.sub(r"(?<!\d),|,(?!\d)", " ", text)
    for line, row in enumerate(source.paced(text.translate(_MARKS).split("\n"), 0.1, 0.6), 1):
        yield line, row.partition("~")[0].split()


def _unspaced(number: re.Match[str]) -> str:
    return number[0].replace(" ", "")


def _parse(source: Source, options: ReadOptions) -> _File:
    text = source.text()
    metadata = {key.upper(): value for key, value in _METADATA.findall(text[:HEAD_BYTES])}
    rows: list[tuple[int, tuple[str, ...]]] = []
    for line, cells in _cells(source, text):
        if cells and (cells[0][0].isdecimal() or cells[0].casefold() == "origin"):
            rows.append((line, tuple(cells)))
        elif cells and rows and cells[0][0] not in "<#" and not is_total(cells[0]):
            raise source.error(f"the row starts with {quoted(cells[0])}, not a node number.", line)
    if not rows:
        raise source.error("it has no rows of data.")
    return _File(source, metadata, rows, options.decimal)


def _network(net: _File) -> Network:
    network = network_of_links(net.ends())
    if (stated := net.stated("NUMBER OF LINKS")) and stated != len(network.links):
        net.source.note(f"it states {stated:,.0f} links and lists {len(network.links):,}.")
    # A closed link may have no finite time.
    times = {cells[_TIME_COLUMN : _TIME_COLUMN + 1] for _, cells in net.rows}
    if all(time and time[0].lower() not in ("inf", "nan") for time in times):
        seconds = 60 * np.array(net.column(_TIME_COLUMN, "free-flow time"))
        network = replace(network, seconds=seconds)
    numbers = np.array([float(junction) for junction in network.junctions])
    if zones := net.stated("NUMBER OF ZONES"):
        # Where every node is a zone, nodes need not be numbered from 1.
        network = replace(network, zones=(numbers <= zones) | (zones >= len(numbers)))
    return with_turns(network, numbers < (net.stated("FIRST THRU NODE") or 0))


def _nodes(file: _File) -> Nodes:
    xy = np.column_stack([file.column(1, "x", read_numbers), file.column(2, "y", read_numbers)])
    lines, ids = zip(*((line, cells[0]) for line, cells in file.rows), strict=True)
    return nodes_of(file.source, ids, xy, lines)


def _join(flow: _File | None, trips: _File | None, ground: Ground) -> Parts:
    lookup, built = ground.lookup, None
    if flow and not lookup:
        built = network_of_links(flow.ends())
        lookup = Lookup(built)
        flow.source.note("without the net file, zones and travel times are not known.")
    if not lookup:
        if trips:
            raise trips.source.error("a trips file has no streets. Open it with its net file.")
        return Parts()
    counts = [*(_volumes(flow, lookup) if flow else ()), *(_gates(trips, lookup) if trips else ())]
    return Parts(network=built, counts=counts)


def _volumes(flow: _File, lookup: Lookup) -> list[Count]:
    """Parallel links take their flows in the order listed."""
    counts, period = [], Period()
    seen: Counter[tuple[str, str]] = Counter()
    misses = Misses(flow.source)
    for (line, _), ends, volume in zip(
        flow.source.paced(flow.rows, 0.6, 1), flow.ends(), flow.column(2, "volume"), strict=True
    ):
        links, earlier = lookup.between.get(ends, ()), seen.get(ends, 0)
        if earlier < len(links):
            counts.append(Count(period, "volume", links[earlier], volume))
            seen[ends] = earlier + 1
        elif links:
            misses.add("-".join(ends), line, "is listed more often than the network has it")
        else:
            misses.add("-".join(ends), line)
    if 2 * len(counts) < len(flow.rows):
        raise flow.source.error("most of its links are not in the network. Is it another town's?")
    misses.report(any_placed=True)
    return counts


def _gates(trips: _File, lookup: Lookup) -> Iterator[Count]:
    """Trips from and to each junction. The table is complete, so any other has none."""
    entries: dict[str, float] = defaultdict(float)
    exits: dict[str, float] = defaultdict(float)
    within = 0.0
    for line, origin, destination, flow in _trips(trips):
        if origin == destination:
            within += flow
        elif flow:
            for zone in (origin, destination):
                if zone not in lookup.junctions:
                    raise trips.source.error(f"zone {quoted(zone)} is not in the network.", line)
            entries[origin] += flow
            exits[destination] += flow
    if within:
        trips.source.note(f"{amount(within)} trips stay within their zone and use no link.")
    total, stated = sum(entries.values()) + within, trips.stated("TOTAL OD FLOW")
    if stated and not math.isclose(total, stated, rel_tol=1e-3):
        trips.source.note(f"it states {amount(stated)} trips and lists {amount(total)}.")
    for junction, index in lookup.junctions.items():
        yield Count(Period(), "entries", index, entries[junction])
        yield Count(Period(), "exits", index, exits[junction])


def _trips(trips: _File) -> Iterator[tuple[int, str, str, float]]:
    origin = None
    lines: list[int] = []
    origins: list[str] = []
    destinations: list[str] = []
    flows: list[str] = []
    for line, cells in trips.source.paced(trips.rows, 0.6, 1):
        if cells[0].casefold() == "origin":
            origin, cells = "".join(cells[1:2]), cells[2:]
        if not origin:
            raise trips.source.error("trips must follow a line such as “Origin 1”.", line)
        if len(cells) % 2:
            raise trips.source.error("the row ends before its flow.", line)
        lines += [line] * (len(cells) // 2)
        origins += [origin] * (len(cells) // 2)
        destinations += cells[::2]
        flows += cells[1::2]
    return zip(lines, origins, destinations, trips.numbers(lines, flows, "flow"), strict=True)
