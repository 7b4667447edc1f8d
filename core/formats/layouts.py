"""Which column plays which role in a table of clicks or baskets: by its heading, or as told."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from veilflow.core.formats.column_options import NO_COLUMN
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import (
    DELIMITERS,
    Header,
    Roles,
    heading_key,
    possible_headers,
    quoted,
    repeats_header,
    sample_rows,
)
from veilflow.core.results import listing


@dataclass(frozen=True, kw_only=True)
class Layout:
    """`roles` lists each role's headings, the likeliest first. One role of each group in `needed`
    must have a column. `fits` says whether the first rows look the part.
    """

    noun: str
    roles: Roles
    needed: tuple[tuple[str, ...], ...]
    fits: Callable[[Header, list[list[str]]], bool] = lambda header, rows: True

    def recognise(self, source: Source) -> bool:
        header = self.find(source, None)
        if header is None or not (source.has_header or _heads_a_table(source, header)):
            return False
        return self.fits(header, rows_under(source, header))

    def find(self, source: Source, options: ReadOptions | None) -> Header | None:
        """The first header in which every needed role, and every given one, has a column."""
        given = _given(options)
        for header in _headers(source, options):
            header = self.placed(header, options)
            named = [(r,) for r, name in given.items() if name != NO_COLUMN and r in self.roles]
            if all(header.positions.keys() & set(group) for group in (*self.needed, *named)):
                return header
        return None

    def placed(self, header: Header, options: ReadOptions | None) -> Header:
        """The header with the columns that fit each role, the likeliest first."""
        keys = [heading_key(heading) for heading in header.headings]
        given = {role: name for role, name in _given(options).items() if role in self.roles}
        positions = {role: _named(header, name) for role, name in given.items()}
        taken = {at for found in positions.values() for at in found}
        free = {at: key for at, key in enumerate(keys) if at not in taken}
        for role, headings in self.roles.items():
            if role not in given:
                known = [at for at, key in free.items() if key in headings]
                positions[role] = sorted(known, key=lambda at: list(headings).index(keys[at]))
        return replace(header, positions={role: at for role, at in positions.items() if at})

    def header(self, source: Source, options: ReadOptions) -> Header:
        """As `find`, with one column for each role, or an error that says what is missing."""
        if (header := self.find(source, options)) is None:
            header = self.placed(likely_header(source, options), options)
            check_named(source, header, options)
            missing = [" or ".join(g) for g in self.needed if not header.positions.keys() & set(g)]
            role = (missing or [self.needed[0][0]])[0]
            raise source.error(
                f"none of the columns {columns_of(header)} is known as the {role} of {self.noun}. "
                f"Give it as {role.split()[0]}_column.",
                header.line,
            )
        is_by_number = any(
            name.isdecimal() and name not in header.headings for name in options.columns.values()
        )
        is_known = bool(self.placed(header, None).positions) or not all(header.headings)
        is_known |= any(name in header.headings for name in options.columns.values())
        if is_by_number and options.first_row == "auto" and not is_known:
            cause = "this row may be a header or data. Set the option first_row to header or data."
            raise source.error(cause, header.line)
        roles_at = Counter(at[0] for at in header.positions.values())
        if twice := [at for at, roles in roles_at.items() if roles > 1]:
            raise source.error(f"the column {column_name(header, twice[0])} is given two roles.")
        for role, (at, *others) in header.positions.items():
            if others:
                source.note(
                    f"the {role} was taken from the column {column_name(header, at)}, not from "
                    f"{column_name(header, others[0])}. The option {role}_column changes that."
                )
        return replace(header, positions={role: at[:1] for role, at in header.positions.items()})


def likely_header(source: Source, options: ReadOptions | None) -> Header:
    """The header of a table whose headings say nothing: the first row of the usual width."""

    def regularity(delimiter: str) -> tuple[float, int]:
        widths = Counter(len(cells) for _, cells in sample_rows(source, delimiter, 50))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        share = widths[width] / widths.total() if width > 1 else 0
        return round(share, 1) / (1 + (delimiter == " ")), width

    delimiter = max(DELIMITERS.values(), key=regularity)
    width = regularity(delimiter)[1]
    rows = sample_rows(source, delimiter, 50) or [(1, [""])]
    wide = [row for row in rows if len(row[1]) == width] or rows
    # Titles fill few of their cells. pandas leaves the heading of its row numbers blank.
    filled = [sum(map(bool, cells)) + (not cells[0]) for _, cells in wide]
    line, cells = next(row for row, n in zip(wide, filled, strict=True) if 2 * n > max(filled))
    if source.has_header:
        return Header(1, ",", (sample_rows(source, ",", 1) or rows)[0][1], {})
    if options and options.first_row == "data":
        return Header(line, delimiter, [""] * len(cells), {}, is_data=True)
    return Header(line, delimiter, cells, {})


def rows_under(source: Source, header: Header) -> list[list[str]]:
    """The first rows of data that are as wide as the header."""
    return [
        cells
        for line, cells in sample_rows(source, header.delimiter)
        if line >= header.line + (not header.is_data)
        and len(cells) == len(header.headings)
        and not repeats_header(cells, header.headings)
    ]


def unused_like(source: Source, header: Header, pattern: str) -> list[int]:
    """The columns with no role whose first cells, where they are filled, all match."""
    used = {at for positions in header.positions.values() for at in positions}
    rows = rows_under(source, header)[:-1] or rows_under(source, header)
    return [
        at
        for at, cells in enumerate(zip(*rows, strict=True))
        if at not in used and any(cells) and all(re.fullmatch(pattern, c) for c in cells if c)
    ]


def check_named(source: Source, header: Header, options: ReadOptions) -> None:
    for role, name in options.columns.items():
        if name != NO_COLUMN and not _named(header, name):
            raise source.error(
                f"{role}_column is {quoted(name)}, but the columns are {columns_of(header)}.",
                header.line,
            )


def column_name(header: Header, at: int) -> str:
    return quoted(header.headings[at]) if header.headings[at] else str(at + 1)


def columns_of(header: Header) -> str:
    return listing([column_name(header, at) for at in range(len(header.headings))], 12)


def _heads_a_table(source: Source, header: Header) -> bool:
    """A path through pages called cart and product is no header: those names come again."""
    used = [at for positions in header.positions.values() for at in positions]
    names, width = {header.headings[at] for at in used}, len(header.headings)
    rows = sample_rows(source, header.delimiter)
    below = [cells for line, cells in rows if line > header.line and cells != header.headings]
    if header.line > rows[0][0] and 2 * sum(len(cells) == width for cells in below) < len(below):
        return False
    return all(
        names.isdisjoint([cells[at] for at in used] if len(cells) == width else cells)
        for cells in below
    )


def _given(options: ReadOptions | None) -> Mapping[str, str]:
    return options.columns if options else {}


def _named(header: Header, name: str) -> list[int]:
    if name == NO_COLUMN:
        return []
    if name in header.headings:
        return [header.headings.index(name)]
    if name.isdecimal() and len(name) < 9:
        return [int(name) - 1] if 0 < int(name) <= len(header.headings) else []
    key = heading_key(name)
    return [at for at, heading in enumerate(header.headings) if key and heading_key(heading) == key]


def _headers(source: Source, options: ReadOptions | None) -> Iterator[Header]:
    """Rows that could be the header: those below narrower title rows only."""
    if source.has_header or (options and (options.columns or options.first_row == "data")):
        yield likely_header(source, options)
        if source.has_header or (options and options.first_row == "data"):
            return
    for delimiter, rows in possible_headers(source).items():
        widest = 0
        for line, cells, _ in rows:
            # pandas leaves the heading of its row numbers blank.
            width = sum(map(bool, cells)) + (not cells[0])
            if width > max(widest, 1) and (delimiter != " " or width <= 4):
                yield Header(line, delimiter, cells, {})
            # A title may hold a stray comma, so a row of two does not rule out another.
            widest = max(widest, width - (width == 2))
