"""The commands on logs that do not fit in memory. It needs 15 GB of disk and ten minutes."""

import csv
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Row, measure_process
from benchmarks.log_files import write_logs

LINES = 50_000_000
FILES = 10
RELEASED_PAGES = 50


def rows():
    with tempfile.TemporaryDirectory() as name:
        logs = Path(name, "logs")
        logs.mkdir()
        write_logs(logs, LINES, files=FILES)
        yield from commands(logs, Path(name), LINES)


def commands(logs, folder, lines):
    """Every command must find the same number of sessions."""
    veilflow, out = Path(sys.executable).with_name("veilflow"), folder / "out.csv"

    def run(case, command, *flags):
        printed, cost = measure_process([veilflow, command, logs, *flags])
        work = f"{lines:,} log lines"
        return printed, Row(work=work, case=f"`{case}`", ours=cost, most_megabytes=2000)

    printed, row = run("sessions", "sessions")
    title = re.match(rf"([\d,]+) sessions from {lines:,} lines", printed.decode())
    sessions = int(title[1].replace(",", ""))
    yield row

    _, row = run("count", "count", "-o", out)
    with out.open(encoding="utf-8") as file:
        assert sum(int(one["count"]) for one in csv.DictReader(file) if not one["from"]) == sessions
    yield row

    _, row = run("sessions -o out.csv", "sessions", "-o", out)
    assert lines_in(out) == 1 + sessions
    yield row

    items = folder / "items.txt"
    items.write_text("".join(f"/catalogue/product/{n + 1}\n" for n in range(RELEASED_PAGES)))
    flags = ("--epsilon", "2", "--items", items, "-o", out)
    _, row = run("randomize --items FILE", "randomize", *flags)
    assert lines_in(out) == 2 + sessions
    yield row

    printed, row = run("sessions --json", "sessions", "--json")
    assert printed.count(b'["/') == sessions
    yield row


def lines_in(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)
