"""SPMF sequence files: `1 -1 2 -1 -2`, where -1 ends a step and -2 the sequence."""

import re

import numpy as np

from veilflow.core.dataset import LineAccount
from veilflow.core.formats.item_lists import only_names, split_items
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted
from veilflow.core.results import counted
from veilflow.core.sequences import Sequences

_REMARKS = ("#", "%", "@")
# The ends of steps and sequences, and time stamps such as <3>.
_MARK = re.compile(r"-1|-2|<\d+>")
_ANNOTATION = re.compile(r"^#|^SUtility:|^\d+[\[:]")
_ITEM_NAME = re.compile(r"^@ITEM=([^=\n]*)=(.*)", re.MULTILINE)


def recognise(source: Source) -> bool:
    """True if lines end in -2, or if -1 stands between all items, as some copies have no -2."""
    if source.sample.startswith(("@CONVERTED_FROM", "@ITEM=")):
        return True
    rows = [line.split() for line in source.sample_lines if not line.startswith(_REMARKS)]
    closed = sum(row[-1] == "-2" and "-1" in row for row in rows)
    between = [token for row in rows for token in row[1::2]]
    marks = between.count("-1") + between.count("-2")
    return 2 * closed > len(rows) or ("-1" in between and marks > 0.9 * len(between))


def read(source: Source, options: ReadOptions) -> Parts:
    from veilflow.core.columns import matching, take
    from veilflow.core.formats.table_arrays import lines_of

    text = source.text()
    lines = lines_of(text)
    rows = np.flatnonzero(~matching(lines, r"^\s*([#%@]|$)"))
    tokens = split_items(take(lines, rows), " ")
    if odd := [at for at, name in enumerate(tokens.names) if _ANNOTATION.search(name)]:
        row = np.searchsorted(tokens.offsets, (tokens.symbols == odd[0]).argmax(), "right") - 1
        cause = f"{quoted(tokens.names[odd[0]])} is no item. Utilities and supports are not read."
        raise source.error(cause, int(rows[row]) + 1)
    is_item = np.array([not _MARK.fullmatch(name) for name in tokens.names], np.bool_)
    # SPMF's basket files have the same remarks and names, and no marks.
    if "-1" in tokens.names:
        tokens = _ended_at_marks(tokens)
        follows_item = np.append(False, is_item[tokens.symbols[:-1]])
        follows_item[tokens.offsets[:-1]] = False
        if joined := np.count_nonzero(follows_item & is_item[tokens.symbols]):
            source.note(
                "some steps hold several items, which are read in the order written "
                f"({counted(int(joined), 'item')} after a step's first). Rules do not depend on "
                "that order, but routes do."
            )
    sequences = only_names(tokens, is_item)
    names = {key: name.strip() for key, name in _ITEM_NAME.findall(text if "@" in text else "")}
    spelled = [names.get(name) or name for name in sequences.names]
    codes = {name: code for code, name in enumerate(dict.fromkeys(spelled))}
    symbols = np.array([codes[name] for name in spelled], np.int32)[sequences.symbols]
    return Parts(
        sequences=Sequences(symbols, sequences.offsets, tuple(codes)),
        accounts=[LineAccount(len(rows))],
    )


def _ended_at_marks(tokens: Sequences) -> Sequences:
    """A -2 ends its sequence, even within a line."""
    if "-2" not in tokens.names:
        return tokens
    is_end = np.append(True, tokens.symbols == tokens.names.index("-2"))
    is_end[tokens.offsets] = True
    return Sequences(tokens.symbols, np.flatnonzero(is_end), tokens.names)
