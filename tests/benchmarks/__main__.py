"""Run the benchmarks and print one table: `python -m benchmarks [NAME...]`."""

import os
import sys
from importlib import import_module
from multiprocessing import get_context

# As in the product, and before any benchmark loads NumPy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

USUAL = ("routes", "itemsets", "logs", "sliders", "startup")
HEADS = ("Work", "Input", "Veilflow", "Peer", "Ratio", "Must reach", "Met")


def duration(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:,.3g} s"


def spent(cost):
    memory = "" if cost.megabytes is None else f", {cost.megabytes:,.0f} MB"
    return duration(cost.seconds) + memory


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"


def line(cells):
    return f"| {' | '.join(cells)} |"


def cells(row):
    bounds = [
        row.least_ratio and times(row.least_ratio),
        row.most_seconds and duration(row.most_seconds),
        row.most_megabytes and f"{row.most_megabytes:,.0f} MB",
    ]
    return (
        row.work,
        row.case,
        spent(row.ours),
        f"{row.peer} {spent(row.theirs)}" if row.theirs else "",
        times(row.ratio) if row.theirs else "",
        ", ".join(filter(None, bounds)),
        ("yes" if row.met else "**missed**") if any(bounds) else "",
    )


def run(name):
    for row in import_module(f"benchmarks.{name}").rows():
        print(line(cells(row)), flush=True)


def main(names):
    print(line(HEADS), "|---" * len(HEADS) + "|", sep="\n", flush=True)
    failed = []
    for name in names or USUAL:
        # Each starts in a new process, so that none pays for the memory of another.
        process = get_context("fork").Process(target=run, args=[name])
        process.start()
        process.join()
        failed += [name] * (process.exitcode != 0)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
