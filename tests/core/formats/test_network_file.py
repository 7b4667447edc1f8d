import json

import numpy as np
import pytest

import veilflow
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError
from veilflow.core.formats.network_saving import network_bytes
from veilflow.core.formats.sources import Source

from oracles.editing import known_counts, plain, random_network

# As version 1 was first written. It must stay readable, so never change it.
VERSION_1 = """{
  "format": "veilflow network",
  "version": 1,
  "about": "A fork",
  "simulated": true,
  "crs": "EPSG:3067",
  "junctions": {
    "id": ["A", "B", "C", "D"],
    "xy": [[0.0, 0.0], [100.0, 0.0], [200.0, 50.5], [200.0, -50.0]],
    "gate": [true, false, true, true]
  },
  "links": {
    "id": ["A-B", "B-C", "B-D"],
    "from": ["A", "B", "B"],
    "to": ["B", "C", "D"],
    "street": ["High Street", "T\\u00f6\\u00f6l\\u00f6", ""],
    "seconds": [12.0, 13.5, 14.0],
    "bends": [[], [[150.0, 40.0]], []]
  },
  "turns": [["A-B", "B-C"], ["A-B", "B-D"]],
  "periods": [
    {
      "period": "07:00",
      "turns": [["A-B", "B-C"]],
      "volume": [100.0, 70.0, null],
      "departed": [100.0, 0.0, 0.0],
      "arrived": [0.0, 70.0, 30.0],
      "turn_volume": [70.0],
      "turn_share": [0.7],
      "entries": [100.0, null, null, null],
      "exits": [null, null, 70.0, 30.0]
    }
  ]
}
"""


def opened(content, *others):
    content = content.encode() if isinstance(content, str) else content
    return veilflow.read(Source.from_bytes("town.json", content), *others)


def test_version_1():
    data = opened(VERSION_1)
    network, counts = data.network, known_counts(data.network, data.periods)
    assert (data.about, data.simulated, network.crs) == ("A fork", True, "EPSG:3067")
    assert network.streets == ("High Street", "Töölö", "")
    assert network.polyline(1).tolist() == [[100, 0], [150, 40], [200, 50.5]]
    assert network.turns.tolist() == [[0, 1], [0, 2]]
    assert counts["07:00", "turn_share", "A-B", "B-C"] == 0.7
    assert counts["07:00", "exits", "D"] == 30
    assert ("07:00", "volume", "B-D") not in counts
    assert veilflow.automaton_of(data).trips == pytest.approx(100)
    assert network_bytes(data).decode() == VERSION_1


@pytest.mark.parametrize("seed", range(60))
def test_any_network_opens_again_unchanged(seed, tmp_path):
    network, periods = random_network(np.random.default_rng(seed))
    veilflow.save_network(Dataset(name="any", network=network, periods=periods), tmp_path / "a")
    data = veilflow.read(tmp_path / "a")
    assert plain((data.network, data.periods)) == plain((network, periods))
    assert network_bytes(data) == (tmp_path / "a").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_an_editor_saved_again_is_the_same(encoding):
    text = json.dumps(json.loads(VERSION_1), indent=4, sort_keys=True, ensure_ascii=False)
    again = text.replace(".0", "").replace("\n", "\r\n").encode(encoding)
    assert network_bytes(opened(again)).decode() == VERSION_1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2, and this Veilflow reads version 1"),
        ('"version": 1,', "", '"version" must be a number'),
        ('"crs": "EPSG:3067",', '"crs": "EPSG:3067"', "line 7: the file is cut short or damaged"),
        ('"crs": "EPSG:3067"', '"crs": 3067', '"crs" must be text'),
        ('"volume"', '"volumes"', '"volumes" in period 1 is not part of a network file'),
        ('"from": ["A", "B", "B"],', "", '"from" in "links" is missing'),
        ('"B", "C", "D"],\n    "xy"', '"B", "C", "C"],"xy"', 'has "C" more than once'),
        ('"to": ["B", "C"', '"to": ["B", "E"', '"to" in "links" has "E" in place 2, not a junc'),
        ("[100.0, 70.0, null]", "[100, 70]", "needs 3 values, one a link, and has 2"),
        (
            "[100.0, 70.0, null]",
            "[100, -70, 0]",
            "has -70.0 in place 2, not a number of at least 0",
        ),
        ("[100.0, 70.0, null]", '[100, "70", 0]', 'has "70" in place 2'),
        ("[100.0, 70.0, null]", "[100, 1e999, 0]", "has Infinity in place 2"),
        ("[100.0, 0.0],", "[null, null],", "in place 2, not a pair of numbers"),
        ("[[150.0, 40.0]]", "[150, 40]", "not a list of pairs of numbers"),
        ('["A-B", "B-D"]]', '["B-D", "A-B"]]', "in place 2, not two links that meet"),
    ],
)
def test_damage_is_named(old, new, message):
    assert old in VERSION_1
    with pytest.raises(InputError, match=f"^town.json.*{message}"):
        opened(VERSION_1.replace(old, new))


def test_a_file_that_is_cut_anywhere_is_refused():
    for end in range(8, len(VERSION_1) - 1, 7):
        with pytest.raises(InputError, match=r"town\.json"):
            opened(VERSION_1[:end])


def test_other_files_counts_replace_its_own_and_that_is_said():
    trips = b'<routes><vehicle id="1"><route edges="A-B B-D"/></vehicle></routes>'
    data = opened(VERSION_1, Source.from_bytes("trips.xml", trips))
    assert (data.periods, data.simulated) == ((), False)
    assert "in place of the network file's counts" in data.notices[0]


def test_whole_trips_are_saved_as_counts_that_give_the_same_routes():
    town = veilflow.example("helsinki")
    again = opened(network_bytes(town))
    assert plain(again.network) == plain(town.network)
    assert again.simulated
    assert "OpenStreetMap" in again.about
    found, expected = (veilflow.mine_routes(data).to_frame() for data in (again, town))
    assert sorted(map(str, found["pattern"])) == sorted(map(str, expected["pattern"]))
    assert sorted(found["support"]) == pytest.approx(sorted(expected["support"]))


def test_counters_on_a_network_are_saved_as_its_counts():
    rows = b"from,to,symbol,count\n,A,,9\nA,B,A-B,9\nB,C,B-C,9\nC,,,9\n"
    data = opened(network_bytes(opened(VERSION_1, Source.from_bytes("counts.csv", rows))))
    counts = {
        key[1:]: value for key, value in known_counts(data.network, data.periods).items() if value
    }
    assert counts == {
        ("volume", "A-B"): 9,
        ("volume", "B-C"): 9,
        ("entries", "A"): 9,
        ("exits", "C"): 9,
    }


def test_data_with_no_network_cannot_be_saved_as_one(tmp_path):
    with pytest.raises(InputError, match="no network of streets"):
        veilflow.save_network(veilflow.example("figure1"), tmp_path / "a.json")
