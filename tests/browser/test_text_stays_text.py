"""Every name in the data is markup, and every screen must show it just as it was written."""

import csv
from collections import Counter
from xml.sax.saxutils import quoteattr

import pytest
from playwright.sync_api import expect

from veilflow.components.routes.tools.catalogue import TOOLS
from veilflow.components.rules.settings import LIST, VIEW
from veilflow.core.parameters import Choice

# Whatever reads the tags, or escapes them twice, parts the Q from its <b>.
_SCAN = r"""() => {
  const texts = [];
  for (const element of document.querySelectorAll("*:not(script, style)")) {
    const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const told = ["title", "aria-label", "data-tip", "label"].map(element.getAttribute, element);
    const kind = element.closest(".js-plotly-plot") ? "chart" : "page";
    for (const text of [...own.map(({data}) => data), ...told]) texts.push([kind, text, element]);
    for (const one of element._cyreg?.cy?.elements() ?? [])
      for (const name of ["label", "tip"]) texts.push(["graph", one.data(name), element]);
  }
  const named = texts.filter(([, text]) => /Q\d/.test(text));
  const changed = named.filter(([, text]) => /(?<!<b>)Q\d|&amp;amp|&(?!amp)%/.test(text));
  const made = document.querySelectorAll("img[src=x], a[href=x]");
  return {
    shown: named.filter(([, , one]) => one.checkVisibility()).map(([kind]) => kind),
    wrong: [...changed.map(([, text]) => text), ...[...made].map((one) => one.outerHTML)],
  };
}"""
_ANSWERED = """() => {
  const page = veilflow.pages[document.body.dataset.page];
  return !page.busy && !page.changed;
}"""
_HOVER = """() => {
  const chart = document.querySelector(`#${document.body.dataset.page}-page .js-plotly-plot`);
  const curveNumber = chart?.data?.findLastIndex(({text}) => /Q\\d/.test(text)) ?? -1;
  if (curveNumber < 0 || !chart._fullData) return false;
  const isGrid = chart.data[curveNumber].type === "heatmap";
  Plotly.Fx.hover(chart, isGrid ? {xval: 0, yval: 0} : [{curveNumber, pointNumber: 0}]);
  return /Q\\d/.test(chart.querySelector(".hoverlayer").textContent);
}"""


def name(number):
    return f"""<b>Q{number}</b>"'><img src=x><a href="x">&amp;%{{x}}"""


FILE = "<b>Q0\"'><img src=x>"


def table(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def shown(page):
    """How often names are shown on the page, in charts and in graphs. All must be as written."""
    found = page.evaluate(_SCAN)
    assert found["wrong"] == []
    return Counter(found["shown"])


def after(dashboard, **settings):
    page = dashboard.page
    page.evaluate("changes => veilflow.pages[document.body.dataset.page].set(changes)", settings)
    page.wait_for_function(_ANSWERED)
    expect(dashboard.page.get_by_text("Something went wrong")).to_have_count(0)
    return shown(page)


def hovered(dashboard):
    dashboard.page.wait_for_function(_HOVER, polling=100)
    return shown(dashboard.page)


def every_tool(dashboard, link=None):
    """The tools that showed names, in any of their modes, before or after a tap."""
    showing = set()
    for tool in TOOLS.values():
        modes = [
            {setting.name: option}
            for setting in tool.settings
            if isinstance(setting, Choice) and setting.name != "sort"
            for option in [*setting.options][::-1]
        ]
        after(dashboard, tool=tool.name)
        if link and tool.act and tool.name != "edit":
            dashboard.tap_link(link)
        for mode in [{"tool": tool.name}, *modes]:
            after(dashboard, **mode)
            if "<b>Q" in dashboard.shown(".results").text_content():
                showing.add(tool.name)
    return showing


def test_the_scan_notices_markup_that_was_read_or_escaped_twice(browser):
    with browser.new_page() as page:
        for markup in ("<b>Q1</b>", "&amp;lt;b&amp;gt;Q1", "<p title='Q1'>", "<a href=x>"):
            page.set_content(markup)
            with pytest.raises(AssertionError):
                shown(page)


def test_streets_and_junctions(dashboard, tmp_path):
    places = {1: (0, 0), 2: (300, 0), 3: (600, 200), 4: (600, -200)}
    streets = {5: (1, 2), 6: (2, 3), 7: (2, 4)}
    edges = "".join(
        f"<edge id='e{n}' name={quoteattr(name(n))} from={quoteattr(name(a))} "
        f"to={quoteattr(name(b))}><lane id='e{n}_0' index='0' speed='10' length='300' "
        f"shape='{places[a][0]},{places[a][1]} {places[b][0]},{places[b][1]}'/></edge>"
        for n, (a, b) in streets.items()
    )
    junctions = "".join(
        f"<junction id={quoteattr(name(n))} x='{x}' y='{y}'/>" for n, (x, y) in places.items()
    )
    turns = "".join(f"<connection from='e5' to='e{n}' fromLane='0' toLane='0'/>" for n in (6, 7))
    (network := tmp_path / f"{FILE}.net.xml").write_text(f"<net>{edges}{junctions}{turns}</net>")
    trips = "".join(
        f"<vehicle id='{n}' depart='{n}'><route edges='e5 e{6 + (n % 3 == 0)}'/></vehicle>"
        for n in range(300)
    )
    (routes := tmp_path / "trips.rou.xml").write_text(f"<routes>{trips}</routes>")
    dashboard.open("/routes?data=figure1").upload(network, routes)
    expect(dashboard.summary).to_contain_text("in 300 trips")
    dashboard.wait_for_graph("cy.edges().length == 3")
    after(dashboard, alpha1=1, alpha2=1)

    for tool in ("gates", "truth"):
        after(dashboard, tool=tool)
        assert hovered(dashboard)["chart"]
    assert every_tool(dashboard, "e6") >= {"routes", "street", "gates", "billboards", "what-if"}

    after(dashboard, tool="edit")
    dashboard.page.evaluate("veilflow.pages.routes.act({kind: 'copy'})")
    dashboard.page.wait_for_function("veilflow.graph.scene.counts")
    dashboard.tap_link("e6")
    expect(dashboard.page.get_by_role("textbox", name="Name", exact=True)).to_have_value(name(6))
    shown(dashboard.page)


def test_counts_and_their_periods(dashboard, tmp_path):
    nodes = [(name(1), 0, 0), (name(2), 100, 0), (name(3), 200, 50), (name(4), 200, -50)]
    links = [(1, 2, 5, 100), (2, 3, 6, 70), (2, 4, 7, 10)]
    counts = [
        (name(a), name(b), name(link), count + period, name(period))
        for period in (8, 9)
        for a, b, link, count in links
    ]
    dashboard.open("/routes?data=figure1").upload(
        table(tmp_path / "nodes.csv", ("id", "x", "y"), *nodes),
        table(tmp_path / f"{FILE}.csv", ("from", "to", "symbol", "count", "period"), *counts),
    )
    dashboard.wait_for_graph("cy.edges().length == 3")
    after(dashboard, tool="counts")
    dashboard.choose("Period", name(8))
    dashboard.choose("Compare with", name(9))
    expect(dashboard.shown(".rows")).to_contain_text(name(6))
    dashboard.tap_link(name(6))
    after(dashboard, tool="street", streets=[name(6)])
    expect(dashboard.shown(".stop")).to_contain_text([name(6)])
    after(dashboard, streets=[name(1) + "?"])
    expect(dashboard.shown(".results")).to_contain_text(name(1) + "?")


def test_pages_of_a_site(dashboard, tmp_path):
    # The last are also names with a meaning to JavaScript, and to Cytoscape's selectors.
    visits = [[name(1), name(2), name(3)]] * 6 + [[name(4), "__proto__", "constructor", "#1,2"]] * 3
    events = [(case, page, name(5)) for case, pages in enumerate(visits * 40) for page in pages]
    file = table(tmp_path / f"{FILE}.csv", ("session", "page", name(6)), *events)
    dashboard.open("/data").upload(file)
    expect(dashboard.shown(".preview")).to_contain_text(name(6))
    assert after(dashboard)["page"]

    dashboard.page.evaluate("veilflow.open('routes')")
    dashboard.wait_for_graph("cy.$('[symbol=\"__proto__\"]').length")
    assert after(dashboard)["graph"]
    assert every_tool(dashboard) >= {"routes", "gates"}

    dashboard.page.evaluate("veilflow.open('rules')")
    for listed in LIST.options:
        for view in VIEW.options:
            assert after(dashboard, list=listed, view=view, noise="epsilon", epsilon=8)["page"]
            if view == "noise":
                assert hovered(dashboard)["chart"]
            if view == "graph":
                dashboard.page.wait_for_function(f"({_SCAN})().shown.includes('graph')")
                shown(dashboard.page)
    after(dashboard, step="release")

    dashboard.page.evaluate("veilflow.open('tradeoff')")
    after(dashboard, draws=1, f1=1)
    expect(dashboard.summary).to_contain_text("(F1 ", timeout=60_000)
    assert after(dashboard, point="best:session:1")["page"]
    expect(dashboard.shown(".detail")).to_contain_text(name(1))
    report = dashboard.page.context.new_page()
    report.set_content(dashboard.download("Report (HTML)").decode())
    assert shown(report)["page"]


def test_a_refused_file(dashboard, tmp_path):
    file = table(tmp_path / f"{FILE}.csv", ("from", "to", "count"), (name(1), name(2), "<b>Q3"))
    dashboard.open("/routes?data=figure1").upload(file)
    expect(dashboard.page.locator("#upload-status")).to_contain_text("<b>Q3")
    shown(dashboard.page)
    dashboard.press("Preview and correct")
    expect(dashboard.shown(".preview")).to_contain_text(name(1))
    shown(dashboard.page)
