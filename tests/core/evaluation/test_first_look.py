import numpy as np
import pytest

import veilflow
from veilflow.core.analysis.rules import baskets_of
from veilflow.core.evaluation.first_look import epsilon_needed, first_settings, rows_needed
from veilflow.core.rules.mechanism import Mechanism
from veilflow.core.rules.release import preview


def first_rules(data):
    settings, bears_noise = first_settings(data)
    if bears_noise and data.release is None:
        data = preview(baskets_of(data), Mechanism.srrcr())
    return veilflow.mine_rules(data, **settings), bears_noise


@pytest.mark.parametrize(
    ("name", "noisy"),
    [
        ("baskets/groceries.csv.gz", True),
        ("baskets/mushroom.dat.gz", True),
        ("clicks/spmf/BMS1.txt.gz", True),
        ("clicks/spmf/msnbc323.txt", False),
        ("logs/nasa_jul95_common.log.gz", False),
    ],
)
def test_real_files_open_neither_empty_nor_huge(name, noisy, real_data):
    rules, bears_noise = first_rules(veilflow.read(real_data / name))
    assert (bears_noise, rules.complete) == (noisy, True)
    assert 10 <= len(rules) <= 600


@pytest.mark.parametrize(
    "rows",
    [[["a", "b"]], [["a", "b"], ["a", "c"], ["d"]], [list("abcdefghijklmnopqrst")] * 3],
)
def test_tiny_tables_open_on_exact_rules(rows):
    rules, bears_noise = first_rules(veilflow.read(rows))
    assert (bears_noise, rules.complete) == (False, True)
    assert 0 < len(rules) <= 600


def test_the_rows_said_to_be_needed_give_that_margin():
    mechanism = Mechanism.for_epsilon(2)
    rows = rows_needed(mechanism, 0.04)
    release = veilflow.randomize(
        veilflow.read([["a"]] * rows), epsilon=2, items=map(str, range(900))
    )
    estimates = (release.cells.counts / rows - mechanism.force_one) / mechanism.keep
    assert 1.96 * np.std(estimates) == pytest.approx(0.02, rel=0.15)
    assert (epsilon_needed(rows, 0.04), epsilon_needed(rows - 1, 0.04)) == (2, 2.5)
