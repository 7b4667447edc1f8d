"""Pages grouped by patterns such as /product/*."""

import re
from collections.abc import Sequence
from fnmatch import translate
from unicodedata import normalize

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.results import listing
from veilflow.core.sequences import Sequences

_SITE = re.compile(r"([a-z]+://)?[^/]*")


def group_names(
    names: Sequence[str], patterns: Sequence[str]
) -> tuple[Ints, tuple[str, ...], list[str]]:
    """Each name's new code, the new names, and a notice of patterns that no name went to.

    `*` stands for any text. A pattern that starts with a slash fits that path on any host.
    """
    tests = {pattern: _test(pattern) for pattern in patterns}
    unused = dict.fromkeys(patterns)

    def group(name: str) -> str:
        site = match[0] if (match := _SITE.match(name)) else ""
        for pattern, test in tests.items():
            host = site if pattern.startswith("/") else ""
            if test.match(normalize("NFC", name.removeprefix(host))):
                unused.pop(pattern, None)
                return host + pattern
        return name

    codes: dict[str, int] = {}
    grouped = map(group, names) if patterns else names
    recoding = np.array([codes.setdefault(name, len(codes)) for name in grouped], np.int32)
    notices = [f"No page went into the group {listing(list(unused))}."] if unused else []
    return recoding, tuple(codes), notices


def group_pages(sequences: Sequences, patterns: Sequence[str]) -> tuple[Sequences, list[str]]:
    """The sequences with grouped names, and any notices."""
    recoding, names, notices = group_names(sequences.names, patterns)
    return sequences.renamed(recoding, names), notices


def _test(pattern: str) -> re.Pattern[str]:
    """A closing slash makes no difference, and `?` and `[` stand for themselves."""
    literal = re.sub(r"[?\[]", r"[\g<0>]", normalize("NFC", pattern).rstrip("/"))
    return re.compile(f"{translate(literal)}|{translate(literal + '/')}")
