from itertools import product

import numpy as np
import pytest

from veilflow.core.routes.balance import imbalance
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.counting import count_trips
from veilflow.core.routes.models import build_automaton
from veilflow.core.routes.network import Network
from veilflow.core.routes.sampling import sample_trips
from veilflow.core.routes.support import pattern_support
from veilflow.core.sequences import Sequences

from oracles.automata import SEVERAL_TARGETS
from oracles.routes import counted_support

# Two flows share the streets m and n, and keep apart before and after.
CROSSING = [list("amnx")] * 3 + [list("bmny")] + [list("amz")] * 2 + [list("cmw")] * 2
NETWORK = Network(
    junctions=tuple("ABCJKLXYZW"),
    links=tuple("abcmnxyzw"),
    tail=np.array([0, 1, 2, 3, 4, 5, 5, 4, 4]),
    head=np.array([3, 3, 3, 4, 5, 6, 7, 8, 9]),
)


@pytest.mark.parametrize(
    ("level", "a_then_x", "c_then_w"),
    [
        ("link", 5 / 8 * 3 / 8, 1 / 16),
        ("turn", 5 / 8 * 3 / 8, 1 / 16),
        ("turn2", 3 / 8 * 3 / 4, 1 / 4),
        ("entry", 3 / 8, 1 / 4),
    ],
)
def test_more_memory_keeps_more_of_each_route(level, a_then_x, c_then_w):
    counters = count_trips(Sequences.from_lists(CROSSING), level, NETWORK)
    automaton = build_automaton(counters, "paper")
    assert not imbalance(counters).any()
    assert pattern_support(automaton, ["a", "x"]) == pytest.approx(a_then_x)
    assert pattern_support(automaton, ["c", "w"]) == pytest.approx(c_then_w)


@pytest.mark.parametrize("level", ["link", "turn", "turn2", "entry"])
def test_weights_count_like_repeats_and_empty_trips_count_too(level):
    weighted = Sequences.from_lists([["a", "b"], [], ["b"]], np.array([3.0, 4.0, 1.0]))
    repeated = Sequences.from_lists([["a", "b"]] * 3 + [[]] * 4 + [["b"]])
    assert (
        count_trips(weighted, level).count.tolist() == count_trips(repeated, level).count.tolist()
    )
    automaton = build_automaton(count_trips(weighted, level))
    assert automaton.trips == 8
    assert automaton.expected == pytest.approx([3 / 8, 4 / 8])


def test_sampled_trips_hold_patterns_as_often_as_computed():
    automaton = build_automaton(Counters.from_rows(SEVERAL_TARGETS))
    trips = sample_trips(automaton, 20_000, seed=1).to_lists()
    for pattern in [*product("abc", repeat=2), ("a", "b", "c")]:
        computed = pattern_support(automaton, pattern)
        assert counted_support(trips, pattern) == pytest.approx(computed, abs=0.012)
