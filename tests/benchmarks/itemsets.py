"""Itemset mining against pyfim, rusket and mlxtend, on the same baskets.

Each starts from its own loaded form: pyfim from lists of integers, rusket from a sparse or a dense
matrix, mlxtend from a data frame, and Veilflow from `Baskets` with nothing packed or counted yet.
Each peer runs its fastest algorithm for the input, on one thread.
"""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from multiprocessing import get_context
from signal import ITIMER_PROF, setitimer

import fim
import numpy as np
import pandas as pd
import rusket
from mlxtend import frequent_patterns
from scipy.sparse import csc_array

import veilflow
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.dataset import Dataset
from veilflow.core.results import percent
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.parameters import LIMIT, P, R
from veilflow.core.rules.release import Release

from benchmarks.basket_inputs import inputs, sparse
from benchmarks.harness import Cost, Row, measure

# CPU time counts every thread, so idle ones must not count against rusket.
os.environ.setdefault("RAYON_NUM_THREADS", "1")

MOST_DENSE_CELLS = 40_000_000
MOST_MLXTEND_WORK = 2_000_000_000
PATIENCE = 30
# Seconds from which one run is timing enough.
LONG_RUN = 1.5


class Peers:
    """The peers' ways to mine one table, by name. Each takes the least count of an itemset."""

    def __init__(self, baskets):
        ones = np.ones(len(baskets.holders), dtype=np.bool_)
        self.rows, items = baskets.rows, len(baskets.names)
        self.matrix = csc_array(
            (ones, baskets.holders, baskets.offsets), (self.rows, items)
        ).tocsr()
        self.matrix.indices = self.matrix.indices.astype(np.int32)
        self.matrix.indptr = self.matrix.indptr.astype(np.int32)
        self.table = self.matrix.toarray() if self.rows * items <= MOST_DENSE_CELLS else None
        ones = self.matrix.indices.tolist()
        self.lists = [ones[start:end] for start, end in pairwise(self.matrix.indptr.tolist())]

    def pyfim(self, least):
        return {
            f"pyfim {method}": partial(getattr(fim, method), self.lists, supp=-least)
            for method in ("relim", "eclat", "fpgrowth", "apriori")
        }

    def rusket(self, least):
        """Its LCM lists only closed itemsets, and its FIN is never its fastest."""
        forms = {"": self.matrix}
        if self.table is not None:
            forms[" (dense)"] = self.table.view(np.uint8)
        return {
            f"rusket {method}{form}": partial(
                rusket.mine, data, self._share(least), use_colnames=False, method=method
            )
            for form, data in forms.items()
            for method in ("fpgrowth", "eclat", "negfin")
        }

    def mlxtend(self, least):
        if self.table is None:
            frame = pd.DataFrame.sparse.from_spmatrix(self.matrix)
        else:
            frame = pd.DataFrame(self.table)
        mine, share = frequent_patterns, self._share(least)
        return {
            "mlxtend apriori": partial(mine.apriori, frame, share, low_memory=True),
            "mlxtend fpgrowth": partial(mine.fpgrowth, frame, share),
        }

    def _share(self, least):
        """Half a row less, so that no peer's rounding decides."""
        return (least - 0.5) / self.rows

    def counts(self, answer):
        if isinstance(answer, pd.DataFrame):
            counts = np.rint(answer["support"] * self.rows).astype(int).tolist()
            answer = zip(answer["itemsets"].tolist(), counts, strict=True)
        return {frozenset(map(int, items)): count for items, count in answer}

    def fastest(self, ways):
        """The name, counts and cost of the fastest way. Each has a process that ends if it lags."""
        context, best = get_context("fork"), ("", None, Cost(PATIENCE))
        for name, work in ways.items():
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=self._attempt, args=(work, best[2].seconds, sender))
            process.start()
            sender.close()
            with suppress(EOFError):
                best = name, *receiver.recv()
            process.join()
        return best

    def _attempt(self, work, to_beat, sender):
        setitimer(ITIMER_PROF, 1.5 * to_beat + 0.15)
        answer, cost = measure(work, most=1)
        setitimer(ITIMER_PROF, 0)
        # The first run also pays for imports and for the pages of a new process.
        if cost.seconds < LONG_RUN:
            answer, cost = measure(work, budget=0.3 if cost.seconds < 2 * to_beat else 0.03)
        if cost.seconds < to_beat:
            sender.send((self.counts(answer), cost))


def counts_of(itemsets):
    rows = zip(itemsets.members.tolist(), itemsets.shown.tolist(), strict=True)
    return {frozenset(members) - {-1}: count for members, count in rows}


def check(ours, theirs, rows, peer):
    if peer.startswith("pyfim"):
        # It leaves out the itemsets that every row holds.
        ours, theirs = ({k: n for k, n in each.items() if n < rows} for each in (ours, theirs))
    if ours != theirs:
        raise AssertionError(f"{peer} finds {len(theirs):,} itemsets, and other than Veilflow's.")


def least_count(rows, support):
    return int(np.searchsorted(np.arange(rows + 1) / rows, support))


def clear_rows(name, baskets, supports):
    peers, items = Peers(baskets), len(baskets.names)
    for support in supports:
        least = least_count(baskets.rows, support)
        found, ours = measure(
            partial(mine_itemsets, support=support, limit=LIMIT.high),
            prepare=lambda: [Release.clear(replace(baskets))],
            budget=0.3,
        )
        case = f"{name}, {baskets.rows:,} × {items:,}, {percent(support)}: {len(found):,} itemsets"
        rivals = [
            (peers.fastest(peers.pyfim(least) | peers.rusket(least)), 2 if items <= 100 else 1)
        ]
        # At the low supports, and on the largest tables, mlxtend would take most of the run.
        if support == max(supports) and len(baskets.holders) * items < MOST_MLXTEND_WORK:
            rivals.append((peers.fastest(peers.mlxtend(least)), 10))
        for (peer, answer, theirs), ratio in rivals:
            check(counts_of(found), answer, baskets.rows, peer)
            yield Row(
                work="Itemsets", case=case, ours=ours, peer=peer, theirs=theirs, least_ratio=ratio
            )


def private_row(sessions, support):
    """The estimates must match the peer's exact counts as closely as their own errors claim."""
    data = Dataset(name="generated", sequences=sessions)
    baskets = baskets_of(data)
    peers = Peers(baskets)
    peer, exact, theirs = peers.fastest(peers.pyfim(least_count(baskets.rows, support)))
    found, ours = measure(
        lambda: veilflow.mine_itemsets(
            veilflow.randomize(data, p=P.default, r=R.default), support=support
        ),
        budget=2,
    )
    listed = list(counts_of(found))
    known = [row for row, items in enumerate(listed) if items in exact]
    errors = found.count[known] - [exact[listed[row]] for row in known]
    covered = np.mean(errors**2 <= 1.96**2 * found.variance[known])
    if covered < 0.9 or len(known) < 0.95 * max(len(exact), len(found)):
        raise AssertionError(f"{len(known):,} of {len(exact):,} found, {covered:.0%} covered.")
    case = f"Sparse, {baskets.rows:,} × {len(baskets.names):,}, {percent(support)}"
    return Row(
        work="Randomise and mine", case=case, ours=ours, peer=peer, theirs=theirs, least_ratio=3
    )


def rows():
    for name, sessions, supports in inputs():
        yield from clear_rows(name, Baskets.from_sequences(sessions()), supports)
    yield private_row(sparse(1_000_000, 100), 0.01)
