from itertools import combinations

import numpy as np
import pytest

import veilflow
from veilflow.core.analysis.rules import itemset_support
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.rules.likelihood import em_supports, unbiased_supports, with_em
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import Release, preview
from veilflow.core.sequences import Sequences

from experiments.srrcr_adviser import gain_of_em
from experiments.srrcr_data import TABLE_9, paper_shaped
from oracles.rules import baskets_of, correlated_rows, em_support, estimate

NOISE = Mechanism.srrcr((0.5, 0.2, 0.1, 0.2), (0.3, 0.2, 0.2, 0.3))


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_it_is_where_textbook_em_ends(length):
    release = preview(baskets_of(correlated_rows(25, 3)), NOISE, seed=2)
    members = np.array(list(combinations(range(4), length)))
    names = [[release.names[item] for item in each] for each in members]
    expected = [em_support(release, items, 20_000) for items in names]
    assert em_supports(release, members) == pytest.approx(expected, abs=1e-4)
    unbiased = [estimate(release, items)[0] for items in names]
    assert unbiased_supports(release, members) == pytest.approx(unbiased)
    assert length < 3 or unbiased != pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("epsilon", [0.01, 0.3, 3, 20])
def test_any_noise_gives_shares(epsilon):
    baskets = baskets_of([list("abcdefg"), ["a"], ["a", "h"]] * 7)
    release = preview(baskets, Mechanism.for_epsilon(epsilon))
    for length in (1, 2, 5, 7):
        members = np.array(list(combinations(range(8), length)))[:8]
        supports = em_supports(release, members)
        assert ((supports >= 0) & (supports <= 1)).all()
        if epsilon == 20:
            assert supports == pytest.approx(baskets.count(members) / 21, abs=1e-6)


def test_noise_that_only_drops_or_only_adds_ones_gives_shares():
    baskets = baskets_of([list("ab"), ["a"], ["c"]] * 5)
    for p in ((0.5, 0.5, 0, 0), (0.5, 0, 0.5, 0)):
        release = preview(baskets, Mechanism.srrcr(p))
        expected = em_support(release, list("abc"), 20_000)
        assert em_supports(release, np.array([[0, 1, 2]])) == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize("row", [1, 2, 3])
def test_it_at_least_halves_the_error_on_triples_under_heavy_noise(row):
    assert min(gain_of_em(paper_shaped(), TABLE_9[f"Table 9, row {row}"], 6)[3]) > 2


def test_it_gains_nothing_under_light_noise():
    gains = gain_of_em(paper_shaped(), Mechanism.mask(0.9), 4)
    assert [plain for plain, _ in gains.values()] == pytest.approx([1, 1, 1], abs=0.05)


def test_listed_itemsets_take_its_supports_and_keep_their_subsets():
    baskets = baskets_of([list("abcd"), list("ab"), ["e"], ["e"], ["f"]] * 60)
    dropped = 0
    for seed in range(10):
        release = preview(baskets, NOISE, seed=seed)
        least = mine_itemsets(release, support=0.1).support.min()
        plain = mine_itemsets(release, support=least)
        em = with_em(plain, release)
        likeliest = {
            tuple(items): em_supports(release, members[None, : len(items)])[0]
            for items, members in zip(
                plain.items(np.arange(len(plain))), plain.members, strict=True
            )
        }
        clipped = {
            whole: min(share for part, share in likeliest.items() if set(part) <= set(whole))
            for whole in likeliest
        }
        listed = list(map(tuple, em.items(np.arange(len(em)))))
        expected = {items: share for items, share in clipped.items() if share >= least}
        assert dict(zip(listed, em.support, strict=True)) == pytest.approx(expected)
        assert (np.diff(em.support) <= 0).all()
        assert ((em.low <= em.support) & (em.support <= em.high)).all()
        for items, subsets in zip(listed, em.subsets, strict=True):
            if len(items) > 1:
                shorter = [listed[row] for row in subsets[: len(items)]]
                assert shorter == list(combinations(items, len(items) - 1))[::-1]
        dropped += len(plain) - len(em)
    assert dropped


def test_the_library_labels_it_biased_and_filters_after_it():
    data = veilflow.read(correlated_rows(2_000, 0))
    found = veilflow.mine_itemsets(veilflow.randomize(data, epsilon=2), estimate="em", min_length=4)
    assert (len(found), found.settings["estimate"]) == (1, "em")
    assert "biased" in found.notices[-1]
    assert not veilflow.mine_itemsets(data, estimate="em").notices
    nothing = veilflow.mine_itemsets(veilflow.randomize(data, epsilon=2), estimate="em", support=1)
    assert nothing.to_dict()["itemsets"] == []
    with pytest.raises(ParameterError, match="one of unbiased, em"):
        veilflow.mine_itemsets(data, estimate="best")


def test_any_itemset_can_be_asked_for():
    data = veilflow.read(correlated_rows(25, 3))
    release = preview(baskets_of(correlated_rows(25, 3)), NOISE, seed=2)
    assert itemset_support(release, "d, a,c") == pytest.approx(estimate(release, list("acd"))[0])
    likeliest = itemset_support(release, list("acd"), estimate="em")
    assert likeliest == pytest.approx(em_support(release, list("acd"), 20_000), abs=1e-4)
    true = np.mean([{"a", "b"} <= set(row) for row in correlated_rows(25, 3)])
    assert itemset_support(data, "a,b", estimate="em") == pytest.approx(true)
    for items in ([], ["a", "z"]):
        with pytest.raises(ParameterError):
            itemset_support(release, items)


def test_too_much_work_is_refused():
    release = Release.clear(baskets_of([list("abcdefgh")]))
    with pytest.raises(LimitError, match="up to 7 items"):
        em_supports(release, np.arange(8)[None])
    with pytest.raises(LimitError, match="work limit"):
        em_supports(release, np.tile(np.arange(7), (5_000, 1)))


def test_clear_data_has_an_exact_support_at_any_length():
    items = list("abcdefghijkl")
    assert itemset_support(veilflow.read([items, items[1:], items[:-1], items]), items) == 0.5


def test_sessions_that_all_weigh_nothing_have_no_support():
    data = Dataset(name="none", sequences=Sequences.from_lists([["a"]], np.zeros(1)))
    with pytest.raises(InputError, match="no sessions"):
        itemset_support(data, ["a"])
