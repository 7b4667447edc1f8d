"""Make the tables and charts of docs/papers.md: `python -m experiments [acsm] [srrcr]`."""

import os
import sys
from importlib import import_module

# As in the product, and before any experiment loads NumPy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

PAPERS = ("acsm", "srrcr")


def main(names):
    if unknown := [name for name in names if name not in PAPERS]:
        sys.exit(f"There is no paper {unknown[0]}. There are {' and '.join(PAPERS)}.")
    for paper in [import_module(f"experiments.{name}") for name in names or PAPERS]:
        paper.main()


if __name__ == "__main__":
    main(sys.argv[1:])
