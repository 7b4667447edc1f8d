import json

import numpy as np
import pytest

from veilflow.core.evaluation.observer import observe
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import Release, preview

from experiments.srrcr_data import paper_shaped
from oracles.rules import baskets_of

PAPER = Mechanism.srrcr((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3))


def test_beliefs_are_the_shares_of_true_ones_behind_what_is_shown():
    baskets = paper_shaped(20_000)
    true = np.array(Release.clear(baskets).head(baskets.rows), dtype=float)
    shown = np.nan_to_num(np.array(preview(baskets, PAPER).head(baskets.rows), dtype=float), nan=2)
    seen = observe(baskets, PAPER)
    assert seen.commonest_item == "P001"
    for beliefs, columns in ((seen, slice(None)), (seen.commonest, 0)):
        behind = [true[:, columns][shown[:, columns] == value].mean() for value in (1, 0, 2)]
        stated = beliefs.after_one, beliefs.after_zero, beliefs.after_null
        assert stated == pytest.approx(behind, abs=0.02)
        assert beliefs.prior == pytest.approx(true[:, columns].mean())


def test_what_is_never_shown_has_no_belief():
    baskets = baskets_of([["a"], ["b"]])
    assert observe(baskets, Mechanism.mask(0.9)).after_null is None
    blank = observe(baskets, Mechanism.srrcr((0, 1, 0, 0)))
    assert (blank.after_one, blank.after_zero) == (None, 0.5)
    assert json.loads(json.dumps(blank.to_dict()))["commonest"]["after_one"] is None


def test_matching_recovers_as_many_columns_as_on_real_draws():
    baskets = paper_shaped(2_000)
    ranked = np.argsort(baskets.counts)
    drawn = [np.argsort(preview(baskets, PAPER, seed=s).cells.counts) == ranked for s in range(300)]
    simulated = [observe(baskets, PAPER, seed=seed).recovered for seed in range(300)]
    assert np.mean(simulated) == pytest.approx(np.sum(drawn) / 300, abs=0.4)


def test_equally_common_items_are_matched_only_by_luck():
    alike, apart = baskets_of([list("abcdefghij")]), baskets_of([list("abc"), list("ab"), ["a"]])
    luck = [observe(alike, Mechanism.clear(), seed=seed).recovered for seed in range(300)]
    assert np.mean(luck) == pytest.approx(1, abs=0.2)
    assert observe(apart, Mechanism.clear()).recovered == 3
