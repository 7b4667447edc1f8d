import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prefixspan import PrefixSpan

import veilflow
from veilflow.core.errors import LimitError
from veilflow.core.evaluation import true_routes
from veilflow.core.evaluation.true_routes import count_patterns
from veilflow.core.sequences import Sequences

TRIPS = st.lists(st.tuples(st.text("abcd", max_size=7), st.integers(1, 3)), min_size=1, max_size=9)


@given(TRIPS, st.integers(1, 5), st.sampled_from([None, 1, 2, 3]), st.sampled_from([3, 1000]))
def test_weighted_trips_agree_with_prefixspan(trips, least, longest, batch):
    repeated = [list(trip) for trip, times in trips for _ in range(times)]
    least = min(least, len(repeated))
    peer = PrefixSpan(repeated)
    peer.maxlen = longest or 1000
    expected = {tuple(found): count / len(repeated) for count, found in peer.frequent(least)}
    rows, weights = zip(*trips, strict=True)
    sequences = Sequences.from_lists(rows, np.array(weights, dtype=float))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(true_routes, "_CELLS_AT_ONCE", batch)
        counted = count_patterns(sequences, support=least / len(repeated), max_length=longest)
    assert counted.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("file", "support", "by_length", "top"),
    [
        ("BMS1.txt.gz", 0.005, [150, 45, 6], 3658),
        ("BMS2.txt.gz", 0.005, [170, 120, 88], 3766),
        ("msnbc323.txt", 0.5, [13, 166, 1468], 317),
    ],
)
def test_click_files_give_the_counts_of_prefixspan(real_data, file, support, by_length, top):
    sessions = veilflow.read(real_data / "clicks/spmf" / file).sequences
    counted = count_patterns(sessions, support=support, max_length=3)
    assert np.bincount(counted.patterns.lengths)[1:].tolist() == by_length
    assert counted.support.max() * sessions.total == pytest.approx(top)


def test_no_trips_hold_no_patterns():
    assert count_patterns(Sequences.from_lists([]), support=0.5).to_dict() == {}


def test_too_many_patterns_are_refused(monkeypatch):
    monkeypatch.setattr(true_routes, "MOST_PATTERNS", 100)
    with pytest.raises(LimitError, match="Raise the minimum support"):
        count_patterns(Sequences.from_lists(["abcdefgh"]), support=1)
