from dataclasses import replace

import numpy as np
import pytest

import veilflow
from veilflow.core.errors import ParameterError
from veilflow.core.routes.network import Network
from veilflow.core.routes.places import find_place

from oracles.automata import CHAIN
from oracles.questions import automaton

NETWORK = Network(
    junctions=("0", "1", "c", "3"),
    links=("a", "b", "c", "unused"),
    tail=np.array([0, 1, 2, 3]),
    head=np.array([1, 2, 3, 0]),
    streets=("Große Allée", "Große Allée", "", "Quiet Lane"),
)


@pytest.mark.parametrize(
    ("named", "side", "symbols"),
    [
        ("a", "both", "a"),
        (" GROSSE  allee", "both", "ab"),
        ("1", "leaving", "b"),
        ("1", "arriving", "a"),
        (1, "both", "ab"),
        ("c", "arriving", "c"),
        ("junction:c", "arriving", "b"),
        (["a", "c"], "both", "ac"),
        ("quiet lane", "both", ""),
    ],
)
def test_what_a_name_means(named, side, symbols):
    chain = automaton(CHAIN)
    found = find_place(chain, NETWORK, named, side)
    assert "".join(chain.symbols[symbol] for symbol in found.symbols) == symbols
    assert bool(found.notices) == (named == "c")


def test_a_street_without_counts_has_no_trips():
    data = replace(veilflow.read([["a", "b", "c"]] * 9), network=NETWORK)
    assert veilflow.select_link(data, ["a", "Quiet Lane"]).reached.tolist() == [9, 0]
    assert veilflow.find_streets(data, "quiet").vehicles.tolist() == [0]


def test_search_ignores_case_and_accents_and_ranks_by_traffic():
    town = veilflow.example("helsinki")
    found = veilflow.find_streets(town, "LONNROTIN").records()
    assert len(found) == town.network.streets.count("Lönnrotinkatu")
    trips = town.sequences
    passes = np.bincount(trips.symbols, np.repeat(trips.weights, trips.lengths), len(trips.names))
    counted = dict(zip(town.sequences.names, passes.tolist(), strict=True))
    expected = sorted((counted.get(row["symbol"], 0) for row in found), reverse=True)
    assert [row["vehicles"] for row in found] == pytest.approx(expected, abs=0.5)
    assert found[0]["label"].startswith("Lönnrotinkatu (westbound), from ")
    assert veilflow.find_streets(town, found[-1]["symbol"]).ids[0] == found[-1]["symbol"]


def test_an_unknown_name_gets_near_matches():
    town = veilflow.example("helsinki")
    with pytest.raises(ParameterError, match="Close to it: Mannerheimintie"):
        veilflow.find_streets(town, "Manerheimintie")
    with pytest.raises(ParameterError, match="Close to it: Mannerheimintie"):
        veilflow.mine_routes(town, through="mannerh")
    with pytest.raises(ParameterError, match="a pattern needs one"):
        veilflow.explain(town, ["Mannerheimintie"])
