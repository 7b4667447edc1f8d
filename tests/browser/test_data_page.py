import csv
import io
from collections import Counter

from playwright.sync_api import expect

import veilflow

from browser.driver import Dashboard
from browser.server import Server, eventually
from oracles.sessions import line


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def read_again(dashboard):
    with dashboard.page.expect_response("**/upload"):
        dashboard.press("Read again")


def role(dashboard, column):
    return dashboard.page.get_by_label(f"Role of {column}", exact=True)


def test_a_failed_upload_leads_to_a_preview_in_which_roles_are_given(dashboard, tmp_path):
    rows = "x,<b>,01/02/2024,2\nx,a,02/01/2024,1\ny,a,03/01/2024,5\n"
    before = dashboard.open("/routes?data=figure1").summary.inner_text()
    dashboard.upload(written(tmp_path / "t.csv", "Fall,Schritt,Zeit,Betrag\n" + rows))
    expect(dashboard.summary).to_have_text(before)
    dashboard.press("Preview and correct")
    expect(dashboard.shown(".preview")).to_contain_text("<b>")
    for column, part in {
        "Fall": "case",
        "Betrag": "item",
        "Schritt": "item",
        "Zeit": "time",
    }.items():
        role(dashboard, column).select_option(part)
    expect(role(dashboard, "Betrag")).to_have_value("")
    read_again(dashboard)
    expect(dashboard.shown(".failure")).to_contain_text("may be day first or month first")
    dashboard.choose("Date order", "dmy")
    read_again(dashboard)
    expect(dashboard.summary).to_contain_text("t.csv read as event tables")
    expect(dashboard.shown(".tables .item")).to_have_text(["a", "<b>", "a"])
    expect(role(dashboard, "Zeit")).to_have_value("time")
    expect(dashboard.page.get_by_label("Session length")).to_have_count(0)
    dashboard.press("Find rules")
    expect(dashboard.summary).to_contain_text("in 2 ")


def test_the_format_can_be_corrected_and_a_failed_attempt_dropped(dashboard, tmp_path):
    dashboard.open("/data").upload(written(tmp_path / "t.csv", "wer,was\nx,a\nx,b\ny,a\n"))
    expect(dashboard.summary).to_contain_text("one path or basket a line")
    dashboard.choose("Format", "orders")
    read_again(dashboard)
    dashboard.press("Back to the open data")
    expect(dashboard.shown(".tile b").first).to_have_text("4")
    dashboard.choose("Format", "orders")
    read_again(dashboard)
    role(dashboard, "wer").select_option("case")
    role(dashboard, "was").select_option("item")
    read_again(dashboard)
    expect(dashboard.shown(".tile b").first).to_have_text("2")
    expect(dashboard.page.locator("#data-choices option", has_text="t.csv")).to_have_count(1)


def test_a_log_shows_its_five_steps_and_accounts_for_every_line(dashboard, real_data):
    log = real_data / "logs/nasa_jul95_common.log.gz"
    dashboard.open("/data").upload(log)
    titles = ["1Filter", "2Robots", "3Visitors", "4Sessions", "5Path completion"]
    expect(dashboard.shown(".step h3")).to_have_text(titles)
    dashboard.page.get_by_label("Session length").fill("2")
    dashboard.page.get_by_label("Page groups").fill("/shuttle/*\n/history/*")
    read_again(dashboard)
    data = veilflow.read(log, session_minutes=2, groups="/shuttle/*,/history/*")
    expect(dashboard.shown("[data-step=sessions] b")).to_have_text(f"{len(data.sequences):,}")
    visitors = dashboard.shown("[data-step=visitors]")
    expect(visitors.locator("small")).to_contain_text(
        f"{visitors.locator('b').inner_text()} visitors"
    )
    expect(dashboard.shown(".tables")).to_contain_text("/shuttle/*")
    expect(dashboard.shown(".account")).to_contain_text(f"7,084 lines read = {data.account.kept:,}")
    with dashboard.page.expect_download() as download:
        dashboard.page.get_by_role("link", name="Download dropped lines").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert Counter(row["reason"] for row in rows) == +Counter(data.account.dropped)

    # The raw lines were in the browser only.
    expect(dashboard.shown(".preview")).to_contain_text("example.net")
    dashboard.page.wait_for_url(f"**/data?data={dashboard.shown('[name=data]').input_value()}")
    dashboard.page.reload()
    expect(dashboard.shown("[data-step=sessions] b")).to_have_text(f"{len(data.sequences):,}")
    assert "example.net" not in dashboard.page.content()


def test_a_dropped_folder_is_one_data_set(dashboard, tmp_path):
    (tmp_path / "logs/old").mkdir(parents=True)
    written(tmp_path / "logs/access.log", line("/b", second=1))
    written(tmp_path / "logs/old/access.log.1", line("/a"))
    written(tmp_path / "logs/notes.txt", "copied on Monday\n")
    devtools = dashboard.page.context.new_cdp_session(dashboard.open("/data").page)
    dragged = {"items": [], "files": [str(tmp_path / "logs")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send(
            "Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": dragged}
        )
    expect(dashboard.summary).to_contain_text("logs read as access logs")
    expect(dashboard.shown(".tables .item")).to_have_text(["/a", "/b"])


# A reader that stops halfway through its file, and would take minutes over the rest.
SLOW_READER = """
import time
from veilflow.components import upload
def read(source, progress):
    for _ in range(5000):
        progress(0.5)
        time.sleep(0.05)
upload.read = read
"""


def test_reading_shows_progress_and_cancel_stops_the_server(browser, tmp_path):
    file = written(tmp_path / "paths.txt", "a,b\n")
    with Server(tmp_path, setup=SLOW_READER) as server:
        dashboard = Dashboard(browser, server.address).open("/data")
        dashboard.page.set_input_files("#upload-files", file)
        expect(dashboard.page.locator("#upload-status")).to_contain_text("Reading… 50%")
        assert server.files()
        dashboard.press("Cancel")
        eventually(lambda: not server.files())
        dashboard.page.context.close()
