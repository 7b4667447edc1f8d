"""Tables with a whole path or basket in one cell, and perhaps how often it occurred."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.formats.baskets import ARROW, UNIT_SEPARATOR, find_separator, mark_arrows
from veilflow.core.formats.column_options import NO_COLUMN
from veilflow.core.formats.item_lists import split_items, with_used_names
from veilflow.core.formats.layouts import Layout, column_name, unused_like
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import DELIMITERS, TOTAL_ROW, Header, heading_key

WEIGHTS = (
    "occurrences", "weight", "frequency", "freq", "count", "n", "sessions", "journeys", "trips",
    "visits",
)  # fmt: skip
_LISTS = (
    "items", "products", "basket", "itemlist", "pages", "activities", "steps",
)  # fmt: skip
_PATHS = (
    "pagesequence", "sequence", "journey", "path", "paths", "route", "variant", "trace",
)  # fmt: skip
# Numbers that name or measure a row, and cannot be its weight.
_NO_WEIGHT = re.compile(r"|tid|index|row|rank|transaction|order|.*(id|no|nr|number|length)")
_PYTHON_LIST = re.compile(r"""\[(['"].*['"])?\]""")


def _holds_lists(header: Header, rows: list[list[str]]) -> bool:
    at = header.positions["path"][0]
    key = heading_key(header.headings[at])
    if key not in (*_LISTS, *_PATHS):
        return True
    marks = f"{ARROW.pattern}|[,;|]" if key != "path" else ARROW.pattern
    return 5 * sum(re.search(marks, row[at]) is not None for row in rows) > len(rows)


JOURNEYS = Layout(
    noun="a table of journeys",
    roles={"path": (*_PATHS, *_LISTS), "weight": WEIGHTS},
    needed=(("path",),),
    fits=_holds_lists,
)


def read(source: Source, options: ReadOptions) -> Parts:
    from veilflow.core.formats.table_arrays import read_grid, texts

    header = JOURNEYS.header(source, options)
    if "weight" not in header.positions and options.columns.get("weight") != NO_COLUMN:
        _check_unweighted(source, header)
    grid = read_grid(source, header)
    column = grid.columns["path"]
    cells = _without_brackets(column.values.to_pylist())
    separator = options.separator
    if separator == "auto":
        separator = _separator(cells[:: 1 + len(cells) // 5000])
    if separator == "arrow":
        cells = mark_arrows("\0".join(cells)).split("\0")
    paths = split_items(texts(cells), DELIMITERS.get(separator, UNIT_SEPARATOR))
    is_last = np.arange(len(grid.lines)) == len(grid.lines) - 1
    unwanted = {
        "no item": (paths.lengths == 0)[column.codes],
        "total": is_last & column.matches(TOTAL_ROW),
    }
    weights = None
    if "weight" in grid.columns:
        weights = grid.counts("weight", options.decimal, ~unwanted["no item"])
        unwanted |= {"no weight": np.isnan(weights), "zero": weights == 0}
    kept, account = grid.sift(unwanted)
    paths = with_used_names(paths.take(column.codes[kept]))
    paths = replace(paths, weights=None if weights is None else weights[kept])
    return Parts(sequences=paths, accounts=[account])


def _check_unweighted(source: Source, header: Header) -> None:
    for at in unused_like(source, header, r"\d[\d.,]*"):
        if header.is_data or not _NO_WEIGHT.fullmatch(heading_key(header.headings[at])):
            raise source.error(
                f"the column {column_name(header, at)} may say how often each path occurred. Give "
                "it as weight_column, or set that to none to count each row once.",
                header.line,
            )


def _without_brackets(cells: Sequence[str]) -> list[str]:
    """pandas saves a list of items as `['a', 'b']`."""
    if not all(_PYTHON_LIST.fullmatch(cell) for cell in cells if cell):
        return list(cells)
    return [re.sub(r"""['"], ?['"]""", ">>", cell[2:-2]) for cell in cells]


def _separator(cells: Sequence[str]) -> str:
    """Names in a path often hold commas, and seldom arrows."""
    has_arrows = 5 * sum(ARROW.search(cell) is not None for cell in cells) > len(cells)
    return "arrow" if has_arrows else find_separator("\n".join(cells))
