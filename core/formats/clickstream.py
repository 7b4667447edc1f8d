"""Wikipedia's clickstream: referrer, article, type and count. `other-*` referrers are entries."""

import re
from collections.abc import Sequence

import numpy as np

from veilflow.core.arrays import sum_by
from veilflow.core.formats.layouts import likely_header, rows_under
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, find_header
from veilflow.core.routes.counters import OUTSIDE, Counters

_ROLES = {
    "from": ("prev", "prevtitle"),
    "to": ("curr", "currtitle"),
    "type": ("type",),
    "count": ("n",),
}
_TYPES = {"link", "external", "other", "redlink"}
_TABBED_ROW = re.compile(rf"[^\t]+\t[^\t]+\t({'|'.join(_TYPES)})\t\d+\s*")


def recognise(source: Source) -> bool:
    return header_of(source) is not None


def header_of(source: Source) -> Header | None:
    """In the dumps a quotation mark is part of a title, as in `"Heroes"_(album)`."""
    if header := find_header(source, _ROLES, _ROLES):
        used = {role: at for role, at in header.positions.items() if role != "type"}
        has_quotes = header.delimiter != "\t" or '"\t"' in source.sample_lines[0]
        return Header(header.line, header.delimiter, header.headings, used, has_quotes=has_quotes)
    guess = likely_header(source, None)
    positions = {"from": [0], "to": [1], "count": [3]}
    lines = source.sample_lines[:200]
    is_dump = 2 * sum(_TABBED_ROW.fullmatch(line) is not None for line in lines) > len(lines)
    if is_dump:
        first = next(
            n for n, line in enumerate(source.sample.split("\n"), 1) if _TABBED_ROW.fullmatch(line)
        )
        return Header(first, "\t", [""] * 4, positions, is_data=True, has_quotes=False)
    header = Header(
        guess.line, guess.delimiter, [""] * len(guess.headings), positions, is_data=True
    )
    rows = rows_under(source, header)
    fitting = sum(len(row) >= 4 and row[2] in _TYPES and row[3][:1].isdigit() for row in rows)
    return header if fitting > 0.9 * len(rows) else None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    from veilflow.core.formats.table_arrays import read_grid
    from veilflow.core.weblog.columns import Column

    entries, starts, ends, counts, accounts = [], [], [], [], []
    for source in sources:
        if (header := header_of(source)) is None:
            raise source.error("a clickstream has the four columns prev, curr, type and n.")
        grid = read_grid(source, header)
        blank = grid.blank("from") | grid.blank("to")
        count = grid.counts("count", options.decimal, ~blank)
        kept, account = grid.sift({"no item": blank, "no weight": np.isnan(count)})
        is_entry = grid.columns["from"].matches("^other-[a-z]+$")
        entries.append(is_entry[kept])
        starts.append(grid.columns["from"][kept & ~is_entry])
        ends.append(grid.columns["to"][kept])
        counts.append(count[kept])
        accounts.append(account)
    pages, is_entry = Column.joined([*ends, *starts]), np.concatenate(entries)
    names = tuple(pages.values.to_pylist())
    start = np.full(len(is_entry), OUTSIDE)
    start[~is_entry] = pages.codes[len(is_entry) :]
    moves, move = np.unique(start * len(names) + pages.codes[: len(start)], return_inverse=True)
    start, end = np.divmod(moves, len(names))
    reached, symbol = np.unique(end, return_inverse=True)
    counters = Counters(
        states=names,
        symbols=tuple(names[page] for page in reached.tolist()),
        source=start,
        target=end,
        symbol=symbol,
        count=sum_by(move, np.concatenate(counts), len(moves)),
    )
    return Parts(counters=counters, accounts=accounts)
