"""axe-core on every page and tool, in both themes."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from veilflow.components.routes.tools.catalogue import TOOLS

_SHARED = ("header", ".controls", ".tools")
# Only the rules about colour can depend on the theme.
_IN_BOTH_THEMES = """async (exclude) => {
  const found = [];
  for (const [theme, only] of [["light", undefined], ["dark", ["cat.color"]]]) {
    document.documentElement.dataset.theme = theme;
    const runOnly = only && axe.getRules(only).filter((r) => r.enabled).map((r) => r.ruleId);
    const { violations } = await axe.run({ exclude }, { runOnly, resultTypes: ["violations"] });
    for (const { id, nodes } of violations) {
      found.push(...nodes.map(({ html }) => `${theme} ${id}: ${html}`));
    }
  }
  return found;
}"""


@pytest.fixture
def violations(dashboard):
    dashboard.page.add_init_script(AXE_SCRIPT)

    def check(*, seen=()):
        """`seen` leaves out parts that have been checked, as they take most of the time."""
        expect(dashboard.page.locator(".busy, .drawing")).to_have_count(0)
        for chart in dashboard.shown(".chart.drawn").all():
            expect(chart.locator(".main-svg").first).to_be_visible()
        return dashboard.page.evaluate(_IN_BOTH_THEMES, list(seen))

    return check


def test_the_check_sees_a_fault_of_either_theme(dashboard, violations):
    dashboard.open("/data?data=figure1")
    dashboard.page.add_style_tag(content="[data-theme=dark] h2 { color: #333 !important }")
    dashboard.page.evaluate("document.getElementById('theme').ariaLabel = null")
    assert {one.split(":")[0] for one in violations()} == {
        "light button-name",
        "dark color-contrast",
    }


def test_every_tool_of_the_routes_page(dashboard, violations):
    dashboard.open("/routes?data=helsinki&support=0.2")
    dashboard.shown("summary").get_by_text("More").click()
    further = {
        "street": lambda: dashboard.shown(".found").first.click(),
        "what-if": lambda: dashboard.shown("td .button").first.click(),
        "edit": lambda: dashboard.press("Start on an empty sheet"),
    }
    for name, tool in TOOLS.items():
        dashboard.shown(".tools").get_by_role("button", name=tool.title, exact=True).click()
        assert violations(seen=_SHARED if name != "routes" else ()) == [], name
        if name in further:
            further[name]()
            assert violations(seen=_SHARED) == [], name


def test_every_view_of_the_rules_page(dashboard, violations):
    dashboard.open("/rules?data=shop&support=0.1")
    for view in ("Noise", "Graph", "Scatter", "Matrix", "Itemsets", "Make a release"):
        dashboard.press(view)
        seen = () if view in ("Noise", "Itemsets", "Make a release") else (*_SHARED, ".results")
        assert violations(seen=seen) == [], view


def test_the_trade_off_page(dashboard, violations):
    dashboard.open("/tradeoff?draws=1&max_length=1")
    expect(dashboard.summary).to_contain_text("(F1 ", timeout=60_000)
    assert violations() == []


def test_the_data_page_and_the_tour(dashboard, violations, tmp_path):
    line = '10.0.0.1 - - [10/Oct/2020:13:00:36 +0000] "GET /a HTTP/1.1" 200 2 "-" "Mozilla/5.0"\n'
    files = {"a.log": line * 30 + "junk\n", "b.csv": "case,activity,time\n1,a,1\n1,b,2\n"}
    dashboard.open("/data")
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        dashboard.upload(tmp_path / name)
        expect(dashboard.shown(".preview")).to_contain_text(name)
        assert violations() == [], name
    dashboard.press("Tour")
    expect(dashboard.shown(".toured")).to_be_visible()
    assert violations() == []
