from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import veilflow
from veilflow.core.formats.link_lists import network_of_links
from veilflow.core.routes.exposure import exposure
from veilflow.core.sequences import Sequences

from oracles import privacy

LEVELS = ["link", "turn", "turn2", "entry"]
ENDS = {"a": ("0", "1"), "b": ("1", "0"), "c": ("1", "2"), "d": ("2", "0"), "e": ("2", "0")}
WEIGHTED = st.tuples(st.lists(st.sampled_from("abcde"), max_size=5), st.integers(0, 2))


@pytest.mark.parametrize("level", LEVELS)
@settings(max_examples=40)
@given(st.lists(WEIGHTED, max_size=7), st.booleans())
def test_exposure_equals_a_literal_count(level, rows, on_roads):
    rows = [*rows, (["a"], 1)]
    repeated = [trip for trip, weight in rows for _ in range(weight)]
    weighted = Sequences.from_lists([row[0] for row in rows], np.array([r[1] for r in rows], float))
    network = network_of_links(list(ENDS.values()), list(ENDS)) if on_roads else None
    expected = pytest.approx(privacy.exposure(repeated, level, ENDS if on_roads else None))
    assert asdict(exposure(weighted, level, network)) == expected
    assert asdict(exposure(Sequences.from_lists(repeated), level, network)) == expected


def test_a_step_that_one_session_repeats_is_still_its_own():
    found = exposure(Sequences.from_lists([["a", "a", "a"], ["a"], ["a"], ["a"]]), "turn", None)
    assert (found.unique_step_share, found.single_counters) == (0.25, 0)


def test_sessions_with_no_step_expose_nothing():
    found = exposure(Sequences.from_lists([[], []]), "turn2", None)
    assert (found.unique_step_share, found.traceable_share, found.counters) == (0, 0, 2)


def test_more_memory_exposes_more_baskets(real_data):
    trips = veilflow.read(real_data / "baskets/groceries.csv.gz").sequences
    shares = [exposure(trips, level, None).unique_step_share for level in LEVELS]
    print(np.round(shares, 4))
    assert shares[0] < shares[1] < shares[2]
    assert shares[1] == pytest.approx(
        privacy.exposure(trips.to_lists(), "turn")["unique_step_share"]
    )
