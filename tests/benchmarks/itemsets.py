"""Itemset mining against pyfim, in one run on the same baskets.

    VEILFLOW_DATA=... PYTHONPATH=tests python tests/benchmarks/itemsets.py

Both start from data in memory: pyfim from lists of integers, Veilflow from `Baskets` that have
not been packed yet. Times are CPU seconds, the best of three.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from veilflow.core.arrays import offsets_of
from veilflow.core.examples.shop import shop
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release, draw_release
from veilflow.core.sequences import Sequences

from oracles.rules import real_rows


def generated(rows, items):
    """About eight clicks a row, on items of Zipf popularity that often follow a neighbour."""
    generator = np.random.default_rng(0)
    offsets = offsets_of(1 + generator.poisson(7, rows))
    popularity = 1 / np.arange(5, items + 5)
    symbols = generator.choice(items, offsets[-1], p=popularity / popularity.sum())
    follows = generator.random(len(symbols)) < 0.3
    symbols = np.where(follows, (np.roll(symbols, 1) + 1) % items, symbols)
    return Sequences(symbols, offsets, tuple(map(str, range(items))))


def cases():
    if folder := os.environ.get("VEILFLOW_DATA"):
        for name, supports in (("groceries.csv", (0.01, 0.001)), ("mushroom.dat", (0.4, 0.2))):
            for support in supports:
                yield name, Sequences.from_lists(real_rows(Path(folder), name)), support
    yield "shop", shop().sequences, 0.03
    for rows, items in ((100_000, 100), (1_000_000, 100), (100_000, 1_000)):
        yield f"{rows:,} × {items:,}", generated(rows, items), 0.01 if items == 100 else 0.002


def timed(work):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        answer = work()
        seconds.append(time.process_time() - start)
    return min(seconds), answer


def compare(name, sequences, support):
    import fim

    rows = [row.tolist() for row in np.split(sequences.symbols, sequences.offsets[1:-1])]
    least = next(count for count in range(len(rows) + 1) if count / len(rows) >= support)
    peer, theirs = min(
        (timed(lambda mine=mine: mine(rows, supp=-least)) for mine in (fim.fpgrowth, fim.eclat)),
        key=lambda run: run[0],
    )
    load, baskets = timed(lambda: Baskets.from_sequences(sequences))
    own, ours = timed(lambda: mine_itemsets(Release.clear(replace(baskets)), support=support))
    private, _ = timed(
        lambda: mine_itemsets(draw_release(baskets, Mechanism.srrcr()), support=support)
    )
    expected = {frozenset(sequences.names[item] for item in items): n for items, n in theirs}
    # pyfim leaves out itemsets that every row holds.
    found = {frozenset(r["items"]): r["count"] for r in ours.records() if r["support"] < 1}
    agree = ours.complete and found == {k: n for k, n in expected.items() if n < len(rows)}
    print(
        f"| {name} | {support:.1%} | {len(ours):,} | {peer:.3f} | {peer / own:.1f}× "
        f"| {peer / (load + own):.1f}× | {peer / private:.1f}× | {'yes' if agree else 'NO'} |"
    )
    return agree


def main():
    print("| Data | Support | Itemsets | pyfim, s | Clear | With loading | Private | Agree |")
    print("|---" * 8 + "|")
    agreements = [compare(*case) for case in cases()]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
