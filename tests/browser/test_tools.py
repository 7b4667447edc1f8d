import io
import json
import struct

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

import veilflow
from veilflow.core.results import amount, percent


@pytest.fixture(scope="module")
def town():
    return veilflow.example("helsinki")


def test_load_select_links_close_a_street_and_export(dashboard, real_data):
    folder = real_data / "roads/tntp/Anaheim"
    data = veilflow.read(folder)
    dashboard.open().upload(*folder.iterdir())
    expect(dashboard.summary).to_contain_text("routes in 104,694 trips")
    dashboard.wait_for_graph("cy.edges().length == 914")

    first, later = "136-135", "125-124"
    dashboard.page.get_by_title("Zoom in").click()
    dashboard.tap_link(first)
    expect(dashboard.summary).to_contain_text(amount(veilflow.select_link(data, [first]).trips))
    dashboard.tap_link(later)
    both = veilflow.select_link(data, [first, later])
    expect(dashboard.summary).to_contain_text(f"{amount(both.trips)} trips of 104,694")
    expect(dashboard.shown(".legend")).to_contain_text("BeforeBetweenAfter")

    features = json.loads(dashboard.download("GeoJSON, for QGIS"))["features"]
    flows = {one["properties"]["symbol"]: one["properties"]["vehicles"] for one in features}
    assert flows[later] == pytest.approx(both.trips, rel=0.01)
    assert np.ravel(features[0]["geometry"]["coordinates"])[:2] == pytest.approx(
        [-118, 34], abs=0.3
    )
    book = openpyxl.load_workbook(io.BytesIO(dashboard.download("Excel")))
    assert (book.worksheets[0].max_row, "Settings" in book) == (len(both) + 1, True)

    dashboard.press("What if")
    dashboard.tap_link(later)
    expect(dashboard.shown(".legend")).to_contain_text("Closed")
    assert later.encode() in dashboard.download("CSV")


def test_a_street_is_found_by_name_and_a_pattern_is_explained(dashboard):
    dashboard.open("/routes?tool=street")
    for typed in ("kaivokatu", "hakaniemenranta"):
        dashboard.page.get_by_label("Add a street").fill(typed)
        expect(dashboard.shown(".found").first).to_contain_text(typed.title())
        dashboard.shown(".found").first.click()
        expect(dashboard.shown(".stop").last).to_contain_text(typed.title())
    expect(dashboard.shown(".rows h3")).to_have_text("Why is this not listed?")
    expect(dashboard.shown(".verdict.fails").first).to_be_visible()
    dashboard.press("Use those settings")
    expect(dashboard.shown(".rows")).to_contain_text("passes every test")
    dashboard.page.wait_for_url(lambda url: "streets=" in url and "support=0.05" not in url)
    dashboard.page.reload()
    expect(dashboard.shown(".stop")).to_have_count(2)


def test_routes_are_filtered_by_street_and_length(dashboard, town):
    dashboard.open().page.get_by_text("Filter by place").click()
    dashboard.page.get_by_label("Passes").fill("Kaivokatu")
    dashboard.page.keyboard.press("Enter")
    dashboard.page.get_by_label("Fewest steps", exact=True).fill("8")
    found = veilflow.mine_routes(town, through="Kaivokatu", min_length=8)
    expect(dashboard.summary).to_contain_text(f"{len(found)} route")
    expect(dashboard.shown(".route").filter(has_text="Kaivokatu")).to_have_count(len(found))
    dashboard.press("Clear the filter")
    expect(dashboard.summary).to_contain_text(f"{len(veilflow.mine_routes(town))} routes")
    expect(dashboard.page.get_by_label("Passes")).to_have_value("")


def test_a_maximum_gap_of_none_lists_unbroken_routes(dashboard):
    dashboard.open("/routes?data=figure1").page.get_by_text("Filter by place").click()
    dashboard.page.get_by_label("Most steps skipped").fill("0")
    found = veilflow.mine_routes(veilflow.example("figure1"), support=0.1, show="all", max_gap=0)
    expect(dashboard.summary).to_have_text(f"{len(found)} patterns in 100 trips")
    assert len(found) != 47


def test_a_long_fit_shows_progress_and_first_routes_and_can_be_cancelled(dashboard, real_data):
    dashboard.open().upload(*(real_data / "roads/tntp/chicago-regional").iterdir())
    expect(dashboard.summary).to_contain_text("routes in 1,315,990 trips", timeout=90_000)
    expect(dashboard.shown(".fitting progress")).to_be_visible()
    expect(dashboard.shown(".route").first).to_be_visible()
    dashboard.shown(".fitting").get_by_text("Cancel").click()
    expect(dashboard.shown(".fitting progress")).to_have_count(0)
    expect(dashboard.shown(".model [aria-pressed=true]")).to_have_text("Turns only")


def test_the_papers_model_is_one_click_away(dashboard, town):
    expect(dashboard.open().shown(".assumption")).to_contain_text("head for an exit")
    dashboard.press("The paper's")
    expect(dashboard.shown(".assumption")).to_contain_text("only on the counted state")
    expect(dashboard.summary).to_contain_text(
        f"{len(veilflow.mine_routes(town, model='paper'))} routes"
    )


def test_the_matrix_is_a_heat_map_and_a_table(dashboard, town):
    dashboard.open().press("Entry to exit")
    largest = veilflow.trip_matrix(town).records()[0]
    expect(dashboard.shown("tbody tr").first.locator("td")).to_have_text(
        [largest["entry_label"], largest["exit_label"], amount(largest["trips"])]
    )
    expect(dashboard.shown(".heatmaplayer image")).to_have_count(1)


def test_billboards_and_pairs(dashboard, town):
    dashboard.open("/routes?tool=billboards").box("Billboards").fill("3")
    reach = veilflow.billboards(town, count=3).records()[-1]["reached_share"]
    expect(dashboard.summary).to_contain_text(percent(reach))
    dashboard.press("The same drivers twice")
    expect(dashboard.shown(".route").filter(has_text="pass both")).to_have_count(3)


def test_a_point_of_a_threshold_curve_sets_its_slider(dashboard):
    dashboard.open("/routes?data=figure1&tool=thresholds")
    expect(dashboard.shown(".scatterlayer .point").nth(10)).to_be_visible()
    patterns = dashboard.shown(".found b").nth(8).inner_text()
    dashboard.shown(".found").nth(8).click()
    dashboard.shown(".tools").get_by_text("Routes").click()
    expect(dashboard.summary).to_have_text(f"{patterns} patterns in 100 trips")


def test_theorem_one_follows_its_risks(dashboard):
    dashboard.open("/routes?data=figure1&tool=thresholds&along=enough")
    expect(dashboard.shown(".tile b")).to_have_text(["100", "2,208"])
    dashboard.box("σₐ/σ").fill("50")
    expect(dashboard.shown(".tile b")).to_have_text(["100", "291"])
    dashboard.box("Risk of missing").fill("50")
    expect(dashboard.summary).to_have_text("Enough trips")


def test_counts_show_their_imbalance_and_can_be_balanced(dashboard, real_data):
    dashboard.open().upload(real_data / "roads/turn-counts/bullhead/UTDF.csv")
    expect(dashboard.summary).not_to_contain_text("20,000")
    dashboard.press("Counts")
    expect(dashboard.shown(".rows h3")).to_contain_text(["How well", "junctions do not balance"])
    expect(dashboard.shown(".legend")).to_contain_text("More leave than arrive")
    dashboard.press("Balance by least squares")
    expect(dashboard.shown(".rows")).to_contain_text("Adjusted by balancing")


def test_counts_that_cannot_answer_show_the_map_and_no_routes(dashboard, real_data):
    folder = real_data / "roads/tntp/SiouxFalls"
    dashboard.open().upload(*(file for file in folder.iterdir() if "trips" not in file.name))
    expect(dashboard.summary).to_have_text("No answer")
    expect(dashboard.shown(".notices")).to_contain_text("trips file")
    expect(dashboard.shown(".route")).to_have_count(0)
    dashboard.wait_for_graph("cy.edges().length == 76")


def test_periods_are_picked_and_compared(dashboard, tmp_path):
    nodes, counts = tmp_path / "nodes.csv", tmp_path / "counts.csv"
    nodes.write_text("id,x,y\nA,0,0\nB,100,0\nC,200,50\nD,200,-50\n")
    rows = {"morning": (100, 70, 30), "evening": (60, 10, 50)}
    counts.write_text(
        "from,to,symbol,count,period\n"
        + "".join(
            f"{link},{count},{period}\n"
            for period, volumes in rows.items()
            for link, count in zip(("A,B,in", "B,C,left", "B,D,right"), volumes, strict=True)
        )
    )
    dashboard.open().upload(nodes, counts)
    expect(dashboard.summary).to_contain_text("in 160 trips")
    dashboard.choose("Period", "evening")
    expect(dashboard.summary).to_contain_text("in 60 trips")
    dashboard.press("Counts")
    dashboard.choose("Compare with", "morning")
    expect(dashboard.shown(".route .share")).to_have_text(["−60", "−40", "+20"])
    expect(dashboard.shown(".legend")).to_contain_text("More trafficLess traffic")


def test_the_png_is_the_map_with_room_for_its_settings(dashboard):
    dashboard.open().picked_pixels()
    image = dashboard.download("PNG of the map")
    shown = dashboard.page.locator(".graph .canvas").bounding_box()
    width, height = struct.unpack(">II", image[16:24])
    assert (image[1:4], width) == (b"PNG", 2 * int(shown["width"]))
    assert height > 2 * shown["height"] + 150
    assert len(image) > 100_000
