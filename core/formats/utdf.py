"""Synchro's Universal Traffic Data Format: a combined file, and files of turning counts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from veilflow.core.formats import periods
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.link_lists import network_of_links, with_turns
from veilflow.core.formats.lookup import Lookup, Misses
from veilflow.core.formats.numbers import read_counts, read_numbers
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.positions import Nodes, placed
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Table, find_header, heading_key, rows_of, standard_cell
from veilflow.core.formats.totals import without_footer
from veilflow.core.routes.network import Network

_SECTION = re.compile(
    r'^[ "]*\[(?:Network|Nodes|Links|Lanes)\]"?\s*(?:[,;\t]|$)', re.I | re.MULTILINE
)
_DELIMITER = re.compile(r'\b(?:RECORDNAME|INTID)"? *([,;\t|])|([,;\t|]) *"?INTID\b', re.IGNORECASE)
_TIMED = {"date": ["date"], "time": ["time"], "junction": ["intid"]}
_APPROACH = re.compile("[NSEW]B|[NS][EW]", re.IGNORECASE)
_MOVEMENT = re.compile(rf"({_APPROACH.pattern})[ULTR]\d?", re.IGNORECASE)
_EXTERNAL = "1"
_METRES_PER_FOOT = 0.3048

# A junction's id and a column, such as NB or NBL.
_Key = tuple[str, str]
_Sections = Mapping[str, Table]


def recognise(source: Source) -> bool:
    has_sections = _SECTION.search("\n".join(source.sample_lines[:10])) is not None
    return has_sections or find_header(source, _TIMED, _TIMED) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    """One combined file gives the network. Timed counts take the place of its own volumes."""
    files = [_sections(source) for source in sources]
    combined = [sections for sections in files if "lanes" in sections]
    if not combined:
        raise sources[0].error(
            "without a [Lanes] section nothing says where the turns lead. Open it with the "
            "combined UTDF file that Synchro writes."
        )
    sections, *others = combined
    lanes = sections["lanes"]
    if others:
        first = lanes.source.name
        raise others[0]["lanes"].source.error(f"a data set has one network, and {first} is one.")
    destinations = _record(lanes, "Dest Node")
    paths = {
        key: (start, key[0], destinations[key])
        for key, start in _record(lanes, "Up Node").items()
        if key in destinations and _MOVEMENT.fullmatch(key[1])
    }
    if not paths:
        raise lanes.source.error("no movement in [Lanes] has an Up Node and a Dest Node.")
    network = _network(sections, list(paths.values()), options)
    link = {ends: links[0] for ends, links in Lookup(network).between.items()}
    turns = {key: (link[path[:2]], link[path[1:]]) for key, path in paths.items()}
    zones = np.zeros(len(network.junctions), bool) if network.zones is None else network.zones
    network = with_turns(network, zones, turns.values())

    timed = [sections["volume"] for sections in files if "volume" in sections]
    if timed:
        lanes.source.note("its own volumes were not used, as there are counts with times.")
    tables = [_timed(table, options) for table in timed] or [_counted(_rows_named(lanes, "Volume"))]
    counts = [count for table in tables for count in _volumes(table, turns, options)]
    return Parts(network=network, counts=counts)


def _sections(source: Source) -> dict[str, Table]:
    """Each section as a table, with columns by their upper-case headings."""
    text = source.text()
    delimiter = header[1] or header[2] if (header := _DELIMITER.search(text)) else ","
    sections: dict[str, Table] = {}
    name, table, headings, spelled = "volume", None, [], []
    for line, cells in rows_of(source, text, delimiter):
        keys = [heading_key(cell).upper() for cell in cells] if table is None else []
        if title := re.fullmatch(r"\[(\w+)\]", cells[0]):
            name, table = title[1].lower().replace("volumes", "volume"), None
        elif table is None and not {"RECORDNAME", "INTID"}.isdisjoint(keys):
            headings, spelled = keys, cells
            table = sections[name] = Table(source, delimiter, [], {key: [] for key in keys})
        elif table is not None and sum(map(bool, cells)) > 1 and cells != spelled:
            table.lines.append(line)
            row = dict(zip(headings, cells + [""] * len(headings), strict=False))
            for key, cell in row.items():
                table.columns[key].append(standard_cell(cell))
    if not sections:
        raise source.error("no header in it has the column INTID.")
    return sections


def _rows_named(table: Table, record: str) -> Table:
    names = table.cells("RECORDNAME")
    return table.take([row for row, name in enumerate(names) if name.lower() == record.lower()])


def _record(table: Table | None, record: str) -> dict[_Key, str]:
    """The cells of one record that are not blank, by junction and column."""
    if table is None:
        return {}
    rows = _rows_named(table, record)
    return {
        (junction, column): cell
        for column, cells in rows.columns.items()
        for junction, cell in zip(rows.cells("INTID"), cells, strict=True)
        if cell and _APPROACH.match(column)
    }


def _network(
    sections: _Sections, paths: Sequence[tuple[str, str, str]], options: ReadOptions
) -> Network:
    links = sections.get("links")
    approaches = {(start, key[0]): key for key, start in _record(links, "Up ID").items()}
    lanes = _record(links, "Lanes")
    # The far end of a one-way street is listed as an approach with no lanes.
    driven = [ends for ends, key in approaches.items() if lanes.get(key) != "0"]
    ends = list(dict.fromkeys([*driven, *(e for path in paths for e in (path[:2], path[1:]))]))
    network = network_of_links(ends)
    keys = [approaches.get(pair, ("", "")) for pair in ends]
    if names := _record(links, "Name"):
        network = replace(network, streets=tuple(names.get(key, "") for key in keys))
    if links:
        times = _numbers(_rows_named(links, "Time"), options)
        if all(times.get(key, -1) >= 0 for key in keys):
            network = replace(network, seconds=np.array([times[key] for key in keys]))
    nodes = sections.get("nodes")
    if nodes is None or not {"INTID", "X", "Y"} <= nodes.columns.keys():
        return network
    settings = sections.get("network")
    is_metric = settings and _rows_named(settings, "Metric").cells("DATA") == ["1"]
    number = partial(read_numbers, nodes, decimal=options.decimal)
    xy = np.column_stack([number("X"), number("Y")]) * (1 if is_metric else _METRES_PER_FOOT)
    if not len(xy):
        return network
    ids = nodes.columns["INTID"]
    kind = dict(zip(ids, nodes.cells("TYPE"), strict=True))
    zones = np.array([kind.get(junction) == _EXTERNAL for junction in network.junctions])
    network = replace(network, zones=zones if zones.any() else None)
    return placed(network, Nodes(source=nodes.source, ids=ids, xy=xy, crs=None))


def _numbers(rows: Table, options: ReadOptions) -> dict[_Key, float]:
    return {
        (junction, column): number
        for column in filter(_APPROACH.fullmatch, rows.columns)
        for junction, number in zip(
            rows.cells("INTID"),
            read_numbers(rows, column, decimal=options.decimal, grouped=False),
            strict=True,
        )
    }


def _counted(volumes: Table) -> Table:
    """Synchro starts every volume at 0, so a junction with nothing else was not counted."""
    columns = [cells for column, cells in volumes.columns.items() if _MOVEMENT.fullmatch(column)]
    rows = [row for row, cells in enumerate(zip(*columns, strict=True)) if set(cells) - {"", "0"}]
    if empty := len(volumes.lines) - len(rows):
        volumes.source.note(
            f"junctions whose volumes are all 0 were read as not counted: {empty:,}."
        )
    return volumes.take(rows)


def _timed(table: Table, options: ReadOptions) -> Table:
    """A table of counts, with its 1700 and 12/31/2024 spelled as 17:00 and 2024-12-31."""
    if not table.lines:
        raise table.source.error("there are no counts under the header.")
    table = without_footer(table)
    begins = []
    for time in table.cells("TIME"):
        digits = re.sub(r"""[=",.' ]""", "", time)
        is_number = digits.isdecimal() and len(digits) < 5
        begins.append(f"{int(digits) // 100}:{digits.zfill(2)[-2:]}" if is_number else time)
    days = [*set(table.cells("DATE"))]
    # Synchro writes the month first, and a spreadsheet may write the dates back in its own way.
    dates = periods.iso_dates(days, options.date_order) or periods.iso_dates(days, "mdy")
    days = [dates.get(day, day) for day in table.cells("DATE")]
    return replace(table, columns={**table.columns, "begin": begins, "day": days})


def _volumes(
    table: Table, turns: Mapping[_Key, tuple[int, int]], options: ReadOptions
) -> Iterator[Count]:
    junctions = table.cells("INTID")
    times = periods.periods_of(table, junctions, options.date_order)
    misses = Misses(table.source)
    for column in filter(_MOVEMENT.fullmatch, table.columns):
        # A star marks a movement that does not exist.
        cells = [cell.strip("*") for cell in table.columns[column]]
        role = f"{column} volume"
        volumes = read_counts(replace(table, columns={role: cells}), role, decimal=options.decimal)
        for line, junction, period, volume in zip(
            table.lines, junctions, times, volumes, strict=True
        ):
            if (junction, column) in turns:
                yield Count(period, "turn_volume", turns[junction, column], volume)
            elif volume > 0:
                misses.add(f"{column} at {junction}", line, "is no movement in [Lanes]")
    misses.report(any_placed=not {junction for junction, _ in turns}.isdisjoint(junctions))
