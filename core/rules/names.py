"""Item names that may be shared: a query string can hold an address or a token."""

import re

import numpy as np

from veilflow.core.sequences import Sequences

_AFTER_PATH = re.compile(r"\?|#[^?]*=|;\w+=")
# In other names a question mark may be just that, as in "colour=?" or "Why? A guide".
_AFTER_WORD = re.compile(r"\?(?=\S)")


def public_name(name: str) -> str:
    """The name without its query string.

    >>> public_name("/find?q=ann"), public_name("find.php?ann"), public_name("colour=?")
    ('/find', 'find.php', 'colour=?')
    """
    is_address = name.startswith("/") or "://" in name
    cut = (_AFTER_PATH if is_address else _AFTER_WORD).search(name)
    return (name[: cut.start()] or "(query)") if cut else name


def without_queries(sessions: Sequences) -> Sequences:
    """The same object if no name changes. Names that become equal become one item."""
    codes: dict[str, int] = {}
    merged = np.array(
        [codes.setdefault(public_name(name), len(codes)) for name in sessions.names], dtype=np.int32
    )
    if tuple(codes) == sessions.names:
        return sessions
    return sessions.renamed(merged, tuple(codes))
