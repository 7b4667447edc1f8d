import asyncio
from concurrent.futures import ThreadPoolExecutor

from browser.server import Server
from reliability.load import Tally, crowd, growth, options


def test_twenty_browsers_at_once_see_their_own_data_and_no_error(tmp_path):
    settings = options("--minutes=0", "--rounds=2", "--sessions=100", "--steps=3")
    # Playwright keeps this thread's event loop.
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as thread:
        tally = thread.submit(asyncio.run, crowd(server, settings)).result()
    assert tally.errors == []
    assert (len(tally.seconds["upload"]), len(tally.seconds["slider"])) == (40, 160)
    assert tally.own_names >= 200
    assert len(tally.seconds["trespass"]) >= 39


def test_a_leak_a_failure_and_growing_memory_would_be_noticed():
    tally = Tally(samples=[(0, uploads, 0, 300 + uploads) for uploads in range(601)])
    tally.seen(1, "slider", 0, 200, "/owner1-3 /owner12-3")
    tally.seen(1, "slider", 0, 200, '{"failed":true}')
    tally.seen(1, "upload", 0, 200, '{"error":"No."}')
    tally.seen(1, "page", 0, 500, "")
    assert len(tally.errors) == 4
    assert growth(tally, 20) == 900 / 699
