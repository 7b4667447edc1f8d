import json
import re

import pytest
from playwright.sync_api import expect

import veilflow

# A street from A through B to C, and one from B to D, in metres on the empty sheet.
TOWN = {"A": (100, 500), "B": (450, 500), "C": (850, 750), "D": (850, 250)}


def pixel(dashboard, x, y):
    """Where a point of the scene, with y upward, is in the window."""
    box = dashboard.page.locator("#routes-graph").bounding_box()
    zoom, pan = dashboard.graph("[cy.zoom(), cy.pan()]")
    return box["x"] + pan["x"] + zoom * x, box["y"] + pan["y"] - zoom * y


def tap(dashboard, *places):
    """A place is a junction, or the middle between two. No answer is waited for."""
    for place in places:
        x, y = (sum(TOWN[end][axis] for end in place) / len(place) for axis in (0, 1))
        dashboard.page.mouse.click(*pixel(dashboard, x, y))


def wait_for_sheet(dashboard, condition="true"):
    dashboard.page.wait_for_function(f"(s => s?.counts && {condition})(veilflow.graph.scene)")


def saved(dashboard):
    with dashboard.page.expect_download() as download:
        dashboard.press("Save file")
    return download.value


def stored(dashboard):
    return json.loads(saved(dashboard).path().read_text())


@pytest.fixture
def sheet(dashboard):
    dashboard.open("/routes?data=figure1&tool=edit&alpha1=1&alpha2=1")
    dashboard.press("Start on an empty sheet")
    wait_for_sheet(dashboard)
    return dashboard


@pytest.fixture
def town(sheet):
    tap(sheet, *"ABCCBD")
    expect(sheet.summary).to_have_text("3 streets and 4 junctions")
    sheet.press("Select")
    return sheet


def test_draw_count_mine_undo_reload_save_and_open(town, tmp_path):
    for street, count in (("AB", "1000"), ("BC", "700")):
        tap(town, street)
        expect(town.box(f"Count {street[0]} → {street[1]}")).to_be_focused()
        town.page.keyboard.type(count)
    town.press("See the routes")
    expect(town.summary).to_contain_text("1,000 trips")
    expect(town.shown(".route").filter(has_text="A-B → B-D")).to_contain_text("300")

    town.press("Edit")
    town.press("Undo")
    expect(town.box("Count B → C")).to_have_value("")
    town.page.wait_for_url(re.compile("tool=edit"))
    town.page.reload()
    town.press("Redo")
    expect(town.box("Count B → C")).to_have_value("700")
    expect(town.shown(".edit-tools")).to_contain_text("Not saved")

    file = saved(town)
    file.save_as(path := tmp_path / file.suggested_filename)
    expect(town.shown(".edit-tools")).not_to_contain_text("Not saved")
    assert path.name == "new-network.veilflow.json"
    network = veilflow.read(path).network
    assert network.links == ("A-B", "B-A", "B-C", "C-B", "B-D", "D-B")
    assert network.xy.ravel() == pytest.approx([at for xy in TOWN.values() for at in xy], abs=3)
    town.upload(path)
    expect(town.summary).to_contain_text("1,000 trips")
    town.press("Edit")
    town.press("Edit a copy of this network")
    assert saved(town).path().read_bytes() == path.read_bytes()


def test_one_way_gates_splitting_dragging_and_removing(town):
    tap(town, "BD")
    town.page.get_by_role("textbox", name="Name").press_sequentially("<b>Mill Lane")
    town.press("Only D → B")
    town.press("Gate")
    tap(town, "A", "C", "D", "C")
    town.press("Junction")
    tap(town, "AB")
    town.press("Remove")
    tap(town, "C")
    town.press("Select")
    tap(town, "D")
    expect(town.shown("h3")).to_have_text("Junction D")
    town.page.mouse.down()
    town.page.mouse.move(*pixel(town, 600, 100), steps=4)
    town.page.mouse.up()
    file = stored(town)
    links, junctions = file["links"], file["junctions"]
    assert dict(zip(links["id"], links["street"], strict=True)) == {
        **dict.fromkeys(["A-E", "E-B", "B-E", "E-A"], ""),
        "D-B": "<b>Mill Lane",
    }
    assert (junctions["id"], junctions["gate"]) == (list("ABDE"), [True, False, True, False])
    assert junctions["xy"][2] == pytest.approx([600, 100], abs=3)


def test_the_keyboard_does_it_all_and_a_bad_count_changes_nothing(sheet):
    for name in "AB":
        sheet.page.get_by_role("button", name="Add a junction").press("Enter")
        expect(sheet.shown("h3")).to_have_text(f"Junction {name}")
    sheet.box("North (y)").fill("640")
    sheet.box("Trips that leave").press_sequentially("45")
    expect(sheet.page.get_by_role("checkbox", name="Gate")).to_be_checked()
    sheet.page.get_by_role("button", name="Connect").press("Enter")
    sheet.box("Count A → B").fill("45")
    sheet.box("Count B → A").fill("-3")
    expect(sheet.page.get_by_role("alert")).to_contain_text(re.compile("at least 0.*not -3"))
    sheet.choose("Selected", "junction B")
    expect(sheet.box("Trips that leave")).to_have_value("45")
    file = stored(sheet)
    assert file["junctions"]["xy"] == [[500, 500], [625, 640]]
    assert file["periods"] == [{"period": "", "volume": [None, 45], "exits": [None, 45]}]
    for _ in range(2):
        sheet.page.keyboard.press("Control+z")
    expect(sheet.summary).to_have_text("0 streets and 2 junctions")


def test_a_copy_is_edited_with_the_view_kept_and_the_original_untouched(dashboard):
    dashboard.open("/routes?data=helsinki&tool=edit")
    expect(dashboard.shown(".edit-start")).to_contain_text("does not keep whole trips")
    dashboard.press("Edit a copy of this network")
    wait_for_sheet(dashboard)
    links = len(veilflow.example("helsinki").network.links)
    expect(dashboard.shown(".edit-status")).to_contain_text("20,000 trips")
    dashboard.shown(".zoom[value='in']").click()
    view = dashboard.graph("[cy.zoom(), cy.pan()]")
    dashboard.page.get_by_role("combobox", name="Selected").select_option(index=200)
    dashboard.press("Remove street")
    wait_for_sheet(dashboard, f"s.lines.length < {links}")
    assert dashboard.graph("[cy.zoom(), cy.pan()]") == view
    dashboard.choose("Data", "helsinki")
    dashboard.wait_for_graph(f"cy.edges().length == {links}")


def test_later_uploads_never_push_out_unsaved_edits(town, tmp_path):
    (counts := tmp_path / "counts.csv").write_text("from,to,count\n,a,5\na,,5\n")
    for _ in range(9):
        town.upload(counts)
    expect(town.summary).to_contain_text("5 trips")
    town.choose("Data", "New network")
    expect(town.summary).not_to_contain_text("5 trips")
    town.press("Edit")
    expect(town.summary).to_have_text("3 streets and 4 junctions")


@pytest.mark.parametrize("places", ["", "AB"])
def test_every_tool_answers_on_a_draft_with_next_to_nothing(places, sheet):
    tap(sheet, *places)
    expect(sheet.summary).to_contain_text(f"{len(places)} junction")
    for tab in sheet.shown(".tools button").all():
        tab.click()
        expect(sheet.page.locator("#routes-page")).not_to_have_class(re.compile("busy"))
        expect(sheet.page.locator("#upload-status")).to_be_empty()
