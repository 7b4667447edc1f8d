import json
import re

import pytest
from playwright.sync_api import expect

import veilflow

QUICK = "/tradeoff?draws=1"


def finished(dashboard):
    expect(dashboard.summary).to_contain_text("(F1 ", timeout=60_000)
    return dashboard


def test_the_page_answers_with_the_librarys_numbers(dashboard):
    finished(dashboard.open(QUICK))
    expected = veilflow.compare(veilflow.example("shop"), draws=1)
    expect(dashboard.summary).to_contain_text(expected.summary)
    assert json.loads(dashboard.download("JSON"))["methods"] == expected.to_dict()["methods"]
    on_axis = [point for point in expected.points if point.option.unit != "item"]
    expect(dashboard.shown("button.point")).to_have_count(len(on_axis))

    dashboard.box("Loss I can accept").fill("8")
    advice = veilflow.advise(veilflow.example("shop"), epsilon=8, f1=0.85, unit="session")
    expect(dashboard.shown(".advice")).to_contain_text(f"ε = 8{advice.expected.f1:.2f}")

    dashboard.shown("summary").get_by_text("Methods").click()
    dashboard.page.get_by_role("checkbox", name="Private counters").uncheck()
    expect(dashboard.summary).to_contain_text("Use the best mechanism")
    expect(dashboard.shown("button.by-private-counters")).to_have_count(0)


def test_a_point_lists_its_errors_and_carries_its_settings(dashboard):
    finished(dashboard.open(QUICK))
    dashboard.shown('.point[data-name="best:session:4"]').press("Enter")
    detail = dashboard.shown(".detail")
    expect(detail).to_contain_text("ε = 4 for a whole session. Sessions are cut to")
    expect(detail).to_contain_text(
        re.compile(r"[1-9]\d* missed.*After seeing|After seeing.*missed")
    )
    precision = float(detail.locator(".tile b").nth(1).inner_text())
    dashboard.press("Open in Rules")
    expect(dashboard.summary).to_contain_text("itemsets in 200,000 sessions")
    expect(dashboard.shown(".tile").nth(1)).to_contain_text("4.00")
    shown = float(dashboard.shown(".tile b").nth(3).inner_text().rstrip("%"))
    assert shown / 100 == pytest.approx(precision, abs=0.006)


def test_private_counters_open_on_the_routes_page(dashboard):
    finished(dashboard.open(QUICK + "&patterns=routes"))
    dashboard.press("Open in Routes")
    expect(dashboard.shown(".notices")).to_contain_text("its noise comes from a seed")


def test_a_sweep_draws_as_it_goes_and_can_be_cancelled(dashboard):
    dashboard.open("/tradeoff?draws=100")
    expect(dashboard.shown("button.by-best").first).to_be_visible()
    dashboard.press("Cancel")
    expect(dashboard.shown(".fitting")).to_contain_text("Cancelled")

    def done():
        dashboard.press("Recall")
        dashboard.page.wait_for_timeout(700)
        return float(dashboard.shown(".fitting progress").get_attribute("value"))

    stopped = done()
    assert done() == stopped < 1
    dashboard.press("Go on")
    expect(dashboard.shown(".fitting progress")).not_to_have_attribute("value", str(stopped))
    dashboard.press("Cancel")


def test_the_report_stands_alone_and_names_stay_text(dashboard, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    pages = [["a", name, "b"]] * 70 + [["a", "c"]] * 200 + [["d", name, "e"]] * 70
    (tmp_path / "visits.txt").write_text("\n".join(map(",".join, pages)))
    dashboard.open(QUICK).upload(tmp_path / "visits.txt")
    expect(dashboard.summary).to_contain_text("340 sessions")
    dashboard.box("Accuracy needed").fill("1")
    finished(dashboard)
    expect(dashboard.shown(".detail")).to_contain_text(name)
    answer = dashboard.summary.locator("p").inner_text()

    page = dashboard.page.context.new_page()
    page.set_content(dashboard.download("Report (HTML)").decode())
    report = page.locator("main")
    for words in (answer, name, "Limits", "ε adds up", "340 sessions"):
        expect(report).to_contain_text(words)
    expect(report.locator(".sweep")).to_have_count(8)
    assert page.locator("script, img, link, a").count() == 0
