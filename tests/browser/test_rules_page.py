import json

import pytest
from playwright.sync_api import expect

import veilflow


def shares(dashboard, letter):
    return [float(dashboard.box(letter + index).input_value()) for index in "₁₂₃₄"]


def test_it_shows_privacy_the_first_rows_and_estimates_against_the_truth(dashboard):
    dashboard.open().page.get_by_role("link", name="Rules").click()
    expect(dashboard.summary).to_contain_text("rules in 200,000 sessions")
    expect(dashboard.shown(".about")).to_contain_text("Simulated data")
    expect(dashboard.shown(".tile").first).to_have_text("1.96ε for one cell")
    expect(dashboard.shown(".belief")).to_have_count(4)
    expect(dashboard.shown(".sample caption")).to_have_text(["Before", "After"])
    expect(dashboard.shown(".rows tbody tr").first).to_contain_text("/tents/dome")
    expect(dashboard.shown(".scatterlayer .point").nth(100)).to_be_visible()


def test_each_noise_slider_recomputes_and_keeps_its_shares_whole(dashboard):
    dashboard.open("/rules")
    for letter in "pr":
        for index in "₁₂₃₄":
            before = dashboard.shown(".rows").text_content()
            with dashboard.dragging(letter + index, 9):
                expect(dashboard.shown(".rows")).not_to_have_text(before)
            assert sum(shares(dashboard, letter)) == pytest.approx(100)
    expect(dashboard.shown(".failure")).to_have_count(0)


@pytest.mark.parametrize("slider", ["Minimum support", "Minimum confidence"])
def test_a_higher_threshold_lists_fewer_rules(slider, dashboard):
    before = dashboard.open("/rules").summary.inner_text()
    with dashboard.dragging(slider, 40):
        expect(dashboard.summary).not_to_have_text(before)
    assert int(dashboard.summary.inner_text().split()[0]) < int(before.split()[0])


def test_presets_and_the_single_epsilon(dashboard):
    dashboard.open("/rules").shown("summary").get_by_text("Presets").click()
    dashboard.press("The paper's example")
    expect(dashboard.shown(".tile b").first).to_have_text("1.01")
    assert shares(dashboard, "p") == [20, 20, 10, 50]
    expect(dashboard.slider("p₄")).to_have_attribute("aria-valuetext", "50%")
    dashboard.page.get_by_text("One ε").click()
    expect(dashboard.shown(".tile b").first).to_have_text("2.00")
    with dashboard.dragging("Privacy loss", 40):
        expect(dashboard.shown(".tile b").first).not_to_have_text("2.00")


def test_table_one_gives_its_eleven_itemsets(dashboard):
    dashboard.open("/rules").choose("Data", "table1")
    dashboard.press("Itemsets")
    expect(dashboard.summary).to_have_text("11 itemsets in 5 sessions")
    assert len(json.loads(dashboard.download("JSON"))["itemsets"]) == 11


def test_a_release_is_mined_with_its_own_mechanism(dashboard, tmp_path):
    release = veilflow.randomize(veilflow.example("shop"), epsilon=3)
    veilflow.save_release(release, tmp_path / "release.csv")
    dashboard.open().upload(tmp_path / "release.csv")
    expect(dashboard.summary).to_contain_text(f"{len(veilflow.mine_rules(release))} rules")
    expect(dashboard.shown(".tile b").first).to_have_text("3.00")
    expect(dashboard.slider("p₁")).to_be_hidden()
