import pytest

import veilflow
from veilflow.core.errors import InputError

from oracles.road_files import known, labels, opened, said

COUNTS = "from,to,symbol,count\n,1,,100\n1,2,a,100\n2,,,30\n2,3,b,70\n3,,,70\n"
NODES = "id,x,y\n1,0,0\n2,50,0\n3,50,80\n"
TIMED = "from,to,link,hour,count\n,1,,8,5\n1,2,a,8,5\n2,,,8,5\n1,2,a,7,9\n"


def supports(data):
    frame = veilflow.mine_routes(data).to_frame()
    return dict(zip(map(tuple, frame["pattern"]), frame["support"], strict=True))


def test_a_table_of_nodes_gives_a_map_and_changes_no_support():
    data = opened(COUNTS, NODES)
    assert data.network.polyline(data.network.link_index["b"]).tolist() == [[50, 0], [50, 80]]
    assert supports(data) == supports(opened(COUNTS)) != {}


def test_named_nodes_in_degrees_and_moves_without_symbols():
    nodes = "Node;Name;Lat;Lon\n1;Quay;60,100;24,900\n2;Market;60,101;24,900\n"
    data = opened("from,to,count\n,1,5\n1,2,5\n2,,5\n", nodes)
    network = data.network
    assert network.junctions == data.counters.states == ("Quay", "Market")
    assert (data.counters.symbols, network.streets) == (("1-2",), ("Quay → Market",))
    assert network.xy[1, 1] - network.xy[0, 1] == pytest.approx(111.4, abs=0.1)


def test_a_symbol_on_several_moves_becomes_their_street_name():
    network = opened("from,to,street,count\n1,2,Main,80\n2,1,Main,20\n", NODES).network
    assert (network.links, network.streets) == (("Main (1-2)", "Main (2-1)"), ("Main", "Main"))


def test_pages_are_not_placed():
    data = opened("from_page,to_page,count\n1,2,5\n", NODES)
    assert (data.network, "not used" in said(data)) == (None, True)


@pytest.mark.parametrize("others", [[], [NODES], ["link_id,from_node_id,to_node_id\na,1,2\n"]])
def test_a_period_column(others):
    data = opened(TIMED, *others)
    assert (labels(data), known(data), data.counters) == (["7", "8"], {"a": 9}, None)
    assert known(data, "entries", 1) == {"1": 5, "2": 0}


def test_the_periods_of_pages_are_added_up():
    data = opened("from,to,hour,count\na,b,7,1\na,b,8,2\n")
    assert (data.counters.count.tolist(), "2 periods were added up" in said(data)) == ([3], True)


def test_ids_that_fit_both_junctions_and_links_need_headings():
    links = "link_id,from_node_id,to_node_id\n1,1,2\n2,2,3\n"
    with pytest.raises(InputError, match="could be junctions or links"):
        opened(links, "from,to,count\n1,2,5\n")
    assert known(opened(links, "from_node,to_node,count\n1,2,5\n")) == {"1": 5}
    turning = opened(links, "from_link,to_link,count\n1,2,5\n")
    assert known(turning, "turn_volume") == {("1", "2"): 5}


def test_an_export_s_apostrophe_is_removed():
    data = opened("from,to,count\n'-a,'t Hoekje,1\n")
    assert data.counters.states == ("-a", "'t Hoekje")


@pytest.mark.parametrize(("east", "west"), [(80, 20), (50, 50)])
def test_link_counts_on_a_map_enter_and_leave_at_its_boundary(east, west):
    data = opened(f"from,to,street,count\n1,2,Main,{east}\n2,1,Main,{west}\n", NODES)
    assert veilflow.automaton_of(data).trips == pytest.approx(100)
    assert supports(data) == pytest.approx(
        {("Main (1-2)",): east / 100, ("Main (2-1)",): west / 100}
    )
