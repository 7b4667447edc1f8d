"""Draw a network, or edit a copy of the open one."""

import json
import re
from typing import Any

import numpy as np
from markupsafe import Markup

from veilflow.components.controls import action_button, button
from veilflow.components.markup import joined, slot, tag
from veilflow.components.pages import Request
from veilflow.components.routes.marks import Dots, Marks, Strokes
from veilflow.components.routes.scene import Scene
from veilflow.components.routes.sheet import sheet
from veilflow.components.routes.tool import Answer, Tool, automaton, while_counts_change
from veilflow.components.routes.tools.edit_actions import act
from veilflow.components.routes.tools.edit_panel import (
    Values,
    junction_panel,
    picker,
    street_panel,
)
from veilflow.components.routes.tools.edit_state import Editor, editor_of, period_of
from veilflow.core.analysis.counts import survey_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError
from veilflow.core.results import amount, counted
from veilflow.core.routes.drafts import NO_LINK, check_size

_PARTS = ("tools", "help", "panel", "picker", "status", "start")
_MODES = {
    "select": "Click a street to type its counts. Click a junction to change it, then drag it.",
    "street": "Click from point to point. Click the last one again to stop.",
    "junction": "Click to add a junction. One on a street splits that street.",
    "gate": "Click the junctions where trips start and end. Click again to unmark one.",
    "remove": "Click a street to remove it, or a junction to remove it with its streets.",
}
_NO_COUNTS = "Choose Select, click a street and type its count. Or simulate traffic on the network."
_KEY = Marks(
    strokes=[Strokes.plain("Counted", "accent", []), Strokes.plain("Not counted", "outline", [])],
    dots=[Dots("Gate", "entry", [], [], [])],
)


def _controls() -> list[Markup]:
    return [slot("routes", f"edit-{part}") for part in _PARTS]


def _answer(request: Request) -> Answer:
    editor = editor_of(request.data)
    if editor is None:
        view = {"html": _html(start=_start(request.data)), "editor": None}
        return Answer(summary=tag("h2", "Draw or edit a network"), view=view)
    draft, (junction, link) = editor.draft, editor.selection()
    panel, values = _panel(editor, period_of(draft, request.settings["period"]))
    refusal = tag("p.notice.failure", editor.refusal, role="alert") if editor.refusal else None
    parts = _html(
        tools=_tools(editor),
        help=joined([tag("p.help", _MODES[editor.mode]), refusal]),
        panel=panel,
        picker=request.data.derive("picker", lambda: picker(draft)),
        status=_status(request, editor),
        start=action_button("Start another on an empty sheet", {"kind": "new"}),
    )
    shown: dict[str, Any] = {"mode": editor.mode, "values": values}
    if junction is not None:
        x, y = editor.frame.to_scene(draft.xy[junction]).tolist()
        shown["junction"] = {"id": editor.junction, "number": junction, "x": x, "y": y}
    if link is not None:
        shown["links"] = [draft.network.links[side] for side in draft.sides(link)]
    if editor.file:
        shown["file"] = {"name": _file_name(request.data), "text": editor.file.decode()}
    editor.refusal, editor.file = "", None
    streets = (len(draft.opposite) + np.count_nonzero(draft.opposite == NO_LINK)) // 2
    size = tag("h2", counted(int(streets), "street")), f" and {counted(len(draft.xy), 'junction')}"
    return Answer(summary=joined(size), marks=_KEY, view={"html": parts, "editor": shown})


def _html(**parts: Markup) -> dict[str, Markup]:
    return {f"routes-edit-{part}": parts.get(part, Markup()) for part in _PARTS}


def _start(data: Dataset) -> Markup:
    new = action_button("Start on an empty sheet", {"kind": "new"})
    parts = [new, tag("p.help", "Draw streets, mark the gates, type a few counts and see routes.")]
    if data.network is None:
        return joined([*parts, tag("p.help", "The open data has no streets to edit.")])
    try:
        check_size(data.network)
    except LimitError as limit:
        return joined([*parts, tag("p.notice", limit)])
    copy = action_button("Edit a copy of this network", {"kind": "copy"})
    return joined([*parts, copy, tag("p.help", _what_a_copy_keeps(data))])


def _what_a_copy_keeps(data: Dataset) -> str:
    kept = "The copy keeps the streets, the allowed turns and all counts."
    if data.sequences is not None:
        kept = (
            "The copy keeps the streets, and counts of how many trips use each, start or end on it "
            "and take each turn. It does not keep whole trips."
        )
    elif data.counters is not None:
        kept = "The copy keeps the streets, and the counters as counts on them."
    if data.network is not None and data.network.xy is None:
        kept += " Its junctions get the positions that are drawn here."
    return f"{kept} The original stays as it is."


def _tools(editor: Editor) -> Markup:
    def step(kind: str, keys: str, is_possible: object) -> Markup:
        disabled = None if is_possible else ""
        return action_button(
            kind.capitalize(), {"kind": kind}, title=keys, data_name=kind, disabled=disabled
        )

    modes = (
        tag(
            "button",
            mode.capitalize(),
            data_act=json.dumps({"kind": "mode", "mode": mode}),
            data_name=mode,
            aria_pressed=str(mode == editor.mode).lower(),
        )
        for mode in _MODES
    )
    bar = tag(
        "div.bar",
        step("undo", "Ctrl+Z", editor.history.past),
        step("redo", "Ctrl+Shift+Z", editor.history.future),
        tag("small", "" if editor.draft is editor.saved else "Not saved to a file"),
        action_button("Save file", {"kind": "save"}, data_name="save"),
    )
    return bar + tag("div.switch", *modes, role="group", aria_label="Mode")


def _panel(editor: Editor, period: int | None) -> tuple[Markup, Values]:
    draft, (junction, link) = editor.draft, editor.selection()
    if junction is not None:
        panel, values = junction_panel(draft, junction, period)
        return panel, values | {"pick": f"junction {editor.junction}"}
    if link is not None:
        panel, values = street_panel(draft, link, period)
        return panel, values | {"pick": f"link {draft.network.links[min(draft.sides(link))]}"}
    return Markup(), {"pick": ""}


def _status(request: Request, editor: Editor) -> Markup:
    """Whether the draft gives routes as it stands, or else what it lacks."""
    if not editor.draft.network.links:
        return Markup()
    try:
        trips = automaton(request).trips
    except InputError as obstacle:
        is_counted = any(
            counts.turns is not None or (counts.volume >= 0).any()
            for counts in editor.draft.periods
        )
        return tag(
            "p.notice", tag("b", "No routes yet. "), obstacle.cause if is_counted else _NO_COUNTS
        )
    see = button("See the routes", {"tool": "routes"}, kind="button.primary", data_name="see")
    ready = tag("div.notice.bar", tag("span", f"The counts give {amount(trips)} trips."), see)
    survey = survey_of(request.data, **request.chosen("period", "balance"))
    return ready + tag("p.help", " ".join(survey.notices))


def _file_name(data: Dataset) -> str:
    stem = re.split(r"[.,(]", data.name)[0]
    return ("-".join(re.findall(r"\w+", stem.lower())) or "network") + ".veilflow.json"


def _scene(data: Dataset, period: str) -> Scene | None:
    editor = editor_of(data)
    if editor is None:
        return None
    draft = editor.draft
    number = period_of(draft, period)
    volumes = [counts.volume for counts in draft.periods]
    volume = np.sum(volumes, axis=0) if number is None else volumes[number]
    return sheet(draft, editor.frame, volume)


EDIT = Tool(
    name="edit",
    title="Edit",
    help="Draw a network, or change a copy of this one, and type counts.",
    controls=_controls,
    thresholds=(),
    own_model=while_counts_change,
    answer=_answer,
    act=act,
    scene=_scene,
)
