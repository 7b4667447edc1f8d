import pytest

from veilflow.core.errors import InputError
from veilflow.core.formats.reading import read

from oracles.road_files import known, labels, opened, said, turns, zones

UTDF = """[Network]
Network Settings
RECORDNAME,DATA
Metric,0

[Nodes]
Node Data
INTID,TYPE,X,Y,Z
1,0,0,0,0
2,1,0,-1000,0
3,1,0,1000,0
4,1,500,0,0

[Links]
Link Data
RECORDNAME,INTID,NB,SB,EB,WB
Up ID,1,2,3,,4
Lanes,1,1,0,,0
Name,1,Main St,Main St,,Elm St
Time,1,20.5,9,,9

[Lanes]
Lane Group Data
RECORDNAME,INTID,NBL,NBT,NBR,PED,HOLD
Up Node,1,,2,2
Dest Node,1,,3,4
Volume,1,,70,30,,
"""
TIMED = """Turning Movement Count
15 Minute Counts
DATE,TIME,INTID,NBL,NBT,NBR
1/2/2025,="0015",1,*,5,6,
12/31/2024,2345,1,2,3,4,
"""


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_combined_file(delimiter):
    data = opened(UTDF.replace(",", delimiter))
    network = data.network
    assert known(data, "turn_volume") == {("2-1", "1-3"): 70, ("2-1", "1-4"): 30}
    assert turns(network) == known(data, "turn_volume").keys()
    assert (network.links, network.streets[0]) == (("2-1", "1-3", "1-4"), "Main St")
    assert network.polyline(0).tolist() == [[0, -304.8], [0, 0]]
    assert zones(network) == {"2", "3", "4"}


def test_timed_counts_take_the_place_of_the_combined_file_s():
    data = opened(TIMED, UTDF)
    assert labels(data) == ["2024-12-31 23:45", "2025-01-02 00:15"]
    assert list(known(data, "turn_volume", 1).values()) == [5, 6]
    assert "“NBL at 1” (line 5)" in said(data)


def test_a_junction_of_zeros_was_not_counted():
    assert not opened(UTDF.replace("70,30", "0,0")).periods


@pytest.mark.parametrize(
    ("text", "message"),
    [(TIMED, r"without a \[Lanes\]"), (UTDF.replace("70", "x"), "line 27: the NBT volume “x”")],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        opened(text)


def test_the_real_corridor_equals_its_conversion_to_gmns(real_data):
    data = read(real_data / "roads/turn-counts/bullhead")
    converted = known(read(real_data / "roads/gmns/bullhead"), "turn_volume")
    assert known(data, "turn_volume") == {
        tuple(link.replace("_", "-") for link in turn): volume for turn, volume in converted.items()
    }
    link = data.network.link_index["75-39"]
    assert (data.network.streets[link], data.network.seconds[link]) == ("SR 95", 45.2)
