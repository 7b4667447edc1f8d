"""Files with one path or basket a line."""

import re

import numpy as np

from veilflow.core.dataset import LineAccount
from veilflow.core.formats.item_lists import split_items, with_used_names
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import (
    ARRAY_WISE_FROM,
    DELIMITERS,
    heading_key,
    rows_of,
    without_comments,
)
from veilflow.core.sequences import Sequences

ARROW = re.compile(r"-{1,3}>|=>|>+|→")
_QUOTED = re.compile(r'"[^"\n]*"')
_QUOTED_PATH = re.compile(r'^"(?=[^"\n]*[>→])([^"\n]*)"$', re.MULTILINE)
_TAG = re.compile(r"<[^<>\n]*>")
# Stands in for arrows, as the CSV reader takes a delimiter of one character.
UNIT_SEPARATOR = "\x1f"
_TITLE = re.compile(r"\n*+((?:[^\n,;\t>|]++[,;\t]*+\n){1,3})[,;\t]*+\n")
_RARE = 0.2
_LIST_HEADINGS = {"items", "basket", "baskets", "path", "paths", "sequence", "journey", "route"}
_NUMBERED_HEADING = re.compile(r"(item|product|step|page|stop|col|column|v|x)\d+")


def read(source: Source, options: ReadOptions) -> Parts:
    text, delimiter = _marked(source, options.separator)
    sequences = _sequences(source, text, delimiter)
    if not len(sequences):
        raise source.error("there is no path or basket in it.")
    has_header = source.has_header or options.first_row == "header"
    if options.first_row == "auto" and _is_header(sequences.to_lists(1)[0], text):
        source.note("the first row was taken as a header.")
        has_header = True
    if has_header:
        sequences = with_used_names(sequences.take(np.arange(1, len(sequences))))
    return Parts(sequences=sequences, accounts=[LineAccount(len(sequences))])


def find_separator(text: str) -> str:
    """The name of the separator: the mark that is on most lines, or failing any, the space.

    Where marks tie, the one that is rarer within names wins.
    """
    if not re.search(r"[^\d\s]", text):
        return "space"
    text = _QUOTED.sub("x", _QUOTED_PATH.sub(r"\1", text))
    lines = [line for line in text.split("\n") if line.strip()]
    lines = [line.strip(" ").rstrip("\t") for line in lines]
    found = {name: sum(mark in line for line in lines) for name, mark in DELIMITERS.items()}
    found["arrow"] = sum(ARROW.search(_TAG.sub("", line)) is not None for line in lines)
    best = max(("tab", "arrow", "semicolon", "comma", "bar"), key=found.__getitem__)
    if not found[best]:
        return "space"
    if found[best] < _RARE * found["space"]:
        # Either a few names hold the mark, or most baskets hold one name with a space in it.
        split = ARROW.split if best == "arrow" else lambda line: line.split(DELIMITERS[best])
        by_mark = {item.strip() for line in lines for item in split(line)}
        if len({item for line in lines for item in line.split()}) < len(by_mark):
            return "space"
    return best


def _marked(source: Source, separator: str) -> tuple[str, str]:
    """The text of the baskets, and the one character that stands between their items."""
    whole = source.text()
    if (text := without_comments(whole)) != whole:
        source.note("comment lines were left out.")
    text = _without_title(source, text)
    if separator == "auto":
        separator = find_separator(_spread(text))
        if separator == "space" and re.search(r"\b[^\W\d_]{3,} [^\W\d_]{3,}\b", source.sample):
            source.note("read as items separated by spaces. The option separator changes that.")
    if separator == "arrow":
        text = mark_arrows(text)
    elif separator == "space":
        text = text.replace("\t", " ")
    return text, DELIMITERS.get(separator, UNIT_SEPARATOR)


def _sequences(source: Source, text: str, delimiter: str) -> Sequences:
    if '"' not in text and len(text) >= ARRAY_WISE_FROM:
        from veilflow.core.formats.table_arrays import lines_of

        every = split_items(lines_of(text), delimiter)
        filled = every.offsets[np.append(True, every.lengths > 0)]
        return Sequences(every.symbols, filled, every.names)
    if '"' not in text and delimiter == " ":
        return Sequences.from_lists(filter(None, map(str.split, text.split("\n"))))
    rows = rows_of(source, text, delimiter)
    return Sequences.from_lists(list(filter(None, cells)) for _, cells in rows)


def _without_title(source: Source, text: str) -> str:
    """Blank out lines of prose that the file's only blank line sets apart from the rest."""
    title = _TITLE.match(text)
    if not title or " " not in title[1].partition("\n")[0].strip():
        return text
    rest = text[title.end() :]
    words = re.findall(r"[^\W\d_]+", title[1].partition("\n")[0])
    if not words or not rest.strip() or "\n\n" in rest.strip():
        return text
    if any(re.search(rf"\b{word}\b", rest) for word in words[:10]):
        return text
    source.note("the text above the first blank line was taken as a title.")
    return "\n" * title[0].count("\n") + rest


def _spread(text: str) -> str:
    """Some 5,000 lines from all over the text, as a sorted file may start with single items."""
    lines = text.split("\n")
    return "\n".join(lines[:: 1 + len(lines) // 5000] + lines[-100:] * (len(lines) > 5000))


def mark_arrows(text: str) -> str:
    """Replace the arrows. A spreadsheet may have quoted a whole path, or single names."""
    text = _QUOTED_PATH.sub(r"\1", text) if '"' in text else text
    arrow = ">>" if has_double_arrows(text) else ARROW.pattern
    if '"' not in text and "<" not in text:
        for mark in (">>",) if arrow == ">>" else ("--->", "-->", "->", "=>", ">", "→"):
            text = text.replace(mark, UNIT_SEPARATOR) if mark[0] in text else text
        return text
    keep = f"({_QUOTED.pattern}|{_TAG.pattern})"
    return re.sub(f"{keep}|{arrow}", lambda match: match[1] or UNIT_SEPARATOR, text)


def has_double_arrows(text: str) -> bool:
    """Where paths are joined by >>, a lone > or a closing dash is part of a name."""
    return 2 * text.count(">>") > 0.9 * text.count(">") > 0


def _is_header(cells: list[str], text: str) -> bool:
    """True for `path`, `Item 1,Item 2` or `0,1,2`, if no later row has anything of the kind."""
    keys = [heading_key(cell) for cell in cells]
    if len(keys) > 1 and cells == [str(number) for number in range(len(cells))]:
        # A data frame numbers its columns.
        stem = r"(?<![^\n,;\t])\d+(?![^\n,;\t])"
        if not re.search(r"\n.*[^\W\d]", text.lstrip()):
            return False
    elif len(keys) == 1 and keys[0] in _LIST_HEADINGS and cells[0].isalpha():
        stem = keys[0]
    elif len(keys) > 1 and (match := _NUMBERED_HEADING.fullmatch(keys[0])):
        stem = match[1]
        if keys != [f"{stem}{number}" for number in range(1, len(keys) + 1)]:
            return False
    else:
        return False
    rest = text.lstrip().partition("\n")[2]
    return bool(rest.strip()) and not re.search(rf"(?i)\b{stem}(\b|[\d_])", rest)
