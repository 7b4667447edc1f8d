"""Step 1: which requests are views of a page."""

import re

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import Column


def other_method(method: Column, kept: tuple[str, ...]) -> Bools:
    return ~method.matches("" if _has(kept, "all") else f"(?i)^({'|'.join(kept)})$")


def other_status(status: Ints, kept: tuple[str, ...]) -> Bools:
    """`kept` holds statuses in which `x` stands for any digit."""
    pattern = re.compile(".*" if _has(kept, "all") else "|".join(kept).lower().replace("x", "."))
    logged = np.flatnonzero(np.bincount(status)).tolist()
    return np.isin(status, [code for code in logged if not pattern.fullmatch(str(code))])


def static(url: Column, endings: tuple[str, ...]) -> Bools:
    """Files that a browser fetches by itself as parts of a page, and robots.txt."""
    if _has(endings, "none"):
        return np.zeros(len(url.codes), dtype=np.bool_)
    listed = "|".join(re.escape(ending.lstrip("*.")) for ending in endings)
    return url.matches(rf"(?i)^[^?]*(\.({listed})|/robots\.txt)($|[?;# ])")


def _has(names: tuple[str, ...], word: str) -> bool:
    return word in map(str.lower, names)
