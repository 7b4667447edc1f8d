import csv
import io
import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import veilflow
from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats import export_xlsx
from veilflow.core.formats.export import export_bytes
from veilflow.core.formats.export_geojson import obstacle
from veilflow.core.routes.network import Network

# Two ways from b to d, so that the route a, b, d has a gap.
NETWORK = Network(
    junctions=tuple("01234"),
    links=("a", "b", "x", "y", "d"),
    tail=np.array([0, 1, 2, 2, 3]),
    head=np.array([1, 2, 3, 3, 4]),
    xy=np.array([[500_000.0 + 100 * step, 0] for step in range(5)]),
    bends=(np.array([[500_050.0, 30]]), *[np.empty((0, 2))] * 4),
    streets=("High Street", "High Street", "", "", "Mill Lane"),
)
TRIPS = veilflow.read([list("abxd"), list("abyd")] * 50)


def workbook(result):
    return openpyxl.load_workbook(io.BytesIO(export_bytes(result, "xlsx")))


def drawn(network):
    routes = veilflow.mine_routes(TRIPS, support=0.9)
    return json.loads(export_bytes(routes, "geojson", network))


@pytest.mark.parametrize(
    "question",
    [
        veilflow.mine_routes,
        veilflow.trip_matrix,
        veilflow.billboards,
        veilflow.billboard_pairs,
        veilflow.enough_data,
        veilflow.threshold_curves,
        lambda data: veilflow.select_link(data, ["b", "x"]),
        lambda data: veilflow.select_link(data, ["d", "a"]),
        lambda data: veilflow.explain(data, ["a", "x", "d"]),
        lambda data: veilflow.find_streets(data, "high"),
        veilflow.mine_rules,
        veilflow.mine_itemsets,
    ],
)
def test_every_result_has_the_same_rows_and_its_settings_in_every_format(question):
    result = question(replace(TRIPS, network=NETWORK))
    header, *rows = csv.reader(io.StringIO(export_bytes(result, "csv").decode("utf-8-sig")))
    book = workbook(result)
    sheet_header, *sheet_rows = book["Result"].values
    assert (list(sheet_header), len(sheet_rows), len(rows)) == (header[:-1], *[len(result)] * 2)
    for record, cells in zip(result.records(), sheet_rows, strict=True):
        numbers = {name: value for name, value in record.items() if isinstance(value, float)}
        assert {name: cells[header.index(name)] for name in numbers} == pytest.approx(numbers)
    given = {name for name, value in result.settings.items() if value is not None}
    assert given <= dict(book["Settings"].values).keys()
    for kind in ["json"] if obstacle(result) else ["json", "geojson"]:
        assert json.loads(export_bytes(result, kind))["settings"] == result.settings


def test_text_stays_text_in_a_workbook():
    names = ["=1+1", "{=A1}", "007", "1e5", "http://example.org", "<r>&<b</r>", "TRUE", "Åé"]
    found = veilflow.find_streets(veilflow.read([[name] for name in names]), "")
    cells = [row[0] for row in workbook(found)["Result"].iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (name, "s", None) for name in names
    ]


def test_a_selection_has_sheets_for_its_steps_and_gates():
    book = workbook(veilflow.select_link(replace(TRIPS, network=NETWORK), ["b", "x"]))
    assert book.sheetnames == ["Result", "Steps", "Entries", "Exits", "Settings"]
    assert list(book["Exits"].values)[1] == ("4", "Mill Lane (4)", pytest.approx(50), 1)


def test_what_a_sheet_cannot_hold_is_refused(monkeypatch):
    with pytest.raises(LimitError, match="32,767 characters"):
        workbook(veilflow.mine_routes(veilflow.read([["x" * 40_000]] * 9)))
    monkeypatch.setattr(export_xlsx, "MOST_ROWS", 2)
    with pytest.raises(LimitError, match="Use CSV"):
        workbook(veilflow.mine_routes(TRIPS, show="all"))


def test_a_route_keeps_its_bends_and_never_bridges_a_gap():
    found = drawn(NETWORK)
    (feature,) = found["features"]
    assert feature["geometry"] == {
        "type": "MultiLineString",
        "coordinates": [
            [[500_000, 0], [500_050, 30], [500_100, 0], [500_200, 0]],
            [[500_300, 0], [500_400, 0]],
        ],
    }
    assert feature["properties"]["streets"] == "High Street (eastbound) … Mill Lane (eastbound)"
    assert "not longitude and latitude" in found["notices"][-1]


def test_projected_coordinates_become_longitude_and_latitude():
    found = drawn(replace(NETWORK, crs="EPSG:32635"))
    # The zone's central meridian, on the equator.
    assert found["features"][0]["geometry"]["coordinates"][0][0] == [27, 0]
    assert ("crs" in found, found["notices"]) == (False, [])


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(InputError, match="needs coordinates"):
        drawn(replace(NETWORK, xy=None))
    matrix = veilflow.trip_matrix(replace(TRIPS, network=NETWORK))
    with pytest.raises(InputError, match="needs rows of streets"):
        export_bytes(matrix, "geojson")
