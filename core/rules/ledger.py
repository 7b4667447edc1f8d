"""One draw for each data set and settings, and the running total of what was released.

A release is not stored. It is drawn from a cryptographic stream whose key comes from the ledger's
secret, the rows and the settings, so asking again gives the same cells at no cost in memory.
"""

import hashlib
import hmac
import secrets
import threading
from dataclasses import dataclass

import numpy as np

from veilflow.core.entropy import Entropy, keyed_words
from veilflow.core.errors import LimitError
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.key import Key, replace_columns
from veilflow.core.rules.plan import Plan
from veilflow.core.rules.release import Release, draw_planned

MAX_ENTRIES = 100_000


@dataclass(frozen=True)
class Entry:
    """A release that was handed out."""

    id: str
    items: int
    epsilon: float
    row_epsilon: float


class Ledger:
    """The secret never leaves this object. Data is known by its rows, in whatever order."""

    def __init__(self) -> None:
        self._secret = secrets.token_bytes(32)
        self._entries: dict[bytes, dict[str, Entry]] = {}
        self._lock = threading.Lock()

    def entry(self, plan: Plan) -> Entry:
        """What releasing this plan would record."""
        name = self._keyed(plan, "id").hex()[:16]
        return Entry(name, len(plan.names), plan.mechanism.epsilon, plan.row_epsilon)

    def entries(self, baskets: Baskets) -> list[Entry]:
        with self._lock:
            return list(self._entries.get(_fingerprint(baskets), {}).values())

    def release(self, plan: Plan, *, hide_names: bool = False) -> Release:
        """Hiding the names reorders the same cells, so it is no second draw."""
        entry, data = self.entry(plan), _fingerprint(plan.baskets)
        with self._lock:
            is_new = entry.id not in self._entries.get(data, {})
            if is_new and sum(map(len, self._entries.values())) >= MAX_ENTRIES:
                raise LimitError(f"The limit of {MAX_ENTRIES:,} different releases is reached.")
            self._entries.setdefault(data, {})[entry.id] = entry
        return self._hidden(plan)[0] if hide_names else self._drawn(plan)

    def key(self, plan: Plan) -> Key:
        return self._hidden(plan)[1]

    def _hidden(self, plan: Plan) -> tuple[Release, Key]:
        return replace_columns(self._drawn(plan), self._stream(plan, "columns"))

    def _drawn(self, plan: Plan) -> Release:
        ranks = np.argsort(np.argsort(plan.baskets.row_hashes))
        return draw_planned(plan, self._stream(plan, "cells"), ranks=ranks)

    def _stream(self, plan: Plan, purpose: str) -> Entropy:
        return keyed_words(self._keyed(plan, purpose))

    def _keyed(self, plan: Plan, purpose: str) -> bytes:
        settings = ascii((purpose, plan.mechanism, plan.names, plan.longest)).encode()
        return hmac.digest(self._secret, _fingerprint(plan.baskets) + settings, "sha256")


def _fingerprint(baskets: Baskets) -> bytes:
    names = ascii(baskets.names).encode()
    return hashlib.sha256(names + np.sort(baskets.row_hashes).tobytes()).digest()
