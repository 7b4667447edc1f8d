"""How much memory data holds, and a bound on the tables that are derived from it."""

import gc
import sys
import threading
import time
from types import FrameType, FunctionType, ModuleType
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse.linalg import SuperLU

from veilflow.core.dataset import Dataset

MOST_DERIVED_BYTES = 10**9
# What the user made is kept with the data too, and cannot be derived again.
_STATE = ("editor", "run", "revision")
_SECONDS_BETWEEN_COUNTS = 2.0
_SAMPLE = 64
_SHARED = (type, ModuleType, FrameType, threading.Thread)


def size_of(value: object, seen: set[int] | None = None) -> int:
    """The bytes of all that a value leads to and that is not yet `seen`.

    A long list or dictionary is judged by a sample, so that counting takes milliseconds.
    """
    seen, total, ahead = set() if seen is None else seen, 0.0, [(value, 1.0)]
    while ahead:
        one, weight = ahead.pop()
        if id(one) in seen or isinstance(one, _SHARED):
            continue
        seen.add(id(one))
        size, parts = _opened(one)
        total += weight * size
        if len(parts) > 4 * _SAMPLE:
            # An odd step meets both the keys and the values of a dictionary.
            sample = parts[:: len(parts) // _SAMPLE | 1]
            parts, weight = sample, weight * len(parts) / len(sample)
        ahead += [(part, weight) for part in parts]
    return int(total)


def _opened(value: object) -> tuple[int, list[object]]:
    """An object's own bytes, and the objects that it holds."""
    if isinstance(value, np.ndarray):
        if isinstance(value.base, np.ndarray | bytes):
            return 0, [value.base]
        return value.nbytes, []
    if isinstance(value, SuperLU):
        return 12 * value.nnz, []
    if isinstance(value, FunctionType):
        return 0, [value.__closure__]
    return sys.getsizeof(value), gc.get_referents(value)


def own_size(data: Dataset, seen: set[int] | None = None) -> int:
    """What stays when all that was derived is forgotten."""
    seen = set() if seen is None else seen
    seen.add(id(data.derived))
    state = [data.derived.get(key) for key in _STATE]
    return size_of(data, seen) + size_of(state, seen)


class DerivedTables:
    """Past the bound, the data that was used longest ago forgets its models, tables and drawings.

    They are made again when they are next asked for.
    """

    def __init__(self) -> None:
        self._sizes: WeakKeyDictionary[Dataset, int] = WeakKeyDictionary()
        self._used: WeakKeyDictionary[Dataset, float] = WeakKeyDictionary()
        self._counted = 0.0
        self._lock = threading.Lock()

    def use(self, data: Dataset) -> None:
        with self._lock:
            self._used[data] = time.monotonic()

    def trim(self) -> None:
        with self._lock:
            if time.monotonic() - self._counted < _SECONDS_BETWEEN_COUNTS:
                return
            # Work that began before the last count may have ended since.
            since, self._counted = self._counted - 120, time.monotonic()
            in_order = sorted(self._used, key=self._used.__getitem__)
            for data in in_order:
                if self._used[data] >= since or data not in self._sizes:
                    self._sizes[data] = _derived_size(data)
            total = sum(self._sizes.values())
            for data in in_order:
                # The data in use gets twice the room, or a large city would be fitted for ever.
                if total > MOST_DERIVED_BYTES * (2 if data is in_order[-1] else 1):
                    total -= self._sizes.pop(data)
                    del self._used[data]
                    for key in data.derived.copy().keys() - _STATE:
                        data.derived.pop(key, None)


def _derived_size(data: Dataset) -> int:
    seen: set[int] = set()
    own_size(data, seen)
    return size_of(list(data.derived.values()), seen)
