import json

import pytest

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats import gathering
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

from oracles.road_files import known, labels, opened, said

PLACES = {1: (0, 0), 2: (1, 0), 3: (2, 0), 4: (3, 0), 5: (2, 1), 6: (3, 1), 7: (3, -1)}
# High Street runs east. Ways 10 and 11 are drawn towards each other, and become one link.
WAYS = {
    10: ((1, 2), "High Street", "no"),
    11: ((3, 2), "High Street", "no"),
    12: ((3, 4), "High Street", "no"),
    13: ((3, 5), "Mill Lane", "yes"),
    14: ((4, 6), "Ring", "yes"),
    15: ((4, 7), "Ring", "yes"),
}


def lonlat(node):
    return [25 + PLACES[node][0] / 500, 60 + PLACES[node][1] / 1000]


OSM = '<osm version="0.6">{}{}<way id="9"><tag k="highway" v="path"/></way></osm>'.format(
    "".join('<node id="{}" lon="{}" lat="{}"/>'.format(node, *lonlat(node)) for node in PLACES),
    "".join(
        f'<way id="{way}"><nd ref="{a}"/><nd ref="{b}"/><tag k="highway" v="primary"/>'
        f'<tag k="name" v="{name}"/><tag k="oneway" v="{oneway}"/></way>'
        for way, ((a, b), name, oneway) in WAYS.items()
    ),
)


def features(*listed):
    """Each is a node or a pair of nodes, with its properties."""
    shapes = [
        ("Point", lonlat(at)) if at in PLACES else ("LineString", [lonlat(node) for node in at])
        for at, _ in listed
    ]
    found = [
        {"type": "Feature", "properties": values, "geometry": {"type": kind, "coordinates": points}}
        for (_, values), (kind, points) in zip(listed, shapes, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": found})


def test_a_bare_map_has_no_periods_and_says_what_it_left_out():
    data = opened(OSM)
    assert (data.network.links, data.periods) == (
        ("10", "10:rev", "12", "12:rev", "13", "14", "15"),
        (),
    )
    assert said(data) == "file0: ways that are no public streets for cars were left out: 1."


@pytest.mark.parametrize(
    ("table", "volumes", "notice"),
    [
        ("way,count\n12,80\nway/13,5\n", {"12": 40, "12:rev": 40, "13": 5}, "got half"),
        ("link,count\n12,80\n12:rev,20\n", {"12": 80, "12:rev": 20}, ""),
        ("way,dir,aadt\n11,forward,8\n12,-1,3\n", {"10:rev": 8, "12:rev": 3}, ""),
        ("way,direction,count\n11,EB,8\n11,west,3\n", {"10": 8, "10:rev": 3}, ""),
        ("way,count\n10,100\n11,60\n", {"10": 40, "10:rev": 40}, "their mean"),
        ("way,count\n13,1\n13,2\n", {"13": 3}, "added up"),
        ("name,direction,count\nhigh  street,W,6\n", {"10:rev": 6, "12:rev": 6}, "every link"),
        ("id,street,count\n1,Mill Lane,4\n", {"13": 4}, "by the name column"),
        ("name,count\nRing,9\nMill Lane,4\n", {"13": 4}, "needs a direction"),
        ("way,count\n13,4\n14,\n99,1\nTotal,5\n", {"13": 4}, "left out “99” (line 4)"),
        ("way,dir,count\n13,N,4\n14,S,1\n", {"13": 4}, "no link in that direction"),
        ("id,lon,lat,dir,count\n13,25.005,60.0001,W,4\n14,25,61,,1\n", {"12:rev": 4}, "over 30 m"),
        ("from,to,count\n3,1,7\n", {"10:rev": 7}, ""),
    ],
)
def test_the_rules_for_a_table(table, volumes, notice):
    data = opened(OSM, table)
    assert known(data) == volumes
    assert notice in said(data) if notice else len(data.notices) == 1


def test_turn_counts():
    data = opened(OSM, "from,to,count\n10,13,7\n")
    assert known(data, "turn_volume") == {("10", "13"): 7}


@pytest.mark.parametrize(
    ("columns", "first", "second", "expected"),
    [
        ("begin,end", "7:00,7:15", "23:45:00,0:00", ["07:00–07:15", "23:45–24:00"]),
        ("period", "9:00-10:00 am", "1:00 PM - 2:00 PM", ["09:00–10:00", "13:00–14:00"]),
        ("period", "11:00-1:00 pm", "1:00-2:00 pm", ["11:00–13:00", "13:00–14:00"]),
        ("time", "2024-05-01T23:00", "2024-05-02 01:00", ["2024-05-01 23:00", "2024-05-02 01:00"]),
        (
            "time",
            "2024-05-01T07:00:00-05:00",
            "2024-05-01T08:00Z",
            ["2024-05-01 07:00", "2024-05-01 08:00"],
        ),
        ("date,hour", "2024-05-01,9", "2024-05-01,10", ["2024-05-01 9", "2024-05-01 10"]),
        ("begin,end", "900,1800", "1800,2700", ["900–1800", "1800–2700"]),
        ("date", "13.05.2024", "2.6.2024", ["13.05.2024", "2.6.2024"]),
        ("date", "5/13/2024", "6/2/2024", ["5/13/2024", "6/2/2024"]),
        ("date", "13 May 2024", "2 Jun 2024", ["13 May 2024", "2 Jun 2024"]),
        ("year", "2019", "2020", ["2019", "2020"]),
    ],
)
def test_periods_are_put_in_time_order(columns, first, second, expected):
    data = opened(OSM, f"way,count,{columns}\n13,2,{second}\n13,1,{first}\n")
    assert (labels(data), known(data)) == (expected, {"13": 1})


def test_a_travel_time_is_no_period():
    assert labels(opened(OSM, "way,count,time\n13,2,4.5\n14,1,9\n")) == [""]


def test_too_many_periods_are_refused(monkeypatch):
    monkeypatch.setattr(gathering, "MAX_PERIOD_CELLS", 13)
    with pytest.raises(LimitError, match="2 periods on 7 links"):
        opened(OSM, "way,count,hour\n13,2,4\n14,1,9\n")


def test_counts_on_features():
    data = opened(
        features(
            ((1, 2), {"AADT": "100"}),
            ((2, 3), {"volume_ab": 7, "BA_volume": 2}),
            ((3, 5), {"count": 4, "oneway": True}),
            ((3, 4), {"count": None}),
        )
    )
    assert known(data) == {"f1": 50, "f1:rev": 50, "f2": 7, "f2:rev": 2, "f3": 4}


def test_counts_at_points_join_another_file_s_map():
    assert known(opened(OSM, features((5, {"volume": 9})))) == {"13": 9}


def test_counts_on_lines_join_the_network_that_they_draw():
    net = "<NUMBER OF LINKS> 2\n1 2 1 1 1 ;\n2 3 1 1 1 ;\n"
    drawing = features(*(((n, n + 1), {"u": n, "v": n + 1, "flow": 5 * n}) for n in (2, 1)))
    assert known(opened(net, drawing)) == {"1-2": 5, "2-3": 10}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["link,count\n1,2\n"], "with their network or map"),
        ([OSM, "link,count\n1,2\n"], "file1, line 2: “1” is not in the network, and no other"),
        ([OSM, "link,dir,count\n13,up,2\n"], "line 2: the direction “up”"),
        ([features(((1, 2), {"aadt": "many"}))], "feature 1: aadt is “many”"),
        ([OSM, features(((1, 2), {}))], "file1: a data set has one network"),
    ],
)
def test_errors(texts, message):
    with pytest.raises(InputError, match=message):
        opened(*texts)


def test_a_count_for_each_line_of_a_real_map(real_data):
    path = real_data / "maps/montpellier_centre.geojson"
    lines = [feature["properties"] for feature in json.loads(path.read_text())["features"]]
    table = "IDARC,count\n" + "".join(f"{line['IDARC']},2\n" for line in lines)
    data = read(path, Source.from_bytes("counts.csv", table.encode()))
    one_way = {str(line["IDARC"]) for line in lines if line["SENS_CIRCU"] == "SENS UNIQUE"}
    assert (len(lines), len(one_way)) == (1235, 482)
    assert known(data) == {
        link: 2 if link.partition("#")[0] in one_way else 1 for link in data.network.links
    }
