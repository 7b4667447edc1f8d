"""Which layout a log has. Arrow is imported only once a file is known to be a log."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from veilflow.core.formats.logs.json_fields import json_fields
from veilflow.core.formats.logs.roles import lacking, roles_of
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import TITLE_ROWS, rough_cells

if TYPE_CHECKING:
    from veilflow.core.formats.logs.lines import Cut

_COMMON = re.compile(
    r'(\S+ +){2}\S.*\[\d\d?/\w+/\d{4}:[^]]+\] +"|(\S+ +){3,4}\[\d{4}-\d\d-\d\d[T ][^]]+\] +"'
    r'| *\S+ \[\d\d(:\d\d){3}\] "'
)
_CLIENT = r"\[?(?P<address>[^ \]]+)\]?:\d+"
AWS = (
    rf"^ *(?:[a-z0-9]+ )?(?P<time>\d{{4}}-[\d-]+T[\d:.]+Z) [^ ]+ {_CLIENT} (?:[^ ]+ ){{4}}"
    r'(?P<status>[^ ]+) [^ ]+ [^ ]+ [^ ]+ "(?P<request>[^"]*)"(?: "(?P<agent>[^"]*))?'
)
HAPROXY = (
    rf"(?:^| ){_CLIENT} \[(?P<time>[^ \]]+)\] [^ ]+ [^ ]+ [-+\d/]+ (?P<status>[-\d]+) [^ ]+ "
    r"(?P<cookie>[^ ]+) [^ ]+ [^ ]+ [-+\d/]+ [\d/]+ "
    r'(?:\{(?P<headers>[^}]*)\} )?(?:\{[^}]*\} )?"(?P<request>[^"]*)'
)


@dataclass(frozen=True)
class Layout:
    """`cuts` turns a file's blocks of lines into fields."""

    name: str
    cuts: Callable[[Iterator[bytes]], Iterator[Cut]]


def recognise(source: Source) -> bool:
    return _known(source, referrers=False) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    return Parts(logs=tuple(sources))


def layout_of(source: Source, options: ReadOptions) -> Layout:
    """The user's own layout if it fits, else the one that is recognised, else the likeliest."""
    referrers = options.paths == "complete"
    known = _known(source, referrers=referrers) or _table(source, is_log=True)
    if not options.log_format:
        return known or _common(referrers)
    from veilflow.core.formats.logs.format_strings import own_layout

    own = own_layout(options.log_format)
    if known is None or any(cut.fits.any() for cut in own.cuts(iter([_sample(source)]))):
        return own
    source.note(f"log_format does not fit it, so it was read as {known.name}.")
    return known


def _sample(source: Source) -> bytes:
    return source.sample.encode() + b"\n"


def _known(source: Source, *, referrers: bool) -> Layout | None:
    """One early request is enough: a log may well start with stray lines."""
    lines = source.sample_lines[:200]
    starts = [line[:1000] for line in lines]
    for line in starts:
        if line.startswith("#Fields:") and not lacking(roles_of(line.split()[1:])):
            from veilflow.core.formats.logs.delimited import w3c_cuts

            return Layout("W3C", w3c_cuts)
    if any(_is_request(json_fields(line)) for line in lines if "{" in line):
        from veilflow.core.formats.logs.json_lines import json_cuts

        return Layout("JSON lines", json_cuts)
    if table := _table(source, is_log=False):
        return table
    quoting = [line for line in starts if ' "' in line]
    for name, pattern in {"AWS load balancer": AWS, "HAProxy": HAPROXY}.items():
        if any(re.search(pattern, line + '"') for line in quoting):
            from veilflow.core.formats.logs.patterns import pattern_cuts

            return Layout(name, partial(pattern_cuts, pattern=pattern))
    return _common(referrers) if any(_COMMON.match(line.lstrip()) for line in quoting) else None


def _common(referrers: bool) -> Layout:
    from veilflow.core.formats.logs.common import common_cuts

    return Layout("common or combined", partial(common_cuts, referrers=referrers))


def _is_request(roles: Mapping[str, object]) -> bool:
    """Events have a time, a page and a session too, but nothing that only a server knows."""
    return not lacking(roles) and bool(roles.keys() & {"address", "forwarded", "method"})


def _table(source: Source, *, is_log: bool) -> Layout | None:
    for number, line in enumerate(source.sample.split("\n", TITLE_ROWS + 1)[: TITLE_ROWS + 1]):
        for delimiter in "\t;,|":
            if line.count(delimiter) < 2 or "\0" in line:
                continue
            headings = rough_cells(line[:10_000], delimiter)
            # Items such as /time and /page are no headings.
            roles = roles_of("" if heading.startswith("/") else heading for heading in headings)
            if not lacking(roles) if is_log else _is_request(roles):
                from veilflow.core.formats.logs.delimited import table_cuts

                cuts = partial(table_cuts, header=number, headings=headings, delimiter=delimiter)
                return Layout("table of requests", cuts)
    return None
