"""JSON lines, as Caddy, CloudFront, nginx and Traefik write.

Keys and types vary and any line may be broken, but a log has few shapes: lines that are equal once
their strings are emptied and their digits levelled. One line of each shape is decoded, which shows
where the fields of all the others stand. A line of an unusual shape is decoded by itself.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Ints, ranges
from veilflow.core.columns import Column, array_of, each, matching
from veilflow.core.formats.logs.escapes import undo_cloudfront
from veilflow.core.formats.logs.json_fields import json_fields
from veilflow.core.formats.logs.json_shapes import Places, places_in
from veilflow.core.formats.logs.lines import Cut, Lines, lines_of, shapes_of, unescaped

_BAD_ESCAPE = r"\\([^/bfnrtu]|u[[:xdigit:]]{0,3}[^[:xdigit:]])"
_MOST_SHAPES = 20_000


def json_cuts(blocks: Iterator[bytes]) -> Iterator[Cut]:
    known: dict[bytes, Places] = {}
    for block in blocks:
        if len(known) > _MOST_SHAPES:
            known.clear()
        lines = lines_of(_plain(block))
        fits, fields = _by_shape(lines, known)
        if not fits.all():
            texts = lines.between(lines.starts[~fits], lines.ends[~fits]).to_pylist()
            records = [json_fields(text.decode()) for text in texts]
            place = np.maximum(np.cumsum(~fits) - 1, 0)
            for role in set().union(*records):
                cells = Column.of(array_of([_encoded(one.get(role, "")) for one in records]))
                shaped = fields.get(role, Column.filled(len(lines)))
                fields[role] = shaped.where(fits, Column(cells.codes[place], cells.values))
            fits[~fits] = list(map(bool, records))
        if b'"x-edge-location"' in block:
            undo_cloudfront(fields)
        yield Cut(lines, fields, fits)


def _plain(block: bytes) -> bytes:
    r"""Valid UTF-8 in which each quotation mark ends a string. nginx writes \xNN by default."""
    if not block.isascii():
        block = block.decode(errors="backslashreplace").encode()
    return unescaped(block, quote=rb"\u0022")


def _by_shape(lines: Lines, known: dict[bytes, Places]) -> tuple[Bools, dict[str, Column]]:
    """Which lines have a usual shape, and their fields."""
    if not len(lines):
        return np.zeros(0, dtype=np.bool_), {}
    opens, closes = _string_values(lines)
    # A line's anchors are its start and the end of each string, and its shape is what follows them.
    first = np.searchsorted(opens, lines.starts)
    anchors = np.insert(closes, first, lines.starts)
    stops = np.insert(opens, np.append(first[1:], len(opens)), lines.ends)
    first += np.arange(len(lines))
    shape = shapes_of(lines.between(anchors, stops), np.append(first, len(anchors)))
    example = np.empty(len(shape.values), dtype=np.int64)
    example[shape.codes] = np.arange(len(lines))
    places = []
    for form, row in zip(shape.values.to_pylist(), example.tolist(), strict=True):
        if form not in known:
            known[form] = places_in(lines.block[lines.starts[row] : lines.ends[row]])
        places.append(known[form])
    fits = np.array(list(map(bool, places)))[shape.codes]
    if has_escapes := b"\\" in lines.block:
        fits &= ~matching(lines.between(lines.starts, lines.ends), _BAD_ESCAPE)
    fields = {}
    for role in set().union(*places):
        spans = np.array([one.get(role, (0, 0, 0, 0)) for one in places])[shape.codes].T * fits
        start, end = anchors[first + spans[0]] + spans[1], anchors[first + spans[2]] + spans[3]
        fields[role] = lines.cut(start, end).map(_decoded) if has_escapes else lines.cut(start, end)
    return fits, fields


def _string_values(lines: Lines) -> tuple[Ints, Ints]:
    """Where the text of each string starts and ends, but for keys and in broken lines."""
    marks = np.flatnonzero(lines.data == ord('"'))
    first, last = np.searchsorted(marks, lines.starts), np.searchsorted(marks, lines.ends)
    counts = (last - first) * ((last - first) % 2 == 0)
    if counts.sum() < len(marks):
        marks = marks[ranges(first, counts)]
    is_value = lines.data[marks[1::2] + 1] != ord(":")
    return marks[::2][is_value] + 1, marks[1::2][is_value]


def _decoded(cells: Any) -> Any:
    escaped = pc.match_substring(cells, "\\")
    texts = each(cells.filter(escaped), lambda c: _encoded(json.loads(b'"%s"' % c, strict=False)))
    return pc.replace_with_mask(cells, escaped, texts)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
