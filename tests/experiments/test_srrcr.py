"""What docs/papers.md says of the second paper, on fewer draws."""

import pytest

from veilflow.core.rules.release import preview

from experiments import srrcr
from experiments.srrcr_data import ITEMS, TABLE_9, paper_shaped


def test_the_baskets_have_the_shape_that_the_paper_reports():
    baskets = paper_shaped()
    assert (baskets.rows, len(baskets.names)) == (1_000, 11)
    assert baskets.density * ITEMS == pytest.approx(2.8, abs=0.1)


def test_tables_3_and_8_alone_disagree_with_the_tables_they_come_from():
    differences = {table: count for table, _, count in srrcr.worked_example()}
    assert differences == {"2": 0, "3": 5, "6": 0, "8": 3}


def test_the_noise_has_the_chances_of_table_5():
    for _, *outcomes in srrcr.transitions(200_000):
        for stated, drawn in (map(float, outcome.split("/")) for outcome in outcomes):
            assert drawn == pytest.approx(stated, abs=0.005)


def test_counting_the_noisy_table_as_it_is_finds_mostly_false_itemsets():
    baskets = paper_shaped()
    assert srrcr.raw_f1(preview(baskets, TABLE_9["Table 9, row 4"]), baskets) < 0.3


def test_srrcr_beats_mask_near_a_half_but_not_at_the_same_epsilon():
    ((mask_epsilon, mask, epsilon, theirs, fair_mask),) = srrcr.figure_1(paper_shaped(), (0.55,), 3)
    assert mask_epsilon < epsilon
    assert fair_mask < theirs < mask / 10
