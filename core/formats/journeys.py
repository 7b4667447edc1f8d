"""Tables with a whole path or basket in one cell, and perhaps how often it occurred."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from veilflow.core.formats.baskets import (
    ARROW,
    UNIT_SEPARATOR,
    find_separator,
    has_double_arrows,
    mark_arrows,
)
from veilflow.core.formats.column_options import NO_COLUMN
from veilflow.core.formats.item_lists import split_items, with_used_names
from veilflow.core.formats.layouts import Layout, column_name, unused_like
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import DELIMITERS, Header, heading_key
from veilflow.core.formats.totals import TOTAL_ROW
from veilflow.core.sequences import Sequences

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
_LIST_MARKS = re.compile(r"""^\[['"]?|['"], ?['"]|['"]?\]$""")


def _holds_lists(header: Header, rows: list[list[str]]) -> bool:
    at = header.positions["path"][0]
    key = heading_key(header.headings[at])
    if key in ("pagesequence", "journey", "variant") and "weight" in header.positions:
        return True
    # A column called path may hold single URLs, and those may hold commas.
    marks = f"{ARROW.pattern}|[,;|]" if key != "path" else ARROW.pattern
    return 5 * sum(re.search(marks, row[at]) is not None for row in rows) > len(rows)


JOURNEYS = Layout(
    noun="a table of journeys",
    roles={"path": (*_PATHS, *_LISTS), "weight": WEIGHTS},
    needed=(("path",),),
    fits=_holds_lists,
)


def read(source: Source, options: ReadOptions) -> Parts:
    from veilflow.core.formats.table_arrays import read_grid

    header = JOURNEYS.header(source, options)
    if "weight" not in header.positions and options.columns.get("weight") != NO_COLUMN:
        _check_unweighted(source, header)
    grid = read_grid(source, header)
    column = grid.columns["path"]
    paths = _split(column.values, options.separator)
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


def _split(cells: Any, separator: str) -> Sequences:
    from veilflow.core.formats.table_arrays import texts

    sample = [cell for cell in cells[:: 1 + len(cells) // 5000].to_pylist() if cell]
    if all(map(_PYTHON_LIST.fullmatch, sample)):
        # pandas saves a list of items as ['a', 'b'].
        marked = (_LIST_MARKS.sub(UNIT_SEPARATOR, cell) for cell in cells.to_pylist())
        return split_items(texts(marked), UNIT_SEPARATOR)
    if separator == "auto":
        # Names in a path often hold commas, and seldom arrows.
        has_arrows = 5 * sum(ARROW.search(cell) is not None for cell in sample) > len(sample)
        separator = "arrow" if has_arrows else find_separator("\n".join(sample))
        # A name with a space in it is likelier than a path of names that are plain words.
        if separator == "space" and re.search(r"[^\W\d] [^\W\d]", "\n".join(sample)):
            separator = "arrow"
    if separator != "arrow":
        return split_items(cells, DELIMITERS[separator])
    if has_double_arrows("\n".join(sample)):
        return split_items(cells, ">>")
    return split_items(texts(mark_arrows("\0".join(cells.to_pylist())).split("\0")), UNIT_SEPARATOR)
