import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import veilflow


def test_it_opens_on_a_finished_result_and_says_that_it_is_simulated(dashboard):
    town = veilflow.example("helsinki")
    expect(dashboard.open().summary).to_have_text(
        f"{len(veilflow.mine_routes(town))} routes in 20,000 trips"
    )
    expect(dashboard.shown(".about")).to_contain_text(re.compile("Simulated data.*OpenStreetMap"))
    dashboard.wait_for_graph(f"cy.edges().length == {len(town.network.links)}")
    assert dashboard.graph("cy.$('[kind=\"entry\"]').length && cy.$('[kind=\"exit\"]').length")


@pytest.mark.parametrize(
    ("slider", "setting", "pixels"),
    [("σ", "support", 30), ("α₁", "alpha1", -200), ("α₂", "alpha2", -80), ("c₀", "confidence", 40)],
)
def test_each_slider_recomputes_while_it_is_held(slider, setting, pixels, dashboard):
    before = dashboard.open("/routes?data=figure1").summary.inner_text()
    with dashboard.dragging(slider, pixels):
        expect(dashboard.summary).not_to_have_text(before)
    settings = {"support": 0.1, "show": "all", setting: dashboard.box(slider).input_value() + "%"}
    found = veilflow.mine_routes(veilflow.example("figure1"), **settings)
    expect(dashboard.summary).to_have_text(f"{len(found)} patterns in 100 trips")


def test_picking_a_row_draws_its_links_on_the_map(dashboard):
    row = dashboard.open().shown(".route").nth(6)
    dashboard.picked_pixels()
    row.click()
    expect(row).to_have_attribute("aria-pressed", "true")
    links = row.get_attribute("data-name")
    ends = dashboard.graph(
        f"cy.edges().filter(edge => {links}.includes(edge.data('symbol')))"
        ".map(edge => Object.values(edge.target().renderedPosition()))"
    )
    pixels = np.array(dashboard.picked_pixels())
    assert len(ends) == len(json.loads(links))
    assert np.linalg.norm(pixels[:, None] - ends, axis=2).min(axis=0).max() < 8
    assert (np.ptp(pixels, axis=0) < np.ptp(ends, axis=0) + 150).all()


def test_picking_by_keyboard_marks_pages_and_no_link_between_them(dashboard):
    rows = dashboard.open("/routes?data=shop").shown(".route")
    dashboard.picked_pixels()
    rows.first.press("ArrowDown")
    pattern = json.loads(rows.nth(1).get_attribute("data-name"))
    assert set(dashboard.graph("cy.$('.picked').map(one => one.data('symbol'))")) == set(pattern)
    expect(rows.nth(1)).to_contain_text(" … ".join(pattern))


def test_views_sorting_and_paging_reach_every_row(dashboard):
    dashboard.open().press("All")
    found = veilflow.mine_routes(veilflow.example("helsinki"), show="all").to_frame()
    expect(dashboard.summary).to_contain_text(f"{len(found):,} patterns")
    dashboard.page.get_by_role("button", name="Next").click()
    expect(dashboard.shown(".pager")).to_contain_text("31–60")
    first = dashboard.shown(".route").first
    assert json.loads(first.get_attribute("data-name")) == found["pattern"][30]
    dashboard.shown(".sorts").get_by_role("button", name="Length").click()
    expect(first).to_contain_text(f"{found['length'].max()} links")
    expect(dashboard.shown(".pager")).to_contain_text("1–30")


def test_a_bad_value_is_refused_with_its_range_and_the_rows_stay(dashboard):
    rows = dashboard.open().shown(".route").count()
    dashboard.box("σ").fill("0")
    expect(dashboard.shown(".failure")).to_contain_text("above 0 and at most 1")
    expect(dashboard.shown(".route")).to_have_count(rows)
    dashboard.box("σ").fill("90")
    expect(dashboard.shown(".notice")).to_contain_text("Nothing reaches a support of 90%")


def test_the_address_brings_the_view_back(dashboard):
    dashboard.open().choose("Data", "figure1")
    expect(dashboard.summary).to_contain_text("in 100 trips")
    dashboard.box("σ").fill("33.3")
    expect(dashboard.page).to_have_url(re.compile("data=figure1.*support=0.333"))
    before = dashboard.summary.inner_text()
    dashboard.page.reload()
    expect(dashboard.summary).to_have_text(before)
    expect(dashboard.box("σ")).to_have_value("33.3")


def test_downloads_hold_the_whole_result(dashboard):
    dashboard.open("/routes?data=figure1&support=0.05")
    found = veilflow.mine_routes(veilflow.example("figure1"), show="all")
    assert json.loads(dashboard.download("JSON"))["patterns"] == found.records()
    assert len(dashboard.download("CSV").splitlines()) == len(found) + 1 > 41


def test_the_theme_switch_recolours_the_graph(dashboard):
    dashboard.open("/routes?data=figure1").wait_for_graph(
        "cy.$('[kind=\"state\"]').style('color') == 'rgb(28,37,48)'"
    )
    dashboard.page.get_by_role("button", name="light and dark").click()
    dashboard.wait_for_graph("cy.$('[kind=\"state\"]').style('color') == 'rgb(228,233,239)'")
    expect(dashboard.page.locator("body")).to_have_css("background-color", "rgb(26, 32, 41)")


def test_a_tool_shows_only_the_sliders_that_affect_it(dashboard):
    sliders = dashboard.open("/routes?data=figure1").shown("[type=range]")
    for tool, count in {"Truth": 1, "Billboards": 0, "Thresholds": 4}.items():
        dashboard.press(tool)
        expect(sliders).to_have_count(count)


def test_a_tool_says_where_it_departs_from_the_pages_settings(dashboard):
    dashboard.open("/routes?data=helsinki&max_gap=0&tool=truth")
    expect(dashboard.shown(".notices")).to_contain_text("or gaps does not apply here")
    expect(dashboard.shown(".assumption")).to_contain_text("Drivers head for an exit")
    for tool in ("What if", "Simulate"):
        dashboard.press(tool)
        expect(dashboard.shown(".assumption")).to_contain_text("turns only")
    dashboard.shown(".tools").get_by_role("button", name="Routes").click()
    expect(dashboard.shown(".assumption")).to_contain_text("Drivers head for an exit")
    expect(dashboard.page.get_by_text("does not apply")).to_have_count(0)


def test_a_tablet_shows_every_tool_and_reaches_the_rows_under_a_chart(dashboard):
    dashboard.page.set_viewport_size({"width": 768, "height": 1024})
    for tab in dashboard.open("/routes?tool=truth").shown(".tools button").all():
        expect(tab).to_be_in_viewport(ratio=1)
    row = dashboard.shown(".rows td").first
    row.scroll_into_view_if_needed()
    expect(row).to_be_in_viewport()
    expect(dashboard.page.get_by_role("link", name="Rules")).to_be_in_viewport(ratio=1)


def test_a_setting_chosen_while_new_data_waits_is_kept(dashboard):
    page, held = dashboard.open("/routes?data=figure1").page, []
    dashboard.wait_for_graph("veilflow.graph.scene")
    requests = re.compile("_dash-update-component")
    page.route(requests, lambda route: held.append(route), times=1)
    with page.expect_request(requests):
        dashboard.box("σ").fill("20")
    page.evaluate("veilflow.pages.routes.set({data: 'helsinki'})")
    dashboard.box("σ").fill("13")
    held.pop().continue_()
    routes = len(veilflow.mine_routes(veilflow.example("helsinki"), support=0.13))
    expect(dashboard.summary).to_have_text(f"{routes} routes in 20,000 trips")
    expect(dashboard.box("σ")).to_have_value("13")


def test_a_slow_answer_or_file_says_that_it_is_under_way(dashboard):
    page, held = dashboard.open("/routes?data=figure1").page, []
    dashboard.wait_for_graph("veilflow.graph.scene")
    page.route(re.compile("_dash-update-component"), lambda route: held.append(route))
    said = """words => {
      const sign = getComputedStyle(document.getElementById("routes-page"), "::after");
      return (sign.visibility === "visible" ? sign.content : "none") === words;
    }"""
    dashboard.box("σ").fill("20")
    page.wait_for_function(said, arg='"Working…"')
    held.pop().continue_()
    page.wait_for_function(said, arg="none")
    dashboard.shown("summary").get_by_text("Download").click()
    dashboard.press("CSV")
    page.wait_for_function(said, arg='"Making the file…"')
    held.pop().continue_()
    page.wait_for_function(said, arg="none")
