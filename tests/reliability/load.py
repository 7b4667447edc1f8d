"""Many browsers upload logs and drag sliders at once. `python -m reliability.load --help`.

Every page of a browser's log bears its owner's name, and each log has its own number of sessions,
so any answer shows whose data it came from. Now and then, each also drags on a shared example.
"""

import argparse
import asyncio
import os
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from pathlib import Path

import numpy as np
from playwright.async_api import async_playwright

from veilflow.components.workspace import UPLOADS_FOR_A_BROWSER
from veilflow.core.examples.catalogue import examples_for

from benchmarks.harness import memory_of
from browser.driver import launched
from browser.server import Server
from oracles.sessions import line
from reliability.load_browsers import SLIDERS, Chromium, Scripted

# Once every browser has its full share of uploads, memory may rise by no more than this.
MOST_GROWTH = 1.15


@dataclass
class Tally:
    """`samples` holds the seconds, uploads, requests and the server's MB, once a second."""

    seconds: dict = field(default_factory=lambda: defaultdict(list))
    errors: list = field(default_factory=list)
    keys: dict = field(default_factory=dict)
    samples: list = field(default_factory=list)
    own_names: int = 0

    @property
    def requests(self):
        return sum(map(len, self.seconds.values()))

    def seen(self, owner, kind, seconds, status, text):
        self.seconds[kind].append(seconds)
        named = set(map(int, re.findall(r"owner(\d+)-", text)))
        self.own_names += owner in named
        if others := named - {owner}:
            self.errors.append(f"Browser {owner} saw the data of {sorted(others)}")
        has_failed = kind != "trespass" and re.search(r'"failed": ?true|"error":', text)
        if has_failed or status not in (200, 204, 304):
            self.errors.append(f"Browser {owner}, {kind}: {status} {text[:2000]}")


@cache
def _sessions(most):
    """Each session's lines: four pages on a walk through a site of thirty."""
    chance, logs = random.Random(0), []
    for session in range(most):
        address, page, lines = f"10.{session >> 16}.{session >> 8 & 255}.{session & 255}", 0, ""
        for step in range(4):
            page = (3 * page + chance.choices(range(6), (30, 10, 5, 2, 1, 1))[0] + 1) % 30
            lines += line(f"/OWNER-{page}", address=address, second=session + 10 * step)
        logs.append(lines.encode())
    return logs


async def visit(owner, browser, tally, settings):
    await browser.open()
    pages, deadline = list(SLIDERS), time.monotonic() + 60 * settings.minutes
    for turn in count():
        if turn >= settings.rounds and time.monotonic() > deadline:
            break
        sessions = settings.sessions + owner + settings.browsers * (turn % 10)
        log = b"".join(_sessions(settings.sessions + 10 * settings.browsers)[:sessions])
        content = log.replace(b"OWNER", b"owner%d" % owner)
        tally.keys[owner] = await browser.upload(f"owner{owner}-{turn}.log", content)
        page = pages[(owner + turn) % len(pages)]
        summary = await browser.drag(page, tally.keys[owner], settings.steps)
        if not re.search(f"in {sessions:,} (trips|sessions)", summary):
            tally.errors.append(f"Browser {owner} sent {sessions} sessions, and saw {summary}")
        if turn % 4 == 3:
            await browser.drag(page, examples_for(page)[0], settings.steps)
        others = [key for other, key in tally.keys.items() if other != owner]
        if others and "gone" not in await browser.trespass(random.choice(others)):
            tally.errors.append(f"Browser {owner} opened another's data")
    await browser.close()


async def crowd(server, settings):
    tally, started = Tally(), time.monotonic()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(settings.browsers))
    async with AsyncExitStack() as stack:
        kinds = [Scripted] * settings.browsers
        if settings.chromium:
            playwright = await stack.enter_async_context(async_playwright())
            chromium = await launched(playwright)
            kinds[: settings.chromium] = [partial(Chromium, browser=chromium)] * settings.chromium
        visits = asyncio.gather(
            *(
                visit(owner, kind(server.address, partial(tally.seen, owner)), tally, settings)
                for owner, kind in enumerate(kinds)
            ),
            return_exceptions=True,
        )
        while not visits.done():
            await asyncio.wait([visits], timeout=1)
            progress = time.monotonic() - started, len(tally.seconds["upload"]), tally.requests
            tally.samples.append((*progress, memory_of(server.process.pid, "VmRSS")))
    tally.errors += [repr(error) for error in visits.result() if error]
    tally.errors += server.log.splitlines()[1:]
    return tally


def growth(tally, browsers):
    """The peak memory of the run's last third over that before it. None for too short a run."""
    uploads, megabytes = np.array(tally.samples)[:, [1, 3]].T
    third = uploads[-1] / 3
    if 2 * third < browsers * (UPLOADS_FOR_A_BROWSER + 2):
        return None
    return megabytes[uploads >= 2 * third].max() / megabytes[uploads < 2 * third].max()


def report(tally):
    print("| Minutes | Uploads | Requests | Server's memory, peak |\n|---|---|---|---|")
    for part in np.array_split(np.array(tally.samples), min(10, len(tally.samples))):
        seconds, uploads, requests, _ = part[-1]
        peak = part[:, 3].max()
        print(f"| {seconds / 60:.1f} | {uploads:,.0f} | {requests:,.0f} | {peak:,.0f} MB |")
    print("\n| Request | Count | Median | 95th percentile | Longest |\n|---|---|---|---|---|")
    for kind, seconds in sorted(tally.seconds.items()):
        times = " | ".join(f"{one:.2f} s" for one in np.percentile(seconds or [0], [50, 95, 100]))
        print(f"| {kind} | {len(seconds):,} | {times} |")
    print(
        f"\n{tally.requests:,} requests, {len(tally.errors)} errors", *tally.errors[:20], sep="\n"
    )
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}")


def options(*arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default, meaning in (
        ("browsers", 20, "how many at once"),
        ("chromium", 0, "how many of them are Chromium; the rest are scripts"),
        ("minutes", 10.0, "the least length of the run"),
        ("rounds", 1, "the fewest uploads by each"),
        ("sessions", 2500, "in a log, of four lines each"),
        ("steps", 10, "in a drag"),
    ):
        parser.add_argument(f"--{name}", type=type(default), default=default, help=meaning)
    return parser.parse_args(arguments)


def main():
    settings = options(*sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        tally = asyncio.run(crowd(server, settings))
    report(tally)
    if (grown := growth(tally, settings.browsers)) is None:
        print("Too few uploads to judge whether memory levels off.")
    else:
        print(f"Peak memory in the last third of the uploads: {grown:.2f} times that before.")
    return int(bool(tally.errors) or (grown or 0) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
