import veilflow
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.evaluation.itemsets import score_itemsets
from veilflow.core.evaluation.trial import try_mechanism
from veilflow.core.rules.mechanism import Mechanism


def test_a_score_does_not_depend_on_the_supports_tried_before():
    shop = veilflow.example("shop")
    for support in (0.05, 0.04, 0.02, 0.011, 0.2, 0.002, 0.001, 0.03):
        trial = try_mechanism(shop, Mechanism.srrcr(), support=support, limit=800)
        fresh = score_itemsets(trial.rules.itemsets, baskets_of(shop))
        assert trial.score.truth.records() == fresh.truth.records()
        assert (trial.score.f1, trial.score.complete) == (fresh.f1, fresh.complete)
