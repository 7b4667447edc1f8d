"""SRRCR's estimates worked out row by row, and small tables to try them on."""

import gzip
import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from statistics import NormalDist

import numpy as np

from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import pack
from veilflow.core.rules.plan import plan_release
from veilflow.core.rules.release import Cells, Release, draw_planned
from veilflow.core.sequences import Sequences

Z = NormalDist().inv_cdf(0.975)
# Table 2 of Wu and Xiao.
PAPER_SESSIONS = ["124", "1345", "25", "24", "135"]


def baskets_of(rows, weights=None):
    weights = None if weights is None else np.array(weights, dtype=float)
    return Baskets.from_sequences(Sequences.from_lists(rows, weights))


def draw_release(baskets, mechanism, **columns):
    return draw_planned(plan_release(baskets, mechanism, **columns))


def clear(rows):
    return Release.clear(baskets_of(rows))


def release_of(table, names, mechanism):
    """A release that shows exactly these rows of 0, 1 and None."""
    cells = np.array(table, dtype=float).T
    shown = Cells(pack(cells == 1), pack(np.isnan(cells)))
    return Release(
        names=tuple(names), rows=len(table), cells=shown, mechanism=mechanism, shareable=True
    )


def real_rows(folder, name):
    lines = gzip.decompress((folder / "baskets" / f"{name}.gz").read_bytes()).decode().splitlines()
    separator = "," if name.endswith(".csv") else None
    return [[item for item in line.split(separator) if item] for line in lines]


def correlated_rows(rows, seed):
    """Baskets of a to d in which every itemset is common and no confidence is near 0 or 1."""
    generator = np.random.default_rng(seed)
    keen = generator.random((rows, 1)) < 0.5
    held = generator.random((rows, 4)) < np.where(keen, [0.8, 0.75, 0.7, 0.65], 0.2)
    return [[item for item, has in zip("abcd", row, strict=True) if has] for row in held]


def clear_itemsets(rows, support):
    """Each frequent itemset's count, by trying every itemset. `support` is a Fraction."""
    names = sorted({item for row in rows for item in row})
    counts = {
        items: sum(set(items) <= set(row) for row in rows)
        for length in range(1, len(names) + 1)
        for items in combinations(names, length)
    }
    return {items: count for items, count in counts.items() if count >= support * len(rows)}


def splits(itemsets):
    for whole in itemsets:
        for length in range(1, len(whole)):
            for antecedent in combinations(whole, length):
                yield whole, antecedent, tuple(item for item in whole if item not in antecedent)


def clear_rules(counts, confidence):
    return {
        (antecedent, consequent): Fraction(counts[whole], counts[antecedent])
        for whole, antecedent, consequent in splits(counts)
        if counts[whole] >= confidence * counts[antecedent]
    }


def row_weights(release, items):
    mechanism = release.mechanism
    return np.array(
        [
            math.prod(((cell or 0) - mechanism.force_one) / mechanism.keep for cell in row)
            for row in release.head(release.rows, items)
        ]
    )


def estimate(release, items):
    """The estimated support and its variance, which no row can have less of than the floor."""
    weights, mechanism = row_weights(release, items), release.mechanism
    absent, present = (
        one * (1 - one) / mechanism.keep**2
        for one in (mechanism.force_one, mechanism.force_one + mechanism.keep)
    )
    floor = min(
        (1 + present) ** held * absent ** (len(items) - held) - (held == len(items))
        for held in range(len(items) + 1)
    )
    return weights.mean(), max((weights**2).mean() - weights.mean(), floor) / release.rows


def noisy_itemsets(release, support):
    """Apriori on the estimates, with Benjamini–Hochberg at each length."""
    found = {}
    for length in range(1, len(release.names) + 1):
        tested = {
            items: estimate(release, items)
            for items in combinations(release.names, length)
            if length == 1 or all(part in found for part in combinations(items, length - 1))
        }
        p_values = {
            items: NormalDist().cdf(-share / math.sqrt(variance))
            for items, (share, variance) in tested.items()
        }
        ranked = enumerate(sorted(p_values.values()), 1)
        cutoff = max((p for rank, p in ranked if p <= 0.05 * rank / len(tested)), default=-1)
        found |= {
            items: value
            for items, value in tested.items()
            if value[0] >= support and p_values[items] <= cutoff
        }
    return found


def confidence_interval(release, whole, antecedent):
    """Fieller's interval: the ratios c for which whole − c · antecedent could well be 0."""
    top, top_variance = estimate(release, whole)
    bottom, bottom_variance = estimate(release, antecedent)
    products = row_weights(release, whole) * row_weights(release, antecedent)
    largest = math.sqrt(top_variance * bottom_variance)
    covariance = np.clip((products.mean() - top) / release.rows, -largest, largest)
    quadratic = [
        bottom**2 - Z**2 * bottom_variance,
        -2 * (top * bottom - Z**2 * covariance),
        top**2 - Z**2 * top_variance,
    ]
    if quadratic[0] <= 0:
        return 0, 1
    return tuple(np.clip(sorted(np.roots(quadratic).real), 0, 1))


def output_chances(row, mechanism, longest=None):
    """The chance of every shown row, for a true row that is first cut at random."""
    held = [item for item, has in enumerate(row) if has]
    cuts = list(combinations(held, min(len(held), longest or len(held))))
    return np.array(
        [
            sum(
                math.prod(
                    mechanism.chance(cell, truth=int(i in kept)) for i, cell in enumerate(shown)
                )
                for kept in cuts
            )
            / len(cuts)
            for shown in product((0, 1, None)[: 3 if mechanism.null else 2], repeat=len(row))
        ]
    )


def enumerated_epsilon(mechanism, items, longest=None):
    """The largest log ratio over all pairs of true rows and all outputs."""
    rows = product((0, 1), repeat=items)
    logs = np.log([output_chances(row, mechanism, longest) for row in rows])
    return (logs.max(axis=0) - logs.min(axis=0)).max()


def em_support(release, items, rounds):
    """Textbook EM over the true patterns of the items, with null read as 0."""
    patterns = list(product((0, 1), repeat=len(items)))
    rows = Counter(tuple(cell or 0 for cell in row) for row in release.head(release.rows, items))
    one = [release.mechanism.chance(1, truth=truth) for truth in (0, 1)]
    chances = np.array(
        [
            [
                math.prod(one[x] if y else 1 - one[x] for x, y in zip(true, shown, strict=True))
                for true in patterns
            ]
            for shown in rows
        ]
    )
    seen = np.array(list(rows.values())) / release.rows
    shares = np.full(len(patterns), 1 / len(patterns))
    for _ in range(rounds):
        shares *= (seen / (chances @ shares)) @ chances
    return shares[-1]
