"""Each command, page and tool at a usual size and at ten times that, from files.

A row is of the larger size, and gives the growth. A command is a whole process, by CPU time. In the
browser it is the clock's time from opening an address until nothing is at work any more, on a
server that has answered the rows above it.
"""

import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import veilflow

from benchmarks.harness import COMMAND, Cost, Row, measure_process
from benchmarks.log_files import write_logs
from benchmarks.wide_routes import LINKS, MOST_GROWTH, town
from browser.driver import Dashboard, chromium, serving

LINES = 200_000
COMMANDS = {
    "town": (
        "routes --support 2% -o routes.xlsx",
        "routes --support 2% --max-gap 0",
        "truth --support 2%",
        "select-link --streets 7",
        "matrix -o matrix.csv",
        "billboards",
        "simulate -o trips.xml",
        "count --epsilon 1 -o counters.csv",
        "compare --patterns routes --support 2% --draws 1",
    ),
    "site": (
        "sessions -o sessions.csv",
        "routes --support 1%",
        "rules --support 0.1% -o rules.csv",
        "count -o counters.csv",
        "count --epsilon 1 -o counters.csv",
        "randomize --epsilon 2 --min-visitors 500 -o release.csv",
        "advise --epsilon 2 --f1 90%",
        "compare --draws 1 -o report.html",
    ),
}
TOOLS = ("routes", "gates", "billboards", "counts", "thresholds", "truth", "simulate", "edit")
ADDRESSES = {
    "town": (*(f"routes?tool={tool}" for tool in TOOLS), "routes?tool=street&streets=[%227%22]"),
    "site": (
        *("data", "routes", "routes?tool=truth"),
        *(f"rules?view={view}&noise=epsilon" for view in ("noise", "graph", "scatter", "matrix")),
        "rules?step=release&noise=epsilon&min_visitors=500",
        "tradeoff?draws=1",
    ),
}
_RESTING = """() => {
  const page = veilflow.pages?.[document.body.dataset.page];
  return page?.number && !page.busy && !page.element.querySelector(".fitting progress");
}"""


def town_files(folder, scale):
    data = town(scale * LINKS)
    names = data.sequences.to_lists()
    (folder / "trips.txt").write_text("".join("\t".join(trip) + "\n" for trip in names))
    veilflow.save_network(replace(data, sequences=None), folder / "town.json")
    return f"{scale * LINKS:,} links", [folder / "town.json", folder / "trips.txt"]


def site_files(folder, scale):
    return f"{scale * LINES:,} log lines", write_logs(folder, scale * LINES)


def commands(kind, files, folder):
    for command in COMMANDS[kind]:
        name, *flags = command.split()
        typed = [COMMAND, name, *files, *flags]
        yield measure_process(typed, cwd=folder, stderr=subprocess.DEVNULL)[1]


def pages(kind, files, _):
    with chromium() as browser, serving(*map(str, files)) as address:
        for path in ADDRESSES[kind]:
            dashboard = Dashboard(browser, address)
            start = time.perf_counter()
            dashboard.page.goto(f"{address}/{path}")
            dashboard.page.wait_for_function(_RESTING, polling=20, timeout=300_000)
            yield Cost(time.perf_counter() - start)
            assert not dashboard.faults, (path, dashboard.faults)
            assert not dashboard.page.locator(".page.failed:visible").count(), path
            dashboard.page.context.close()


def rows():
    surfaces = ("Command", commands, COMMANDS), ("Browser", pages, ADDRESSES)
    for kind, write in (("town", town_files), ("site", site_files)):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            (_, few), (size, many) = write(Path(small), 1), write(Path(large), 10)
            for work, costs, cases in surfaces:
                before = list(costs(kind, few, small))
                each = zip(cases[kind], before, costs(kind, many, large), strict=True)
                for case, usual, ours in each:
                    growth = f"{ours.seconds / usual.seconds:.1f}× the time of a tenth"
                    most = MOST_GROWTH * usual.seconds
                    yield Row(
                        work=work, case=f"`{case}`, {size}: {growth}", ours=ours, most_seconds=most
                    )
