"""Wu and Xiao's tables and figure.

Their log is not public, so the experiment runs on generated baskets of the shape they report.
"""

from itertools import combinations

import numpy as np

import veilflow
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.errors import ParameterError
from veilflow.core.evaluation.accuracy import Accuracy
from veilflow.core.evaluation.itemsets import score_itemsets
from veilflow.core.evaluation.observer import observe
from veilflow.core.rules.bits import count_ones
from veilflow.core.rules.likelihood import unbiased_supports
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.paper import PAPER_SETTINGS
from veilflow.core.rules.release import Release, preview

from experiments.report import Panel, draw, show
from experiments.srrcr_data import (
    ITEMS,
    ROWS,
    SUPPORT,
    TABLE_9,
    baskets_from,
    frequent,
    paper_shaped,
)

DRAWS = 30
FIGURE_1_SHARES = (0.1, 0.2, 0.3, 0.4, 0.45, 0.55, 0.6, 0.7, 0.8, 0.9)
EXAMPLE = Mechanism.srrcr(*PAPER_SETTINGS["example"])
# What the paper prints, a row to a word, with n for null.
TABLE_2 = "124 1345 25 24 135"
TABLE_3 = "11010 10111 00001 01110 11011"
TABLE_6_TRUE = "11010 10111 00001 01110 11011"
TABLE_6_FAKE = "1n11n 11010 n0n01 11011 000n1"
TABLE_7 = (2, 3, 1, 5, 4)
TABLE_8 = "n11n0 10101 0nn11 10110 0001n"
PRIVACY_RATIOS = (91.6, 92.8, 92.6, 93.5)
TABLE_9_ROW_5 = (0.2, 0.4, 0.3, 0.3), (0.4, 0.2, 0.3, 0.1)


def cells(table):
    return np.array([list(row) for row in table.split()])


def worked_example():
    """Each table, what it is held against, and the cells or sessions that differ."""
    ours = np.array(Release.clear(baskets_of(veilflow.example("table1"))).head(5))
    sessions = {"".join(str(page + 1) for page in np.flatnonzero(row)) for row in ours}
    yield "2", "Our sessions from Table 1", len(sessions ^ set(TABLE_2.split()))
    from_table_2 = [[str(int(page in row)) for page in "12345"] for row in TABLE_2.split()]
    yield "3", "Table 2 as 0s and 1s", np.sum(cells(TABLE_3) != from_table_2)
    yield "6", "Its true columns against Table 3", np.sum(cells(TABLE_6_TRUE) != cells(TABLE_3))
    replaced = cells(TABLE_6_FAKE)[:, np.array(TABLE_7) - 1]
    yield "8", "Table 6 in the order of Table 7", np.sum(replaced != cells(TABLE_8))


def transitions(rows=1_000_000):
    """Table 5's formulas beside the shares drawn."""
    (p1, p2, p3, p4), (r1, r2, r3, r4) = PAPER_SETTINGS["example"]
    stated = (
        (p1 + p2 + p4 * (r1 + r2), p3 + p4 * r3, p4 * r4),
        (p2 + p4 * r2, p1 + p3 + p4 * (r1 + r3), p4 * r4),
    )
    drawn = preview(baskets_from(np.tile([False, True], (rows, 1))), EXAMPLE).cells
    ones, nulls = drawn.counts / rows, count_ones(drawn.nulls) / rows
    for truth in (0, 1):
        seen = 1 - ones[truth] - nulls[truth], ones[truth], nulls[truth]
        yield truth, *(f"{a:.3f} / {b:.3f}" for a, b in zip(stated[truth], seen, strict=True))


def itemsets_of(baskets):
    return {tuple(items) for members, _ in frequent(baskets).values() for items in members.tolist()}


def f1_of(listed, baskets):
    true = itemsets_of(baskets)
    found = len(listed & true)
    return Accuracy.of(found, len(true) - found, len(listed) - found, support_error=0).f1


def raw_f1(release, baskets):
    """Algorithm 4 as printed: every itemset, counted in the noisy table as it stands."""
    return f1_of(itemsets_of(baskets_from(np.array(release.head(release.rows)) == 1)), baskets)


def guessed_f1(baskets):
    """Every item and every pair, listed without a look at the data."""
    return f1_of({one for size in (1, 2) for one in combinations(range(ITEMS), size)}, baskets)


def outcome(baskets, mechanism, draws=DRAWS):
    """Over the draws: the frequent itemsets' mean absolute error in points, and the miner's F1."""
    levels, errors, scores, truth = frequent(baskets).values(), [], [], None
    for seed in range(draws):
        release = preview(baskets, mechanism, seed=seed)
        errors += [np.abs(unbiased_supports(release, members) - true) for members, true in levels]
        score = score_itemsets(mine_itemsets(release, support=SUPPORT), baskets, truth=truth)
        truth = score.truth
        scores.append(score.f1)
    return 100 * np.concatenate(errors).mean(), np.mean(scores)


def table_9_privacy(frequency):
    for (name, mechanism), ratio in zip(TABLE_9.items(), PRIVACY_RATIOS, strict=True):
        measures = (f"{mechanism.mask_privacy(prior=prior):.1f}" for prior in (frequency, 0.01))
        yield name[-1], ratio, f"{mechanism.epsilon:.2f}", *measures
    try:
        Mechanism.srrcr(*TABLE_9_ROW_5)
    except ParameterError as refusal:
        yield 5, 92.3, f"Refused. {refusal}", "–", "–"


def table_9_accuracy(baskets):
    """Each figure for the paper's number of rows, and for a hundred times as many."""

    def figures(table, mechanism):
        raw = np.mean([raw_f1(preview(table, mechanism, seed=seed), table) for seed in range(5)])
        matched = [observe(table, mechanism, seed=seed).recovered for seed in range(DRAWS)]
        return f"{raw:.2f}", f"{outcome(table, mechanism)[1]:.2f}", f"{np.mean(matched):.1f}"

    large = paper_shaped(100 * ROWS)
    for name, mechanism in TABLE_9.items():
        both = zip(figures(baskets, mechanism), figures(large, mechanism), strict=True)
        needed = mechanism.rows_needed(margin=0.01, length=2, frequency=baskets.density)
        yield name[-1], *map(" / ".join, both), f"{needed:,.0f}"


def figure_1(baskets, shares=FIGURE_1_SHARES, draws=DRAWS):
    """MASK at p, SRRCR at p₁ = p with the rest in equal parts, and MASK at that SRRCR's ε."""
    for share in shares:
        # Flipping every cell of MASK(p) gives MASK(1 − p), so they are equally accurate.
        mask = Mechanism.mask(max(share, 1 - share))
        srrcr = Mechanism.srrcr((share, *[(1 - share) / 3] * 3), PAPER_SETTINGS["example"][1])
        errors = [
            outcome(baskets, mechanism, draws)[0]
            for mechanism in (mask, srrcr, Mechanism.for_epsilon(srrcr.epsilon))
        ]
        yield mask.epsilon, errors[0], srrcr.epsilon, *errors[1:]


def against_mask(baskets):
    pairs = np.array(list(combinations(range(ITEMS), 2)))
    for name, mechanism in TABLE_9.items():
        theirs, mask = (
            np.var(
                [unbiased_supports(preview(baskets, way, seed=seed), pairs) for seed in range(100)],
                axis=0,
                ddof=1,
            ).mean()
            ** 0.5
            for way in (mechanism, Mechanism.for_epsilon(mechanism.epsilon))
        )
        yield name[-1], f"{100 * theirs:.1f}", f"{100 * mask:.1f}", f"{theirs / mask:.1f}"


def main() -> None:
    baskets = paper_shaped()
    print(
        f"\n## SRRCR\n\n{baskets.rows:,} rows of {ITEMS} items, {baskets.density * ITEMS:.2f} to a "
        f"row, and {len(itemsets_of(baskets))} itemsets at a support of {SUPPORT:.0%}. Guessing "
        f"every item and pair has an F1 of {guessed_f1(baskets):.2f}."
    )
    show("Tables 1–3 and 6–8", ["Table", "Held against", "Differences"], worked_example())
    show(
        "Tables 4 and 5: stated / drawn",
        ["True value", "Shows 0", "Shows 1", "Shows null"],
        transitions(),
    )
    show(
        "Table 9: privacy",
        ["Row", "Paper's ratio", "Cell ε", "MASK's measure", "The same at a 1% prior"],
        table_9_privacy(baskets.density),
    )
    needed = "Rows for ±1 point on a pair"
    show(
        "Table 9: accuracy at 1,000 / 100,000 rows",
        ["Row", "F1, Algorithm 4", "F1, reconstructed", "Columns matched", needed],
        table_9_accuracy(baskets),
    )
    curves = np.array(list(figure_1(baskets)))
    show(
        "Fig. 1: mean error of the frequent itemsets' supports, in points",
        ["p", "MASK's ε", "MASK", "SRRCR's ε", "SRRCR", "MASK at SRRCR's ε"],
        (
            (p, *(f"{one:.2f}" for one in row))
            for p, row in zip(FIGURE_1_SHARES, curves, strict=True)
        ),
    )
    show(
        "Standard error on pairs at the same cell ε, in points",
        ["Row of Table 9", "SRRCR", "MASK", "Ratio"],
        against_mask(baskets),
    )
    _, mask, epsilon, srrcr, fair_mask = curves.T
    error = {"ylabel": "Mean error of a support, points", "yscale": "log"}
    draw(
        "papers-srrcr.png",
        Panel(
            FIGURE_1_SHARES,
            {"MASK": mask, "SRRCR": srrcr},
            {"title": "Fig. 1: at equal p", "xlabel": "p", **error},
        ),
        Panel(
            epsilon,
            {"MASK": fair_mask, "SRRCR": srrcr},
            {"title": "The same at equal privacy", "xlabel": "ε of a cell", **error},
        ),
    )
