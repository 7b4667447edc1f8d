"""The data sets that a browser may open: the examples, the files served, and its own uploads."""

import hashlib
import re
import secrets
import threading
import time
from collections.abc import Mapping

from cachetools import Cache, LRUCache
from flask import session

from veilflow.components.memory import DerivedTables, own_size, size_of
from veilflow.components.suggestions import (
    route_suggestions,
    rule_suggestions,
    tradeoff_suggestions,
)
from veilflow.core.analysis.counts import automaton_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError
from veilflow.core.examples.catalogue import EXAMPLES, example, examples_for
from veilflow.core.rules.ledger import Ledger

SERVED = "files"
MOST_BYTES = 2 * 10**9
UPLOADS_FOR_A_BROWSER = 8
UNSAVED_FOR_A_BROWSER, MOST_UNSAVED = 8, 32
# Even a tiny data set keeps tables and drawings, so each counts for at least this much.
_LEAST_BYTES = 10**7
_ITEM_LIST_BYTES = 2 * 10**8
# A browser that has been away this long may never return, and must not stop others from editing.
AWAY_SECONDS = 24 * 3600
_building = threading.Lock()


class GoneError(InputError):
    """Data that this browser asks for, and that the server no longer has."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


class Workspace:
    """Uploads stay in memory only. When they outgrow it, the least recently used go.

    Data with unsaved edits is kept apart, and makes no room for anything while its browser is
    in use. A key starts with the server's own mark, which tells a restart from a lack of room.
    """

    def __init__(self, served: Dataset | None) -> None:
        self._served = {SERVED: _usable(served)} if served else {}
        self._uploads: LRUCache[tuple[str, str], Dataset] = LRUCache(
            MOST_BYTES, lambda data: max(own_size(data), _LEAST_BYTES)
        )
        self._unsaved: dict[tuple[str, str], Dataset] = {}
        self._last_seen: dict[str, float] = {}
        self._item_lists: LRUCache[tuple[str, str], tuple[str, ...]] = LRUCache(
            _ITEM_LIST_BYTES, lambda items: size_of(items) + 1000
        )
        self._mark = secrets.token_hex(3)
        self._lock = threading.Lock()
        self.releases = Ledger()
        self.tables = DerivedTables()

    def add(self, data: Dataset, key: str | None = None, *, unsaved: bool = False) -> str:
        """Keep data for this browser: under a new key, or in place of its own with this one."""
        if own_size(_usable(data)) > MOST_BYTES:
            raise LimitError(f"{data.name} needs more than the dashboard's {MOST_BYTES:,} bytes.")
        with self._lock:
            place = session["browser"], key or ""
            if unsaved and place not in self._unsaved:
                self._check_room_for_edits()
            if not (self._uploads.pop(place, None) or self._unsaved.pop(place, None)):
                place = session["browser"], self._mark + secrets.token_hex(4)
            if unsaved:
                self._unsaved[place] = data
                self._last_seen = {one: self._last_seen.get(one, 0) for one, _ in self._unsaved}
                self._last_seen[place[0]] = time.monotonic()
            else:
                for old in _own(self._uploads)[: 1 - UPLOADS_FOR_A_BROWSER]:
                    del self._uploads[old]
                self._uploads[place] = data
        self.tables.use(data)
        return place[1]

    def supersede(self, key: str, data: Dataset) -> None:
        """Forget an upload that was read again as `data`. A network may hold edits, so it stays."""
        with self._lock:
            old = self._uploads.get(place := (session["browser"], key))
            if old and old.network is None and all(suits(data, p) for p in ("routes", "rules")):
                del self._uploads[place]

    def get(self, key: str) -> Dataset:
        place = session["browser"], key
        with self._lock:
            data = self._served.get(key) or self._unsaved.get(place) or self._uploads.get(place)
            if place[0] in self._last_seen:
                self._last_seen[place[0]] = time.monotonic()
        data = shared_example(key) if key in EXAMPLES else data
        if data is None:
            raise GoneError(key, self.why_gone(key))
        self.tables.use(data)
        return data

    def why_gone(self, key: str) -> str:
        if not re.fullmatch(f"[0-9a-f]+|{SERVED}", key):
            return "The address names data that this server does not have."
        if key.startswith(self._mark):
            return (
                "This data is no longer here: it made room for newer uploads, or it was opened "
                "in another browser."
            )
        return (
            "This data is no longer here: the server has restarted, and it keeps uploads in "
            "memory only."
        )

    def choices(self, page: str) -> dict[str, str]:
        """The label of each data set that suits a page, by key: unsaved, then newest first."""
        with self._lock:
            own = {place[1]: self._unsaved[place] for place in _own(self._unsaved)[::-1]}
            for place in _own(self._uploads)[::-1]:
                # The cache's own look-up would count as a use, and every answer lists them all.
                own[place[1]] = Cache.__getitem__(self._uploads, place)
        mine = {key: data.name for key, data in (own | self._served).items() if suits(data, page)}
        return mine | {key: EXAMPLES[key].label for key in examples_for(page)}

    def suggested_settings(self, key: str, page: str) -> Mapping[str, object]:
        if key in EXAMPLES:
            return EXAMPLES[key].settings.get(page, {})
        data = self.get(key)
        if page == "rules":
            return rule_suggestions(data)
        if page == "tradeoff":
            return tradeoff_suggestions(data)
        return route_suggestions(data) if page == "routes" else {}

    def keep_list(self, items: tuple[str, ...]) -> str:
        """A public item list is too long for the address, which holds this key instead."""
        key = hashlib.sha256(ascii(items).encode()).hexdigest()[:16]
        with self._lock:
            self._item_lists[session["browser"], key] = items
        return key

    def item_list(self, key: str) -> tuple[str, ...] | None:
        with self._lock:
            return self._item_lists.get((session["browser"], key))

    def _check_room_for_edits(self) -> None:
        if len(_own(self._unsaved)) >= UNSAVED_FOR_A_BROWSER:
            raise LimitError(
                f"{UNSAVED_FOR_A_BROWSER} networks have unsaved edits, which is the limit. "
                "Save one of them first."
            )
        for place in list(self._unsaved):
            is_away = time.monotonic() - self._last_seen[place[0]] > AWAY_SECONDS
            if is_away and len(self._unsaved) >= MOST_UNSAVED:
                self._uploads[place] = self._unsaved.pop(place)
        if len(self._unsaved) >= MOST_UNSAVED:
            raise LimitError(
                f"This server holds {MOST_UNSAVED} networks with unsaved edits, which is the limit."
            )


def shared_example(name: str) -> Dataset:
    """Browsers that arrive together get one copy, and so one fit."""
    with _building:
        return example(name)


def _own(store: Mapping[tuple[str, str], Dataset]) -> list[tuple[str, str]]:
    return [place for place in store if place[0] == session["browser"]]


def suits(data: Dataset, page: str) -> bool:
    if page == "routes":
        return data.release is None
    if page == "tradeoff":
        return data.sequences is not None and data.counters is None
    return page != "rules" or data.sequences is not None or data.release is not None


def _usable(data: Dataset) -> Dataset:
    """Raise now what mining would raise later, so that bad data never replaces good.

    A network is of use even if its counts are not: it can be seen, edited and simulated on.
    """
    if data.release is None and data.network is None:
        automaton_of(data)
    return data
