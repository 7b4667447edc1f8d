import csv
import io
import json

import pytest
from playwright.sync_api import expect

import veilflow
from veilflow.core.results import amount


def tap(dashboard, link):
    """In the middle of its second stretch, clear of the junction."""
    edge = f"cy.edges().filter(edge => edge.data('symbol') === {json.dumps(link)})"
    dashboard.wait_for_graph(f"{edge}.length && veilflow.graph.scene?.linksOf('{link}').length")
    x, y = dashboard.graph(
        "(([x0, y0, x1, y1]) => [(x0 + x1) / 2 * cy.zoom() + cy.pan().x,"
        " (y0 + y1) / 2 * cy.zoom() + cy.pan().y])"
        f"(veilflow.graph.scene.lines[veilflow.graph.scene.linksOf('{link}')[0]].slice(2))"
    )
    dashboard.page.locator("#routes-graph").click(position={"x": x, "y": y})


def legend(dashboard):
    return dashboard.shown("#routes-key > div")


def test_load_bologna_close_a_street_and_download_the_result(dashboard, real_data):
    folder = real_data / "sumo/bologna-acosta"
    files = folder / "acosta_buslanes.net.xml", folder / "acosta.rou.xml.gz"
    expected = veilflow.what_if(veilflow.read(*files), close=["113"])
    dashboard.open().upload(*files)
    expect(dashboard.summary).to_contain_text(f"{amount(expected.automaton.trips)} trips")
    dashboard.press("What if")
    dashboard.press("Close one direction")
    expect(dashboard.summary).to_have_text("Pick a street on the map")
    tap(dashboard, "113")
    expect(dashboard.shown(".tile b")).to_have_text([amount(expected.rerouted), "0"])
    expect(dashboard.shown(".closures")).to_contain_text("keep their origin and destination")
    expect(legend(dashboard)).to_contain_text(["Falls", "Rises", "Closed"])
    rows = list(csv.DictReader(io.StringIO(dashboard.download("CSV").decode("utf-8-sig"))))
    assert "close=113" in rows[0]["notes"]
    assert {row["symbol"]: float(row["after"]) for row in rows} == pytest.approx(
        {row["symbol"]: row["after"] for row in expected.records()}
    )
    tap(dashboard, "113")
    expect(dashboard.summary).to_have_text("Pick a street on the map")


def test_a_reversal_in_the_address_shows_its_routes_and_stranded_trips(dashboard):
    expected = veilflow.what_if(veilflow.example("helsinki"), reverse=["122869888"])
    dashboard.open('/routes?tool=what-if&reverse=["122869888"]')
    figures = [amount(expected.rerouted), amount(expected.stranded)]
    expect(dashboard.shown(".tile b")).to_have_text(figures)
    expect(legend(dashboard).last).to_contain_text("no way out")
    dashboard.press("Routes after")
    busiest = max(expected.routes().records(), key=lambda row: row["trips"])
    expect(dashboard.shown(".route").first).to_contain_text(f"→ {amount(busiest['trips'])} trips")
    dashboard.press("No way out")
    expect(dashboard.shown("td.figure").first).to_have_text(amount(expected.stranded_to.max()))
    dashboard.shown(".closure").click()
    expect(dashboard.summary).to_have_text("Pick a street on the map")


def test_a_street_can_be_closed_without_the_map(dashboard):
    busiest = dashboard.open("/routes?tool=what-if").shown("tbody tr").first
    vehicles = busiest.locator("td").nth(1).inner_text()
    busiest.get_by_role("button").press("Enter")
    expect(dashboard.summary).to_have_text(f"{vehicles} of 20,000 trips are affected")


def test_data_with_no_network_says_so(dashboard):
    dashboard.open("/routes?tool=what-if&data=shop")
    expect(dashboard.shown(".notice")).to_contain_text("needs a road network")
