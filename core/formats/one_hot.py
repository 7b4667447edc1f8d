"""Tables with a column for each item, which says whether each row's basket holds it."""

import re
from dataclasses import replace

import numpy as np

from veilflow.core.arrays import offsets_of
from veilflow.core.formats.layouts import Layout, check_named, likely_header, rows_under
from veilflow.core.formats.long_tables import EVENTS, ORDERS
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import TITLE_ROWS, Header, quoted, sample_rows
from veilflow.core.formats.totals import TOTAL_ROW
from veilflow.core.sequences import Sequences

_YES = r"1([.,]0+)?|true|t|yes|y|x|wahr|vrai"
_NO = r"0([.,]0+)?|false|f|no|n|falsch|faux|\?|"
_FLAG = re.compile(f"{_YES}|{_NO}", re.IGNORECASE)
_ROW_NAMES = ("", "id", "index", *ORDERS.roles["case"], *EVENTS.roles["case"])

ONE_HOT = Layout(
    noun="a one-hot table",
    roles={"case": _ROW_NAMES, "weight": ("weight", "occurrences", "frequency", "freq", "count")},
    needed=(),
)


def recognise(source: Source, options: ReadOptions | None = None) -> bool:
    header = header_of(source, options)
    rows, items = rows_under(source, header), _item_positions(header)
    if len(rows) > 2 and (re.search(TOTAL_ROW, rows[-1][0]) or _is_note(rows[-1])):
        rows.pop()
    cells = {row[at].casefold() for row in rows for at in items}
    if len(items) < 2 or not any(cells) or not all(map(_FLAG.fullmatch, cells)):
        return False
    if source.has_header:
        return True
    # A few short baskets of items called 0, 1 and 2, or x and y, are no table.
    names = [header.headings[at] for at in items]
    has_words = any(cell[:1].isdigit() or len(cell) > 1 for cell in cells)
    is_plain = len(rows) > 3 or (has_words and not all(map(str.isdigit, names)))
    is_even = 10 * len(rows) >= 8 * len(sample_rows(source, header.delimiter)[TITLE_ROWS:])
    has_one_yes = len(cells & {"x", "y", "t"}) < 2
    return is_plain and is_even and has_one_yes and not all(map(_FLAG.fullmatch, names))


def header_of(source: Source, options: ReadOptions | None) -> Header:
    """A first column that holds other things than flags names the rows."""
    header = likely_header(source, options)
    if header.is_data:
        header = replace(header, headings=[str(at + 1) for at in range(len(header.headings))])
    header = ONE_HOT.placed(header, options)
    first = [row[0] for row in rows_under(source, header)]
    is_free = 0 in _item_positions(header) and not (options and "case" in options.columns)
    if is_free and len(set(first)) == len(first) and not all(map(_FLAG.fullmatch, first)):
        names = [0, *header.positions.get("case", [])]
        return replace(header, positions={**header.positions, "case": names})
    return header


def read(source: Source, options: ReadOptions) -> Parts:
    from veilflow.core.formats.table_arrays import read_grid

    header = header_of(source, options)
    check_named(source, header, options)
    items = {header.headings[at]: at for at in _item_positions(header)}
    if not items or len(items) < len(_item_positions(header)):
        raise source.error("each item needs a column with a heading of its own.", header.line)
    # Items are in quotation marks, so that none is taken for a role.
    positions = {**header.positions, **{f"“{item}” cell": [at] for item, at in items.items()}}
    grid = read_grid(source, replace(header, positions=positions))
    unwanted = {}
    if "case" in grid.columns:
        unwanted["total"] = grid.columns["case"].matches(TOTAL_ROW)
        # Where absence is spelled out, a row with nothing but a name is a note.
        cells = [grid.columns[f"“{item}” cell"] for item in items]
        if any(column.matches("(?i)^[0fn]").any() for column in cells):
            unwanted["total"] |= np.logical_and.reduce([column.matches("^$") for column in cells])
    else:
        last = [column.values[int(column.codes[-1])].as_py() for column in grid.columns.values()]
        unwanted["total"] = (grid.lines == grid.lines[-1]) & _is_note(last)
    rows = ~unwanted["total"]
    weights = grid.counts("weight", options.decimal, rows) if "weight" in grid.columns else None
    if weights is not None:
        unwanted |= {"no weight": np.isnan(weights), "zero": weights == 0}
    kept, account = grid.sift(unwanted)
    holders = []
    for item in items:
        column = grid.columns[f"“{item}” cell"]
        held = column.matches(f"(?i)^({_YES})$")
        odd = kept & ~held & ~column.matches(f"(?i)^({_NO})$")
        if (bad := odd & ~column.matches(r"^\d+([.,]\d+)?$")).any():
            cell = column.values[int(column.codes[bad.argmax()])].as_py()
            cause = f"{quoted(cell)} under {quoted(item)} is neither yes, no nor a quantity."
            raise source.error(cause, int(grid.lines[bad.argmax()]))
        holders.append(np.flatnonzero((held | odd)[kept]))
    baskets = np.concatenate(holders)
    names = tuple(item for item, held_by in zip(items, holders, strict=True) if len(held_by))
    symbols = np.repeat(np.arange(len(names), dtype=np.int32), [n for n in map(len, holders) if n])
    sequences = Sequences(
        symbols[baskets.argsort(kind="stable")],
        offsets_of(np.bincount(baskets, minlength=account.kept)),
        names,
        None if weights is None else weights[kept],
    )
    return Parts(sequences=sequences, accounts=[account])


def _is_note(cells: list[str]) -> bool:
    return sum(map(bool, cells)) == 1 and " " in max(cells)


def _item_positions(header: Header) -> list[int]:
    used = {at for positions in header.positions.values() for at in positions}
    return [at for at, name in enumerate(header.headings) if at not in used and name]
