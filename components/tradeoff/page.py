"""The Trade-off page's answer to a request."""

from markupsafe import Markup

from veilflow.components import controls
from veilflow.components.markup import about, joined, notices, tag
from veilflow.components.pages import Page, Request, View
from veilflow.components.tradeoff import advice, chart, detail, running, tables
from veilflow.components.tradeoff.carrying import address_for, page_for
from veilflow.components.tradeoff.layout import layout
from veilflow.components.tradeoff.report import report_bytes
from veilflow.components.tradeoff.settings import LENGTH, MEASURE, SETTINGS
from veilflow.core.errors import ParameterError
from veilflow.core.evaluation.lab.comparison import Comparison, Point
from veilflow.core.evaluation.lab.sessions import sessions_to_compare
from veilflow.core.evaluation.lab.sweep import ERRORS_LISTED
from veilflow.core.formats.export import export_bytes
from veilflow.core.results import amount, counted
from veilflow.core.rules.parameters import UNIT

_POLL_MILLISECONDS = 200
# A sweep would slow the next move of a slider, so it waits for a longer pause.
_REST_MILLISECONDS = 500


def _render(request: Request) -> View:
    settings, run = request.settings, running.run_for(request)
    finished, result = run.sweep.finished, running.shown_result(request, run)
    unit = UNIT.check(settings["unit"]) if settings["patterns"] == "itemsets" else "session"
    length = min(LENGTH.check(settings["length"]), result.settings["max_length"])
    point, measure = _picked(result, settings["point"]), MEASURE.check(settings["measure"])
    html = {
        "about": about(request.data),
        "summary": _summary(result, run),
        "notices": notices(result.notices),
        # The best of the points so far would pass for the answer.
        "picks": tables.picks(result, _as_button) if finished else "",
        "lengths": _lengths(result),
        "plot": chart.plot(result, unit, measure, length, picked=point.option.key if point else ""),
        "legend": chart.legend(result, unit),
        "fitting": running.progress(request, run),
        "advice": advice.section(
            sessions_to_compare(request.data), result, unit, settings["epsilon"]
        ),
        "exposed": _exposed(result),
        "detail": _detail(request, result, point),
    }
    view: View = {"html": {f"tradeoff-{part}": markup for part, markup in html.items()}}
    if point and any(action.get("carry") for action in request.actions):
        view["go"] = address_for(request, point.option)
    if not finished and settings["sweep"] == "running":
        view["again"] = _REST_MILLISECONDS if run.follows_a_change else _POLL_MILLISECONDS
    return view


def _picked(result: Comparison, key: str) -> Point | None:
    usual = result.recommended.point if result.recommended else None
    return next((point for point in result.points if point.option.key == key), usual)


def _summary(result: Comparison, run: running.Run) -> Markup:
    sought = counted(result.frequent[0], result.settings["patterns"][:-1])
    facts = f"{sought} to find in {amount(result.sessions)} sessions."
    answer = result.summary if run.sweep.finished else "The answer follows when all is measured."
    return joined(
        [tag("h2", "Which settings should I use?"), tag("p", answer), tag("small", facts)]
    )


def _as_button(point: Point) -> Markup:
    option = point.option
    changes = {"point": option.key} | ({"unit": option.unit} if option.unit else {})
    return controls.button(option.label, changes, kind="link", data_name=option.key)


def _lengths(result: Comparison) -> Markup:
    buttons = (
        controls.button(
            length or "All lengths", {"length": length}, aria_pressed="false", data_name=length
        )
        for length in range(len(result.frequent))
    )
    return tag("div.switch", *buttons, role="group", aria_label="Pattern length")


def _exposed(result: Comparison) -> Markup:
    rows = tables.exposed(result, _as_button)
    return joined([tag("h3", "Exact counters have no ε: what they expose"), rows] if rows else [])


def _detail(request: Request, result: Comparison, point: Point | None) -> Markup:
    if point is None:
        return tag("p.help", "Pick a point to see what it reveals and what it gets wrong.")
    page = page_for(request, point.option).title()
    carry = controls.action_button(f"Open in {page}", {"carry": True}, data_name="carry")
    return joined(
        [
            tag("div.bar", tag("h2", point.option.label), carry),
            detail.scores(result, point),
            detail.revealed(point),
            detail.command(result, point),
            detail.errors(result, point, request.data.network, most=ERRORS_LISTED),
        ]
    )


def _export(request: Request, kind: str) -> tuple[str, bytes]:
    run = running.run_for(request)
    if not run.sweep.finished:
        raise ParameterError("The comparison is not finished. Download it when it is.")
    result = running.shown_result(request, run)
    content = report_bytes(request.data, result) if kind == "html" else export_bytes(result, kind)
    return f"veilflow-comparison.{kind}", content


TRADEOFF = Page(
    name="tradeoff",
    title="Trade-off",
    settings=SETTINGS,
    defaults={"unit": "session", "epsilon": 4},
    layout=layout,
    render=_render,
    export=_export,
)
