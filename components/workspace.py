"""The data sets that a browser may open: the examples, the files served, and its own uploads."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import fields, is_dataclass

import numpy as np
from cachetools import LRUCache
from flask import session

from veilflow.core.analysis.counts import automaton_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError
from veilflow.core.examples.catalogue import EXAMPLES, example

SERVED = "files"
MOST_BYTES = 2 * 10**9
UPLOADS_FOR_A_BROWSER = 8
# Even a tiny data set keeps tables and drawings, so each counts for at least this much.
_LEAST_BYTES = 10**7
# Visitors scatter far more than drivers do: few steps are taken by most of them.
_FOR_CLICKS = {"support": 0.02, "confidence": 0.15}


class Workspace:
    """Uploads stay in memory only. When they outgrow it, the least recently used go."""

    def __init__(self, served: Dataset | None) -> None:
        self._served = {SERVED: _usable(served)} if served else {}
        self._uploads: LRUCache[tuple[str, str], Dataset] = LRUCache(
            MOST_BYTES, lambda data: max(_size(data), _LEAST_BYTES)
        )
        self._lock = threading.Lock()

    def add(self, data: Dataset) -> str:
        if _size(_usable(data)) > MOST_BYTES:
            raise LimitError(f"{data.name} needs more than the dashboard's {MOST_BYTES:,} bytes.")
        key = secrets.token_hex(4)
        with self._lock:
            for old in self._own_keys()[: 1 - UPLOADS_FOR_A_BROWSER]:
                del self._uploads[session["browser"], old]
            self._uploads[session["browser"], key] = data
        return key

    def get(self, key: str) -> Dataset:
        if key in EXAMPLES:
            return example(key)
        with self._lock:
            data = self._served.get(key) or self._uploads.get((session["browser"], key))
        if data is None:
            raise InputError(
                "This data is no longer here: uploads are kept in memory only, until the server "
                "restarts or needs the room. Open the files again."
            )
        return data

    def choices(self, page: str) -> dict[str, str]:
        """The label of each data set that suits a page, by key: the user's newest first."""
        with self._lock:
            own = {key: self._uploads[session["browser"], key] for key in self._own_keys()[::-1]}
        mine = {key: data.name for key, data in (own | self._served).items() if suits(data, page)}
        return mine | {
            key: built_in.label
            for key, built_in in EXAMPLES.items()
            if page in built_in.settings or page == "data"
        }

    def suggested_settings(self, key: str, page: str) -> Mapping[str, object]:
        if key in EXAMPLES:
            return EXAMPLES[key].settings.get(page, {})
        data = self.get(key)
        is_clicks = page == "routes" and data.sequences is not None and data.network is None
        return _FOR_CLICKS if is_clicks else {}

    def _own_keys(self) -> list[str]:
        return [key for browser, key in self._uploads if browser == session["browser"]]


def suits(data: Dataset, page: str) -> bool:
    if page == "routes":
        return data.release is None
    return page != "rules" or data.sequences is not None or data.release is not None


def _usable(data: Dataset) -> Dataset:
    """Raise now what mining would raise later, so that bad data never replaces good."""
    if data.release is None:
        automaton_of(data)
    return data


def _size(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if is_dataclass(value):
        return sum(_size(getattr(value, field.name)) for field in fields(value))
    return 100 * len(value) if isinstance(value, tuple) else 0
