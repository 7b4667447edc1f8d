from dataclasses import replace

import pytest
from flask import Flask, session

import veilflow
from veilflow.components.pages import Request
from veilflow.components.routes.tools.edit_actions import act
from veilflow.components.routes.tools.edit_state import MOST_STEPS, History, editor_of
from veilflow.components.workspace import UNSAVED_FOR_A_BROWSER, Workspace
from veilflow.core.analysis.networks import counted_network
from veilflow.core.routes.drafts import empty_draft


@pytest.fixture
def workspace():
    server = Flask(__name__)
    server.secret_key = "test"
    with server.test_request_context():
        session["browser"] = "one"
        yield Workspace(None)


def do(workspace, key, *actions):
    for action in actions:
        key = act(Request(workspace.get(key), {}, workspace), action)["data"]
    return key


def test_the_history_is_bounded_and_an_edit_ends_what_could_be_redone():
    drafts = [empty_draft() for _ in range(MOST_STEPS + 5)]
    history = History(drafts[0])
    for draft in drafts[1:]:
        history = history.then(draft)
    for _ in drafts:
        history = history.undone()
    assert history.now is drafts[4]
    assert history.redone().now is drafts[5]
    assert history.then(drafts[0]).redone().now is drafts[0]


def test_past_the_limit_of_unsaved_drafts_an_edit_is_refused_until_one_is_saved(workspace):
    drawing = {"kind": "new"}, {"kind": "add"}
    *keys, last = (do(workspace, "figure1", *drawing) for _ in range(UNSAVED_FOR_A_BROWSER + 1))
    assert "Save one of them first" in editor_of(workspace.get(last)).refusal
    assert [len(workspace.get(key).network.junctions) for key in (last, *keys)] == [0] + 8 * [1]
    do(workspace, keys[0], {"kind": "save"})
    assert workspace.get(do(workspace, last, {"kind": "add"})).network.junctions == ("A",)


def test_a_count_is_typed_in_one_period_and_a_removal_holds_in_all(workspace):
    town = veilflow.example("helsinki")
    network, (counts,) = counted_network(town)
    periods = tuple(replace(counts, period=label) for label in ("07:00", "08:00"))
    original = workspace.add(replace(town, sequences=None, periods=periods))
    typed = {"kind": "count", "link": network.links[0], "period": 1, "value": "7"}
    key = do(
        workspace, original, {"kind": "copy"}, typed, {"kind": "remove", "link": network.links[-1]}
    )
    edited = workspace.get(key)
    assert [one.volume[0] for one in edited.periods] == [counts.volume[0], 7]
    assert {len(one.volume) for one in edited.periods} == {len(edited.network.links)}
    assert network.links[-1] not in edited.network.links
    assert workspace.get(original).periods[1].volume[0] == counts.volume[0] != 7
