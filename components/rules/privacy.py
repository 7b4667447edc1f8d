"""What a mechanism hides and what it costs, as HTML."""

import math

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import figure_tile, joined, tag
from veilflow.core.evaluation.trial import Trial
from veilflow.core.results import percent
from veilflow.core.rules.release import Release

_SAMPLE_ROWS, _SAMPLE_ITEMS = 5, 8


def hidden(trial: Trial) -> Markup:
    mechanism, items = trial.release.mechanism, len(trial.release.names)
    prior = trial.truth.density if trial.truth else _estimated_density(trial.release)
    beliefs = {
        "Before looking": prior,
        "After seeing a 1": mechanism.belief(1, prior=prior),
        "After seeing a 0": mechanism.belief(0, prior=prior),
        "After a blank": mechanism.belief(None, prior=prior),
    }
    bars = (
        tag(
            "div.belief",
            tag("span", label),
            tag("span.track", tag("i", style=f"width:{100 * belief:.1f}%")),
            tag("b", percent(belief)),
        )
        for label, belief in beliefs.items()
    )
    unprotected = "With an infinite ε, some cells are certain to be true: they are not protected."
    return joined(
        [
            tag(
                "div.tiles",
                figure_tile(_loss(mechanism.epsilon), "ε for one cell"),
                figure_tile(_loss(mechanism.row_epsilon(items)), f"ε for a row of {items:,}"),
                figure_tile(f"{mechanism.mask_privacy(prior=prior):.0f}", "MASK's measure"),
            ),
            tag("p.notice", unprotected) if math.isinf(mechanism.epsilon) else None,
            tag("p.help", "An observer's belief that a session holds an average item:"),
            *bars,
        ]
    )


def cost(trial: Trial) -> Markup:
    if (score := trial.score) is None:
        return tag("p.help", "A release holds no true values, so only its intervals show the cost.")
    return tag(
        "div.tiles",
        figure_tile(percent(score.recall), f"of {len(score.truth):,} true itemsets found"),
        figure_tile(percent(score.precision), "of those found are true"),
        figure_tile(f"±{100 * score.support_error:.2f}", "points of mean error"),
    )


def first_rows(trial: Trial) -> Markup:
    """The first sessions for the commonest items, before and after randomisation."""
    source = trial.truth or trial.release.cells
    all_names = trial.truth.names if trial.truth else trial.release.names
    names = [all_names[item] for item in np.argsort(-source.counts, kind="stable")[:_SAMPLE_ITEMS]]
    after = trial.release.head(_SAMPLE_ROWS, names)
    if trial.truth is None:
        return _sample("As released", names, after, after)
    before = Release.clear(trial.truth).head(_SAMPLE_ROWS, names)
    return joined(
        [_sample("Before", names, before, before), _sample("After", names, after, before)]
    )


def _sample(
    title: str, names: list[str], rows: list[list[int | None]], truth: list[list[int | None]]
) -> Markup:
    def cell(shown: int | None, true: int | None) -> Markup:
        kind = "td" + ".one" * (shown == 1) + ".changed" * (shown != true)
        return tag(kind, "–" if shown is None else shown)

    head = tag("tr", *(tag("th", tag("span", name), title=name) for name in names))
    lines = (tag("tr", *map(cell, row, true)) for row, true in zip(rows, truth, strict=True))
    return tag("table.sample", tag("caption", title), tag("thead", head), tag("tbody", *lines))


def _estimated_density(release: Release) -> float:
    mechanism, shown = release.mechanism, release.cells.counts.mean() / release.rows
    return float(np.clip((shown - mechanism.force_one) / (mechanism.keep or 1), 0, 1))


def _loss(epsilon: float) -> str:
    if math.isinf(epsilon):
        return "∞"
    return f"{epsilon:.2f}" if epsilon < 100 else f"{epsilon:,.0f}"
