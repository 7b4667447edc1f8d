from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veilflow.core import ordering
from veilflow.core.errors import ParameterError
from veilflow.core.rules import bits, candidates, counting, lattice, merging, sifting
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release, preview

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


WAYS = {
    "columns": {"_SETUP_WORK": 1e18},
    "sparse": {"_SETUP_WORK": -1e18, "_MERGED_ROW_WORK": 1e30},
    "projected": {"_SETUP_WORK": -1e18, "_MERGED_ROW_WORK": 1e30, "_SPARSE_ONE_WORK": 1e30},
    "merged": {"_SETUP_WORK": -1e18},
    "long": {"_SETUP_WORK": 1e18},
    "lattice": {},
}


def force(patch, way):
    """Count in one way whatever it costs, in batches small enough to have many."""
    for name, value in WAYS[way].items():
        patch.setattr(counting, name, value)
    patch.setattr(counting, "_PAIRS_BATCH", 100)
    patch.setattr(counting, "_COUNTING_BATCH", 40)
    patch.setattr(candidates, "_BATCH_CANDIDATES", 10)
    patch.setattr(candidates, "_LARGEST_TABLE", 12)
    patch.setattr(bits, "_STEP_WORDS", 4)
    patch.setattr(merging, "_LEAST_GAIN", 0 if way == "merged" else 1e9)
    patch.setattr(merging, "_STEP", 7)
    patch.setattr(bits, "_LONG_WORDS", 1 if way == "long" else 1e9)
    patch.setattr(ordering, "_LONG_PART", 0 if way == "sparse" else 1e9)
    patch.setattr(lattice, "_SEARCH_WORK", 1e18 if way == "lattice" else -1e18)
    patch.setattr(lattice, "_STEP_ROWS", 5)


@pytest.mark.parametrize("way", WAYS)
@given(st.lists(st.text("abcdefg", max_size=9), min_size=1, max_size=70), st.integers(1, 12))
def test_clear_itemsets_equal_the_oracle(way, rows, twentieths):
    with pytest.MonkeyPatch.context() as patch:
        force(patch, way)
        found = mine_itemsets(clear(rows), support=twentieths / 20)
    assert listed(found, "count") == oracle.clear_itemsets(rows, Fraction(twentieths, 20))
    assert found.complete
    assert found.frequent.all()
    assert found.low.tolist() == found.high.tolist() == found.support.tolist()


@pytest.mark.parametrize("way", [*WAYS, None])
@pytest.mark.parametrize(
    ("items", "weighted"), [(19, False), (12, True), (40, True), (64, False), (200, True)]
)
def test_many_items_and_rows_equal_a_count_of_each_rows_subsets(monkeypatch, way, items, weighted):
    generator = np.random.default_rng(items)
    popularity = 1 / np.arange(2, items + 2)
    rows = [
        sorted({f"{item:03}" for item in drawn})
        for drawn in (
            (generator.choice(items, size, p=popularity / popularity.sum()) * 7 % items).tolist()
            for size in generator.integers(0, 7, 900)
        )
    ]
    weights = generator.integers(0, 70, len(rows)) if weighted else np.ones(len(rows), int)
    counts = Counter()
    for row, weight in zip(rows, weights.tolist(), strict=True):
        for length in range(1, len(row) + 1):
            counts.update(dict.fromkeys(combinations(row, length), weight))
    least = 60 if weighted else 2
    expected = [each for each in counts.items() if each[1] >= least]
    expected.sort(key=lambda each: (-each[1], len(each[0]), each[0]))
    if way:
        force(monkeypatch, way)
        monkeypatch.setattr(candidates, "_BATCH_CANDIDATES", 300)
        monkeypatch.setattr(counting, "_COUNTING_BATCH", 5_000)
        monkeypatch.setattr("veilflow.core.rules.sparse._STEP_SQUARES", 7)
    found = mine_itemsets(Release.clear(baskets_of(rows, weights)), support=least / weights.sum())
    assert list(listed(found, "count").items()) == expected
    members = [tuple(row[row >= 0]) for row in found.members] + [()]
    for own, subsets in zip(members, found.subsets.tolist(), strict=False):
        shorter = [own[:place] + own[place + 1 :] for place in range(len(own))]
        assert [members[row] for row in subsets[: len(own)]] == shorter
        assert own == tuple(sorted(own))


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
    monkeypatch.setattr(counting, limit, 3_000 if limit == "MAX_WORK" else 5)
    monkeypatch.setattr(candidates, "_BATCH_CANDIDATES", 5)
    monkeypatch.setattr(lattice, "_MOST_ITEMS", 0)
    rows = ["abcdefgh", *combinations("abcdefgh", 7)]
    found = mine_itemsets(clear(rows), support=0.1)
    assert listed(found, "count").items() <= oracle.clear_itemsets(rows, Fraction(1, 10)).items()
    assert not found.complete
    assert 8 <= len(found) < 255
    missing = next(
        length
        for length in range(1, 9)
        if not all(items in listed(found) for items in combinations("abcdefgh", length))
    )
    assert f"work limit for one search: some itemsets of {missing} or more" in found.notices[0]


@given(
    st.lists(st.text("abcdefghi", max_size=12), min_size=1, max_size=40),
    st.floats(0.01, 1),
    st.none() | st.integers(1, 5),
    st.integers(1, 600),
)
def test_few_items_give_the_same_result_at_once_as_by_lengths(rows, support, longest, limit):
    results = []
    for way in ("lattice", "columns"):
        with pytest.MonkeyPatch.context() as patch:
            force(patch, way)
            found = mine_itemsets(clear(rows), support=support, max_length=longest, limit=limit)
        results.append(vars(found))
    np.testing.assert_equal(*results)


@pytest.mark.parametrize(("limit", "told"), [(50, "limit of 50 itemsets"), (75, "work limit")])
def test_a_noisy_level_that_outgrows_its_room_is_cut_and_says_so(monkeypatch, limit, told):
    # Of 435 pairs, 28 are real. Noise lifts some others high enough to be held, but not to stay.
    rows = [[f"a{item}" for item in range(8)]] * 300
    rows += [[f"b{item}"] for item in range(22)] * 310
    release = preview(baskets_of(rows), Mechanism.for_epsilon(2))
    whole = mine_itemsets(release, support=1e-6, max_length=2, limit=75)
    monkeypatch.setattr(sifting, "_SPARE_ROOM", -15)
    found = mine_itemsets(release, support=1e-6, max_length=2, limit=limit)
    assert (whole.complete, found.complete) == (True, False)
    assert told in found.notices[-1]
    assert listed(found).items() <= listed(whole).items()


@pytest.mark.parametrize("work", [1e9, 1_500])
def test_a_release_mined_before_gives_the_same_result(monkeypatch, work):
    monkeypatch.setattr(counting, "REMEMBERED_WORDS", 1)
    monkeypatch.setattr(counting, "MAX_WORK", work)
    baskets, mechanism = baskets_of(correlated_rows(3_000, seed=4)), Mechanism.for_epsilon(3)
    release = preview(baskets, mechanism)
    for support in (0.4, 0.05, 0.2, 0.01):
        again = mine_itemsets(release, support=support).to_dict()
        with monkeypatch.context() as patch:
            patch.setattr(counting, "REMEMBERED_WORDS", 1e9)
            assert again == mine_itemsets(release, support=support).to_dict()
    assert release.cells.counted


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


@pytest.mark.parametrize("rows", [2**15 - 1, 2**15, 2**16 + 1])
@pytest.mark.parametrize("way", WAYS)
def test_counts_outgrow_no_small_integer(monkeypatch, way, rows):
    force(monkeypatch, way)
    found = mine_itemsets(Release.clear(baskets_of(["abc", "ab"], [rows - 1, 1])), support=0.5)
    assert found.shown.tolist() == [rows] * 3 + [rows - 1] * 4
