"""A table of counts on links, to be joined to the network that comes with it."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Literal

from veilflow.core.formats import counter_file, periods
from veilflow.core.formats.gathering import Count
from veilflow.core.formats.link_counts import LinkCount, drawn_as, is_two_way, link_volumes
from veilflow.core.formats.lookup import Lookup
from veilflow.core.formats.node_table import DEGREES
from veilflow.core.formats.numbers import read_counts, read_numbers
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Ground, Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, Table, find_header, read_table
from veilflow.core.formats.totals import is_total, without_footer, without_totals_in

_ROLES = {
    "link": {kind + end for kind in ("link", "edge", "way", "segment") for end in ("", "id")}
    | {"osmid", "osmwayid", "idarc"},
    "id": {"id", "fid", "objectid"},
    "name": {"name", "street", "streetname", "road", "roadname"},
    **DEGREES,
    "direction": {"direction", "dir", "directionoftravel", "heading"},
    "count": counter_file.ROLES["count"] - {"weight", "n", "clicks"} | {"entered"},
    **periods.ROLES,
}


def recognise(source: Source) -> bool:
    return _header(source) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    tables = []
    for source in sources:
        if (header := _header(source)) is None:
            raise source.error("a table of link counts needs the columns link and count.")
        tables.append(without_totals_in(without_footer(read_table(source, header)), periods.ROLES))
        if not tables[-1].lines:
            raise source.error("there are no counts under the header.", header.line)
    return Parts(join=partial(_join, tables, options))


def _header(source: Source) -> Header | None:
    for key in (["link"], ["id"], ["name"], list(DEGREES)):
        if header := find_header(source, _ROLES, [*key, "count"]):
            return header
    return None


def _join(tables: Sequence[Table], options: ReadOptions, ground: Ground) -> Parts:
    if not ground.lookup:
        raise tables[0].source.error(
            "counts on links do not say how the links join. Open them with their network or map."
        )
    counts: list[Count] = []
    for table in tables:
        counts += link_volumes(table.source, _rows(table, ground.lookup, options), ground.lookup)
    return Parts(counts=counts)


def _rows(table: Table, lookup: Lookup, options: ReadOptions) -> list[LinkCount]:
    role, by = _key(table, lookup)
    names, directions = table.cells(role), table.cells("direction")
    points: Sequence[tuple[float, float] | None] = [None] * len(names)
    if by == "point":
        axes = (read_numbers(table, a, decimal=options.decimal, grouped=False) for a in DEGREES)
        points = [(x, y) for x, y in zip(*axes, strict=True)]
        names = [", ".join(cells) for cells in zip(*map(table.cells, DEGREES), strict=True)]
    values = read_counts(table, "count", decimal=options.decimal)
    times = periods.periods_of(table, zip(names, directions, strict=True), options.date_order)
    rows = zip(table.lines, names, values, directions, times, points, strict=True)
    counts = [
        LinkCount(line, by, name, value, direction, period, point)
        for line, name, value, direction, period, point in rows
        if not is_total(name)
    ]
    # A total beside the directions of one place and period holds their counts once more.
    directed = {(c.name, c.period) for c in counts if not is_two_way(c.direction)}
    is_sum = [
        bool(c.direction) and is_two_way(c.direction) and (c.name, c.period) in directed
        for c in counts
    ]
    if any(is_sum):
        table.source.note("counts for both directions were left out where each has its own.")
        counts = [count for count, drop in zip(counts, is_sum, strict=True) if not drop]
    if all(math.isnan(count.value) for count in counts):
        raise table.source.error("every count in it is blank.")
    return counts


def _key(table: Table, lookup: Lookup) -> tuple[str, Literal["id", "name", "point"]]:
    """The column that says where a count is. A bare id may be a counting station's own."""
    columns = table.columns
    if "link" not in columns and DEGREES.keys() <= columns.keys():
        return "", "point"
    roles = [role for role in ("link", "id", "name") if role in columns]
    matches: dict[tuple[str, Literal["id", "name"]], int] = {}
    for role in roles:
        cells = Counter(columns[role]).items()
        matches[role, "id"] = sum(rows for cell, rows in cells if drawn_as(lookup, cell))
        matches[role, "name"] = sum(rows for cell, rows in cells if lookup.street(cell))
    role, by = max(matches, key=matches.__getitem__)
    if len(roles) > 1:
        table.source.note(f"counts were matched to links by the {role} column.")
    return role, by
