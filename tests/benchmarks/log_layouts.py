"""Log lines to sessions in each layout, at two sizes. All layouts must keep the same lines."""

import tempfile
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.log_files import LAYOUTS, LOG_FORMAT, write_logs
from benchmarks.logs import WORK, read

SIZES = (200_000, 2_000_000)


def rows():
    kept = {}
    with tempfile.TemporaryDirectory() as folder:
        for layout in LAYOUTS:
            for lines in SIZES:
                (log,) = write_logs(Path(folder), lines, layout=layout)
                found, cost = read(log, LOG_FORMAT * (layout == "log_format"))
                assert found["lines"] == lines
                assert found["kept"] == kept.setdefault(lines, found["kept"])
                yield Row(work=WORK, case=f"{lines:,} lines, {layout}", ours=cost)
