import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from browser.server import Server
from reliability.load import Tally, crowd, growth, options
from reliability.load_browsers import call_for, local_session, view_in


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


def test_twenty_browsers_at_once_see_their_own_data_and_no_error(server):
    settings = options("--minutes=0", "--rounds=2", "--sessions=100", "--steps=3")
    # Playwright keeps this thread's event loop.
    with ThreadPoolExecutor(1) as thread:
        tally = thread.submit(asyncio.run, crowd(server, settings)).result()
    assert tally.errors == []
    assert len(tally.seconds["upload"]) == 40
    assert len(tally.seconds["slider"]) >= 160
    assert tally.own_names >= 200
    assert len(tally.seconds["trespass"]) >= 39


@pytest.mark.parametrize(("page", "key"), [("routes", "helsinki"), ("rules", "shop")])
def test_browsers_that_share_data_get_the_answers_that_each_would_get_alone(page, key, server):
    def rows(browser):
        own = {"support": 0.03 + browser / 200, "model": "local"}
        own |= {"noise": "epsilon", "epsilon": 2 + browser % 3}
        with local_session() as session:
            call = call_for(page, {"data": key, **own})
            answer = session.post(f"{server.address}/_dash-update-component", json=call)
        return view_in(answer.json())["html"][f"{page}-rows"]

    with ThreadPoolExecutor(20) as threads:
        together = list(threads.map(rows, range(20)))
    assert together == list(map(rows, range(20)))
    assert len(set(together)) > 5


def test_a_leak_a_failure_and_growing_memory_would_be_noticed():
    tally = Tally(samples=[(0, uploads, 0, 300 + uploads) for uploads in range(601)])
    tally.seen(1, "slider", 0, 200, "/owner1-3 /owner12-3")
    tally.seen(1, "slider", 0, 200, '{"failed":true}')
    tally.seen(1, "upload", 0, 200, '{"error":"No."}')
    tally.seen(1, "page", 0, 500, "")
    assert len(tally.errors) == 4
    assert growth(tally, 20) == 900 / 699
