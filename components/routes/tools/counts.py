"""The counts themselves: which links have one, where they disagree, and how periods differ."""

import numpy as np
from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import figure_tile, joined, tag
from veilflow.components.page_settings import Text
from veilflow.components.pages import Request
from veilflow.components.routes.cards import card
from veilflow.components.routes.marks import MOST_STROKES, Dots, Marks, Strokes
from veilflow.components.routes.tool import Answer, Tool, counting, headline, open_street
from veilflow.components.tables import table
from veilflow.core.analysis.counts import fit_of
from veilflow.core.analysis.volumes import LinkVolumes, link_volumes
from veilflow.core.results import amount, percent
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.counts.survey import Status, Survey
from veilflow.core.routes.destinations.fit import GOOD_GEH
from veilflow.core.routes.wording import junction_label, label

_COLOURS = {
    Status.COUNTED: "fall",
    Status.INFERRED: "entry",
    Status.ESTIMATED: "picked",
    Status.ADJUSTED: "exit",
    Status.UNKNOWN: "outline",
}
_MOST_ROWS, _MOST_DOTS = 15, 500


def _controls() -> list[Markup]:
    against = tag("select", name="against", id="routes-against", aria_label="Compare with")
    return [controls.switch(BALANCE), tag("div.period", controls.field("Compare with", against))]


def _volumes(request: Request) -> LinkVolumes:
    return link_volumes(request.data, **request.chosen("period", "against", "balance"))


def _answer(request: Request) -> Answer:
    volumes = _volumes(request)
    answer = (
        _coverage(volumes, _fit(request))
        if volumes.earlier is None
        else _change(volumes, volumes.earlier)
    )
    periods = {counts.period: counts.period for counts in request.data.periods if counts.period}
    answer.view["html"] = {"routes-against": controls.options({"": "No other period", **periods})}
    return answer


def _fit(request: Request) -> Markup | None:
    """How well the destination-aware model meets the counts, where it is in use."""
    chosen = counting(request)
    if chosen.pop("model") != "auto" or _volumes(request).survey.obstacle:
        return None
    if (fit := fit_of(request.data, **chosen)) is None:
        return None
    geh, survey = fit.all_geh, _volumes(request).survey
    tiles = (
        figure_tile(percent(fit.share_met), f"of {len(geh):,} counts with GEH < {GOOD_GEH:g}"),
        figure_tile(f"{geh.mean():.2f}", "mean GEH"),
        figure_tile(f"{geh.max():.1f}", "worst GEH"),
    )
    on_links = np.nan_to_num(fit.geh.volume)
    rows = [
        [
            label(survey.network.links[link], survey.network),
            amount(survey.volume[link]),
            amount(fit.fitted.volume[link]),
            f"{on_links[link]:.1f}",
        ]
        for link in np.argsort(-on_links, kind="stable")[:5].tolist()
        if on_links[link] >= 1
    ]
    return joined(
        [
            tag("h3", "How well the model meets the counts"),
            tag("div.tiles", *tiles),
            table(["Furthest off", "Count", "Model", "GEH"], rows) if rows else None,
        ]
    )


def _coverage(volumes: LinkVolumes, fit: Markup | None) -> Answer:
    survey, links = volumes.survey, np.array(volumes.network.links, dtype=object)
    present = {status: count for status, count in survey.coverage.items() if count}
    strokes = []
    for status in sorted(present, key=lambda status: -present[status]):
        own = np.flatnonzero(survey.status == status)
        own = own[np.argsort(-np.nan_to_num(survey.volume[own]), kind="stable")[:MOST_STROKES]]
        weight = 0.02 if status == Status.UNKNOWN or len(own) == MOST_STROKES else 0.15
        strokes.append(
            Strokes.plain(status.label.capitalize(), _COLOURS[status], list(links[own]), weight)
        )
    shares = (
        [status.label.capitalize(), f"{count:,}", percent(count / len(links))]
        for status, count in present.items()
    )
    gaps, dots = _imbalance(survey)
    rows = [table(["Volume", "Links", "Share"], shares), fit, gaps]
    measured = np.count_nonzero(~np.isnan(survey.measured.volume))
    turns = survey.measured.turn_volume
    counted_turns = 0 if turns is None else np.count_nonzero(~np.isnan(turns))
    also = f"and {counted_turns:,} turns " if counted_turns else ""
    return Answer(
        summary=headline(f"{measured:,} of {len(links):,} links", f"{also}have a count"),
        notices=list(dict.fromkeys(filter(None, [survey.gates, *volumes.notices]))),
        rows=joined(rows),
        marks=Marks(strokes=strokes, dots=dots),
    )


def _imbalance(survey: Survey) -> tuple[Markup, list[Dots]]:
    gap, checked = np.nan_to_num(survey.imbalance), np.count_nonzero(~np.isnan(survey.imbalance))
    worst = np.argsort(-np.abs(gap), kind="stable")[: min(np.count_nonzero(gap), _MOST_DOTS)]
    if not len(worst):
        words = f"What arrives also leaves at all {checked:,} junctions that can be checked."
        return tag("p", words if checked else "No junction has enough counts to be checked."), []
    names = {junction: junction_label(junction, survey.network) for junction in worst.tolist()}
    dots = [
        Dots(
            f"More {verb}",
            colour,
            own.tolist(),
            (np.abs(gap[own]) / np.abs(gap).max()).round(3).tolist(),
            [f"{names[one]}: {amount(abs(gap[one]))} more {verb}" for one in own.tolist()],
        )
        for verb, colour, own in (
            ("arrive than leave", "rise", worst[gap[worst] > 0]),
            ("leave than arrive", "text", worst[gap[worst] < 0]),
        )
        if len(own)
    ]
    rows = (
        [names[one], _signed(gap[one]), percent(abs(gap[one]) / survey.throughput[one])]
        for one in worst[:_MOST_ROWS].tolist()
    )
    title = f"{np.count_nonzero(gap):,} of {checked:,} junctions do not balance as counted"
    return tag("h3", title) + table(["Junction", "In − out", "Of its traffic"], rows), dots


def _change(volumes: LinkVolumes, earlier: Survey) -> Answer:
    change, names = volumes.survey.volume - earlier.volume, volumes.network.links
    known, change = ~np.isnan(change), np.nan_to_num(change)
    most = float(np.abs(change).max(initial=1e-9))
    changed = np.argsort(-np.abs(change), kind="stable")[: np.count_nonzero(change)]
    cards = (
        card(
            [row["symbol"]],
            row["label"],
            _signed(row["change"]),
            f"from {amount(row['vehicles'] - row['change'])} to {amount(row['vehicles'])}",
        )
        for row in volumes.records(changed[:_MOST_ROWS])
    )
    period, against = volumes.settings["period"] or "All periods", volumes.settings["against"]
    compared = f"{len(changed):,} of the {known.sum():,} links known in both periods differ."
    return Answer(
        summary=headline(period, f"against {against}"),
        rows=joined([tag("p", compared), *cards]),
        marks=Marks(
            strokes=[
                Strokes.of_flows("More traffic", "rise", names, change, most),
                Strokes.of_flows("Less traffic", "fall", names, -change, most),
            ],
            tips={names[link]: _signed(change[link]) for link in changed[:MOST_STROKES].tolist()},
        ),
    )


def _signed(count: float) -> str:
    return ("+" if count > 0 else "−") + amount(abs(count))


COUNTS = Tool(
    name="counts",
    title="Counts",
    help="Which links were counted, where the counts disagree, and how two periods differ.",
    settings=(Text("against"),),
    controls=_controls,
    thresholds=(),
    answer=_answer,
    result=_volumes,
    act=open_street,
)
