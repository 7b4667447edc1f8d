"""Long work in a thread, so that the page can show its progress and offer to cancel it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from flask import g, session

from veilflow.components.faults import explained
from veilflow.core.errors import VeilflowError
from veilflow.core.progress import watching

# They share one core, so more at once would only take more memory.
MOST_AT_WORK, AT_WORK_FOR_A_BROWSER = 4, 2
# A hidden tab may ask only once a minute. After longer than that, nobody is waiting.
_ABANDONED_SECONDS = 90
# The same, for a job whose place its own browser needs for another.
_DISPLACED_SECONDS = 5
_LONGEST_REST = 2.0
_turns = threading.Condition()
_waiting: list["Job"] = []
_at_work: list["Job"] = []


class _CancelledError(Exception):
    pass


def asker() -> tuple[str, str]:
    """The browser and the tab that sent this request."""
    return session["browser"], g.get("tab", "")


class Job:
    """The work keeps its own result, and raises its errors again when it is next called.

    Jobs start in the order of their arrival, but no browser takes more than its part of the places.
    """

    def __init__(self, work: Callable[[], object]) -> None:
        self.done, self.cancelled = 0.0, False
        self._browser, self._askers = session["browser"], {asker()}
        self._started = self._asked = time.monotonic()
        self._fault: VeilflowError | None = None
        self._worked = 0.0
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        with _turns:
            _waiting.append(self)
        self._thread.start()

    def finished(self, patience: float) -> bool:
        """Waits, but no longer than until `patience` seconds after the start."""
        self._asked = time.monotonic()
        if self._thread.is_alive():
            self._askers.add(asker())
        self._thread.join(max(0, self._started + patience - self._asked))
        if self._fault and not self.cancelled:
            self.cancelled = True
            raise self._fault
        return not self._thread.is_alive() and not self.cancelled

    def cancel(self) -> None:
        """This tab stops waiting. The work goes on if another has asked for it too."""
        self._askers.discard(asker())
        if not self._askers and self._thread.is_alive():
            self.cancelled = True

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with suppress(_CancelledError, VeilflowError), watching(self._watch):
                self._wait_for_turn()
                work()
        except Exception as error:
            self._fault = explained(error)
        finally:
            with _turns:
                (_at_work if self in _at_work else _waiting).remove(self)
                _turns.notify_all()

    def _wait_for_turn(self) -> None:
        with _turns:
            while _next_to_start() is not self:
                _turns.wait(0.5)
                self._check_wanted(_ABANDONED_SECONDS)
            _waiting.remove(self)
            _at_work.append(self)
            _turns.notify_all()

    def _watch(self, name: str, done: float) -> None:
        self.done = done
        with _turns:
            others = len(_at_work) - 1
            in_the_way = any(job._browser == self._browser for job in _waiting)
        self._check_wanted(_DISPLACED_SECONDS if in_the_way else _ABANDONED_SECONDS)
        # Together the jobs take one core, which leaves the sliders their turn.
        if others:
            time.sleep(min(others * (time.thread_time() - self._worked), _LONGEST_REST))
        self._worked = time.thread_time()

    def _check_wanted(self, seconds: float) -> None:
        if self.cancelled or time.monotonic() - self._asked > seconds:
            self.cancelled = True
            raise _CancelledError


def _next_to_start() -> Job | None:
    if len(_at_work) >= MOST_AT_WORK:
        return None
    busy = [job._browser for job in _at_work]
    return next((job for job in _waiting if busy.count(job._browser) < AT_WORK_FOR_A_BROWSER), None)
