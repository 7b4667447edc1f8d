import json

import pytest
from playwright.sync_api import expect

import veilflow

GRAPH = "document.getElementById('rules-graph')?._cyreg?.cy"
DOT_AT = f"""place => {{
  const cy = {GRAPH}, dot = cy?.nodes(`[place = ${{place}}]`)[0];
  const box = cy?.container().getBoundingClientRect();
  return dot && [box.x + dot.renderedPosition().x, box.y + dot.renderedPosition().y];
}}"""
LIT = f"{GRAPH}.nodes('.lit[label]').map(node => node.data('label')).sort().join()"


@pytest.fixture(scope="module")
def rules():
    return veilflow.mine_rules(veilflow.example("shop")).records()


def items(rule):
    return rule["if"] + rule["then"]


def test_the_graph_and_the_table_pick_in_each_other(dashboard, rules):
    page = dashboard.open("/rules?data=shop&noise=none&view=graph").page
    page.mouse.click(*page.wait_for_function(DOT_AT, arg=25).json_value())
    expect(dashboard.shown("tr.picked .item")).to_have_text(items(rules[25]))
    expect(dashboard.shown("tr.picked")).to_be_in_viewport()
    dashboard.shown("tr[data-place='3']").click()
    page.mouse.move(5, 400)
    page.keyboard.press("ArrowDown")
    page.wait_for_function(f"names => {LIT} === names", arg=",".join(sorted(items(rules[4]))))
    dashboard.press("Next")
    page.wait_for_function(DOT_AT, arg=45)


@pytest.mark.parametrize(("view", "mark"), [("scatter", "circle"), ("matrix", "td")])
def test_a_picture_turns_the_table_to_its_row_and_back(view, mark, dashboard, rules):
    dashboard.open(f"/rules?data=shop&noise=none&view={view}")
    far = dashboard.shown(f"{mark}[data-pick]").evaluate_all(
        "marks => Math.max(...marks.map(mark => mark.dataset.place))"
    )
    assert far >= 30
    dashboard.shown(f"{mark}[data-place='{far}']").dispatch_event("click")
    expect(dashboard.shown("tr.picked .item")).to_have_text(items(rules[far]))
    first = far - far % 30
    dashboard.shown(f"tr[data-place='{first}']").click()
    rule = f"{', '.join(rules[first]['if'])} → {', '.join(rules[first]['then'])}"
    assert dashboard.shown(f"{mark}.picked").get_attribute("data-tip").startswith(rule)
    dashboard.press("Graph")
    expect(dashboard.shown(".picture")).to_have_count(0)
    expect(dashboard.shown("tr.picked .item")).to_have_text(items(rules[first]))


def test_filters_and_order_reach_the_table_and_the_export(dashboard):
    page = dashboard.open("/rules?data=shop&noise=none").page
    page.get_by_label("Then has").fill("/nowhere")
    page.keyboard.press("Enter")
    expect(dashboard.shown(".failure")).to_contain_text("no item is named “/nowhere”")
    page.get_by_label("Then has").fill("/tents*")
    page.keyboard.press("Enter")
    dashboard.choose("Redundant rules", "hide")
    dashboard.box("Minimum lift").fill("2")
    dashboard.press("Lift")
    filters = {"then_include": "/tents*", "redundant": "hide", "min_lift": 2, "sort": "lift"}
    wanted = veilflow.mine_rules(veilflow.example("shop"), limit=20_000, **filters)
    expect(dashboard.summary).to_contain_text(f"{len(wanted)} rules")
    expect(dashboard.shown("tr[data-place='0'] .item")).to_have_text(items(wanted.records()[0]))
    assert json.loads(dashboard.download("JSON")) == json.loads(json.dumps(wanted.to_dict()))


@pytest.mark.parametrize("listed", ["rules", "itemsets"])
def test_names_stay_text_in_every_view(listed, dashboard, tmp_path):
    (tmp_path / "odd.txt").write_text("/<i>x\t=1+1\n" * 6 + "/y\t/z\n" * 6)
    dashboard.open("/rules").upload(tmp_path / "odd.txt")
    expect(dashboard.summary).to_contain_text("in 12 sessions")
    dashboard.press(listed.title())
    for view, mark in {"Scatter": "circle", "Matrix": ".rule-matrix", "Noise": ".sample"}.items():
        dashboard.press(view)
        expect(dashboard.shown(mark).first).to_be_visible()
        expect(dashboard.page.locator(".page.rules :is(.item, th) i")).to_have_count(0)
    expect(dashboard.shown(".rows")).to_contain_text("/<i>x")
