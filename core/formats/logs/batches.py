"""One log file to batches of page views. This is the job that a worker does for each file."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from veilflow.core import partitions
from veilflow.core.arrays import Ints
from veilflow.core.formats.logs.fields import date_order_in, requests_in
from veilflow.core.formats.logs.layouts import Layout
from veilflow.core.formats.logs.lines import TOO_LONG, Cut
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.sources import Source
from veilflow.core.weblog.parameters import REASONS
from veilflow.core.weblog.views import Fates, Views, filtered

# The most lines of a batch, however few of them are page views.
_MOST_LINES = 10**7
_NO_RECORD = 255


@dataclass(frozen=True, eq=False, kw_only=True)
class Ledger:
    """What became of a batch's `lines`. `counts` is by fate, and `span` the times of its views.

    `rejects` are the first unreadable lines, each as its place in the file and its fate.
    """

    lines: int
    counts: Ints
    span: tuple[int, ...]
    rejects: list[tuple[int, int]]
    fates: Fates | None


def batches_in(
    opened: Callable[[], Source],
    layout: Layout,
    options: ReadOptions,
    codes: Mapping[str, int],
    most_rejects: int,
    keeps_fates: bool,
) -> Iterator[tuple[Views, Ledger]]:
    """`codes` holds the fate for each fault. A view's `line` is its place in this file."""
    source, date_order = opened(), options.date_order
    blocks: list[tuple[Views, Fates]] = []
    first = line = size = 0
    for cut in layout.cuts(source.line_blocks()):
        if date_order == "auto":
            date_order = date_order_in(cut, source, 1 + line)
        views, fates = _block(cut, line, layout.name, date_order, options, codes)
        if blocks and (size + views.nbytes > partitions.PART_BYTES or line - first > _MOST_LINES):
            yield _batch(blocks, first, most_rejects, keeps_fates)
            first, size = line, 0
        blocks.append((views, fates))
        line, size = line + len(fates), size + views.nbytes
    if blocks:
        yield _batch(blocks, first, most_rejects, keeps_fates)


def _block(
    cut: Cut, line: int, name: str, date_order: str, options: ReadOptions, codes: Mapping[str, int]
) -> tuple[Views, Fates]:
    requests, faults = requests_in(cut, name, date_order)
    rows, fates = cut.lines.rows, np.full(cut.lines.count, _NO_RECORD, dtype=np.uint8)
    fates[cut.lines.too_long] = codes[TOO_LONG]
    for fault, faulty in faults.items():
        fates[rows[faulty]] = codes[fault]
    rows = rows[fates[rows] == _NO_RECORD]
    views, fates[rows] = filtered(requests, rows + line, options)
    return views, fates


def _batch(
    blocks: list[tuple[Views, Fates]], first: int, most_rejects: int, keeps_fates: bool
) -> tuple[Views, Ledger]:
    """It empties the list, to free the blocks."""
    views = Views.joined([views for views, _ in blocks])
    fates = np.concatenate([fates for _, fates in blocks])
    blocks.clear()
    counts = np.bincount(fates[fates != _NO_RECORD], minlength=_NO_RECORD)
    fates[fates == _NO_RECORD] = 0
    times, rejects = views.time[views.is_view], np.flatnonzero(fates > len(REASONS))[:most_rejects]
    return views, Ledger(
        lines=len(fates),
        counts=counts,
        span=(int(times.min()), int(times.max())) if len(times) else (),
        rejects=list(zip((rejects + first).tolist(), fates[rejects].tolist(), strict=True)),
        fates=fates if keeps_fates else None,
    )
