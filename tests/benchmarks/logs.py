"""Time a generated combined log to sessions, as a whole process, beside GoAccess if it is on PATH.

python tests/benchmarks/logs.py [--lines N]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

READ = """
import sys
from veilflow.core.formats.reading import read
data = read(sys.argv[1])
print(data.account.lines, len(data.sequences))
"""
BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/{}.0.{}.0 Safari/537.36"
ROBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
LINES_A_SECOND = 5
ONLINE = 300


def write_log(path, lines):
    """A shop's log: 5,000 pages, 2,000 agents, a new visitor for every ten lines."""
    draw = random.Random(0)

    def visitor():
        address = f"10.{draw.randrange(256)}.{draw.randrange(256)}.{draw.randrange(256)}"
        agent = BROWSER.format(draw.randrange(100, 140), draw.randrange(50))
        return address, ROBOT if draw.random() < 0.05 else agent

    online = [visitor() for _ in range(ONLINE)]
    with path.open("w") as log:
        for line in range(lines):
            if line % LINES_A_SECOND == 0:
                instant = time.gmtime(1_700_000_000 + line // LINES_A_SECOND)
                stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", instant)
            if line % 10 == 0:
                online[draw.randrange(ONLINE)] = visitor()
            address, agent = draw.choice(online)
            page, kind = int(5000 * draw.random() ** 3), draw.random()
            url = f"/static/{page % 200}.png" if kind < 0.4 else f"/product/{page}"
            url += f"?ref={draw.randrange(10**6)}" if kind > 0.9 else ""
            status = 200 if draw.random() < 0.95 else 404
            log.write(
                f'{address} - - [{stamp}] "GET {url} HTTP/1.1" {status} {draw.randrange(10**5)} '
                f'"https://shop.example/product/{page // 2}" "{agent}"\n'
            )


def run(name, command):
    """Print a command's cost, and return its CPU seconds and its output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed.")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    megabytes = usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
    print(f"{name:9} {cpu:6.2f} CPU s {wall:6.2f} s {megabytes:6.0f} MB")
    return cpu, output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=2_000_000)
    lines = parser.parse_args().lines
    with tempfile.TemporaryDirectory() as folder:
        log, report = Path(folder, "access.log"), Path(folder, "report.json")
        write_log(log, lines)
        print(f"{lines:,} lines, {log.stat().st_size / 10**6:.0f} MB")
        ours, output = run("Veilflow", [sys.executable, "-c", READ, log])
        counted, sessions = map(int, output.split())
        assert counted == lines
        print(f"{sessions:,} sessions")
        if not shutil.which("goaccess"):
            print("GoAccess is not on PATH, so there is no ratio.")
            return
        options = ["--log-format=COMBINED", "--no-progress", "--no-global-config", "-o", report]
        theirs, _ = run("GoAccess", ["goaccess", log, *options])
        assert json.loads(report.read_text())["general"]["valid_requests"] == lines
        print(f"GoAccess, which makes a full report, takes {theirs / ours:.1f} times the CPU time.")


if __name__ == "__main__":
    main()
