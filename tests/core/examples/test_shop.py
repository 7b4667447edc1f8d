import numpy as np
import pytest

from veilflow.core.evaluation.itemsets import score_itemsets
from veilflow.core.examples.shop import PLANTED_RULES, shop
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.mining import mine_itemsets
from veilflow.core.rules.release import preview
from veilflow.core.rules.rules import mine_rules


def test_the_shop_is_repeatable_and_says_it_is_simulated():
    data = shop()
    assert data.simulated
    assert "simulated" in data.about
    assert len(data.sequences) == 200_000
    assert data.sequences.lengths.min() == 1
    assert np.array_equal(data.sequences.symbols, shop().sequences.symbols)
    for session in data.sequences.to_lists(2000):
        assert "/thanks" not in session or session[-3:] == ["/cart", "/checkout", "/thanks"]


@pytest.mark.parametrize("seed", range(3))
def test_private_mining_finds_the_planted_rules_first(seed):
    baskets = Baskets.from_sequences(shop().sequences)
    itemsets = mine_itemsets(preview(baskets, Mechanism.srrcr(), seed=seed))
    rules = mine_rules(itemsets)
    assert 30 <= len(rules) <= 200
    assert score_itemsets(itemsets, baskets).f1 > 0.95
    top = {(*rule["if"], *rule["then"]): rule["confidence"] for rule in rules.records()[:8]}
    for source, target, share in PLANTED_RULES:
        assert top[source, target] == pytest.approx(share, abs=0.04)
