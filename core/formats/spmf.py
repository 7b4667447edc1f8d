"""SPMF sequence files: `1 -1 2 -1 -2`, where -1 ends a step and -2 the sequence."""

from collections.abc import Iterator, Sequence
from itertools import chain

from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.sequences import Sequences

_REMARKS = ("#", "%", "@")


def recognise(source: Source) -> bool:
    """True if lines end in -2, or if -1 stands between all items, as some copies have no -2."""
    if source.sample.startswith(("@CONVERTED_FROM", "@ITEM=")):
        return True
    rows = [line.split() for line in source.sample_lines if not line.startswith(_REMARKS)]
    closed = sum(row[-1] == "-2" and "-1" in row for row in rows)
    between = [token for row in rows for token in row[1::2]]
    marks = between.count("-1") + between.count("-2")
    return 2 * closed > len(rows) or ("-1" in between and marks > 0.9 * len(between))


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    return Parts(sequences=Sequences.from_lists(chain.from_iterable(map(_rows, sources))))


def _rows(source: Source) -> Iterator[list[str]]:
    text = source.text()
    lines = text.split("\n")
    named = (line.rstrip().split("=", 2) for line in lines if line.startswith("@ITEM="))
    names = {fields[1]: fields[-1] for fields in named}
    # SPMF's basket files have the same remarks and names, and no marks.
    has_steps = " -1" in text or "\t-1" in text
    for number, line in enumerate(lines, 1):
        items = line.split()
        if not items or line.startswith(_REMARKS):
            continue
        if items[-1] == "-2":
            items.pop()
        if has_steps:
            items, marks = items[::2], items[1::2]
            if marks.count("-1") != len(marks) or "-1" in items or "-2" in items:
                raise source.error(
                    "each step must be one item followed by -1. Steps of several items, and time "
                    "stamps, are not read.",
                    number,
                )
        yield [names.get(item, item) for item in items] if names else items
