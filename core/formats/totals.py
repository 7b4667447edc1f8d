"""The totals and notes that people and spreadsheets put among a table's rows."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Set

from veilflow.core.formats.tables import Table

TOTAL_ROW = (
    r"(?i)^((grand ?|sub-?)?totals?|sum|(gesamt)?summe|gesamt(ergebnis)?|totaal|totale"
    r"|total g[eé]n[eé]ral):?$"
)
_TOTAL = re.compile(TOTAL_ROW)


def is_total(cell: str) -> bool:
    return _TOTAL.match(cell) is not None


def without_footer(table: Table) -> Table:
    """Without the totals and notes under a table whose rows fill several columns."""
    # A place may be called Total, and so may the direction of a count.
    keys = [cells for role, cells in table.columns.items() if role not in ("name", "direction")]
    rows = len(table.lines)
    while rows > 1 and len(table.columns) > 1:
        is_note = sum(bool(cells[rows - 1]) for cells in table.columns.values()) < 2
        if not is_note and not any(is_total(c[rows - 1]) and not is_total(c[0]) for c in keys):
            break
        rows -= 1
    return table.without(range(rows, len(table.lines)), "a total or a note")


def without_totals_in(table: Table, roles: Collection[str]) -> Table:
    """Without the rows that say Total in a column where other rows say something else."""
    totals: set[int] = set()
    for cells in (table.columns[role] for role in roles if role in table.columns):
        names = set(filter(is_total, set(cells)))
        if names and set(cells) - names - {""}:
            totals.update(row for row, cell in enumerate(cells) if cell in names)
    return table.without(totals, "a total")


def total_names(names: Set[str]) -> set[str]:
    """Those that could stand for a sum. A spreadsheet calls the subtotal of a group "a Total"."""
    return {n for n in names if is_total(n) or (n[-6:].lower() == " total" and n[:-6] in names)}


def totals_among_moves(table: Table, counts: list[float]) -> set[int]:
    """The rows of a counter file that are totals or notes."""
    starts, ends, symbols = (table.cells(role) for role in ("from", "to", "symbol"))
    totals = total_names({*starts, *ends})
    linked = set(ends).union(start for start, end in zip(starts, ends, strict=True) if end)
    found = {
        row
        for row, (start, end, count) in enumerate(zip(starts, ends, counts, strict=True))
        if not end
        and ((start not in linked and math.isnan(count)) if start else is_total(symbols[row]))
    }
    return found | _sums(starts, ends, counts, totals) if totals else found


def _sums(starts: list[str], ends: list[str], counts: list[float], totals: set[str]) -> set[int]:
    """A state may be called Total too, so its rows must stand alone or hold their groups' sums."""
    leaving, arriving = defaultdict[str, float](float), defaultdict[str, float](float)
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, (start, end, count) in enumerate(zip(starts, ends, counts, strict=True)):
        for name in totals.intersection((start, end)):
            rows_of[name].append(row)
        if totals.isdisjoint((start, end)):
            leaving[start] += count
            arriving[end] += count
    found = set()
    for name, rows in rows_of.items():
        moves = {(starts[row], ends[row]): row for row in rows}
        outer = [(start, end) for start, end in moves if not totals.issuperset((start, end))]
        is_alone = all(not start or not end for start, end in outer)
        is_passed = len({start == name for start, _ in outer}) > 1 and len(outer) == len(moves)
        are_sums = all(
            math.isclose(
                counts[moves[start, end]], arriving[end] if start == name else leaving[start]
            )
            for start, end in outer
        )
        if not is_passed and (is_alone or are_sums):
            found.update(rows)
    return found
