"""Long work in a thread, so that the page can show its progress and offer to cancel it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from flask import session

from veilflow.core.errors import VeilflowError
from veilflow.core.progress import watching

# A hidden tab may ask only once a minute. After longer than that, nobody is waiting.
_ABANDONED_SECONDS = 90
_running = threading.Semaphore(2)


class _CancelledError(Exception):
    pass


class Job:
    """The work keeps its own result, and raises its errors again when it is next called."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.done, self.cancelled = 0.0, False
        self._browser = session["browser"]
        self._started = self._asked = time.monotonic()
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_own(self) -> bool:
        """Whether the browser that is asking started it."""
        return bool(self._browser == session["browser"])

    def finished(self, patience: float) -> bool:
        """Waits, but no longer than until `patience` seconds after the start."""
        self._asked = time.monotonic()
        self._thread.join(max(0, self._started + patience - self._asked))
        return not self._thread.is_alive() and not self.cancelled

    def cancel(self) -> None:
        self.cancelled = True

    def _run(self, work: Callable[[], object]) -> None:
        with _running, watching(self._watch), suppress(_CancelledError, VeilflowError):
            work()

    def _watch(self, name: str, done: float) -> None:
        self.done = done
        self.cancelled |= time.monotonic() - self._asked > _ABANDONED_SECONDS
        if self.cancelled:
            raise _CancelledError
