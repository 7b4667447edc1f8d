"""The public list of items that a release may be given as its columns."""

import re
from contextlib import ExitStack

from veilflow.core.formats.containers import only_file
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import without_comments


def read_item_list(source: Source) -> tuple[str, ...]:
    """One name a line. A spreadsheet quotes a name that holds a comma, and pads short rows."""
    with ExitStack() as stack:
        file = only_file(source, stack)
        if "\0" in file.sample:
            raise source.error("an item list is text, with one name a line.")
        text = without_comments(file.text())
    lines = (line.rstrip(",; \t").strip() for line in text.split("\n"))
    names = (
        line[1:-1].replace('""', '"').strip() if re.fullmatch('".*"', line) else line
        for line in lines
    )
    if listed := tuple(dict.fromkeys(filter(None, names))):
        return listed
    raise source.error("the item list is empty.")
