import shutil

import numpy as np
import pytest
from pyproj import Geod

from veilflow.core.errors import InputError
from veilflow.core.formats.reading import read

from oracles.road_files import known, opened, said, turns, zones

NET = """<NUMBER OF ZONES> 2\t\t
<NUMBER OF NODES> 3
<FIRST THRU NODE> 3
<NUMBER OF LINKS> 5
<ORIGINAL HEADER>~ Tail Head ;
<END OF METADATA>

~\tinit_node\tterm_node\tcapacity\tlength\tfree_flow_time\t;
\t1\t3\t9\t9\t1.5\t;
\t3\t2\t9\t9\t2E+00;
~\t9\t9\t9\t9\t9\t;
 \t3 \t\t2\t9\t9\t3\t;
\t2\t3\t9\t9\t0\t;
\t3\t1\t9\t9\t0\t;
"""
FLOW = "From \tTo \tVolume \tCost \n1 \t3 \t10 \t1\n3 \t2 \t7 \t1\n3 \t2 \t3 \t1\n2 \t3 \t0 \t1\n"
TRIPS = "<NUMBER OF ZONES> 2\n<TOTAL OD FLOW> 14\n<END OF METADATA>\nOrigin 1\n1 : 4; 2:10.0;\n"


def test_the_four_files():
    data = opened(TRIPS, FLOW, "Node\tX\tY\t;\n1\t0\t0\t;\n2\t4\t0\t;\n3\t2\t1\t;\n", NET)
    network = data.network
    assert known(data) == {"1-3": 10, "3-2": 7, "3-2#2": 3, "2-3": 0}
    assert known(data, "entries") == {"1": 10, "2": 0, "3": 0}
    assert known(data, "exits") == {"1": 0, "2": 10, "3": 0}
    assert data.notices == ("file0: 4 trips stay within their zone and use no link.",)
    assert network.seconds.tolist() == [90, 120, 180, 0, 0]
    assert (network.xy.tolist(), network.crs) == ([[0, 0], [2, 1], [4, 0]], None)
    assert zones(network) == {"1", "2"}
    assert turns(network) == {(a, b) for a in ("1-3", "2-3") for b in ("3-1", "3-2", "3-2#2")}


def test_older_and_bare_files_are_known_by_their_names():
    flow = "<NUMBER OF NODES> 3\n<END OF METADATA>\n1 3 : 10 1 ;\n"
    data = opened(NET, flow_tntp=flow, node_tntp="1 0 0\n2 1 1\n3 2 0\n")
    assert (known(data), data.network.xy.shape) == ({"1-3": 10}, (3, 2))


def test_where_every_node_is_a_zone_their_numbers_do_not_matter():
    network = opened("<NUMBER OF ZONES> 2\n<NUMBER OF LINKS> 1\n756 757 1 1 inf ;").network
    assert (zones(network), network.turns, network.seconds) == ({"756", "757"}, None, None)


def test_a_flow_file_alone_makes_its_own_network():
    data = opened(FLOW)
    assert (known(data)["3-2#2"], data.network.zones) == (3, None)


def test_a_file_cut_short_is_pointed_out():
    assert "states 5 links and lists 4" in said(opened(NET.rsplit("\t3\t1", 1)[0]))
    assert "states 99 trips and lists 14" in said(opened(NET, TRIPS.replace("14", "99")))


def test_a_junction_without_a_position_stands_near_its_neighbours():
    data = opened(NET, node_tntp="1 0 0\n2 400 0\n")
    assert data.network.xy[1].tolist() == [pytest.approx(240, abs=45), 0]
    assert "“3”" in said(data)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([NET, FLOW.replace("7", "7,500")], "file1, line 3: the volume “7,500” may mean 7500 or"),
        ([NET, FLOW.replace("7", "-7")], "file1, line 3: the volume -7 is negative"),
        ([NET, FLOW.replace("3 \t", "8 \t")], "file1: most of its links"),
        ([NET, TRIPS.replace("2:", "8:")], "file1, line 5: zone “8”"),
        ([NET, TRIPS + "2 :"], "file1, line 6: the row ends"),
        ([NET, FLOW, FLOW], "file2: .* one flow file"),
        ([TRIPS], "with its net file"),
    ],
)
def test_errors(texts, message):
    with pytest.raises(InputError, match=message):
        opened(*texts)


@pytest.mark.parametrize(
    ("town", "sizes", "trips", "zero_links", "has_map"),
    [
        ("SiouxFalls", (24, 24, 76), 360_600, 0, True),
        ("Anaheim", (416, 38, 914), 104_694.4, 56, True),
        ("Barcelona", (930, 110, 2522), 184_679.56, 483, False),
        ("chicago-regional", (12_979, 1790, 39_018), 1_315_989.74, 3928, True),
    ],
)
def test_real_flows_are_conserved(real_data, town, sizes, trips, zero_links, has_map):
    data = read(real_data / "roads/tntp" / town)
    network, (counts,) = data.network, data.periods
    assert (len(network.junctions), network.zones.sum(), len(network.links)) == sizes
    assert ((counts.volume == 0).sum(), network.xy is not None) == (zero_links, has_map)
    out, into = (np.bincount(end, counts.volume, sizes[0]) for end in (network.tail, network.head))
    if counts.entries is None:
        assert out[network.zones].sum() == pytest.approx(trips, abs=0.01)
        assert (out - into)[~network.zones] == pytest.approx(0, abs=1e-6)
    else:
        assert counts.entries.sum() == pytest.approx(trips, abs=0.01)
        assert out - into == pytest.approx(counts.entries - counts.exits, abs=1e-6)
    assert not data.notices


def test_a_real_network_without_flows_keeps_its_trips(real_data, tmp_path):
    folder = real_data / "roads/tntp/Berlin-Friedrichshain"
    data = read(shutil.make_archive(tmp_path / "town", "zip", folder))
    assert (len(data.network.links), data.network.crs, known(data)) == (523, None, {})
    assert data.periods[0].entries.sum() == pytest.approx(11_205.1)


@pytest.mark.parametrize("geometry", ["anaheim.geojson.gz", "anaheim_nodes.geojson"])
def test_either_geojson_places_anaheim_in_metres(real_data, geometry):
    folder = real_data / "roads/tntp/Anaheim"
    network = read(folder / "Anaheim_net.tntp", folder / geometry).network
    one, two = (network.xy[network.junctions.index(node)] for node in "12")
    metres = Geod(ellps="WGS84").inv(-117.8801417, 33.8711555, -117.8151614, 33.8501726)[2]
    assert np.hypot(*(one - two)) == pytest.approx(metres, abs=0.1)
