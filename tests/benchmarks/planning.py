"""Start-up, a large city in the browser, and the simulate command."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks.sliders import slider_times
from browser.driver import Dashboard, chromium, serving

COMMAND = [sys.executable, "-c", "from veilflow.cli import main; main()"]


def show(what, start):
    print(f"{what:<58}{time.perf_counter() - start:>7.2f} s", flush=True)


def show_sliders(what, dashboard):
    steps = ["ArrowRight"] * 8 + ["ArrowLeft"] * 8
    median, slow = np.percentile(slider_times(dashboard, "σ", steps), [50, 95])
    print(f"{what:<58}{median:>6.0f} ms, 95th percentile {slow:.0f} ms", flush=True)


def show_memory(what):
    """The peak of the largest server or command that has ended so far."""
    print(f"{what:<58}{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000:>6.0f} MB")


def commands():
    with tempfile.TemporaryDirectory() as folder:
        million = [
            "simulate",
            "example:helsinki",
            "--trips",
            "1000000",
            "-o",
            f"{folder}/trips.xml",
        ]
        for what, arguments in (("--help", ["--help"]), ("A million simulated trips", million)):
            start = time.perf_counter()
            subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
            show(what, start)


def first_screen(browser):
    start = time.perf_counter()
    with serving() as address:
        dashboard = Dashboard(browser, address).open()
        show("From the command to the first routes on screen", start)
        dashboard.page.context.close()


def chicago(browser, files, *, fitted):
    with serving() as address:
        dashboard = Dashboard(browser, address).open()
        start = time.perf_counter()
        dashboard.upload(*files)
        expect(dashboard.summary).to_contain_text("1,315,990", timeout=120_000)
        if fitted:
            expect(dashboard.shown(".fitting progress")).to_have_count(0, timeout=300_000)
            show("Chicago Regional, to routes with destinations", start)
        else:
            show("Chicago Regional, from upload to first routes", start)
            dashboard.wait_for_graph("cy.edges().length == 2000")
            show("  and to its map", start)
            dashboard.press("Cancel")
        show_sliders("  a move of σ", dashboard)
        dashboard.page.context.close()
    show_memory("  the server's peak memory")


def main():
    with chromium() as browser:
        first_screen(browser)
        if folder := os.environ.get("VEILFLOW_DATA"):
            files = list(Path(folder, "roads/tntp/chicago-regional").iterdir())
            chicago(browser, files, fitted=False)
            chicago(browser, files, fitted=True)
    commands()


if __name__ == "__main__":
    main()
