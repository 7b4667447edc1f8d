"""The figures of docs/adviser.md: `PYTHONPATH=tests python -m experiments.srrcr_adviser`."""

import numpy as np

import veilflow
from veilflow.core.analysis.rules import public_baskets
from veilflow.core.evaluation.adviser import advise
from veilflow.core.evaluation.itemsets import score_itemsets
from veilflow.core.evaluation.observer import observe
from veilflow.core.rules.likelihood import em_supports, unbiased_supports, with_em
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.plan import plan_release
from veilflow.core.rules.release import Release, draw_planned, preview

from benchmarks.harness import real_data
from experiments.report import show
from experiments.srrcr_data import (
    SUPPORT,
    TABLE_9,
    baskets_from,
    frequent,
    paper_shaped,
    rms,
)

REAL_FILES = {
    "Groceries": "baskets/groceries.csv.gz",
    "GOV.UK": "clicks/paths/govuk_ga_journeys.csv.gz",
}


def simulate(baskets, advice, draws):
    """Follow the advice: mean precision, recall and F1, and the pairs' standard error and bias."""
    plan = plan_release(baskets, advice.mechanism, max_items=advice.longest)
    members, true = frequent(baskets, advice.support, 2)[2]
    scores, estimates, truth = [], [], None
    for seed in range(draws):
        release = draw_planned(plan, np.random.SFC64(seed).random_raw)
        found = mine_itemsets(release, support=advice.support, max_length=advice.max_length)
        score = score_itemsets(found, baskets, truth=truth)
        truth = score.truth
        scores.append((score.precision, score.recall, score.f1))
        estimates.append(unbiased_supports(release, np.searchsorted(plan.items, members)))
    variance = np.var(estimates, axis=0, ddof=1).mean()
    bias = max(rms(np.mean(estimates, axis=0) - true) ** 2 - variance / draws, 0) ** 0.5
    return (*np.mean(scores, axis=0), variance**0.5, bias)


def predictions(data_sets):
    for name, (data, usual) in data_sets.items():
        cases = [("item", 0.5), ("item", 2), ("session", 4), ("session", 16)]
        for unit, epsilon, support in [*((*case, usual) for case in cases), ("item", 2, 0.003)]:
            advice = advise(data, support=support, epsilon=epsilon, unit=unit)
            expected, pairs = advice.expected, advice.expected.pairs
            *scores, error, bias = simulate(public_baskets(data), advice, 20)
            shares = zip((expected.precision, expected.recall, expected.f1), scores, strict=True)
            errors = (pairs.standard_error, error), (pairs.bias, bias)
            yield (
                f"{name}, {100 * support:g}%",
                f"{epsilon:g}, {unit}",
                advice.longest or "–",
                *(f"{said:.2f} / {seen:.2f}" for said, seen in shares),
                *(f"{100 * said:.2f} / {100 * seen:.2f}" for said, seen in errors),
            )


def gain_over_mask(frequency, budget, *, draws=3):
    """MASK's error on pairs over the best mechanism's, on 40 independent items."""
    baskets = baskets_from(np.random.default_rng(0).random((20_000, 40)) < frequency)
    pairs = np.column_stack(np.triu_indices(40, 1))
    true = baskets.count(pairs) / baskets.rows
    mask, best = (
        rms([unbiased_supports(preview(baskets, way, seed=s), pairs) - true for s in range(draws)])
        for way in (
            Mechanism.for_epsilon(budget / 2),
            Mechanism.for_budget(budget, frequency=frequency),
        )
    )
    return mask / best


def gain_of_em(baskets, mechanism, draws):
    """By length, the unbiased estimate's error over EM's; and the same if it is clipped to 0–1."""
    releases = [preview(baskets, mechanism, seed=seed) for seed in range(draws)]
    gains = {}
    for length, (members, true) in frequent(baskets).items():
        unbiased = np.array([unbiased_supports(release, members) for release in releases])
        em = rms([em_supports(release, members) - true for release in releases])
        gains[length] = rms(unbiased - true) / em, rms(unbiased.clip(0, 1) - true) / em
    return gains


def em_rows():
    for rows in (1_000, 100_000):
        baskets = paper_shaped(rows)
        truth = mine_itemsets(Release.clear(baskets), support=SUPPORT)
        for name, mechanism in {**TABLE_9, "MASK(0.9)": Mechanism.mask(0.9)}.items():
            scores = []
            for seed in range(20):
                release = preview(baskets, mechanism, seed=seed)
                found = mine_itemsets(release, support=SUPPORT)
                both = found, with_em(found, release)
                plain, em = (score_itemsets(each, baskets, truth=truth) for each in both)
                scores.append([plain.f1, em.f1, 100 * plain.support_error, 100 * em.support_error])
            listed = np.mean(scores, axis=0)
            gains = gain_of_em(baskets, mechanism, 20).values()
            yield (
                f"{rows:,}",
                name,
                *(f"{plain:.1f} ({clipped:.1f})" for plain, clipped in gains),
                "{:.2f} / {:.2f}".format(*listed[:2]),
                "{:.1f} / {:.1f}".format(*listed[2:]),
            )


def observations(data_sets):
    for name, (data, _) in data_sets.items():
        baskets, mechanism = public_baskets(data), Mechanism.for_epsilon(2)
        seen = [observe(baskets, mechanism, seed=seed) for seed in range(100)]
        yield (
            name,
            *(f"{b.prior:.1%} → {b.after_one:.1%}" for b in (seen[0], seen[0].commonest)),
            f"{seen[0].mask_privacy:.0f}",
            f"{np.mean([each.recovered for each in seen]):.0f} of {seen[0].columns:,}",
        )


def main() -> None:
    data_sets = {"Shop": (veilflow.example("shop"), 0.03)}
    if real_data():
        data_sets |= {name: (veilflow.read(real_data(p)), 0.01) for name, p in REAL_FILES.items()}
    show(
        "Predicted / measured over 20 releases",
        ["Data, support", "ε, unit", "Cut", "Precision", "Recall", "F1", "Error", "Bias"],
        predictions(data_sets),
    )
    budgets = (1, 2, 4, 6, 8)
    show(
        "MASK's standard error on pairs over the best mechanism's",
        ["Item frequency", *(f"ε₁ + ε₀ = {budget}" for budget in budgets)],
        [
            (f"{share:.1%}", *(f"{gain_over_mask(share, budget):.1f}" for budget in budgets))
            for share in (0.001, 0.01, 0.03, 0.1)
        ],
    )
    show(
        "The unbiased estimate's error over EM's (in brackets: clipped to 0–1)",
        ["Rows", "Noise", "Items", "Pairs", "Triples", "F1 without / with", "Listed error"],
        em_rows(),
    )
    show(
        "What an observer learns at a cell ε of 2",
        ["Data", "Average cell", "Commonest item", "MASK's measure", "Columns matched"],
        observations(data_sets),
    )


if __name__ == "__main__":
    main()
