"""What a mechanism hides and what it costs, as HTML."""

import math

import numpy as np
from markupsafe import Markup

from veilflow.components.controls import button
from veilflow.components.markup import figure_tile, joined, tag
from veilflow.core.evaluation.first_look import epsilon_needed, rows_needed
from veilflow.core.evaluation.observer import Beliefs
from veilflow.core.evaluation.trial import Trial
from veilflow.core.results import percent
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.parameters import EPSILON
from veilflow.core.rules.release import Release

_SAMPLE_ROWS, _SAMPLE_ITEMS = 4, 6


def figures(trial: Trial) -> Markup:
    """What the noise hides and what it costs, in four figures."""
    mechanism, items = trial.release.mechanism, len(trial.release.names)
    tiles = [
        figure_tile(loss(mechanism.epsilon), "ε for one cell"),
        figure_tile(loss(trial.release.row_epsilon), f"ε for a row of {items:,}"),
    ]
    if score := trial.score:
        tiles.append(figure_tile(percent(score.recall), "of true itemsets are found"))
        tiles.append(figure_tile(percent(score.precision), "of those found are true"))
    return tag("div.tiles", *tiles)


def what_noise_needs(trial: Trial) -> Markup | None:
    """For a result without noise: what it would take to see the same with some."""
    if not trial.release.mechanism.is_clear or not trial.release.rows:
        return None
    rows, support = trial.release.rows, trial.rules.settings["support"]
    usual = EPSILON.check(EPSILON.default)
    needed, epsilon = (
        rows_needed(Mechanism.for_epsilon(usual), support),
        epsilon_needed(rows, support),
    )
    words = (
        f"Exact counts, with no noise. At ε = {usual:g}, measuring a support of {percent(support)} "
    )
    words += f"takes about {needed:,} sessions."
    if epsilon is None:
        return tag("p.notice", words)
    offer = button("Try it", {"noise": "epsilon", "epsilon": epsilon}, kind="link")
    return tag("p.notice", f"{words} These {rows:,} need ε = {epsilon:g} or more.", offer)


def details(trial: Trial) -> Markup:
    error = None
    if trial.score:
        error = f" Supports are off by {100 * trial.score.support_error:.2f} points on average."
    return joined(
        [
            _beliefs(trial),
            tag("h3", "The first sessions"),
            tag("p.help", "1 is a visit, 0 none and – a blank. Framed cells were changed.", error),
            tag("div.samples", _first_rows(trial)),
        ]
    )


def _beliefs(trial: Trial) -> Markup:
    mechanism = trial.release.mechanism
    prior = trial.truth.density if trial.truth else _estimated_density(trial.release)
    unprotected = "With an infinite ε, some cells are certain to be true: they are not protected."
    return joined(
        [
            tag("p.notice", unprotected) if math.isinf(mechanism.epsilon) else None,
            tag("h3", "An observer's belief that a session holds an average item"),
            belief_bars(Beliefs.at(prior, mechanism)),
            tag(
                "p.help",
                f"MASK's privacy measure is {mechanism.mask_privacy(prior=prior):.0f} of 100.",
            ),
        ]
    )


def belief_bars(beliefs: Beliefs) -> Markup:
    labels = {
        "Before looking": beliefs.prior,
        "After seeing a 1": beliefs.after_one,
        "After seeing a 0": beliefs.after_zero,
        "After a blank": beliefs.after_null,
    }
    return joined(
        tag(
            "div.belief",
            tag("span", label),
            tag("span.track", tag("i", style=f"width:{100 * belief:.1f}%")),
            tag("b", percent(belief)),
        )
        for label, belief in labels.items()
        if belief is not None
    )


def _first_rows(trial: Trial) -> Markup:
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


def loss(epsilon: float) -> str:
    if math.isinf(epsilon):
        return "∞"
    return f"{epsilon:.2f}" if epsilon < 100 else f"{epsilon:,.0f}"
