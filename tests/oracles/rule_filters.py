"""Closed and maximal itemsets and redundant rules, straight from their definitions."""

import math
from fractions import Fraction
from itertools import combinations

from oracles.rules import Z, estimate, row_weights


def extensions(items, listed):
    return [other for other in listed if set(items) < set(other)]


def closed(counts):
    return {
        items
        for items, count in counts.items()
        if all(counts[other] < count for other in extensions(items, counts))
    }


def maximal(counts):
    return {items for items in counts if not extensions(items, counts)}


def simpler_rules(antecedent, consequent):
    """The itemset and the "if" of each rule with only some of the "if" items."""
    for length in range(1, len(antecedent)):
        for part in combinations(antecedent, length):
            yield tuple(sorted((*part, *consequent))), part


def is_redundant(antecedent, consequent, counts):
    own = Fraction(counts[tuple(sorted(antecedent + consequent))], counts[antecedent])
    return any(
        Fraction(counts[whole], counts[part]) >= own
        for whole, part in simpler_rules(antecedent, consequent)
    )


def closed_under_noise(release, listed):
    def differs(items, longer):
        (share, variance), (less, its_variance) = (estimate(release, s) for s in (items, longer))
        products = row_weights(release, items) * row_weights(release, longer)
        covariance = (products.mean() - less) / release.rows
        return share - less > Z * math.sqrt(max(variance + its_variance - 2 * covariance, 0))

    return {
        items
        for items in listed
        if all(differs(items, s) for s in extensions(items, listed) if len(s) == len(items) + 1)
    }
