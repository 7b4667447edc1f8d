"""A simulated outdoor shop, large enough for private mining to work, with planted rules."""

from typing import NamedTuple

import numpy as np

from veilflow.core.arrays import Floats, offsets_of
from veilflow.core.dataset import Dataset
from veilflow.core.sequences import Sequences

SESSIONS = 200_000


class PlantedRule(NamedTuple):
    """On the page `source`, this share of visitors follow a recommendation to `target`."""

    source: str
    target: str
    share: float


PLANTED_RULES = (
    PlantedRule("/tents/dome", "/sleep/mat", 0.8),
    PlantedRule("/boots/hiking", "/care/wax", 0.75),
    PlantedRule("/cooking/stove", "/cooking/gas", 0.85),
)

_ENTRIES = {
    "/home": 52,
    "/sale": 6,
    "/guides/first-camp": 6,
    "/guides/day-hike": 5,
    "/tents": 4,
    "/boots": 3,
    "/tents/dome": 7,
    "/boots/hiking": 7,
    "/cooking/stove": 7,
    "/packs/day": 3,
}
# The percentage of a page's visitors who click each link, of those who follow no recommendation.
# The rest leave.
_LINKS: dict[str, dict[str, int]] = {
    "/home": {
        "/tents": 20,
        "/boots": 16,
        "/cooking": 11,
        "/sleep": 8,
        "/packs": 8,
        "/search": 14,
        "/sale": 6,
        "/help": 3,
    },
    "/search": {
        "/tents/dome": 20,
        "/boots/hiking": 18,
        "/cooking/stove": 18,
        "/sleep/bag": 10,
        "/packs/trek": 10,
    },
    "/sale": {"/tents/tunnel": 25, "/boots/trail": 25, "/packs/day": 20, "/home": 10},
    "/guides/first-camp": {"/tents/dome": 40, "/cooking/stove": 20, "/sleep/bag": 15},
    "/guides/day-hike": {"/boots/hiking": 45, "/packs/day": 30},
    "/tents": {"/tents/dome": 42, "/tents/tunnel": 26, "/home": 10},
    "/tents/dome": {"/cart": 20, "/tents/tunnel": 20, "/tents": 10},
    "/tents/tunnel": {"/cart": 16, "/tents": 14, "/sleep": 10},
    "/sleep": {"/sleep/bag": 52, "/sleep/mat": 18, "/home": 8},
    "/sleep/bag": {"/cart": 22, "/sleep": 10},
    "/sleep/mat": {"/cart": 24, "/sleep/bag": 16, "/cooking": 8},
    "/boots": {"/boots/hiking": 42, "/boots/trail": 28, "/home": 10},
    "/boots/hiking": {"/cart": 20, "/boots/trail": 20, "/help/sizes": 20},
    "/boots/trail": {"/cart": 16, "/help/sizes": 16, "/boots": 12},
    "/care/wax": {"/cart": 24, "/help/sizes": 12, "/packs": 8},
    "/cooking": {"/cooking/stove": 44, "/cooking/pots": 26, "/home": 8},
    "/cooking/stove": {"/cart": 20, "/cooking/pots": 25},
    "/cooking/gas": {"/cart": 24, "/cooking/pots": 16},
    "/cooking/pots": {"/cart": 20, "/cooking": 8},
    "/packs": {"/packs/day": 38, "/packs/trek": 36, "/home": 8},
    "/packs/day": {"/cart": 20, "/packs/trek": 12},
    "/packs/trek": {"/cart": 18, "/packs": 10},
    "/help": {"/help/delivery": 50, "/help/sizes": 20, "/home": 15},
    "/help/sizes": {"/cart": 25, "/boots": 10},
    "/help/delivery": {"/home": 25},
    "/cart": {"/checkout": 46, "/help/delivery": 8, "/home": 8},
    "/checkout": {"/thanks": 68, "/cart": 6},
    "/thanks": {},
}
_PAGES = tuple(_LINKS)
_OUTSIDE = len(_PAGES)
# Chances are rounded to this many lots, so that a click is one look-up.
_LOTS = 10_000


def shop() -> Dataset:
    """The same 200,000 sessions on every call."""
    bounds = np.rint(_click_chances().cumsum(axis=1) * _LOTS)
    next_page = np.array([np.searchsorted(row, np.arange(_LOTS), side="right") for row in bounds])
    generator = np.random.default_rng(2013)
    sessions, pages = np.arange(SESSIONS), np.full(SESSIONS, _OUTSIDE)
    lengths = np.zeros(SESSIONS, dtype=np.int64)
    clicks = []
    while len(sessions):
        pages = next_page[pages, generator.integers(_LOTS, size=len(pages))]
        staying = np.flatnonzero(pages != _OUTSIDE)
        sessions, pages = sessions[staying], pages[staying]
        clicks.append((sessions, pages))
        lengths[sessions] = len(clicks)
    offsets = offsets_of(lengths)
    symbols = np.empty(offsets[-1], dtype=np.int32)
    for step, (sessions, pages) in enumerate(clicks):
        symbols[offsets[sessions] + step] = pages
    planted = ", ".join(f"{rule.source} → {rule.target}" for rule in PLANTED_RULES)
    return Dataset(
        name="Outdoor shop",
        sequences=Sequences(symbols, offsets, _PAGES),
        about=f"{SESSIONS:,} simulated sessions in a made-up web shop. Each click depends only on "
        f"the page, which flatters counters. Planted rules: {planted}.",
        simulated=True,
    )


def _click_chances() -> Floats:
    """From each page, and last from outside, the chance of each next page."""
    chances = np.zeros((_OUTSIDE + 1, _OUTSIDE))
    for row, links in zip(chances, [*_LINKS.values(), _ENTRIES], strict=True):
        for page, percentage in links.items():
            row[_PAGES.index(page)] = percentage / 100
    for source, target, share in PLANTED_RULES:
        row = chances[_PAGES.index(source)]
        row *= 1 - share
        row[_PAGES.index(target)] += share
    return chances
