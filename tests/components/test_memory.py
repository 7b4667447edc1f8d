import gc
import threading
import tracemalloc
import weakref

import numpy as np
import pytest
from flask import Flask, session

import veilflow
from veilflow.app import create_app
from veilflow.components import memory, workspace
from veilflow.components.memory import DerivedTables, size_of
from veilflow.components.workspace import GoneError, Workspace
from veilflow.core.dataset import Dataset
from veilflow.core.errors import LimitError
from veilflow.core.examples.figure_one import figure_one
from veilflow.core.examples.helsinki import helsinki

from reliability.load_browsers import call_for, view_in

MEGABYTE = 10**6


def mined_town():
    veilflow.mine_routes(town := helsinki(), model="local")
    return town


@pytest.mark.parametrize(
    "build",
    [
        lambda: {f"/page/{number}": [number + 0.5] for number in range(20_000)},
        lambda: [(whole := np.ones(10**6))[:10], whole[5:], lambda: whole],
        mined_town,
    ],
)
def test_a_size_is_close_to_what_python_allocated(build):
    build()
    tracemalloc.start()
    value = build()
    gc.collect()
    allocated, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size_of(value) == pytest.approx(allocated, rel=0.25)


def with_table(tables, megabytes):
    data = Dataset(name="")
    data.derive("table", lambda: np.zeros(megabytes * MEGABYTE, np.uint8))
    data.derive("editor", lambda: "the user's work")
    tables.use(data)
    return data


def test_past_the_bound_the_data_unused_for_longest_forgets_its_tables(monkeypatch):
    monkeypatch.setattr(memory, "MOST_DERIVED_BYTES", 10 * MEGABYTE)
    tables = DerivedTables()
    kept = [with_table(tables, 3) for _ in range(5)]
    tables.use(kept[0])
    tables.trim_now()
    assert ["table" in data.derived for data in kept] == [True, False, False, True, True]
    assert all("editor" in data.derived for data in kept)

    kept[3].derive("finished later", lambda: np.zeros(2 * MEGABYTE, np.uint8))
    tables.trim_now()
    assert set(kept[3].derived) == {"editor"}


@pytest.mark.parametrize(("megabytes", "stays"), [(19, True), (21, False)])
def test_the_data_in_use_has_twice_the_room(megabytes, stays, monkeypatch):
    monkeypatch.setattr(memory, "MOST_DERIVED_BYTES", 10 * MEGABYTE)
    data = with_table(tables := DerivedTables(), megabytes)
    tables.trim_now()
    assert ("table" in data.derived) == stays


def test_data_that_is_let_go_is_freed_though_its_tables_refer_to_it():
    data = with_table(tables := DerivedTables(), 1)
    data.derived["cycle"], left = data, weakref.ref(data)
    gc.collect()
    del data
    assert left() is not None
    tables.trim_now()
    assert left() is None


def test_no_slider_waits_for_the_counting(monkeypatch):
    counting, answered = threading.Event(), threading.Event()
    in_time = []

    def slow_size(*_):
        counting.set()
        in_time.append(answered.wait(30))
        return 0

    monkeypatch.setattr(memory, "SECONDS_BETWEEN_COUNTS", 0)
    monkeypatch.setattr(memory, "own_size", slow_size)
    client = create_app().server.test_client()
    for support in (0.1, 0.2):
        call = call_for("routes", {"data": "figure1", "support": support})
        assert "failed" not in view_in(client.post("/_dash-update-component", json=call).json)
        assert counting.wait(30)
    assert in_time == []
    answered.set()


@pytest.fixture
def small_workspace(monkeypatch):
    """It has room for three uploads."""
    monkeypatch.setattr(workspace, "MOST_BYTES", 35 * MEGABYTE)
    server = Flask(__name__)
    server.secret_key = "test"
    with server.test_request_context():
        session["browser"] = "one"
        yield Workspace(None)


def test_when_memory_is_full_the_upload_unused_for_longest_goes(small_workspace):
    first, second, _ = (small_workspace.add(figure_one()) for _ in range(3))
    edited = small_workspace.add(figure_one(), unsaved=True)
    small_workspace.get(first)
    session["browser"] = "another"
    small_workspace.add(figure_one())
    session["browser"] = "one"
    assert {first, edited} <= small_workspace.choices("data").keys()
    with pytest.raises(GoneError, match="made room"):
        small_workspace.get(second)


def test_listing_the_uploads_is_no_use_of_them(small_workspace):
    oldest, _, shown = (small_workspace.add(figure_one()) for _ in range(3))
    small_workspace.get(shown)
    small_workspace.choices("data")
    small_workspace.add(figure_one())
    kept = small_workspace.choices("data")
    assert (oldest in kept, shown in kept) == (False, True)


def test_data_larger_than_all_the_room_is_refused_and_pushes_nothing_out(small_workspace):
    key, huge = small_workspace.add(figure_one()), figure_one()
    huge.derive("editor", lambda: np.zeros(36 * MEGABYTE, np.uint8))
    with pytest.raises(LimitError, match="needs more than"):
        small_workspace.add(huge)
    assert key in small_workspace.choices("data")
