"""Requests far past the limits on items, itemsets and rules, each under a cap on memory.

Each must be refused, or give a result that says it was cut short.
"""

import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.errors import LimitError
from veilflow.core.rules.parameters import LIMIT
from veilflow.core.sequences import Sequences

from benchmarks.basket_inputs import dense, sparse
from benchmarks.harness import Row, measure
from benchmarks.wide_rules import watched
from reliability.caps import cap_memory

MEMORY_BYTES, SECONDS = 1_500 * 10**6, 10


def data_of(make, *size):
    return Dataset(name="generated", sequences=make(*size))


def equal(rows, items, weight=None):
    """Every row holds every item."""
    symbols, offsets = np.tile(np.arange(items), rows), np.arange(rows + 1) * items
    weights = weight and np.full(rows, float(weight))
    return Sequences(symbols, offsets, tuple(map(str, range(items))), weights)


def released(*table):
    return veilflow.randomize(data_of(*table), epsilon=4, min_visitors=1)


mine, most = veilflow.mine_rules, partial(veilflow.mine_rules, limit=LIMIT.high)
CASES = {
    "60 items in every row": (data_of, (equal, 100, 60), mine, "100,000 itemsets"),
    "The same, highest limit": (data_of, (equal, 100, 60), most, "2,000,000 itemsets"),
    "20 items in every row, highest limit": (data_of, (equal, 100, 20), most, "2,000,000 rules"),
    "20 items in every row, redundant rules hidden": (
        data_of,
        (equal, 100, 20),
        partial(most, redundant="hide"),
        "rules",
    ),
    "A row of 1,000,000 items": (data_of, (equal, 1, 10**6), mine, "100,000 itemsets"),
    "A row of 1,000,000 items, highest limit": (data_of, (equal, 1, 10**6), most, "limit"),
    "500,000 rows of 2,000 items at one row's support": (
        data_of,
        (sparse, 500_000, 2_000),
        partial(most, support=1e-9),
        "limit",
    ),
    "200,000 dense rows at 0.1%": (
        data_of,
        (dense, 200_000, 80),
        partial(most, support=1e-3),
        "limit",
    ),
    "A release with 8,000 items in every row": (released, (equal, 200, 8_000), mine, "limit"),
    "A release with 60 items in every row": (released, (equal, 5_000, 60), most, "limit"),
    "Closed itemsets of a release with 19 items in every row": (
        released,
        (equal, 5_000, 19),
        partial(veilflow.mine_itemsets, limit=LIMIT.high, show="closed"),
        "50,000,000 comparisons",
    ),
    "EM on a release with 30 items in every row": (
        released,
        (equal, 5_000, 30),
        partial(veilflow.mine_itemsets, estimate="em"),
        "work limit",
    ),
    "Releasing 200,000 rows of 5,000 items": (
        data_of,
        (sparse, 200_000, 5_000),
        partial(veilflow.randomize, epsilon=2),
        "500,000,000 cells",
    ),
    "Weights of a billion": (data_of, (equal, 3, 3, 10**9), mine, "100,000,000 rows"),
    "Weights just within the limit": (data_of, (equal, 1, 24, 4 * 10**6), mine, "100,000 itemsets"),
}


def attempt(name):
    load, table, ask, words = CASES[name]
    said = []

    def work(data):
        try:
            found = ask(data)
        except LimitError as error:
            said.append(str(error))
        else:
            said.extend(found.notices * (not found.complete))

    cap_memory(MEMORY_BYTES)
    _, cost = measure(partial(watched, work), prepare=lambda: [load(*table)], most=1)
    if not re.search(words, " ".join(said)):
        raise AssertionError(f"{name} should mention “{words}”, and says {said}.")
    return Row(work="Past a limit", case=name, ours=cost, most_seconds=SECONDS)


def rows():
    for name in CASES:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            yield pool.submit(attempt, name).result()
