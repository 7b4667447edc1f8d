import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.errors import InputError, LimitError
from veilflow.core.rules import baskets as baskets_module
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release
from veilflow.core.sequences import Sequences

from oracles.rules import PAPER_SESSIONS, baskets_of, clear


def test_the_papers_sessions_as_a_table():
    assert clear(PAPER_SESSIONS).head(9) == [
        [1, 1, 0, 1, 0],
        [1, 0, 1, 1, 1],
        [0, 1, 0, 0, 1],
        [0, 1, 0, 1, 0],
        [1, 0, 1, 0, 1],
    ]


def test_weights_expand_and_repeats_count_once():
    baskets = baskets_of(["bab", "c", "", "a"], [2, 0, 1, 1])
    assert Release.clear(baskets).head(9) == [[1, 1, 0], [1, 1, 0], [0, 0, 0], [1, 0, 0]]
    assert type(Release.clear(baskets).head(1)[0][0]) is int
    assert baskets.density == 5 / 12


@pytest.mark.parametrize("weight", [0.5, -1, np.nan, np.inf])
def test_weights_must_be_whole(weight):
    with pytest.raises(InputError, match="session 2 has the weight"):
        baskets_of(["a", "b"], [1, weight])


def test_huge_weights_are_refused():
    with pytest.raises(LimitError, match="100,000,000"):
        baskets_of(["a"], [1e30])


def test_too_many_items_are_refused(monkeypatch):
    monkeypatch.setattr(baskets_module, "MAX_NAMES", 2)
    assert baskets_of(["ab"]).names == ("a", "b")
    with pytest.raises(LimitError, match="3 different items"):
        baskets_of(["abc"])


def test_counting_in_parts_when_the_columns_do_not_fit(monkeypatch):
    monkeypatch.setattr(baskets_module, "MAX_PACKED_CELLS", 10)
    counts = baskets_of(PAPER_SESSIONS).count(np.array([[0, 2], [1, 3], [1, 2], [0, 1]]))
    assert counts.tolist() == [2, 2, 0, 1]


def test_rare_items_are_never_packed():
    rows, items = 500_000, 100_000
    rare = np.arange(rows) % items
    symbols = np.column_stack([rare, rare % 2, np.full(rows, 2)]).ravel()
    sequences = Sequences(symbols, np.arange(rows + 1) * 3, tuple(map(str, range(items))))
    tracemalloc.start()
    found = mine_itemsets(Release.clear(Baskets.from_sequences(sequences)), support=0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.columns(np.arange(5))["items"] == [["2"], ["0"], ["1"], ["0", "2"], ["1", "2"]]
    assert peak < rows * items / 8 / 50


@given(st.lists(st.lists(st.sampled_from("dacb"), max_size=25), max_size=30))
def test_baskets_made_in_steps_hold_each_rows_items(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("veilflow.core.rules.baskets._STEP_CLICKS", 1)
        baskets = baskets_of(rows)
    assert baskets.names == tuple(sorted({name for row in rows for name in row}))
    for item, name in enumerate(baskets.names):
        holders = [place for place, row in enumerate(rows) if name in row]
        assert baskets.holders_of(np.array([item])).tolist() == holders
