from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

NET = """<?xml version="1.0" encoding="UTF-8"?>
<!-- <configuration/> -->
<net>
<location netOffset="-1000,-2000" projParameter="+proj=utm +zone=32"/>
<edge id=":2_0" function="internal"><lane speed="1" length="1"/></edge>
<edge id="a" from="1" to="2" name="Main Straße" shape="0,0 50,9,3 100,0">
  <lane speed="5" length="100"/><lane speed="10" length="100"/>
</edge>
<edge id=":2_w0" function="walkingarea"><lane speed="1" length="1"/></edge>
<edge id="b" from="2" to="3"><lane speed="20" length="80" shape="101,2 120,40 101,78"/></edge>
<edge id="-a" from="2" to="1"><lane speed="10" length="100" shape="98,2 2,2"/></edge>
<junction id="1" x="0" y="0"/><junction id="2" x="100" y="0"/><junction id="3" x="100" y="80"/>
<connection from="a" to="b" fromLane="0"/><connection from="a" to="b" fromLane="1"/>
<connection from=":2_0" to="b"/>
</net>"""


def net(text=NET):
    return Source.from_bytes("town.net.xml", text.encode())


def routes(body, name="cars.rou.xml"):
    return Source.from_bytes(name, f"<routes>\n{body}\n</routes>".encode())


def trips(*sources):
    found = read(*sources).sequences
    totals = Counter()
    for at, route in enumerate(found.to_lists()):
        totals[" ".join(route)] += 1 if found.weights is None else found.weights[at]
    return dict(totals)


def test_a_network_alone():
    data = read(net())
    network = data.network
    assert (data.sequences, data.counters) == (None, None)
    assert (network.links, network.streets) == (("a", "b", "-a"), ("Main Straße", "", ""))
    assert network.seconds.tolist() == [10, 4, 10]
    assert network.turns.tolist() == [[0, 1]]
    assert network.crs == "+proj=utm +zone=32"
    assert [(network.polyline(link) - (1000, 2000)).tolist() for link in range(3)] == [
        [[0, 0], [50, 9], [100, 0]],
        [[100, 0], [120, 40], [100, 80]],
        [[100, 0], [0, 0]],
    ]


def test_a_network_without_a_projection_keeps_its_coordinates():
    network = read(net(NET.replace("+proj=utm +zone=32", "!"))).network
    assert (network.crs, network.xy[0].tolist()) == (None, [0, 0])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<vehicle id="1"><route edges="a :2_0 b"/><stop/></vehicle>', {"a b": 1}),
        ('<vehicle route="r"/><route id="r" edges="a"/><route id="s" edges="b"/>', {"a": 1}),
        ('<vehicle><route edges="a -a" repeat="1"/></vehicle>', {"a -a a -a": 1}),
        (
            '<route id="r" edges="a"/><routeDistribution id="d"><route refId="r" probability="3"/>'
            '<route edges="b"/></routeDistribution><flow route="d" number="100"/>',
            {"a": 75, "b": 25},
        ),
        (
            '<route id="r" edges="a"/><route id="s" edges="b"/><vehicle route="d"/>'
            '<routeDistribution id="d" routes="r s" probabilities="1 3"/>',
            {"a": 0.25, "b": 0.75},
        ),
        (
            '<routeDistribution id="d"><route id="r" edges="a"/><route id="s" edges="b"/>'
            '</routeDistribution><vehicle route="s"/>',
            {"b": 1},
        ),
        (
            '<vehicle><routeDistribution last="0"><route probability=".1" edges="a"/>'
            '<route probability=".9" edges="b"/></routeDistribution></vehicle>',
            {"a": 1},
        ),
        (
            '<vehicle><routeDistribution><route replacedAtTime="9" probability="0" edges="a -a"/>'
            '<route edges="a b"/></routeDistribution></vehicle>',
            {"a b": 1},
        ),
        (
            '<interval begin="0" end="50"><flow period="10"><route edges="a"/></flow></interval>',
            {"a": 5},
        ),
    ],
)
def test_kinds_of_demand(body, expected):
    assert trips(routes(body)) == trips(net(), routes(body)) == expected


@pytest.mark.parametrize(
    ("flow", "vehicles"),
    [
        ('number="7"', 7),
        ('begin="100" end="200" period="30"', 4),
        ('begin="7:00:00" end="7:30:00" vehsPerHour="700"', 350),
        ('end="100" probability="0.25"', 25),
        ('end="100" period="exp(0.5)"', 50),
        ('begin="60" vehsPerHour="10"', 240),
    ],
)
def test_flows_become_weights(flow, vehicles):
    assert trips(routes(f'<flow {flow}><route edges="a"/></flow>')) == {"a": vehicles}


def test_a_route_may_be_named_in_another_file():
    extra = Source.from_bytes("r.add.xml", b'<additional><route id="r" edges="a"/></additional>')
    assert trips(routes('<vehicle route="r"/>'), extra) == {"a": 1}


def test_alternatives_beside_the_chosen_routes_are_not_counted_again():
    car = '<vehicle id="1"><route edges="a"/></vehicle>'
    assert trips(routes(car), routes(car, "cars.rou.alt.xml")) == {"a": 1}
    notices = read(routes(car), routes(car + " ", "out.xml")).notices
    assert "also in cars.rou.xml" in notices[0]


def test_trips_and_persons_beside_vehicles_get_a_notice():
    body = '<trip from="a" to="b"/><person><walk edges="b"/></person><vehicle route="r"/>'
    data = read(routes(body + '<route id="r" edges="a"/>'))
    assert data.sequences.to_lists() == [["a"]]
    assert ["without a route" in data.notices[0], "persons" in data.notices[1]] == [True, True]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<trip from="a" to="b"/>', "duarouter"),
        ('<vehicle route="r"/>', "no file defines the route “r”"),
        ('<vehicle><route edges="a x y"/></vehicle>', "“x” is not an edge of the network"),
        ('<vehicle><route edges=""/></vehicle>', "a list of edge ids"),
        ('<flow number="-1"><route edges="a"/></flow>', "at least 0"),
        ('<flow><route edges="a"/></flow>', "no number"),
        ('<vehicle><route edges="a" repeat="999999999"/></vehicle>', "small enough"),
        ('<routeDistribution id="d" routes="d"/><vehicle route="d"/>', "routes only"),
        ("<vehicle></flow>", "malformed"),
    ],
)
def test_errors_name_file_line_and_cause(body, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(net(), routes(body))
    assert (raised.value.file, raised.value.line) == ("cars.rou.xml", 2)


def test_counters_may_come_with_a_network():
    counts = Source.from_bytes("c.csv", b"from,to,count\n,a,5\na,b,5\n")
    for chosen in (None, "counters"):
        data = read(counts, net(), format=chosen)
        assert (data.counters.symbols, len(data.network.links)) == (("a", "b"), 3)
    with pytest.raises(InputError, match=r"c\.csv, line 3: “x” is not an edge"):
        read(net(), Source.from_bytes("c.csv", b"from,to,count\n,a,5\na,x,5\n"))


def test_entities_and_deep_nesting_are_refused():
    bomb = '<!DOCTYPE net [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><net><edge id="&b;"/></net>'
    with pytest.raises(InputError, match="declares entities"):
        read(net(bomb))
    with pytest.raises(LimitError, match="100 deep"):
        read(net("<net>" + "<a>" * 200))


@pytest.mark.parametrize(
    ("folder", "files", "figures", "top_edge", "top_route", "utm"),
    [
        (
            "bologna-acosta",
            ("acosta_buslanes.net.xml", "acosta.rou.xml.gz"),
            (178, 8622),
            ("204a[0]", 2727),
            ("210 43[0] 43[1] 201 201c 204a[0] 124 114", 796),
            (684_400, 4_929_500),
        ),
        (
            "berlin-doerpfeldstr",
            ("net.net.xml.gz", "samplertrips.rou.xml.gz"),
            (630, 2218),
            ("-152839426", 653),
            ("-E0 11389403#1 11389403#2 11389403#3 147053824#1", 193),
            (401_600, 5_810_600),
        ),
    ],
)
def test_real_towns(real_data, folder, files, figures, top_edge, top_route, utm):
    data = read(*(real_data / "sumo" / folder / file for file in files))
    network, driven = data.network, data.sequences.to_lists()
    assert (len(network.links), len(driven)) == figures
    assert Counter(edge for route in driven for edge in set(route)).most_common(1) == [top_edge]
    assert Counter(map(" ".join, driven)).most_common(1) == [top_route]
    allowed = {(network.links[a], network.links[b]) for a, b in network.turns}
    assert {turn for route in driven for turn in pairwise(route)} <= allowed
    assert np.abs(network.xy - utm).max() < 2000
