"""The adviser's two answers: what an ε buys, and what an accuracy costs."""

from markupsafe import Markup

from veilflow.components.markup import failure, figure_tile, joined, tag
from veilflow.core.dataset import Dataset
from veilflow.core.errors import VeilflowError
from veilflow.core.evaluation.advice import Advice
from veilflow.core.evaluation.adviser import advise
from veilflow.core.evaluation.lab.comparison import Comparison
from veilflow.core.evaluation.lab.parameters import UNITS
from veilflow.core.results import counted, percent


def section(data: Dataset, result: Comparison, unit: str, epsilon: object) -> Markup:
    if result.settings["patterns"] != "itemsets":
        return Markup()
    sought = {name: result.settings[name] for name in ("support", "max_length", "f1")}
    heading = tag("h3", f"The adviser: a local release that protects {UNITS[unit]}")
    try:
        advice = _advice(data, epsilon=epsilon, unit=unit, **sought)
    except VeilflowError as error:
        return heading + failure(error)
    return joined([heading, tag("div.answers", _accepting(advice), _needing(advice))])


def _advice(data: Dataset, **asked: object) -> Advice:
    """The last answer is kept, as a page asks again several times a second while a sweep runs."""
    last: dict[str, tuple[object, Advice]] = data.derive("last advice", dict)
    question, advice = last.get("advice", (None, None))
    if advice is None or question != asked:
        advice = advise(data, **asked)
        last["advice"] = asked, advice
    return advice


def _accepting(advice: Advice) -> Markup:
    expected = advice.expected
    noun, error = ("a pair", expected.pairs) if expected.pairs else ("an item", expected.items)
    p, r = (", ".join(f"{share:.3g}" for share in shares) for shares in (advice.p, advice.r))
    cut = f" Cut sessions to {counted(advice.longest, 'item')}." if advice.longest else ""
    tiles = (
        figure_tile(f"{expected.f1:.2f}", "F1 to expect"),
        figure_tile(f"±{100 * error.margin:.2g}", f"points on {noun}'s support"),
    )
    return tag(
        "div",
        tag("b", f"I can accept ε = {advice.epsilon:g}"),
        tag("div.tiles", *tiles),
        tag("p.help", f"Take p = {p} and r = {r}.{cut}"),
    )


def _needing(advice: Advice) -> Markup:
    epsilon, sessions = advice.least_epsilon, advice.sessions_needed
    tiles = (
        figure_tile(
            "Out of reach" if epsilon is None else f"ε = {epsilon:g}", "with these sessions"
        ),
        figure_tile(
            "Out of reach" if sessions is None else f"{sessions:,}",
            f"sessions at ε = {advice.epsilon:g}",
        ),
    )
    return tag(
        "div",
        tag("b", f"I need an F1 of {percent(advice.target_f1 or 0)}"),
        tag("div.tiles", *tiles),
        tag("p.help", "Either will do. These are predictions; the chart is measured."),
    )
