from itertools import combinations

import numpy as np
import pytest

import veilflow
from veilflow.core.errors import LimitError
from veilflow.core.routes import containing
from veilflow.core.routes.containing import contained_sets


def holds_all(automaton, wanted):
    """Follow trips through (state, symbols seen) until next to none is left."""
    moves = list(zip(automaton.source, automaton.target, automaton.symbol, strict=True))
    standing = {(state, frozenset()): share for state, share in enumerate(automaton.start)}
    complete = 0.0
    while sum(standing.values()) > 1e-13:
        following = {}
        for (state, seen), share in standing.items():
            for (source, target, symbol), chance in zip(moves, automaton.probability, strict=True):
                if source == state:
                    after = target, seen | ({symbol} & wanted)
                    following[after] = following.get(after, 0) + share * chance
        complete += sum(share for (_, seen), share in following.items() if seen == wanted)
        standing = {place: share for place, share in following.items() if place[1] != wanted}
    return complete


def wandering(seed, **options):
    random = np.random.default_rng(seed)
    trips = [random.choice(list("abcde"), random.integers(1, 5)).tolist() for _ in range(12)]
    return veilflow.automaton_of(veilflow.read(trips), **options)


@pytest.mark.parametrize("counters", ["link", "turn"])
@pytest.mark.parametrize("seed", range(3))
def test_sets_equal_those_of_following_every_trip(seed, counters):
    automaton = wandering(seed, counters=counters)
    every = (set(own) for size in range(1, 5) for own in combinations(range(5), size))
    chances = {frozenset(own): holds_all(automaton, own) for own in every}
    for support in (0.013, 0.107, 0.311):
        found = {
            frozenset(members): chance
            for sets, own in contained_sets(automaton, support, 4)
            for members, chance in zip(sets.tolist(), own, strict=True)
        }
        assert found == pytest.approx({s: p for s, p in chances.items() if p >= support})


def test_order_does_not_matter():
    trips = veilflow.read([["a", "b"]] * 30 + [["c", "b", "d"]] * 30 + [["d", "c"]] * 40)
    automaton = veilflow.automaton_of(trips, counters="turn")
    sets, chances = contained_sets(automaton, 0.01, 2)[1]
    names = (frozenset(automaton.symbols[one] for one in pair) for pair in sets)
    both = dict(zip(names, chances, strict=True))[frozenset("cd")]
    ordered = [veilflow.pattern_support(automaton, pair) for pair in ("cd", "dc")]
    assert max(ordered) < both < sum(ordered)


def test_symbols_that_lead_to_several_states_are_left_to_sampling():
    assert contained_sets(wandering(0, counters="turn2"), 0.1, 3) is None


def test_too_many_candidates_are_refused(monkeypatch):
    monkeypatch.setattr(containing, "MOST_CANDIDATES", 3)
    with pytest.raises(LimitError, match="3 candidates"):
        contained_sets(wandering(0, counters="turn"), 0.01, 3)
