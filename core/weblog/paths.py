"""Step 5: the pages that a visitor went back through, which the browser showed from its cache.

This is the back-button heuristic of Cooley, Mobasher and Srivastava (1999).
"""

from collections import Counter

import numpy as np

from veilflow.core.arrays import Ints, offsets_of


def complete_paths(pages: Ints, referrers: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """The sessions' pages with the steps back put in, and their new offsets.

    A, B, C and then D from B gives A, B, C, B, D. A referrer of -1 is unknown.
    """
    session = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    is_jump = (referrers >= 0) & (referrers != np.roll(pages, 1))
    is_jump[offsets[:-1]] = False
    places: list[int] = []
    added: list[int] = []
    for index in np.unique(session[is_jump]).tolist():
        start, end = offsets[index : index + 2].tolist()
        for place, page in _steps_back(pages[start:end].tolist(), referrers[start:end].tolist()):
            places.append(start + place)
            added.append(page)
    rows = np.array(places, dtype=np.int64)
    lengths = np.diff(offsets) + np.bincount(session[rows], minlength=len(offsets) - 1)
    return np.insert(pages, rows, added), offsets_of(lengths)


def _steps_back(pages: list[int], referrers: list[int]) -> list[tuple[int, int]]:
    """Each missing page, with the place of the view that it comes before."""
    steps: list[tuple[int, int]] = []
    history: list[int] = []
    held: Counter[int] = Counter()
    for place, (page, referrer) in enumerate(zip(pages, referrers, strict=True)):
        passed = []
        while held[referrer] and history[-1] != referrer:
            passed.append(history.pop())
            held[passed[-1]] -= 1
        # A page that is reloaded, or fetched again on the way back, repeats its first referrer.
        way_back = passed[1:-1] if passed[-1:] == [page] else [*passed, referrer][1:]
        steps += [(place, step) for step in way_back]
        history.append(page)
        held[page] += 1
    return steps
