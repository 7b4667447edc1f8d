"""The dashboard with no pointer: every control here is reached by Tab."""

import json

import pytest
from playwright.sync_api import expect

import veilflow

_UNMARKED = """() => {
  const focused = document.activeElement, framed = focused.closest(".number") ?? focused;
  return getComputedStyle(framed).outlineStyle === "none" && focused.outerHTML;
}"""


def tab_to(dashboard, control, key="Tab"):
    """Every stop on the way must show that it has the focus."""
    target = control.element_handle()
    for _ in range(60):
        dashboard.page.keyboard.press(key)
        assert not dashboard.page.evaluate(_UNMARKED)
        if target.evaluate("one => one === document.activeElement"):
            return
    pytest.fail(f"{key} does not reach {control}")


def use(dashboard, role, name, key="Tab"):
    tab_to(dashboard, dashboard.page.get_by_role(role, name=name, exact=True), key)
    dashboard.page.keyboard.press("Enter")


def test_tune_pick_download_and_change_page(dashboard):
    keyboard = dashboard.open("/routes?data=figure1&support=0.1").page.keyboard
    tab_to(dashboard, dashboard.slider("σ"))
    keyboard.press("ArrowRight")
    found = veilflow.mine_routes(veilflow.example("figure1"), support=0.11, show="all")
    expect(dashboard.summary).to_contain_text(f"{len(found)} patterns")

    use(dashboard, "link", "Skip to the results", "Shift+Tab")
    expect(dashboard.summary).to_be_focused()
    keyboard.press("Tab")
    keyboard.press("Enter")
    with dashboard.page.expect_download() as download:
        use(dashboard, "button", "JSON")
    assert json.loads(download.value.path().read_bytes())["patterns"] == found.records()
    expect(dashboard.shown("summary").get_by_text("Download")).to_be_focused()

    tab_to(dashboard, dashboard.shown(".route").first)
    keyboard.press("ArrowDown")
    expect(dashboard.shown(".route").nth(1)).to_have_attribute("aria-pressed", "true")

    use(dashboard, "link", "Rules", "Shift+Tab")
    expect(dashboard.page).to_have_title("Rules · Veilflow")
    use(dashboard, "button", "One ε")
    expect(dashboard.shown(".figures")).to_contain_text("2.00")
    tab_to(dashboard, dashboard.shown("tr[data-pick]").first)
    keyboard.press("ArrowDown")
    expect(dashboard.shown("tr[data-pick]").nth(1)).to_contain_class("picked")


def test_close_a_street_on_the_map_and_undo_it(dashboard):
    keyboard = dashboard.open("/routes?data=helsinki&tool=what-if").page.keyboard
    dashboard.wait_for_graph("veilflow.graph.scene")
    tab_to(dashboard, dashboard.page.get_by_role("application", name="Map"))
    tip = dashboard.page.locator("#routes-tip")
    for _ in range(20):
        keyboard.press("ArrowDown")
        if "Pohjoisesplanadi" in tip.inner_text():
            break
    keyboard.press("Enter")
    expect(dashboard.shown(".closure")).to_contain_text("Pohjoisesplanadi")

    use(dashboard, "button", "Undo all")
    expect(dashboard.summary).to_have_text("Pick a street on the map")

    # The button goes with its list, and the focus stays in the list that replaces it.
    use(dashboard, "button", "Choose Kaivokatu (eastbound)")
    expect(dashboard.shown(".closure")).to_contain_text("Kaivokatu")
    expect(dashboard.shown(".rows")).to_be_focused()
