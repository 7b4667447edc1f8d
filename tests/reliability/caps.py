"""Caps on a process's memory and processor time."""

import resource
import signal
from contextlib import contextmanager


class OutOfTime(BaseException):
    pass


def cap_memory(size):
    resource.setrlimit(resource.RLIMIT_DATA, (size, size))


@contextmanager
def cpu_seconds(seconds):
    """Raises OutOfTime. Should a library not return to Python, the system ends the process."""

    def stop(*_):
        raise OutOfTime

    used, hard = sum(resource.getrusage(resource.RUSAGE_SELF)[:2]), resource.RLIM_INFINITY
    resource.setrlimit(resource.RLIMIT_CPU, (int(used + 3 * seconds), hard))
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
