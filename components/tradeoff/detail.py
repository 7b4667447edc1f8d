"""One point in full: its scores, what it reveals, how to use it, and what it gets wrong."""

import math
import re

import numpy as np
from markupsafe import Markup

from veilflow.components.markup import figure_tile, joined, tag
from veilflow.components.rules.privacy import belief_bars
from veilflow.components.tables import table
from veilflow.components.tradeoff import tables
from veilflow.components.tradeoff.chart import wording
from veilflow.core.evaluation.accuracy import INVENTED, MISSED
from veilflow.core.evaluation.lab.comparison import MEASURES, Comparison, Point
from veilflow.core.evaluation.lab.methods import Option
from veilflow.core.evaluation.lab.parameters import UNITS
from veilflow.core.evaluation.observer import Observation
from veilflow.core.results import counted, percent
from veilflow.core.routes.exposure import Exposure
from veilflow.core.routes.network import Network
from veilflow.core.routes.wording import label
from veilflow.core.rules.plan import too_noisy


def scores(result: Comparison, point: Point) -> Markup:
    tiles = (
        figure_tile(wording(measure, band.mean), name + ", points" * (measure == "support_error"))
        for measure, name in MEASURES.items()
        if (band := point.band(measure))
    )
    return joined(
        [tag("p", promise(point.option)), tag("div.tiles", *tiles), tables.by_length(result, point)]
    )


def promise(option: Option) -> str:
    if option.unit is None:
        if option.local:
            return "No guarantee: some cells are certain to be true."
        if option.counters is None:
            return "No protection: whoever gets the data sees every session."
        return "No guarantee: a rare step shows as it is. The collector sees the sessions."
    guarantee = f"ε = {option.epsilon:.3g} for {UNITS[option.unit]}."
    if not option.local:
        return f"{guarantee} A trusted collector sees the sessions, and publishes noisy counts."
    cut = f" Sessions are cut to {counted(option.max_items, 'item')}." if option.max_items else ""
    return f"{guarantee}{cut} Local: each person's device can add the noise, so nobody need see it."


def revealed(point: Point) -> Markup:
    seen = point.revealed
    if isinstance(seen, Exposure):
        facts = (
            f"{percent(seen.unique_step_share)} of the sessions hold a step that no one else took, "
            f"and {percent(seen.traceable_share)} can be read whole from the counters. "
            f"{seen.single_counters:,} of the {seen.counters:,} counts are 1."
        )
        return joined([tag("h3", "What the counters expose"), tag("p", facts)])
    if isinstance(seen, Observation):
        facts = (
            f"MASK's privacy measure is {seen.mask_privacy:.0f} of 100. With the columns shuffled "
            f"and renamed, matching their frequencies names {seen.recovered:,} of {seen.columns:,}."
        )
        heading = tag("h3", "An observer's belief that a session holds an average item")
        return joined([heading, belief_bars(seen), tag("p.help", facts)])
    if (epsilon := point.option.epsilon) is None:
        return Markup()
    bound = (
        f"Whatever an observer believed of one session, the counters change the odds by a factor "
        f"of at most {math.exp(epsilon):,.3g}. For being in the data at all, ε is half as large. "
        "Where the page names are not public, there is also a tiny chance δ that this fails."
    )
    return joined([tag("h3", "What an observer learns"), tag("p", bound)])


def command(result: Comparison, point: Point) -> Markup:
    option = point.option
    if not option.command:
        return Markup()
    if option.mechanism and too_noisy(option.mechanism, int(result.sessions)):
        return tag("p.help", "With so few sessions, a release this noisy would be refused.")
    mining = "Mine the release with --estimate em." if option.uses_em else None
    # A line may break only before a flag.
    parts = (tag("span", part) + " " for part in re.split(" (?=-)", option.command))
    return joined([tag("h3", "To use it"), tag("code", *parts), mining])


def errors(result: Comparison, point: Point, network: Network | None, *, most: int) -> Markup:
    """What the first draw missed and invented."""
    verdict, first = point.errors, point.draws[0][0]
    joint = ", " if result.settings["patterns"] == "itemsets" else " … "

    def listed(status: str, total: int, heads: list[str]) -> Markup:
        rows = np.flatnonzero(verdict.status == status)[:most]
        names = verdict.patterns.take(rows).to_lists()
        shares = [verdict.true_support[rows], verdict.estimate[rows]][: len(heads)]
        lines = (
            [joint.join(label(name, network) for name in pattern), *map(percent, values)]
            for pattern, *values in zip(names, *shares, strict=True)
        )
        cut = f", the worst {len(rows):,}" * (len(rows) < total)
        draw = " in the first draw" * (len(point.draws) > 1)
        heading = tag("h3", f"{total:,} {status}{draw}{cut}")
        return joined([heading, table(["Pattern", *heads], lines) if total else None])

    return listed(MISSED, first.missed, ["True"]) + listed(
        INVENTED, first.invented, ["True", "Reported"]
    )
