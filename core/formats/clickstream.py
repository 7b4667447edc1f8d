"""Wikipedia's clickstream: referrer, article, type and count. `other-*` referrers are entries."""

import re
from collections.abc import Sequence

import numpy as np

from veilflow.core.formats.layouts import likely_header, rows_under
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, find_header

_ROLES = {
    "from": ("prev", "prevtitle"),
    "to": ("curr", "currtitle"),
    "type": ("type",),
    "count": ("n",),
}
_OUTSIDE = "^other-[a-z]+$"
_TYPES = {"link", "external", "other", "redlink"}
_TABBED_ROW = re.compile(rf"[^\t]+\t[^\t]+\t({'|'.join(_TYPES)})\t.*")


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
        numbered = enumerate(source.sample.split("\n"), 1)
        first = next(number for number, line in numbered if line.strip().count("\t") >= 2)
        return Header(first, "\t", [""] * 4, positions, is_data=True, has_quotes=False)
    header = Header(
        guess.line, guess.delimiter, [""] * len(guess.headings), positions, is_data=True
    )
    rows = rows_under(source, header)
    fitting = sum(len(row) >= 4 and row[2] in _TYPES and row[3][:1].isdigit() for row in rows)
    return header if fitting > 0.9 * len(rows) else None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    import pyarrow.compute as pc

    from veilflow.core.formats.counter_arrays import page_counters
    from veilflow.core.formats.table_arrays import read_grid

    starts, ends, counts, accounts = [], [], [], []
    for source in sources:
        if (header := header_of(source)) is None:
            raise source.error("a clickstream has the four columns prev, curr, type and n.")
        grid = read_grid(source, header)
        blank = grid.blank("from") | grid.blank("to")
        count = grid.counts("count", options.decimal, ~blank)
        kept, account = grid.sift({"no item": blank, "no weight": np.isnan(count)})
        referrers = grid.columns["from"][kept]
        starts.append(referrers.map(lambda names: pc.replace_substring_regex(names, _OUTSIDE, "")))
        ends.append(grid.columns["to"][kept])
        counts.append(count[kept])
        accounts.append(account)
    return Parts(counters=page_counters(starts, ends, np.concatenate(counts)), accounts=accounts)
