"""A reload, a restart and an eviction."""

import pytest
from playwright.sync_api import expect

from veilflow.components.workspace import UPLOADS_FOR_A_BROWSER

from browser.driver import Dashboard
from browser.server import Server

TRIPS = "in 100 trips"


@pytest.fixture
def paths(tmp_path):
    (file := tmp_path / "paths.txt").write_text("a,b,c\n" * 60 + "d,e\n" * 40)
    return file


def status(dashboard):
    return dashboard.page.locator("#upload-status")


def go_to(dashboard, page):
    dashboard.page.get_by_role("link", name=page, exact=True).click()


def tuned(dashboard, paths):
    """With one of the file's two routes above its threshold."""
    dashboard.upload(paths)
    expect(dashboard.summary).to_contain_text(f"2 routes {TRIPS}")
    dashboard.box("σ").fill("50")
    expect(dashboard.summary).to_contain_text(f"1 route {TRIPS}")
    return dashboard


def choose_again(dashboard, file):
    with dashboard.page.expect_file_chooser() as chooser:
        dashboard.press("Choose the files again")
    chooser.value.set_files(file)


def test_a_reload_keeps_the_data_and_the_settings_of_every_page(dashboard, paths):
    go_to(tuned(dashboard.open("/routes?data=figure1"), paths), "Rules")
    expect(dashboard.summary).to_contain_text("in 100 sessions")
    # There is no wait for the answer, or for the address to follow.
    dashboard.box("Minimum confidence").fill("83")
    dashboard.page.reload()
    expect(dashboard.summary).to_contain_text("in 100 sessions")
    expect(dashboard.box("Minimum confidence")).to_have_value("83")
    go_to(dashboard, "Routes")
    expect(dashboard.summary).to_contain_text(f"1 route {TRIPS}")
    expect(dashboard.box("σ")).to_have_value("50")
    expect(status(dashboard)).to_be_empty()


def test_an_eviction_is_explained_and_the_data_comes_back_with_its_settings(dashboard, paths):
    def evict():
        file = {"name": "other.txt", "mimeType": "text/plain", "buffer": b"x,y\n"}
        for _ in range(UPLOADS_FOR_A_BROWSER):
            dashboard.page.request.post(f"{dashboard.address}/upload", multipart={"files": file})

    tuned(dashboard.open("/routes?data=figure1"), paths)
    evict()
    dashboard.box("σ").fill("55")
    expect(status(dashboard)).to_contain_text("made room for newer uploads")
    expect(status(dashboard)).to_contain_text("It was paths.txt")
    dashboard.press("Open the same files again")
    expect(status(dashboard)).to_contain_text("Opened paths.txt")
    expect(dashboard.shown(".failure")).to_have_count(0)
    expect(dashboard.summary).to_contain_text(f"1 route {TRIPS}")
    expect(dashboard.box("σ")).to_have_value("55")

    evict()
    dashboard.page.reload()
    dashboard.press("Use an example")
    expect(dashboard.summary).to_contain_text("20,000 trips")
    expect(status(dashboard)).to_be_empty()


def test_a_restart_is_explained_and_the_data_comes_back_with_its_settings(browser, paths, tmp_path):
    with Server(tmp_path, "--host", "0.0.0.0") as server:
        dashboard = Dashboard(browser, server.address)
        dashboard.page.goto(f"{server.address}/routes?data=figure1")
        dashboard.page.get_by_label("Address or token").fill(server.token)
        dashboard.press("Open")
        expect(dashboard.summary).to_contain_text(f"patterns {TRIPS}")
        tuned(dashboard, paths)

        server.stop()
        dashboard.box("σ").fill("55")
        expect(status(dashboard)).to_contain_text("The server does not answer")
        expect(dashboard.page.locator(".page.failed")).to_be_visible()
        old = server.token
        server.start()
        dashboard.press("Try again")
        expect(status(dashboard)).to_contain_text("asks again after a restart")
        field = dashboard.page.get_by_label("Address or token")
        field.fill(old)
        field.press("Enter")
        expect(field).to_have_js_property("validationMessage", "That is not this server's token.")
        field.fill(f"{server.address}/?token={server.token}")
        dashboard.press("Continue")
        expect(status(dashboard)).to_contain_text("the server has restarted")

        # A reload loses the browser's hold on the files, and must still keep the settings.
        dashboard.page.reload()
        expect(status(dashboard)).to_contain_text("It was paths.txt")
        choose_again(dashboard, paths)
        expect(dashboard.summary).to_contain_text(f"1 route {TRIPS}")
        expect(dashboard.box("σ")).to_have_value("55")
        dashboard.wait_for_graph("cy.$('[symbol=\"c\"]').length")
        go_to(dashboard, "Rules")
        expect(dashboard.summary).to_contain_text("in 100 sessions")
        dashboard.page.context.close()


def test_a_mistyped_address_is_not_taken_for_a_restart(dashboard):
    dashboard.open("/data?data=helsinky")
    expect(status(dashboard)).to_contain_text("names data that this server does not have")
