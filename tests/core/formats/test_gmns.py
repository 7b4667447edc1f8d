import numpy as np
import pytest
from pyproj import Proj

from veilflow.core.errors import InputError
from veilflow.core.formats.reading import read

from oracles.road_files import known, labels, opened, said, turns, zones

NODES = (
    "node_id,x_coord,y_coord,node_type\n"
    "1,-71.1,42.4,centroid\n2,-71.09,42.4,\n3,-71.09,42.41,external\n4,-71.08,42.4,\n"
)
LINKS = """link_id,name,from_node_id,to_node_id,directed,allowed_uses,free_speed,geometry,volume
a,High St,1,2,false,"auto, bike",30,,100
b,,2,3,1,,NaN,"LINESTRING (-71.09 42.41, -71.091 42.407, -71.091 42.403, -71.09 42.4)",NaN
p,,2,4,1,"WALK, BIKE",,,5
"""
MOVES = "mvmt_id,node_id,ib_link_id,ob_link_id,volume,is_turn_bay_connector\n"


def test_links_with_volumes():
    data = opened(NODES, LINKS, "dataset_name,speed,crs\ntown,mph,4326\n")
    network = data.network
    assert network.links == ("a", "a:rev", "b")
    assert network.streets == ("High St", "High St", "")
    assert known(data) == {"a": 50, "a:rev": 50}
    assert zones(network) == {"1", "3"}
    assert turns(network) == {("a", "a:rev"), ("a", "b")}
    # 0.01° of longitude is 823.3 m here.
    assert network.seconds[0] == pytest.approx(823.3 / (30 * 0.44704), rel=1e-3)
    latitudes = Proj(network.crs)(*network.polyline(2).T, inverse=True)[1]
    assert latitudes == pytest.approx([42.4, 42.403, 42.407, 42.41])
    assert "split evenly" in said(data)


def test_ids_as_a_data_frame_writes_them_and_an_unused_node_far_away():
    nodes = NODES.replace("\n1,", "\n1.0,") + "Total,-284.4,169.6,\n"
    assert opened(nodes, LINKS).network.xy.tolist() == opened(NODES, LINKS).network.xy.tolist()


def test_shapes_may_stand_in_a_geometry_table():
    links = "link_id,from_node_id,to_node_id,geometry_id\na,1,2,7\n"
    shapes = 'geometry_id,geometry\n7,"LINESTRING Z(0 0 1,5 5 1,9 0 1)"\n'
    network = opened("node_id,x_coord,y_coord\n1,0,0\n2,9,0\n", links, shapes).network
    assert network.polyline(0).tolist() == [[0, 0], [5, 5], [9, 0]]


def test_movements_are_the_allowed_turns_and_their_lanes_add_up():
    data = opened(NODES, LINKS, MOVES + "1,2,a,b,30,\n2,2,a,b,10,\n3,2,a,p,9,\n4,1,a,a,0,True\n")
    assert turns(data.network) == {("a", "b"), ("a:rev", "a")}
    assert known(data, "turn_volume") == {("a", "b"): 40}


def test_a_column_of_zeros_is_no_count():
    assert not opened(NODES, LINKS.replace(",100", ",0").replace(",5", ",0")).periods


def test_link_performance_gives_periods():
    results = "link_id,from_node_id,to_node_id,time_period,volume\nb,2,3,PM,7\nb,2,3,AM,9\n"
    data = opened(NODES, LINKS.replace("volume", "toll"), results)
    assert (labels(data), known(data)) == (["PM", "AM"], {"b": 7})


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([LINKS.replace("b,,", "a,,")], "line 3: link “a” is given twice"),
        ([LINKS.replace("false", "maybe")], "line 2: directed must be"),
        ([LINKS.replace("100", "-1")], "line 2: the volume -1 is negative"),
        ([NODES, LINKS.replace("42.407", "x")], "line 3: .* not valid WKT"),
        ([NODES, LINKS, "dataset_name,crs\nx,999999\n"], "not a known one"),
        ([NODES + "1,-71,42,\n", LINKS], "line 6: node “1” has two positions"),
        ([LINKS, MOVES + "1,2,b,a,3,\n"], "line 2: “b → a” joins links that do not meet"),
        ([NODES], "nodes without links"),
    ],
)
def test_errors(texts, message):
    with pytest.raises(InputError, match=message):
        opened(*texts)


@pytest.mark.parametrize(
    ("town", "links", "left_out", "place"),
    [
        ("lima", 6095, 0, (-84.1, 40.7)),
        ("cambridge_intersection", 18, 42, (-71.09, 42.36)),
        ("arlington", 10, 17, (-71.15, 42.42)),
    ],
)
def test_real_networks_without_volumes(real_data, town, links, left_out, place):
    data = read(real_data / "roads/gmns" / town)
    network = data.network
    assert (len(network.links), data.periods) == (links, ())
    assert (f"{left_out} links that cars" in said(data)) == bool(left_out)
    middle = Proj(network.crs)(*np.median(network.xy, axis=0), inverse=True)
    assert middle == pytest.approx(place, abs=0.1)


def test_real_movements_read_the_same_without_their_links(real_data):
    folder = real_data / "roads/gmns/bullhead"
    data = read(folder)
    volumes = known(data, "turn_volume")
    assert (len(data.network.junctions), len(data.network.links), len(volumes)) == (22, 42, 72)
    assert (sum(volumes.values()), data.network.zones.sum()) == (28_678, 14)
    assert known(read(folder / "movement.csv"), "turn_volume") == volumes
