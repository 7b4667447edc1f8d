"""The commands on logs that do not fit in memory. It needs 6 GB of disk and a quarter hour."""

import csv
import sys
import tempfile
from pathlib import Path

from veilflow.core.rules.plan import MAX_RELEASE_CELLS

from benchmarks.harness import Row, measure_process
from benchmarks.log_files import write_logs

LINES = 50_000_000
FILES = 10


def rows():
    with tempfile.TemporaryDirectory() as name:
        logs = Path(name, "logs")
        logs.mkdir()
        write_logs(logs, LINES, files=FILES, packed=True)
        yield from commands(logs, Path(name), LINES)


def commands(logs, folder, lines):
    """Every command must find the same number of sessions."""
    veilflow, out = Path(sys.executable).with_name("veilflow"), folder / "out.csv"

    def run(case, command, *flags):
        _, cost = measure_process([veilflow, command, logs, *flags, "-o", out])
        return Row(work=f"{lines:,} log lines", case=f"`{case}`", ours=cost, most_megabytes=2000)

    row = run("count", "count")
    sessions = round(entries_in(out))
    yield row

    row = run("count --epsilon 1", "count", "--epsilon", "1")
    assert abs(entries_in(out) / sessions - 1) < 0.01
    yield row

    row = run("sessions", "sessions")
    assert lines_in(out) == 1 + sessions
    yield row

    # The largest release that is allowed.
    items, pages = folder / "items.txt", MAX_RELEASE_CELLS // sessions
    items.write_text("".join(f"/catalogue/product/{n + 1}\n" for n in range(pages)))
    row = run("randomize --items FILE", "randomize", "--epsilon", "2", "--items", items)
    assert lines_in(out) == 2 + sessions
    yield row


def entries_in(path):
    with path.open(encoding="utf-8") as file:
        return sum(float(row["count"]) for row in csv.DictReader(file) if not row["from"])


def lines_in(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)
