import numpy as np
import osmium
import pytest
from pyproj import Geod, Proj

from veilflow.core.errors import InputError
from veilflow.core.formats.osm import is_osm, read_osm

# A crossroads at node 1 with arms to the west (2), east (3), north (4) and south (5).
PLACES = {1: (0, 0), 2: (-1, 0), 3: (1, 0), 4: (0, 1), 5: (0, -1), 6: (2, 1), 7: (3, 1)}


def lonlat(node):
    x, y = PLACES[abs(node)]
    return round(24.9 + x / 500, 7), round(60.1 + y / 1000, 7)


def tags(pairs):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in pairs.items())


def nodes(ids=PLACES, tagged=None):
    return "".join(
        '<node id="{}" lon="{}" lat="{}">{}</node>'.format(
            node, *lonlat(node), tags((tagged or {}).get(node, {}))
        )
        for node in ids
    )


def way(number, refs, **pairs):
    members = "".join(f'<nd ref="{ref}"/>' for ref in refs)
    return f'<way id="{number}">{members}{tags({"highway": "primary"} | pairs)}</way>'


def restriction(source, target, **pairs):
    return (
        f'<relation id="1"><member type="way" ref="{source}" role="from"/>'
        f'<member type="node" ref="1" role="via"/><member type="way" ref="{target}" role="to"/>'
        f"{tags({'type': 'restriction'} | pairs)}</relation>"
    )


def document(*parts):
    return f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(parts)}</osm>'.encode()


def read(*parts):
    return read_osm(document(*parts), "town.osm")


def ends(network):
    return {
        link: (int(network.junctions[tail]), int(network.junctions[head]))
        for link, tail, head in zip(network.links, network.tail, network.head, strict=True)
    }


ARMS = way(20, [2, 1]) + way(30, [1, 3]) + way(40, [1, 4]) + way(50, [1, 5])


def test_ways_are_cut_at_junctions_and_named_by_their_ids():
    network = read(nodes(), way(10, [2, 1, 3], name="Itätie"), way(11, [1, 4], oneway="yes"))
    assert ends(network) == {
        "10#0": (2, 1),
        "10#0:rev": (1, 2),
        "10#1": (1, 3),
        "10#1:rev": (3, 1),
        "11": (1, 4),
    }
    assert network.streets == ("Itätie",) * 4 + ("",)


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ({}, {(1, 3), (3, 1)}),
        ({"oneway": "yes"}, {(1, 3)}),
        ({"oneway": "-1"}, {(3, 1)}),
        ({"oneway": "yes", "oneway:bicycle": "no"}, {(1, 3)}),
        ({"oneway:motor_vehicle": "yes"}, {(1, 3)}),
        ({"junction": "roundabout"}, {(1, 3)}),
        ({"highway": "motorway"}, {(1, 3)}),
        ({"highway": "motorway", "oneway": "no"}, {(1, 3), (3, 1)}),
        ({"motor_vehicle:forward": "no"}, {(3, 1)}),
        ({"access": "no", "motorcar": "yes"}, {(1, 3), (3, 1)}),
        ({"access": "destination"}, {(1, 3), (3, 1)}),
        ({"access": "private"}, set()),
        ({"access": "yes", "vehicle": "no"}, set()),
        ({"highway": "footway"}, set()),
        ({"highway": "service", "service": "parking_aisle"}, set()),
        ({"area": "yes"}, set()),
    ],
)
def test_directions_open_to_cars(pairs, expected):
    network = read(nodes(), way(10, [1, 3], **pairs), way(11, [6, 7]))
    assert set(ends(network).values()) - {(6, 7), (7, 6)} == expected


@pytest.mark.parametrize(("limit", "speed"), [("30", 30), ("30 mph", 48.28032), ("FI:urban", 50)])
def test_a_street_in_several_ways_is_one_curved_link_with_its_true_time(limit, speed):
    common = {"name": "Kaari", "maxspeed": limit}
    network = read(nodes(), way(11, [1, 3], **common), way(10, [7, 6, 3], **common))
    assert ends(network) == {"10": (7, 1), "10:rev": (1, 7)}
    truth = np.array([lonlat(node) for node in (1, 3, 6, 7)])
    drawn = Proj(network.crs)(*network.polyline(1).T, inverse=True)
    np.testing.assert_allclose(np.transpose(drawn), truth, rtol=0, atol=1e-7)
    metres = Geod(ellps="WGS84").line_length(*truth.T)
    np.testing.assert_allclose(network.seconds, 3.6 * metres / speed, rtol=1e-5)


@pytest.mark.parametrize("change", [{"name": "Other"}, {"oneway": "yes"}])
def test_a_change_of_name_or_direction_keeps_the_junction(change):
    assert "1" in read(nodes(), way(10, [2, 1]), way(11, [1, 3], **change)).junctions


def test_a_clipped_way_is_not_bridged_across_its_gap():
    network = read(nodes(), way(10, [98, 2, 1, 99, 6, 7], oneway="yes"))
    assert set(ends(network).values()) == {(2, 1), (6, 7)}


@pytest.mark.parametrize(("barrier", "expected"), [("bollard", {(6, 7)}), ("gate", {(1, 7)})])
def test_a_solid_barrier_cuts_the_street(barrier, expected):
    network = read(nodes(tagged={3: {"barrier": barrier}}), way(10, [1, 3, 6, 7], oneway="yes"))
    assert set(ends(network).values()) == expected


@pytest.mark.parametrize(
    ("target", "pairs", "onward"),
    [
        (40, {"restriction": "no_left_turn"}, {2, 3, 5}),
        (30, {"restriction": "only_straight_on"}, {3}),
        (20, {"restriction": "no_u_turn"}, {3, 4, 5}),
        (40, {"restriction:motorcar": "no_left_turn"}, {2, 3, 5}),
        (40, {"restriction": "no_left_turn", "except": "bus"}, {2, 3, 5}),
        (40, {"restriction": "no_left_turn", "except": "bus;motorcar"}, {2, 3, 4, 5}),
        (40, {"restriction:hgv": "no_left_turn"}, {2, 3, 4, 5}),
        (99, {"restriction": "only_straight_on"}, {2, 3, 4, 5}),
    ],
)
def test_turn_restrictions(target, pairs, onward):
    network = read(nodes(), ARMS, restriction(20, target, **pairs))
    links = list(ends(network).values())
    turns = [(links[a], links[b][1]) for a, b in network.allowed_turns]
    assert {end for link, end in turns if link == (2, 1)} == onward
    assert {end for link, end in turns if link == (3, 1)} == {2, 3, 4, 5}


def test_overpass_and_editor_files():
    expected = ends(read(nodes(), ARMS))
    assert ends(read(ARMS, nodes([5, 1, 4, 2, 3]))) == expected
    inline = "".join('<nd ref="{}" lon="{}" lat="{}"/>'.format(n, *lonlat(n)) for n in (1, 3))
    one_way = tags({"highway": "primary", "oneway": "yes"})
    assert ends(read(f'<way id="9">{inline}{one_way}</way>')) == {"9": (1, 3)}
    assert ends(read(nodes([-3, 1]), way(-9, [1, -3], oneway="yes"))) == {"-9": (1, -3)}


def test_pbf_equals_xml(tmp_path):
    xml = document(nodes(), ARMS, restriction(20, 40, restriction="no_left_turn"))
    with osmium.SimpleWriter(tmp_path / "town.osm.pbf") as writer:
        osmium.apply(osmium.io.Reader(osmium.io.FileBuffer(xml, "osm")), writer)
    pbf = (tmp_path / "town.osm.pbf").read_bytes()
    assert is_osm(pbf[:64])
    assert is_osm(xml[:64])
    assert not is_osm(b'<?xml version="1.0"?><net><osmStuff/>')
    first, second = read_osm(xml, "a"), read_osm(pbf, "b")
    assert ends(first) == ends(second)
    np.testing.assert_array_equal(first.xy, second.xy)
    np.testing.assert_array_equal(first.turns, second.turns)
    with pytest.raises(InputError, match="cut: not valid OpenStreetMap"):
        read_osm(pbf[:-20], "cut")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (document(nodes(), ARMS)[:-30], "not valid OpenStreetMap data.*line 2"),
        (document('<node id="1" lon="east" lat="1"/>', ARMS), "not valid OpenStreetMap"),
        (document(nodes(), way(1, [1, 2], highway="steps")), "no street"),
        (document(ARMS), "no positions"),
    ],
)
def test_bad_input(content, cause):
    with pytest.raises(InputError, match=f"town.osm: .*{cause}"):
        read_osm(content, "town.osm")
