import threading

import pytest
from flask import Flask, g, session

from veilflow.components import jobs
from veilflow.components.jobs import Job
from veilflow.core.errors import VeilflowError
from veilflow.core.progress import report

from browser.server import eventually


class Work:
    """It goes on until it is cancelled or told to end."""

    def __init__(self):
        self.started, self.stopped, self.end = (threading.Event() for _ in range(3))

    def __call__(self):
        self.started.set()
        try:
            while not self.end.wait(0.005):
                report("work", 0.5)
        finally:
            self.stopped.set()


@pytest.fixture
def works():
    server, works = Flask(__name__), [Work() for _ in range(4)]
    server.secret_key = "test"
    with server.test_request_context():
        session["browser"] = "one"
        yield works
    for work in works:
        work.end.set()


def test_a_browser_takes_only_its_part_of_the_places(works):
    for work in works[:3]:
        Job(work)
    session["browser"] = "another"
    Job(works[3])
    eventually(lambda: [work.started.is_set() for work in works] == [True, True, False, True])
    works[0].end.set()
    assert works[2].started.wait(30)


def test_shared_work_stops_only_when_every_tab_has_cancelled(works):
    g.tab = "first"
    job = Job(works[0])
    g.tab = "second"
    assert not job.finished(0)
    job.cancel()
    assert not job.cancelled
    assert works[0].started.wait(30)
    g.tab = "first"
    job.cancel()
    assert works[0].stopped.wait(30)


def test_work_that_nobody_asks_after_stops(works, monkeypatch):
    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", 0.05)
    job = Job(works[0])
    eventually(lambda: job.cancelled)
    assert not job.finished(30)


def test_an_unexpected_error_reaches_the_page_without_its_message(works, caplog):
    with pytest.raises(VeilflowError, match="Something went wrong"):
        Job(lambda: {}["".join(["192.0.", "2.1"])]).finished(30)
    assert "KeyError" in caplog.text
    assert "192.0.2.1" not in caplog.text
