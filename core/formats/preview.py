"""A file's first rows as its reader sees them. They are raw, so a preview is shown and not kept."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from veilflow.core.errors import ParameterError
from veilflow.core.formats import clickstream, one_hot
from veilflow.core.formats.column_options import COLUMNS
from veilflow.core.formats.layouts import likely_header
from veilflow.core.formats.lookalikes import has_clutter_name, is_empty, is_unknown_table
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.registry import LAYOUTS, MAPS, format_of
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Header, Row, sample_rows

PREVIEW_ROWS = 6


@dataclass(frozen=True, kw_only=True)
class Preview:
    """Without `headings`, each row is one cell that holds a whole line.

    `roles` gives the role of each column that has one, and `choices` the roles that can be given.
    """

    file: str
    format: str | None
    rows: Sequence[Row] = ()
    headings: Sequence[str] = ()
    roles: Mapping[int, str] = field(default_factory=dict)
    choices: Sequence[str] = ()


def preview(files: Sequence[Source], options: ReadOptions, about: str | None = None) -> Preview:
    """Of the file named `about`, or else of the first that holds data rather than a map."""
    named = [file for file in files if file.name == about]
    data = (file for file in files if not (has_clutter_name(file) or is_empty(file)))
    found = [(file, _format(file, options)) for file in named[:1] or [*islice(data, 20)] or files]
    file, name = min(found, key=lambda one: (one[1] is None, one[1] in MAPS, one[1] == "baskets"))
    if "\0" in file.sample:
        return Preview(file=file.name, format=name)
    if (header := _header(file, name, options)) is None:
        lines = ((n, [line]) for n, line in enumerate(file.sample.split("\n"), 1) if line.strip())
        return Preview(file=file.name, format=name, rows=[*islice(lines, PREVIEW_ROWS)])
    first = header.line + (not header.is_data)
    rows = [row for row in sample_rows(file, header.delimiter) if row[0] >= first]
    offered = LAYOUTS[name].roles if name in LAYOUTS else () if name else COLUMNS
    return Preview(
        file=file.name,
        format=name,
        rows=rows[:PREVIEW_ROWS],
        headings=header.headings,
        roles={at[0]: role for role, at in header.positions.items()},
        choices=[role for role in COLUMNS if role in offered],
    )


def _format(file: Source, options: ReadOptions) -> str | None:
    found = None
    with suppress(ParameterError):
        found = format_of(file, options)
    return found if options.format == "auto" or found in MAPS else options.format


def _header(file: Source, name: str | None, options: ReadOptions) -> Header | None:
    if name == "clickstream":
        return clickstream.header_of(file)
    if name == "one-hot":
        return one_hot.header_of(file, options)
    if name in LAYOUTS:
        layout = LAYOUTS[name]
        return layout.find(file, options) or layout.placed(likely_header(file, options), options)
    if name is None and is_unknown_table(file):
        header = likely_header(file, options)
        # The roles that are plain to see spare the user some choices.
        guesses = (layout.placed(header, options).positions for layout in LAYOUTS.values())
        likeliest = max(guesses, key=len)
        return replace(header, positions={r: at for r, at in likeliest.items() if r in COLUMNS})
    return None
