"""How much memory data holds, and a bound on the tables that are derived from it."""

import gc
import sys
import threading
from types import FrameType, FunctionType, ModuleType
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse.linalg import SuperLU

from veilflow.core.dataset import Dataset

MOST_DERIVED_BYTES = 10**9
# The keys in `Dataset.derived` of what the user made, which cannot be derived again.
EDITOR, RUN, REVISION = _STATE = "editor", "run", "revision"
SECONDS_BETWEEN_COUNTS = 5.0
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
            # The step is odd, as keys and values may alternate.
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
    if type(value) is dict:
        # The collector does not list keys that are strings.
        return sys.getsizeof(value), [*value, *value.values()]
    return sys.getsizeof(value), gc.get_referents(value)


def own_size(data: Dataset, seen: set[int] | None = None) -> int:
    """What stays when all that was derived is forgotten."""
    seen = set() if seen is None else seen
    seen.add(id(data.derived))
    state = [data.derived.get(key) for key in _STATE]
    return size_of(data, seen) + size_of(state, seen)


class DerivedTables:
    """Past the bound, the data that was used longest ago forgets its models, tables and drawings.

    They are made again when they are next asked for. No request waits for the counting.
    """

    def __init__(self) -> None:
        # In order of use. Each has its number of tables when it was counted, and their bytes.
        self._counts: WeakKeyDictionary[Dataset, tuple[int, int] | None] = WeakKeyDictionary()
        self._has_newcomer = False
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def use(self, data: Dataset) -> None:
        with self._lock:
            self._has_newcomer |= data not in self._counts
            self._counts.pop(data, None)
            self._counts[data] = None

    def trim(self) -> None:
        """Soon, in a thread of its own."""
        with self._lock:
            if self._timer is None or not self._timer.is_alive():
                self._timer = threading.Timer(SECONDS_BETWEEN_COUNTS, self.trim_now)
                self._timer.daemon = True
                self._timer.start()

    def trim_now(self) -> None:
        with self._lock:
            has_newcomer, self._has_newcomer = self._has_newcomer, False
        # New data pushes out old. Its tables refer to it, and Python is slow to collect such
        # cycles, as it counts objects and not bytes.
        if self._forget_oldest() or has_newcomer:
            gc.collect()

    def _forget_oldest(self) -> bool:
        with self._lock:
            in_order = list(self._counts)
        total, forgot = 0, False
        for age, data in enumerate(reversed(in_order)):
            total += (size := self._size(data))
            # The data in use gets twice the room, or a large city would be fitted for ever.
            if size and total > MOST_DERIVED_BYTES * (1 if age else 2):
                total, forgot = total - size, True
                for key in data.derived.copy().keys() - _STATE:
                    data.derived.pop(key, None)
        return forgot

    def _size(self, data: Dataset) -> int:
        count, tables = self._counts.get(data), data.derived.copy()
        if count is None or count[0] != len(tables):
            seen: set[int] = set()
            own_size(data, seen)
            count = len(tables), sum(size_of(table, seen) for table in tables.values())
            with self._lock:
                self._counts[data] = count
        return count[1]
