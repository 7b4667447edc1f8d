"""Log lines to sessions as a whole process, beside GoAccess."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Row, measure_process
from benchmarks.log_files import write_logs

WORK = "Log lines to sessions"
LINES = 2_000_000
READ = """
import json, sys, veilflow
data = veilflow.read(sys.argv[1], log_format=sys.argv[2] or None, **json.loads(sys.argv[3]))
found = {name: count for step in data.account.steps for name, count in step.found.items()}
print(json.dumps({"lines": data.account.lines, "kept": data.account.kept, **found}))
"""
EVERYTHING = {"methods": "all", "statuses": "all", "static_endings": "none", "robots": "keep"}


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield beside_goaccess(Path(folder))


def read(log, log_format="", **options):
    command = [sys.executable, "-c", READ, log, log_format, json.dumps(options)]
    printed, cost = measure_process(command)
    return json.loads(printed), cost


def beside_goaccess(folder):
    (log,), report = write_logs(folder, LINES), folder / "report.json"
    found, ours = read(log)
    assert found["lines"] == LINES
    row = {"work": WORK, "case": f"{LINES:,} lines, combined", "ours": ours, "most_megabytes": 500}
    if not shutil.which("goaccess"):
        return Row(**row)
    options = ["--log-format=COMBINED", "--no-progress", "--no-global-config", "-o", report]
    _, theirs = measure_process(["goaccess", log, *options])
    # GoAccess has no sessions. Both count the lines, the missing pages and the addresses.
    theirs_found = json.loads(report.read_text())
    assert theirs_found["general"]["valid_requests"] == LINES
    missing = theirs_found["not_found"]["metadata"]["hits"]["total"]["value"]
    assert missing == read(log, **EVERYTHING | {"statuses": "404"})[0]["kept"]
    with log.open("rb") as file:
        addresses = len({line.partition(b" ")[0] for line in file})
    assert read(log, **EVERYTHING, visitors="address")[0]["address"] == addresses
    # Among so many, GoAccess takes a few different addresses for one.
    theirs_addresses = theirs_found["hosts"]["metadata"]["data"]["total"]["value"]
    assert 0.999 * addresses <= theirs_addresses <= addresses, (addresses, theirs_addresses)
    return Row(**row, peer="GoAccess", theirs=theirs, least_ratio=5)
