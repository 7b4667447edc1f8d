"""Baskets for the benchmarks: real files and generated tables, each with its supports."""

from functools import partial

import numpy as np

import veilflow
from veilflow.core.arrays import offsets_of
from veilflow.core.examples.shop import shop
from veilflow.core.sequences import Sequences

from benchmarks.harness import real_data

REAL = (
    ("Groceries", "baskets/groceries.csv.gz", (0.01, 0.001)),
    ("Mushroom", "baskets/mushroom.dat.gz", (0.4, 0.2)),
    ("MSNBC", "clicks/spmf/msnbc323.txt", (0.5, 0.05)),
    ("BMS-WebView-1", "clicks/spmf/BMS1.txt.gz", (0.005, 0.0008)),
    ("BMS-WebView-2", "clicks/spmf/BMS2.txt.gz", (0.005, 0.001)),
    ("GOV.UK", "clicks/paths/govuk_ga_journeys.csv.gz", (0.01, 0.001)),
)


def sparse(rows, items):
    """About eight clicks a row, on items of Zipf popularity that often follow a neighbour."""
    generator = np.random.default_rng(0)
    offsets = offsets_of(1 + generator.poisson(7, rows))
    popularity = 1 / np.arange(5, items + 5)
    symbols = generator.choice(items, offsets[-1], p=popularity / popularity.sum())
    follows = generator.random(len(symbols)) < 0.3
    symbols = np.where(follows, (np.roll(symbols, 1) + 1) % items, symbols)
    return Sequences(symbols, offsets, tuple(map(str, range(items))))


def dense(rows, items):
    """Five kinds of row, each with its own chance for each item. A third of the cells are 1."""
    generator = np.random.default_rng(0)
    chances = generator.beta(0.6, 1.2, (5, items))
    held = generator.random((rows, items)) < chances[generator.integers(5, size=rows)]
    return Sequences(held.nonzero()[1], offsets_of(held.sum(axis=1)), tuple(map(str, range(items))))


def planted(rows, items):
    """Each row is a few of 300 patterns of about four items, less a quarter of their items."""
    generator = np.random.default_rng(1)
    sizes = 1 + generator.poisson(3, 300)
    patterns = Sequences(generator.integers(items, size=sizes.sum()), offsets_of(sizes), ())
    weights, taken = generator.exponential(size=300), offsets_of(1 + generator.poisson(2, rows))
    drawn = patterns.take(generator.choice(300, taken[-1], p=weights / weights.sum()))
    kept = generator.random(len(drawn.symbols)) < 0.75
    offsets = offsets_of(kept)[drawn.offsets[taken]]
    return Sequences(drawn.symbols[kept], offsets, tuple(map(str, range(items))))


def inputs():
    """Each input's name, a function that gives its sessions, and a high and a low support."""
    if real_data():
        for name, path, supports in REAL:
            yield name, lambda path=path: veilflow.read(real_data(path)).sequences, supports
    yield "Shop", lambda: shop().sequences, (0.03, 0.001)
    yield "Dense", partial(dense, 50_000, 50), (0.2, 0.08)
    yield "Planted", partial(planted, 100_000, 80), (0.02, 0.005)
    yield "Sparse", partial(sparse, 100_000, 100), (0.01, 0.001)
    yield "Sparse", partial(sparse, 100_000, 1_000), (0.002, 0.0003)
    yield "Sparse", partial(sparse, 100_000, 10_000), (0.002, 0.0001)
