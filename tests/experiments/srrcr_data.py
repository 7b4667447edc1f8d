"""Baskets of the shape that Wu and Xiao report, and what the experiments on them share."""

import numpy as np

from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.paper import PAPER_SETTINGS
from veilflow.core.rules.release import Release

ROWS, ITEMS, MEAN_LENGTH, SUPPORT = 1_000, 11, 2.8, 0.03
TABLE_9 = {
    name: Mechanism.srrcr(*settings)
    for name, settings in PAPER_SETTINGS.items()
    if name.startswith("Table 9")
}


def baskets_from(cells):
    """From a table of rows by items."""
    counts = cells.sum(axis=0)
    return Baskets(
        names=tuple(f"P{item + 1:03}" for item in range(cells.shape[1])),
        rows=len(cells),
        holders=np.nonzero(cells.T)[1].astype(np.int32),
        offsets=np.append(0, counts.cumsum()),
        visitors=counts,
    )


def paper_shaped(rows=ROWS, seed=0):
    """Popularity falls with rank, and each session favours one of three groups of pages."""
    generator = np.random.default_rng(seed)
    pages = np.arange(ITEMS)
    chances = (pages + 3.0) ** -0.7 * np.where(pages % 3 == np.arange(3)[:, None], 3, 1)
    chances *= MEAN_LENGTH / chances.sum(axis=1, keepdims=True)
    return baskets_from(generator.random((rows, ITEMS)) < chances[generator.integers(3, size=rows)])


def frequent(baskets, support=SUPPORT, max_length=None):
    """For each length, the members and the true supports of the frequent itemsets."""
    truth = mine_itemsets(Release.clear(baskets), support=support, max_length=max_length)
    return {
        length: (truth.members[rows, :length], truth.support[rows])
        for length in np.unique(truth.lengths).tolist()
        for rows in [truth.lengths == length]
    }


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
