import gzip
import json

import numpy as np
import pytest
from pyproj import Transformer

import veilflow
from veilflow.core.errors import InputError
from veilflow.core.formats.geojson import recognise
from veilflow.core.formats.sources import Source

WEST, MIDDLE, EAST, NORTH = [3.87, 43.6], [3.871, 43.6], [3.872, 43.6], [3.871, 43.601]


def line(*points, kind="LineString", **properties):
    geometry = {"type": kind, "coordinates": points}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def document(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features} | members).encode()


def is_geojson(content):
    return recognise(Source.from_bytes("map", content))


def read_geojson(content, name):
    return veilflow.read(Source.from_bytes(name, content), format="geojson").network


def read(*features, **members):
    return read_geojson(document(*features, **members), "map.geojson")


def ends(network):
    junctions = np.array(network.junctions)
    return list(
        zip(junctions[network.tail].tolist(), junctions[network.head].tolist(), strict=True)
    )


def test_lines_meet_at_shared_vertices_despite_rounding_and_heights():
    nearly_middle = [3.8710004, 43.6000004, 55.0]
    network = read(line(WEST, MIDDLE, EAST, ID=7.0), line(nearly_middle, NORTH, id="007", oneway=1))
    assert network.links == ("7#0", "7#0:rev", "7#1", "7#1:rev", "007")
    assert len(network.junctions) == 4
    assert network.tail[4] == network.head[0]


def test_pieces_without_ids_are_joined_and_other_geometry_is_passed_over():
    street = line([WEST, MIDDLE], [MIDDLE, NORTH], kind="MultiLineString", Name="Rue Foch")
    network = read(street, line(*EAST, kind="Point"), {"type": "Feature", "geometry": None})
    assert network.streets == ("Rue Foch",) * 2
    assert network.polyline(0).shape == (3, 2)


@pytest.mark.parametrize(
    ("properties", "eastward"),
    [
        ({"oneway": True}, [True]),
        ({"ONEWAY": "FT"}, [True]),
        ({"oneway": "T"}, [False]),
        ({"oneway": -1}, [False]),
        ({"oneway": None}, [True, False]),
        ({"highway": "primary", "junction": "roundabout"}, [True]),
        ({"highway": "primary", "oneway": "-1"}, [False]),
        ({"highway": "A9"}, [True, False]),
        ({"from_node_id": "a", "to_node_id": "b"}, [True]),
        ({"from_node_id": "a", "to_node_id": "b", "directed": False}, [True, False]),
    ],
)
def test_directions(properties, eastward):
    network = read(line(WEST, EAST, **properties))
    assert (network.xy[network.head, 0] > network.xy[network.tail, 0]).tolist() == eastward


def test_a_street_listed_in_both_directions_is_not_doubled():
    there = line(WEST, EAST, u=1, v=2, oneway=False)
    back = line(EAST, WEST, u=2, v=1, oneway=False)
    assert read(there, back).links == ("1-2", "2-1")


def test_a_legacy_crs_gives_the_same_map():
    lambert = Transformer.from_crs(4326, 2154, always_xy=True)
    projected = line(*(lambert.transform(*point) for point in (WEST, MIDDLE, NORTH)))
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::2154"}}
    expected = read(line(WEST, MIDDLE, NORTH)).polyline(0)
    np.testing.assert_allclose(read(projected, crs=crs).polyline(0), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            b'{"type": "FeatureCollection",\n"features": [',
            "line 2: the file is cut short or damaged: it is not valid JSON",
        ),
        (b"[]", "no list of GeoJSON features"),
        (document(line(*WEST, kind="Point")), "no LineString"),
        (document(line(WEST, EAST, highway="footway")), "no LineString"),
        (document(line(WEST, WEST)), "any length"),
        (document(line(WEST, EAST), line(WEST)), "feature 2: a line needs two"),
        (document(line(WEST, [None, 1])), "feature 1: a line needs two"),
        (document(line(WEST, 5)), "feature 1 is not a well-formed"),
        (document(line(WEST, EAST, oneway="perhaps")), "feature 1: .*'perhaps'"),
        (document(line(WEST, EAST, travel_time=-1)), "feature 1: travel_time"),
        (document(line([770000, 6280000], [770100, 6280000])), "not longitude and latitude"),
        (document(line(WEST, EAST), crs={"properties": {"name": "EPSG:0"}}), "crs is not a known"),
    ],
)
def test_bad_input(content, cause):
    with pytest.raises(InputError, match=f"^map.geojson.*{cause}"):
        read_geojson(content, "map.geojson")


def test_a_json_log_is_not_geojson():
    assert is_geojson(b"\xef\xbb\xbf" + document())
    assert not is_geojson(b'{"type": "access", "uri": "/FeatureCollection"}')


def test_montpellier(real_data):
    content = (real_data / "maps/montpellier_centre.geojson").read_bytes()
    network = read_geojson(content, "montpellier")
    suffixes = {"SENS UNIQUE": [""], "INTERDIT": []}
    expected = {
        f"{row['IDARC']}{suffix}": row["LIB_OFF"].strip()
        for row in (feature["properties"] for feature in json.loads(content)["features"])
        for suffix in suffixes.get(row["SENS_CIRCU"], ["", ":rev"])
    }
    assert dict(zip(network.links, network.streets, strict=True)) == expected


def test_anaheim_equals_its_tntp_network(real_data):
    folder = real_data / "roads/tntp/Anaheim"
    network = read_geojson(gzip.decompress((folder / "anaheim.geojson.gz").read_bytes()), "anaheim")
    rows = [row.split() for row in (folder / "Anaheim_net.tntp").read_text().splitlines()]
    seconds = {(row[0], row[1]): 60 * float(row[4]) for row in rows if row and row[0].isdigit()}
    assert (len(network.junctions), len(network.links)) == (416, 914)
    assert dict(zip(ends(network), network.seconds, strict=True)) == pytest.approx(seconds)
