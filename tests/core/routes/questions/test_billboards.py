from itertools import combinations

import pytest

import veilflow
from veilflow.core.routes.questions import pairs
from veilflow.core.routes.questions.pairs import billboard_pairs, corridors
from veilflow.core.routes.questions.reach import billboards

from oracles.automata import CHAIN, grid_rows, rows
from oracles.questions import KINDS, automaton, dense_reach, rows_of
from oracles.routes import DenseAutomaton


def cases(kind):
    if kind == "grid":
        return [grid_rows(3, seed) for seed in range(3)]
    return [rows_of(seed, kind) for seed in range(25)]


@pytest.mark.parametrize("kind", [*KINDS, "grid"])
def test_each_billboard_is_the_best_addition_and_its_reach_is_exact(kind):
    for counted in cases(kind):
        dense, chosen = DenseAutomaton(counted), []
        for row in billboards(automaton(counted), count=4).records():
            best = max(dense_reach(dense, {*chosen, symbol}) for symbol in dense.symbols)
            chosen.append(row["symbol"])
            assert [row["reached_share"], dense_reach(dense, chosen)] == pytest.approx([best] * 2)
            assert row["share"] == pytest.approx(dense.support(chosen[-1:]))
        if len(chosen) < 4:
            assert dense_reach(dense, chosen) == pytest.approx(dense_reach(dense, dense.symbols))


@pytest.mark.parametrize("kind", [*KINDS, "grid"])
def test_the_pairs_are_the_best_of_all_pairs(kind, monkeypatch):
    monkeypatch.setattr(pairs, "_FIRST_CANDIDATES", 2)
    for counted in cases(kind):
        fast, dense = automaton(counted), DenseAutomaton(counted)
        corridor, both, best = dict(zip(fast.symbols, corridors(fast), strict=True)), {}, {}
        for pair in combinations(dense.symbols, 2):
            share = sum(dense.support([symbol]) for symbol in pair) - dense_reach(dense, pair)
            both[frozenset(pair)], key = share, frozenset(map(corridor.get, pair))
            if len(key) == 2 and share > 1e-9:
                best[key] = max(best.get(key, 0), share)
        found = billboard_pairs(fast, count=4).records()
        shares = [row["share"] for row in found]
        assert shares == pytest.approx(sorted(best.values(), reverse=True)[:4])
        assert shares == pytest.approx([both[frozenset(row["pair"])] for row in found])


def test_a_corridor_ends_where_traffic_joins_or_forks():
    moves = "0a1:9 1b2:9 2c3:6 2d4:3 3e5:6 6f5:2 5g7:8"
    fast = automaton(rows(moves, {"0": 9, "6": 2}, {"4": 3, "7": 8}))
    runs = {}
    for symbol, corridor in zip(fast.symbols, corridors(fast), strict=True):
        runs[corridor] = runs.get(corridor, "") + symbol
    assert sorted(runs.values()) == ["ab", "ce", "d", "f", "g"]


def test_billboards_stop_once_everyone_is_reached():
    found = billboards(automaton(CHAIN), count=3)
    assert (found.reach.tolist(), len(found.notices)) == (pytest.approx([100]), 1)
    assert billboard_pairs(automaton(CHAIN)).records() == []


def test_pairs_on_a_map_are_on_different_streets_and_do_not_touch():
    town = veilflow.example("helsinki")
    network, seen = town.network, set()
    for row in veilflow.billboard_pairs(town, count=20).records():
        links = [network.link_index[link] for link in row["pair"]]
        assert len({*network.tail[links], *network.head[links]}) == 4
        seen.add(frozenset(network.streets[link] or link for link in links))
    assert [len(streets) for streets in seen] == [2] * 20


def test_pairs_cut_by_the_limit_say_so(monkeypatch):
    monkeypatch.setattr(pairs, "_FIRST_CANDIDATES", 2)
    monkeypatch.setattr(pairs, "MOST_CANDIDATES", 3)
    found = billboard_pairs(automaton(grid_rows(3, 0)), count=10)
    assert not found.complete
    assert "Only the 3 busiest" in found.notices[-1]
