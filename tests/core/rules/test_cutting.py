from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import veilflow
from veilflow.core.entropy import keyed_words
from veilflow.core.errors import ParameterError
from veilflow.core.rules.cutting import chance_kept, cut_baskets, usual_longest
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.plan import plan_release
from veilflow.core.rules.release import Release, draw_planned

from oracles.rules import baskets_of, draw_release, enumerated_epsilon, output_chances

WITH_NULLS = Mechanism.srrcr((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3))
BEST = Mechanism.for_budget(3, frequency=0.05)


def rows_of(table):
    release = table if isinstance(table, Release) else Release.clear(table)
    return [
        "".join(name for name, cell in zip(release.names, row, strict=True) if cell)
        for row in release.head(release.rows)
    ]


@given(st.lists(st.sets(st.sampled_from("abcdef"), min_size=1), min_size=1), st.integers(1, 7))
def test_a_row_keeps_as_many_of_its_own_items_as_it_may(rows, longest):
    cut = rows_of(cut_baskets(baskets_of([sorted(row) for row in rows]), longest, seed=1))
    assert [len(kept) for kept in cut] == [min(len(row), longest) for row in rows]
    assert all(set(kept) <= row for kept, row in zip(cut, rows, strict=True))


def test_every_choice_is_equally_likely():
    kept = Counter(rows_of(cut_baskets(baskets_of([list("abcde")] * 10_000), 3, seed=0)))
    assert set(kept) == set(map("".join, combinations("abcde", 3)))
    assert chisquare(list(kept.values())).pvalue > 0.01
    with_pair = sum(count for row, count in kept.items() if row.startswith("ab")) / 10_000
    assert chance_kept(np.array([5.0, 3, 2]), 3, size=2) == pytest.approx(
        [with_pair, 1, 1], abs=0.02
    )


def test_only_a_seed_repeats_a_cut():
    baskets = baskets_of([list("abcde")] * 100)
    first, again, other = (rows_of(cut_baskets(baskets, 2, seed=seed)) for seed in (7, 7, 8))
    assert first == again != other
    faint = Mechanism.for_epsilon(20)
    one, another = (sorted(draw_release(baskets, faint, max_items=2).head(100)) for _ in "12")
    assert one != another


def test_the_usual_cut_is_the_shortest_that_keeps_nine_in_ten():
    assert usual_longest(baskets_of([["a"]] * 8 + [list("ab")])) == 1
    assert usual_longest(baskets_of([["a"]] * 7 + [list("abc")])) == 2
    assert usual_longest(baskets_of([list("abcdefghij")])) == 9


@pytest.mark.parametrize("mechanism", [BEST, WITH_NULLS, Mechanism.for_epsilon(1)])
@pytest.mark.parametrize(("items", "longest"), [(2, 1), (4, 1), (4, 2), (5, 2), (3, None)])
def test_a_sessions_epsilon_is_that_of_all_rows_and_outputs(mechanism, items, longest):
    stated = mechanism.row_epsilon(items, longest=longest)
    assert enumerated_epsilon(mechanism, items, longest) == pytest.approx(stated)


@pytest.mark.parametrize(("items", "longest"), [(3, 2), (4, 3), (3, 5)])
def test_it_is_an_upper_bound_for_a_cut_beyond_half_the_items(items, longest):
    assert (
        enumerated_epsilon(BEST, items, longest) <= BEST.row_epsilon(items, longest=longest) + 1e-9
    )


def test_a_cut_release_has_the_distribution_that_was_enumerated():
    baskets = baskets_of([list("abc")] * 20_000)
    plan = plan_release(baskets, BEST, items=list("abcd"), max_items=2)
    shown = np.array(draw_planned(plan, keyed_words(b"")).head(20_000)) @ [8, 4, 2, 1]
    expected = 20_000 * output_chances((1, 1, 1, 0), BEST, 2)
    assert chisquare(np.bincount(shown, minlength=16), expected).pvalue > 0.01


def test_items_that_are_left_out_take_no_place_in_a_cut():
    data = veilflow.read([["a", "b", "c", f"rare{row}"] for row in range(50)])
    release = veilflow.randomize(data, epsilon=20, max_items=2)
    assert {len(row) for row in rows_of(release)} == {2}
    assert release.row_epsilon == pytest.approx(60, abs=0.5)
    assert "shortens 100% of them and drops 33.3% of the 1s" in release.notices[-1]


def test_a_cut_release_states_the_sessions_epsilon_and_opens_again(tmp_path):
    data = veilflow.read([list("abcdefgh"), list("ab")] * 500)
    release = veilflow.randomize(data, epsilon=1, max_items=2)
    assert "biased downwards" in release.notices[-1]
    assert release.notices[-1].endswith("A whole session has ε = 4.")
    assert "none is cut" in veilflow.randomize(data, epsilon=1, max_items=8).notices[-1]
    veilflow.save_release(release, tmp_path / "release.csv")
    assert rows_of(veilflow.read(tmp_path / "release.csv").release) == rows_of(release)


def test_a_keyed_draw_cuts_the_same_whatever_the_order_of_the_rows():
    rows = [list(row) for row in combinations("abcdefg", 4)]
    drawn = []
    for ordered in (rows, rows[::-1]):
        baskets = baskets_of(ordered)
        ranks = np.argsort(np.argsort(baskets.row_hashes))
        plan = plan_release(baskets, BEST, max_items=2)
        drawn.append(rows_of(draw_planned(plan, keyed_words(b"key"), ranks=ranks)))
    assert drawn[0] == drawn[1]


@pytest.mark.parametrize("longest", [0, -1, 1.5, "many"])
def test_unfit_lengths_are_refused(longest):
    with pytest.raises(ParameterError, match="max_items must be a whole number"):
        veilflow.randomize(veilflow.read([["a"]] * 9), epsilon=1, max_items=longest)
