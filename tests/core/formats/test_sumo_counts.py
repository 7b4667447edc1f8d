import pytest

from veilflow.core.errors import InputError
from veilflow.core.formats.reading import read

from oracles.road_files import known, labels, opened, said, turns

# a and b merge into m, which splits into c and d.
EDGES = {"a": "13", "b": "23", "m": "34", "c": "45", "d": "46"}
NET = "<net>{}{}</net>".format(
    "".join(f'<edge id="{edge}" from="{a}" to="{b}"/>' for edge, (a, b) in EDGES.items()),
    "".join(f'<junction id="{n}" x="{n}" y="0"/>' for n in range(1, 7)),
)


def data_file(body, begin=0, end=3600, root="data"):
    return f'<{root}>\n<interval begin="{begin}" end="{end}">\n{body}</interval></{root}>'


def relations(attribute="count", **values):
    return "".join(
        f'<edgeRelation from="{pair[0]}" to="{pair[1]}" {attribute}="{value}"/>'
        for pair, value in values.items()
    )


def test_a_volume_holds_the_vehicles_that_start_or_end_on_the_edge():
    body = (
        '<edge id="a" entered="0" departed="9" left="9" arrived="0"/><edge id="m" count="7"/>'
        '<edge id="c" left="2" arrived="3"/><edge id=":3_0" entered="9"/><edge id="d" speed="3"/>'
    )
    data = opened(NET, data_file(body, root="meandata"))
    assert known(data) == {"a": 9, "m": 7, "c": 5}
    assert (known(data, "departed"), known(data, "arrived")) == ({"a": 9}, {"a": 0, "c": 3})
    assert not data.notices


def test_edges_that_a_whole_run_leaves_out_are_empty():
    edge = '<edge id="{}" departed="{}" entered="{}" left="{}" arrived="{}"/>'.format
    run = [edge("a", 9, 0, 9, 0), edge("m", 0, 9, 9, 0), edge("c", 0, 9, 0, 9)]
    assert known(opened(NET, data_file("".join(run)))) == {"a": 9, "b": 0, "m": 9, "c": 9, "d": 0}
    assert known(opened(NET, data_file("".join(run[:2])))) == {"a": 9, "m": 9}


def test_lanes_add_up_unless_the_whole_edge_is_given_too():
    lanes = data_file('<edge id="a"><lane entered="2" departed="1"/><lane entered="4"/></edge>')
    assert known(opened(NET, lanes)) == {"a": 7}
    assert known(opened(NET, lanes, data_file('<edge id="a" entered="7"/>'))) == {"a": 7}


def test_intervals_are_in_time_order_and_files_for_one_interval_add_up():
    edge = '<edge id="a" entered="{}"/>'.format
    files = [data_file(edge(1), 26100, 27000), data_file(edge(2), "7:00:00", "0:7:15:00")]
    data = opened(NET, *files, data_file(edge(4), "25200.00", 26100))
    assert labels(data) == ["07:00–07:15", "07:15–07:30"]
    assert (known(data), known(data, period=1)) == ({"a": 6}, {"a": 1})
    assert "added up" in said(data)
    assert "overlap" in said(opened(NET, files[0], data_file(edge(1), 0, 86400)))


def test_ratios_for_a_day_hold_in_its_hours_and_weights_are_scaled():
    day = data_file(relations("probability", mc=30, md=10), 0, 86400)
    data = opened(NET, day, data_file('<edge id="m" entered="8"/>'))
    assert labels(data) == ["00:00–01:00"]
    assert known(data, "turn_share") == {("m", "c"): 0.75, ("m", "d"): 0.25}


def test_the_older_turn_file():
    body = '<fromEdge id="m"><toEdge id="c" probability="0.2"/></fromEdge>'
    assert known(opened(NET, data_file(body, root="turns")), "turn_share") == {("m", "c"): 0.2}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (relations(ac=1, ad=2, bc=4, bd=8), {"am": 3, "bm": 12, "mc": 5, "md": 10}),
        # Traffic from b was not counted, and it shares the turns out of m.
        (relations(ac=1, ad=2), {"am": 3}),
        (relations(ac=1, bc=4), {"mc": 5}),
        (relations(ac=1, ad=2, am=4), {"am": 4}),
        (relations(ac=1, ad=2).replace(" to=", ' via="m" to='), {"am": 3}),
    ],
)
def test_relations_across_an_uncounted_edge_give_the_turns_that_they_settle(body, expected):
    found = known(opened(NET, data_file(body)), "turn_volume")
    assert {"".join(turn): count for turn, count in found.items()} == expected


def test_shares_across_an_edge_with_one_source():
    net = NET.replace('<edge id="b" from="2" to="3"/>', "")
    found = known(opened(net, data_file(relations("ratio", ac=0.2, ad=0.6))), "turn_share")
    assert found == pytest.approx({("a", "m"): 0.8, ("m", "c"): 0.25, ("m", "d"): 0.75})


def test_what_fits_nowhere_is_named():
    data = opened(NET, data_file(relations(am=1, ax=1, ca=1)))
    assert "“x” (line 3)" in data.notices[0]
    assert "“c → a”" in data.notices[1]
    with pytest.raises(InputError, match="file1, line 3: “x” is not in the network"):
        opened(NET, data_file('<edge id="x" entered="1"/>'))


def test_a_counted_turn_is_allowed_even_without_a_connection():
    net = NET.replace("</net>", '<connection from="a" to="m"/></net>')
    data = opened(net, data_file(relations(mc=5, md=0)))
    assert turns(data.network) == {("a", "m"), ("m", "c")}


def test_without_a_network_relations_make_one_and_edge_counts_cannot():
    data = opened(data_file(relations(am=3, bm=1, mc=4)))
    assert turns(data.network) == {("a", "m"), ("b", "m"), ("m", "c")}
    assert len(data.network.junctions) == 5
    with pytest.raises(InputError, match=r"with their \.net\.xml"):
        opened(data_file('<edge id="a" entered="1"/>'))


def test_a_real_folder_keeps_its_counts_beside_its_trips(real_data):
    data = read(real_data / "sumo/berlin-doerpfeldstr")
    assert (len(data.network.links), len(data.sequences)) == (630, 2218)
    assert sorted(known(data).values()) == [154, 274, 468, 508]
    assert len(known(data, "turn_share")) == 50
    assert labels(data) == ["13:58:20–15:01:40"]
    assert "trips are what is mined" in said(data)
