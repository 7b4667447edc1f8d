"""What all benchmarks share: a row of the table, and how time and memory are measured.

A benchmark is a module with `rows() -> Iterator[Row]`, which raises if the answers disagree.
`python -m benchmarks [NAME...]` runs them and prints the table.
"""

import ctypes
import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veilflow.core.progress import watching

COMMAND = Path(sys.executable).with_name("veilflow")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float | None = None


@dataclass(frozen=True, kw_only=True)
class Row:
    """`work` names the group, and `case` the input. The bounds say what must be reached."""

    work: str
    case: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None
    least_ratio: float | None = None
    most_seconds: float | None = None
    most_megabytes: float | None = None

    @property
    def ratio(self):
        """How many times faster Veilflow is."""
        return self.theirs.seconds / self.ours.seconds if self.theirs else None

    @property
    def met(self):
        return (
            (self.least_ratio is None or self.ratio >= self.least_ratio)
            and (self.most_seconds is None or self.ours.seconds <= self.most_seconds)
            and (self.most_megabytes is None or self.ours.megabytes <= self.most_megabytes)
        )


def real_data(*parts):
    """A path in the folder of real files, or None without it."""
    folder = os.environ.get("VEILFLOW_DATA")
    return Path(folder, *parts) if folder and Path(folder).is_dir() else None


def measure(work, *, prepare=tuple, budget=1.0, most=25):
    """The result of `work(*prepare())`, its least CPU time, and the memory that its first run adds.

    It repeats until `budget` seconds are spent. CPU time counts every thread.
    """
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        given, result = prepare(), None
        if not times:
            before = _forget_peak()
        started = time.process_time()
        result = work(*given)
        times.append(time.process_time() - started)
        if len(times) == 1:
            added = max(memory_of(os.getpid()) - before, 0)
    return result, Cost(min(times), added)


def with_silence(work, *given):
    """The result of `work(*given)`, and the longest CPU time in which it reported no progress."""
    moments = [time.process_time()]
    with watching(lambda *_: moments.append(time.process_time())):
        result = work(*given)
    return result, np.diff([*moments, time.process_time()]).max()


def measure_process(command, **options):
    """A whole process: what it printed, its CPU time and its peak memory."""
    # A child inherits its parent's peak, so GNU time starts it and reports on it.
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["time", "-f", "%U %S %M", "-o", usage.name, *map(str, command)]
        printed = subprocess.run(timed, stdout=subprocess.PIPE, check=True, **options).stdout
        user, system, kilobytes = map(float, usage.read().split())
    return printed, Cost(user + system, kilobytes / 1024)


def memory_of(process, field="VmHWM"):
    """A running process's peak memory in MB, or with "VmRSS" its present memory."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def _forget_peak():
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return memory_of(os.getpid())
