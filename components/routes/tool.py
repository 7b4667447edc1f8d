"""What a tool of the Routes page is, and the settings that tools share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from veilflow.components.markup import tag
from veilflow.components.page_settings import Text
from veilflow.components.pages import Request, Setting, View
from veilflow.components.routes.marks import Marks
from veilflow.components.routes.scene import Scene
from veilflow.core.analysis.counts import automaton_of
from veilflow.core.dataset import Dataset
from veilflow.core.results import Result
from veilflow.core.routes import parameters
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.counts.parameters import BALANCE

PERIOD = Text("period")
COUNTING = (parameters.MODEL, parameters.COUNTERS, PERIOD, BALANCE)
THRESHOLDS = tuple(setting.name for setting in parameters.THRESHOLDS)


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What a tool shows. `view` holds anything beyond the panel's usual parts."""

    summary: Markup
    rows: object = ""
    notices: Sequence[str] = ()
    marks: Marks = field(default_factory=Marks)
    view: View = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Tool:
    """`controls` stand above the rows while the tool is open. `result` is what it downloads.

    `act` turns something that the user did, such as a tap on the map, into changed settings.
    `scene` may draw the data in a period in the tool's own way. Only the sliders of its
    `thresholds` are shown. Where it does without fitted destinations, `own_model` says so.
    """

    name: str
    title: str
    help: str
    answer: Callable[[Request], Answer]
    thresholds: Sequence[Setting] = parameters.THRESHOLDS
    own_model: Callable[[Request], str] = lambda request: ""
    settings: Sequence[Setting] = ()
    controls: Callable[[], Sequence[Markup]] = tuple
    result: Callable[[Request], Result] | None = None
    act: Callable[[Request, Mapping[str, Any]], dict[str, Any]] | None = None
    scene: Callable[[Dataset, str], Scene | None] | None = None


def counting(request: Request, *others: str) -> dict[str, Any]:
    """The settings that make the automaton, and these others."""
    return request.chosen(*(setting.name for setting in COUNTING), *others)


def automaton(request: Request) -> Automaton:
    return automaton_of(request.data, **counting(request))


def while_counts_change(request: Request) -> str:
    """The `own_model` of tools whose data changes too often to be fitted each time."""
    if request.settings["model"] != "auto" or request.data.network is None:
        return ""
    return "While the counts change, this tool uses turns only. The other tools fit destinations."


def open_street(request: Request, action: Mapping[str, Any]) -> dict[str, Any]:
    """For tools that have no use of their own for a tap."""
    return {"tool": "street", "streets": [action["symbol"]]} if action.get("symbol") else {}


def headline(heading: str, rest: str = "") -> Markup:
    return tag("h2", heading) + f" {rest}"
