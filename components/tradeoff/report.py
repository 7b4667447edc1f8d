"""A comparison as one HTML file for a privacy officer. It holds no script and loads nothing."""

from collections.abc import Iterator
from importlib.resources import files

from markupsafe import Markup

from veilflow.components.markup import joined, notices, tag
from veilflow.components.tradeoff import chart, detail, tables
from veilflow.core.dataset import Dataset
from veilflow.core.evaluation.lab.comparison import MEASURES, Comparison, Point
from veilflow.core.evaluation.lab.parameters import UNITS
from veilflow.core.results import amount, counted, percent

_ERRORS_LISTED = 10
_TERMS = {
    "ε": "A bound on what the output reveals. It changes an observer's odds about the protected "
    "unit by a factor of at most e to the power ε: 2.7 at ε = 1, 55 at 4, and about 3,000 at 8.",
    "Precision": "The share of the reported patterns that are truly frequent.",
    "Recall": "The share of the truly frequent patterns that are reported.",
    "F1": "The harmonic mean of the two. 1 is perfect.",
    "Error": "How far a reported support is from the true one, on average, in percentage points.",
}
_LIMITS = (
    "This report is computed from the true sessions, and names frequent patterns with their true "
    "supports. It carries no guarantee of its own, and neither does choosing settings by it.",
    "An ε for one item says nothing as strong about a whole session. The two are never drawn on "
    "one axis. The ε of a session is that of replacing it by any other.",
    "ε adds up over a person's sessions, and over every release that holds them.",
    "A local method needs no trusted collector only if each person's device adds the noise. "
    "Randomising a server's log protects what is handed on, and not the log.",
    "A release shows its number of rows and its item names. Shuffling and renaming its columns "
    "earns no ε.",
    "Private counters of pages that are not on a public list have a small δ beside their ε.",
    "Exact counters have no guarantee: a count of 1 can trace a person.",
    "Accuracy is measured on these sessions, at this support. With more sessions the noisy methods "
    "improve; the error of the counters' model does not go away.",
)


def report_bytes(data: Dataset, result: Comparison) -> bytes:
    assets = files("veilflow") / "assets"
    styles = (assets / f"{name}.css" for name in ("style", "tradeoff"))
    head = joined(
        [
            Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
            tag("title", f"Privacy and accuracy: {result.name}"),
            *(tag("style", Markup(sheet.read_text("utf-8"))) for sheet in styles),
        ]
    )
    body = tag("body", tag("main.tradeoff.report", *_sections(data, result)))
    return b"<!DOCTYPE html>" + tag("html", tag("head", head), body, lang="en").encode()


def _name(point: Point) -> str:
    return point.option.label


def _sections(data: Dataset, result: Comparison) -> Iterator[Markup]:
    yield tag("h1", f"Privacy and accuracy: {result.name}")
    yield tag("p.answer", result.summary)
    yield notices([*["The data is simulated."] * data.simulated, *result.notices])
    yield tables.picks(result, _name)
    if pick := result.recommended:
        yield tag("h2", f"The choice: {pick.point.option.label}")
        yield detail.scores(result, pick.point)
        yield detail.revealed(pick.point) + detail.command(result, pick.point)
        yield detail.errors(result, pick.point, data.network, most=_ERRORS_LISTED)
    for unit, words in UNITS.items():
        if result.frontier(unit):
            plots = (chart.plot(result, unit, measure) for measure in MEASURES)
            yield tag("h2", f"Methods that protect {words}")
            yield tag("div.plots", *plots) + tag("div.legend", chart.legend(result, unit))
            yield tables.on_axis(result, unit, _name)
    if exposed := tables.exposed(result, _name):
        yield tag("h2", "Methods with no ε") + exposed
    yield tag("h2", "Settings") + _definitions(_settings(result))
    yield tag("h2", "Limits") + tag("ul", *(tag("li", limit) for limit in _LIMITS))
    yield tag("h2", "Terms") + _definitions(_TERMS)


def _settings(result: Comparison) -> dict[str, str]:
    settings = result.settings
    sought = counted(result.frequent[0], settings["patterns"][:-1])
    p, r = (", ".join(f"{share:g}" for share in settings[name]) for name in "pr")
    return {
        "Data": f"{result.name}: {amount(result.sessions)} sessions.",
        "Sought": f"{sought} of length up to {settings['max_length']} that at least "
        f"{percent(settings['support'])} of the sessions hold.",
        "Accuracy needed": f"An F1 of {settings['f1']:g}. Guessing without data scores "
        f"{result.floor[0].f1:.2f}.",
        "Your p and r": f"p = {p} and r = {r}. At each ε, the chance of keeping a cell is scaled.",
        "Draws": f"{settings['draws']}, seeded. Bands and ranges span the worst and the best.",
    }


def _definitions(terms: dict[str, str]) -> Markup:
    return tag("dl", *(tag("dt", term) + tag("dd", words) for term, words in terms.items()))
