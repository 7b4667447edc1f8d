"""What a user waits for first, by the clock: the help, the first screen, and a default sweep."""

import resource
import subprocess
import time
from statistics import median

from playwright.sync_api import expect

from benchmarks.harness import COMMAND, Cost, Row, real_data
from browser.driver import Dashboard, chromium, serving

RUNS = 5


def help_text():
    start = time.perf_counter()
    subprocess.run([COMMAND, "--help"], check=True, capture_output=True)
    return time.perf_counter() - start


def first_screens(browser):
    """Seconds to the first routes; then from opening Trade-off to its points, and to its answer."""
    start = time.perf_counter()
    with serving() as address:
        dashboard = Dashboard(browser, address)
        page = dashboard.page
        page.goto(address, wait_until="commit")
        page.wait_for_function("document.querySelector('#routes-rows .route')")
        routes = time.perf_counter() - start
        expect(dashboard.shown(".fitting progress")).to_have_count(0)
        page.wait_for_timeout(1500)

        start = time.perf_counter()
        page.locator("#tradeoff-link").click()
        page.wait_for_function("document.querySelector('#tradeoff-plot .by-best')")
        points = time.perf_counter() - start
        answer = "document.getElementById('tradeoff-summary').innerText.includes('(F1 ')"
        page.wait_for_function(answer, polling=50, timeout=120_000)
        finished = time.perf_counter() - start
        page.context.close()
    return routes, points, finished


def city(browser, files):
    """From the upload to the first routes, and to those of the fitted model."""
    with serving() as address:
        dashboard = Dashboard(browser, address).open()
        start = time.perf_counter()
        dashboard.upload(*files)
        expect(dashboard.summary).to_contain_text("1,315,990", timeout=120_000)
        first = time.perf_counter() - start
        expect(dashboard.shown(".fitting progress")).to_have_count(0, timeout=300_000)
        fitted = time.perf_counter() - start
        dashboard.page.context.close()
    # The largest process that has ended is this server.
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    work = "Chicago Regional, 39,018 links"
    yield Row(work=work, case="From the upload to routes by turns", ours=Cost(first))
    yield Row(
        work=work,
        case="To routes with destinations",
        ours=Cost(fitted, peak),
        most_seconds=60,
        most_megabytes=2000,
    )


def rows():
    seconds = median(help_text() for _ in range(RUNS))
    yield Row(work="Start-up", case="`--help`", ours=Cost(seconds), most_seconds=0.3)
    with chromium() as browser:
        runs = [first_screens(browser) for _ in range(RUNS)]
    cases = [
        ("Start-up", "From the command to the first routes on screen", 3),
        ("Sweep on the shop", "From opening the page to its first points", 1),
        ("Sweep on the shop", "To its answer", 10),
    ]
    for (work, case, most), times in zip(cases, zip(*runs, strict=True), strict=True):
        yield Row(work=work, case=case, ours=Cost(median(times)), most_seconds=most)
    if chicago := real_data("roads/tntp/chicago-regional"):
        with chromium() as browser:
            yield from city(browser, sorted(chicago.iterdir()))
