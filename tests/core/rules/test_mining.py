from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veilflow.core.errors import ParameterError
from veilflow.core.rules import bits, candidates
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import preview

from oracles import rules as oracle
from oracles.rules import PAPER_SESSIONS, baskets_of, clear, correlated_rows, real_rows


def listed(itemsets, column="support"):
    return {tuple(row["items"]): row[column] for row in itemsets.records()}


def test_the_papers_sessions():
    found = listed(mine_itemsets(clear(PAPER_SESSIONS), support=0.4))
    assert [("".join(items), share) for items, share in found.items()] == [
        *((items, 0.6) for items in "1245"),
        *((items, 0.4) for items in ["3", "13", "14", "15", "24", "35", "135"]),
    ]


@pytest.mark.parametrize(
    ("name", "support", "expected"), [("groceries.csv", 0.01, 333), ("mushroom.dat", 0.4, 565)]
)
def test_real_files(real_data, name, support, expected):
    assert len(mine_itemsets(clear(real_rows(real_data, name)), support=support)) == expected


@pytest.mark.parametrize("sparse", [False, True])
@given(st.lists(st.text("abcdefg", max_size=9), min_size=1, max_size=70), st.integers(1, 12))
def test_clear_itemsets_equal_the_oracle(sparse, rows, twentieths):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "_SPARSE_SETUP_WORK", -1e9 if sparse else 1e9)
        patch.setattr(candidates, "_BATCH_WORK", 500)
        patch.setattr(bits, "_STEP_WORDS", 4)
        found = mine_itemsets(clear(rows), support=twentieths / 20)
    assert listed(found, "count") == oracle.clear_itemsets(rows, Fraction(twentieths, 20))
    assert found.complete
    assert found.frequent.all()
    assert found.low.tolist() == found.high.tolist() == found.support.tolist()


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(5, 400), st.floats(0.3, 0.9), st.floats(0.01, 0.4))
def test_noisy_itemsets_equal_the_oracle(seed, rows, keep, support):
    mechanism = Mechanism.srrcr((keep, 0, 0, 1 - keep), (0, 0.5, 0.3, 0.2))
    release = preview(baskets_of(correlated_rows(rows, seed)), mechanism, seed=seed)
    found, expected = (
        mine_itemsets(release, support=support),
        oracle.noisy_itemsets(release, support),
    )
    assert listed(found).keys() == expected.keys()
    for row, record in enumerate(found.records()):
        items = tuple(record["items"])
        estimate = found.count[row] / rows, found.variance[row] / rows**2
        assert estimate == pytest.approx(expected[items], rel=1e-9)
        subsets = [share for part, (share, _) in expected.items() if set(part) <= set(items)]
        assert record["support"] == pytest.approx(min(1, *subsets))
        assert 0 <= record["low"] <= record["support"] <= record["high"] <= 1
        assert record["raw_support"] == release.head(rows, items).count([1] * len(items)) / rows
        assert record["status"] == "undecided" or expected[items][0] >= support


@pytest.mark.parametrize(
    ("held", "rows", "support"), [(7, 100, 0.07), (7, 100, "7%"), (5, 6, 5 / 6)]
)
def test_a_support_met_exactly_is_kept(held, rows, support):
    found = mine_itemsets(clear(["ab"] * held + [""] * (rows - held)), support=support)
    assert listed(found, "count")["a", "b"] == held


@pytest.mark.parametrize("support", [0, 10, "", None])
def test_a_support_out_of_range_is_refused(support):
    with pytest.raises(ParameterError, match="above 0 and at most 1"):
        mine_itemsets(clear(["a"]), support=support)


@pytest.mark.parametrize(("rows", "best"), [(["a", "b"], "50%"), (["a", "a", "b"], "66.6%")])
def test_an_empty_result_names_a_support_that_helps(rows, best):
    found = mine_itemsets(clear(rows), support=0.9)
    assert (found.records(), found.complete) == ([], True)
    assert f"the best support is {best}" in found.notices[0]
    assert len(mine_itemsets(clear(rows), support=best))


def test_nothing_to_mine():
    assert "no items" in mine_itemsets(clear([])).notices[0]
    assert "no items" in mine_itemsets(preview(baskets_of([""]), Mechanism.srrcr())).notices[0]
    blind = mine_itemsets(preview(baskets_of(["a"]), Mechanism.mask(0.5)))
    assert blind.records() == []
    assert "nothing can be estimated" in blind.notices[0]


def test_names_stay_text():
    found = mine_itemsets(clear([["NA"], ["null"], ["007"], ["7"]]), support=0.25)
    assert list(listed(found)) == [("007",), ("7",), ("NA",), ("null",)]


def test_row_order_and_maximum_length_change_nothing_else():
    rows = correlated_rows(200, seed=2)
    whole = mine_itemsets(clear(rows)).records()
    short = mine_itemsets(clear(rows[::-1]), max_length=2)
    assert short.complete
    assert short.records() == [row for row in whole if len(row["items"]) <= 2]


@pytest.mark.parametrize(("limit", "complete"), [(3, False), (5, False), (10, False), (11, True)])
def test_the_count_limit(limit, complete):
    found = mine_itemsets(clear(PAPER_SESSIONS), support=0.4, limit=limit)
    assert (len(found), found.complete) == (limit, complete)
    assert complete or f"limit of {limit} itemsets" in found.notices[0]


@pytest.mark.parametrize("limit", ["MAX_WORK", "MAX_PACKED_CELLS"])
def test_the_work_limit_leaves_a_sound_part(monkeypatch, limit):
    monkeypatch.setattr(candidates, limit, 10_000 if limit == "MAX_WORK" else 5)
    monkeypatch.setattr(candidates, "_BATCH_WORK", 1000)
    found = mine_itemsets(clear(["abcdefgh"]), support=1)
    assert not found.complete
    assert 8 <= len(found) < 255
    missing = next(
        length
        for length in range(1, 9)
        if not all(items in listed(found) for items in combinations("abcdefgh", length))
    )
    assert f"work limit for one search: some itemsets of {missing} or more" in found.notices[0]


def test_noise_alone_breeds_no_itemsets():
    baskets = baskets_of([[str(row % 500)] for row in range(2000)])
    found = mine_itemsets(preview(baskets, Mechanism.for_epsilon(0.5)), support=0.005)
    assert len(found) <= 1
    assert "could be noise alone" in found.notices[0]
    assert "as low as 0.5% cannot be measured for itemsets of any length" in found.notices[1]


def test_the_lengths_that_cannot_be_measured_are_named():
    mechanism = Mechanism.for_epsilon(1)
    baskets = baskets_of(correlated_rows(20_000, seed=3))
    needed = [mechanism.rows_needed(margin=0.02, length=k, frequency=0.46) for k in (2, 3)]
    assert needed[0] < 20_000 < needed[1]
    (notice,) = mine_itemsets(preview(baskets, mechanism), support=0.02).notices
    assert "cannot be measured for itemsets of 3 or more items: with 20,000 rows" in notice


def test_an_itemset_at_the_threshold_is_undecided():
    baskets = baskets_of(["ab", "a", ""], [3000, 3000, 4000])
    labels = [
        listed(mine_itemsets(preview(baskets, Mechanism.srrcr(), seed=seed), support=0.3), "status")
        for seed in range(200)
    ]
    assert all(label["a",] == "frequent" for label in labels)
    borderline = np.array([label.get(("b",), "absent") for label in labels])
    assert (borderline == "frequent").mean() < 0.04
    assert (borderline == "undecided").mean() > 0.4
