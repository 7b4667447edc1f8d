import random
from pathlib import Path

import pytest
from playwright.sync_api import expect

import veilflow

from browser.driver import Dashboard

LINE = '10.1.{}.{} - - [01/Jan/2024:10:0{}:00 +0000] "GET {} HTTP/1.1" 200 1 "-" "Mozilla/5.0"\n'


def log_at(path, visitors):
    """Of those who see /tents, 85% go on to /mats."""
    generator, lines = random.Random(visitors), [LINE.format(0, 0, 9, "/reset/3f9a")]
    for visitor in range(visitors):
        pages = [f"/home?user=u{visitor}"]
        if generator.random() < 0.4:
            pages += ["/tents", "/mats"][: 1 + (generator.random() < 0.85)]
        lines += [LINE.format(*divmod(visitor, 250), at, page) for at, page in enumerate(pages)]
    path.write_text("".join(lines))
    return path


def fetch(dashboard, what):
    with dashboard.page.expect_download() as download:
        dashboard.press(f"Download the {what}")
    return Path(download.value.path()).read_bytes()


def start_release(dashboard, log, sessions):
    dashboard.upload(log)
    expect(dashboard.summary).to_contain_text(f"in {sessions:,} sessions")
    dashboard.press("Make a release")
    dashboard.press("One ε")
    expect(dashboard.summary).to_contain_text("A release")


def test_from_a_raw_log_to_a_release_that_a_second_browser_mines(dashboard, browser, tmp_path):
    log = log_at(tmp_path / "access.log", 4000)
    start_release(dashboard.open("/rules"), log, 4000)
    dashboard.choose("Item names", "hidden")
    expect(dashboard.shown(".names")).to_have_text(["/home/mats/tents", "/reset/3f9a"])
    release, key = fetch(dashboard, "release"), fetch(dashboard, "key")
    assert not any(secret in release for secret in (b"/", b"user", b"10.1.", b"2024"))
    expect(dashboard.shown(".ledger .total")).to_have_text("Total of 1 release2.006.00")

    dashboard.page.wait_for_url("**names=hidden*")
    dashboard.page.reload()
    assert (fetch(dashboard, "key"), fetch(dashboard, "release")) == (key, release)
    start_release(dashboard, log, 4000)
    dashboard.choose("Item names", "hidden")
    assert (fetch(dashboard, "release"), fetch(dashboard, "key")) == (release, key)
    dashboard.box("Privacy loss").fill("1")
    assert fetch(dashboard, "release") != release
    expect(dashboard.shown(".ledger .total")).to_have_text("Total of 2 releases3.009.00")

    files = tmp_path / "release.csv", tmp_path / "key.json"
    files[0].write_bytes(release)
    files[1].write_bytes(key)
    colleague = Dashboard(browser, dashboard.address).open()
    colleague.upload(files[0])
    expect(colleague.shown(".notices")).to_contain_text("names are hidden")
    colleague.upload(*files)
    row = colleague.shown("tbody tr").filter(has_text="/tents→ /mats").first
    expect(row).to_be_visible()
    support, confidence = (float(b.inner_text()[:-1]) for b in row.locator("b").all())
    assert (support, confidence) == pytest.approx((34, 85), abs=10)
    expect(colleague.shown(".tile b").first).to_have_text("2.00")
    expect(colleague.page.get_by_role("button", name="Make a release")).to_be_hidden()
    assert colleague.faults == []
    colleague.page.context.close()


def test_small_data_opens_without_noise_and_is_released_only_with_some(dashboard, tmp_path):
    dashboard.open("/rules").upload(log_at(tmp_path / "small.log", 12))
    expect(dashboard.shown(".notices")).to_contain_text("Exact counts, with no noise")
    expect(dashboard.shown("tbody tr").first).to_contain_text("/mats")
    dashboard.press("Make a release")
    expect(dashboard.shown(".failure")).to_contain_text("ε is infinite")
    expect(dashboard.page.get_by_role("button", name="Download the release")).to_be_disabled()
    dashboard.press("Use ε = 2")

    (tmp_path / "items.txt").write_text("/home\n/unseen\n")
    with dashboard.page.expect_file_chooser() as chooser:
        dashboard.press("Open a list…")
    chooser.value.set_files(tmp_path / "items.txt")
    expect(dashboard.shown(".names").first).to_have_text("/home/unseen")
    (tmp_path / "release.csv").write_bytes(fetch(dashboard, "release"))
    assert veilflow.read(tmp_path / "release.csv").release.names == ("/home", "/unseen")
