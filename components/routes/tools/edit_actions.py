"""What the user does in the editor, turned into edits of the draft."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from veilflow.components.pages import Request
from veilflow.components.routes.scene import Frame
from veilflow.components.routes.tools.edit_state import (
    Editor,
    editor_of,
    editor_on_copy,
    new_editor,
)
from veilflow.components.workspace import Workspace
from veilflow.core.arrays import Floats
from veilflow.core.errors import InputError, VeilflowError
from veilflow.core.formats.network_saving import network_bytes
from veilflow.core.routes import editing
from veilflow.core.routes.drafts import Draft
from veilflow.core.routes.nearness import junction_near, link_between, link_near

Action = Mapping[str, Any]

_STARTS = {"new": new_editor, "copy": editor_on_copy}
_DIRECTIONS = {
    "both": editing.make_two_way,
    "along": editing.make_one_way,
    "against": editing.reverse,
}
# Where a junction that is added by keyboard lies from the one before, in the scene's units.
_STEP = (Frame.SPAN / 8, 0)


def act(request: Request, action: Action) -> dict[str, Any]:
    """A refused edit is reported with the answer, so that the actions after it still count."""
    if start := _STARTS.get(action["kind"]):
        fresh = {"period": ""} if start is new_editor else {}
        return {"data": start(request).key, **fresh}
    editor = editor_of(request.data)
    if editor is None:
        return {}
    try:
        _apply(editor, action, request)
    except VeilflowError as error:
        editor.refusal = str(error)
    return {"data": editor.key}


def _apply(editor: Editor, action: Action, request: Request) -> None:
    workspace, draft = request.workspace, editor.draft
    match action["kind"]:
        case "mode":
            editor.mode = action["mode"]
            editor.select()
        case "pick":
            kind, _, name = action["value"].partition(" ")
            editor.select(**{kind: _number(draft, kind, name)} if kind else {})
        case "undo":
            editor.keep(editor.history.undone(), workspace)
        case "redo":
            editor.keep(editor.history.redone(), workspace)
        case "save":
            editor.file, editor.saved = network_bytes(request.data), draft
            editor.keep(editor.history, workspace)
        case "tap":
            _tap(editor, action, workspace)
        case "add":
            selected = editor.selection()[0]
            before = draft.xy[-1:] if selected is None else draft.xy[[selected]]
            middle = np.array([1, -1]) * Frame.SPAN / 2
            spot = editor.frame.to_scene(before)[0] + _STEP if len(before) else middle
            _edit(editor, editing.add_junction(draft, editor.frame.from_scene(spot)), workspace)
            editor.select(junction=-1)
        case _ if "junction" in action:
            _change_junction(editor, action, workspace)
        case _ if "link" in action:
            _change_street(editor, action, workspace)


def _edit(editor: Editor, draft: Draft, workspace: Workspace, typed: Action | None = None) -> None:
    box = typed and tuple(item for item in typed.items() if item[0] != "value")
    if draft is not editor.draft:
        editor.keep(editor.history.then(draft, box), workspace)


def _change_junction(editor: Editor, action: Action, workspace: Workspace) -> None:
    draft, value, typed = editor.draft, action.get("value"), None
    junction = _number(draft, "junction", action["junction"])
    match kind := action["kind"]:
        case "gate":
            draft = editing.set_gate(draft, junction, is_gate=bool(value))
        case "entries" | "exits":
            draft = editing.set_gate_count(draft, junction, kind, value, period=action["period"])
            typed = action
        case "x" | "y":
            point = draft.xy[junction].copy()
            point["xy".index(kind)] = editing.COORDINATE.check(value)
            draft = editing.move_junction(draft, junction, point)
        case "drag":
            point = editor.frame.from_scene(np.array([action["x"], action["y"]]))
            draft = editing.move_junction(draft, junction, point)
        case "connect":
            draft = editing.add_street(draft, junction, _number(draft, "junction", value))
        case "remove":
            draft = editing.remove_junction(draft, junction)
    _edit(editor, draft, workspace, typed)
    if kind == "connect":
        editor.select(link=-2)


def _change_street(editor: Editor, action: Action, workspace: Workspace) -> None:
    draft, link = editor.draft, _number(editor.draft, "link", action["link"])
    match action["kind"]:
        case "name":
            _edit(editor, editing.name_street(draft, link, action["value"]), workspace, action)
        case "count":
            counted = editing.set_count(draft, link, action["value"], period=action["period"])
            _edit(editor, counted, workspace, action)
        case "direction":
            _edit(editor, _DIRECTIONS[action["way"]](draft, link), workspace)
            left = editor.draft.network.link_index
            sides = (left.get(draft.network.links[side]) for side in draft.sides(link))
            editor.select(link=next((side for side in sides if side is not None), -1))
        case "split":
            middle = draft.network.polyline(link).mean(axis=0)
            _edit(editor, editing.split_street(draft, link, middle), workspace)
            editor.select(junction=-1)
        case "remove":
            _edit(editor, editing.remove_street(draft, link), workspace)


def _tap(editor: Editor, tap: Action, workspace: Workspace) -> None:
    """What was hit is found here, since a quick hand taps on a map that is an edit behind."""
    draft, previous = editor.draft, editor.selection()[0]
    point = editor.frame.from_scene(np.array([tap["x"], tap["y"]]))
    reach = tap["reach"] / editor.frame.scale
    junction = junction_near(draft.network, point, 1.3 * reach)
    link = link_near(draft.network, point, 1.3 * reach) if junction is None else None
    match editor.mode:
        case "select":
            editor.select(junction=junction, link=link)
        case "gate" if junction is not None:
            is_gate = not draft.gates[junction]
            _edit(editor, editing.set_gate(draft, junction, is_gate=is_gate), workspace)
            editor.select(junction=junction)
        case "remove" if junction is not None:
            _edit(editor, editing.remove_junction(draft, junction), workspace)
        case "remove" if link is not None:
            _edit(editor, editing.remove_street(draft, link), workspace)
        case "street" if junction is not None and junction == previous:
            editor.select()
        case "junction" | "street":
            start = previous if editor.mode == "street" else None
            if junction is None:
                junction = len(draft.network.junctions)
                draft = _with_junction(draft, point, link, previous, reach)
            if start is not None and link_between(draft.network, start, junction) is None:
                draft = editing.add_street(draft, start, junction)
            _edit(editor, draft, workspace)
            editor.select(junction=junction)


def _with_junction(
    draft: Draft, point: Floats, link: int | None, previous: int | None, reach: float
) -> Draft:
    """A tap that is nearly in line with the junction before is put exactly in line."""
    if previous is not None:
        point = np.where(abs(point - draft.xy[previous]) < reach, draft.xy[previous], point)
    if link is None:
        return editing.add_junction(draft, point)
    return editing.split_street(draft, link, point)


def _number(draft: Draft, kind: str, name: object) -> int:
    names = draft.network.links if kind == "link" else draft.network.junctions
    if name not in names:
        raise InputError(f"There is no {kind} {name} any more.")
    return names.index(name)
