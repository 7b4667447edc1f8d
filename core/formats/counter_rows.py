"""What the rows of counter files become: counters, counts on a network, or a network too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from veilflow.core.formats.gathering import REST, Count, Kind
from veilflow.core.formats.link_lists import network_of_links
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.parts import Ground, Parts, Place
from veilflow.core.formats.periods import Period
from veilflow.core.formats.positions import Nodes, placed
from veilflow.core.formats.relations import Relation, turn_counts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import standard_cell
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.network import Network


class Row(NamedTuple):
    """A blank `start` is an entry and a blank `end` an exit."""

    line: int
    start: str
    end: str
    symbol: str
    value: float
    period: Period


class CounterFile(NamedTuple):
    """`states` is what the headings call from and to: "link", "node", "page", or "" if nothing."""

    source: Source
    rows: list[Row]
    has_symbols: bool
    states: str


def join(files: Sequence[CounterFile], ground: Ground) -> Parts:
    files = [_with_map_ids(file, ground) for file in files]
    rows = [row for file in files for row in file.rows]
    is_timed = any(row.period.label for row in rows)
    has_symbols = all(file.has_symbols for file in files)
    # Street counts find their gates on the map. Counters would take only the gaps for gates.
    are_counters = not is_timed and not all(row.start and row.end for row in rows)
    if lookup := ground.lookup:
        emits_links = all(file.has_symbols or _are_links(file, lookup) for file in files)
        if are_counters and emits_links:
            return _counters(files)
        return Parts(counts=[count for file in files for count in _counts(file, lookup)])
    nodes = ground.nodes if all(file.states in ("", "node") for file in files) else None
    are_streets = has_symbols and (is_timed or (not are_counters and _run_both_ways(rows)))
    if any(row.start and row.end for row in rows) and (nodes or are_streets):
        return _with_network(files, nodes, are_counters)
    if (periods := len({row.period for row in rows})) > 1:
        files[0].source.note(
            f"its {periods:,} periods were added up. To choose one, open it with a network or a "
            "table of nodes."
        )
    return _counters(files)


def _with_map_ids(file: CounterFile, ground: Ground) -> CounterFile:
    """A data frame writes a map's id 7 as 7.0."""
    if not (ground.lookup or ground.nodes):
        return file
    names = {name for row in file.rows for name in (row.start, row.end) if name}
    if any(standard_cell(name) == name for name in names):
        return file
    known = {*(ground.nodes.ids if ground.nodes else ())}
    if ground.lookup:
        known.update(ground.lookup.network.junctions, ground.lookup.network.links)
    if not known.isdisjoint(names):
        return file
    rows = [
        row._replace(
            start=standard_cell(row.start),
            end=standard_cell(row.end),
            symbol=row.symbol if file.has_symbols else standard_cell(row.symbol),
        )
        for row in file.rows
    ]
    return file._replace(rows=rows)


def _run_both_ways(rows: Sequence[Row]) -> bool:
    """Whether each symbol is one street, and some street is two-way. Trips in opposite directions
    then hide each other from the gaps."""
    moves = {(row.start, row.end) for row in rows if row.start != row.end}
    streets = {(row.symbol, frozenset((row.start, row.end))) for row in rows}
    is_two_way = any((end, start) in moves for start, end in moves)
    return is_two_way and len(streets) == len({symbol for symbol, _ in streets})


def _counters(files: Sequence[CounterFile]) -> Parts:
    places: dict[str, Place] = {
        row.symbol: (file.source.name, row.line) for file in files[::-1] for row in file.rows[::-1]
    }
    counters = Counters.from_rows(
        (row.start or None, row.end or None, row.symbol or None, row.value)
        for file in files
        for row in file.rows
    )
    return Parts(counters=counters, places=places)


def _with_network(files: Sequence[CounterFile], nodes: Nodes | None, are_counters: bool) -> Parts:
    """The states become junctions, and each distinct move a link."""
    moves = dict.fromkeys(
        _move(file, row) for file in files for row in file.rows if row.start and row.end
    )
    uses = Counter(symbol for *_, symbol in moves)
    network = network_of_links(
        [(start, end) for start, end, _ in moves],
        [s if not s or uses[s] == 1 else f"{s} ({start}-{end})" for start, end, s in moves],
    )
    names = _distinct_names(network, nodes)
    streets = tuple(
        symbol or (f"{names[start]} → {names[end]}" if nodes and nodes.names else "")
        for start, end, symbol in moves
    )
    is_named = any(streets) and streets != network.links
    network = replace(network, streets=streets if is_named else None)
    network = placed(network, nodes) if nodes else network
    network = replace(network, junctions=tuple(names[junction] for junction in network.junctions))
    links = dict(zip(moves, network.links, strict=True))
    renamed = [
        file._replace(
            has_symbols=True,
            rows=[
                row._replace(
                    start=names.get(row.start, row.start),
                    end=names.get(row.end, row.end),
                    symbol=links.get(_move(file, row), ""),
                )
                for row in file.rows
            ],
        )
        for file in files
    ]
    if are_counters:
        return replace(_counters(renamed), network=network)
    lookup = Lookup(network)
    return Parts(network=network, counts=[c for file in renamed for c in _counts(file, lookup)])


def _move(file: CounterFile, row: Row) -> tuple[str, str, str]:
    return row.start, row.end, row.symbol if file.has_symbols else ""


def _distinct_names(network: Network, nodes: Nodes | None) -> dict[str, str]:
    """Each junction's name, with its id where that alone tells it from another."""
    names = {j: nodes.names.get(j, j) if nodes else j for j in network.junctions}
    uses = Counter(names.values())
    return {
        j: name if uses[name] == 1 or name == j else f"{name} ({j})" for j, name in names.items()
    }


def _are_links(file: CounterFile, lookup: Lookup) -> bool:
    """Whether from and to are links and not junctions. Numbers may be the ids of both."""
    if file.has_symbols or file.states:
        return not file.has_symbols and file.states != "node"
    index = lookup.network.link_index
    pairs = {(row.start, row.end) for row in file.rows}
    turns = sum(a in index and b in index and lookup.meet(index[a], index[b]) for a, b in pairs)
    links = sum(pair in lookup.between for pair in pairs)
    if turns == links > 0:
        raise file.source.error(
            "from and to could be junctions or links. Name the columns from_node and to_node, or "
            "from_link and to_link."
        )
    ids = {name for pair in pairs for name in pair}
    return (turns, len(ids & index.keys())) > (links, len(ids & lookup.junctions.keys()))


def _counts(file: CounterFile, lookup: Lookup) -> list[Count]:
    misses = Misses(file.source)
    on_network = _on_links if _are_links(file, lookup) else _on_junctions
    counts = list(on_network(file, lookup, misses))
    misses.report(any_placed=bool(counts))
    return counts


def _on_links(file: CounterFile, lookup: Lookup, misses: Misses) -> Iterator[Count]:
    index = lookup.network.link_index
    relations = []
    for line, start, end, _, value, period in file.rows:
        if start and end:
            relations.append(Relation(line, period, "turn_volume", (start, end), value))
        elif (link := start or end) in index:
            yield Count(period, "arrived" if start else "departed", index[link], value)
        else:
            misses.add(link, line)
    yield from turn_counts(relations, lookup, misses)


def _on_junctions(file: CounterFile, lookup: Lookup, misses: Misses) -> Iterator[Count]:
    index = lookup.network.link_index
    for line, start, end, symbol, value, period in file.rows:
        if not (start and end):
            if (junction := lookup.junctions.get(start or end)) is None:
                misses.add(start or end, line)
            else:
                kind: Kind = "exits" if start else "entries"
                yield Count(period, kind, junction, value)
                # As in any counter file, trips start and end only where a row says so.
                yield Count(period, kind, REST, 0.0)
            continue
        links = lookup.between.get((start, end), [])
        if file.has_symbols and symbol in index and (not links or index[symbol] in links):
            links = [index[symbol]]
        if len(links) == 1:
            yield Count(period, "volume", links[0], value)
        elif links:
            misses.add(f"{start} → {end}", line, "could be several links, so needs a link column")
        else:
            misses.add(f"{start} → {end}", line)
