import pytest

import veilflow
from veilflow.core.errors import ParameterError
from veilflow.core.parameters import Choice, Count, Number

SUPPORT = Number(name="support", label="", help="", above_low=True)


@pytest.mark.parametrize("typed", [0.07, "0.07", "7%", " 7 % "])
def test_a_share_is_the_same_however_it_is_typed(typed):
    assert SUPPORT.check(typed) == 0.07


@pytest.mark.parametrize("typed", [0, 10, "", None, "nan", "-1%", "many", True])
def test_a_bad_share_is_refused_with_the_range(typed):
    with pytest.raises(ParameterError, match="above 0 and at most 1"):
        SUPPORT.check(typed)


@pytest.mark.parametrize("typed", [0, 2.5, "x", 11, "inf"])
def test_a_bad_count_is_refused_with_the_range(typed):
    with pytest.raises(ParameterError, match="from 1 to 10"):
        Count(name="n", label="", help="", high=10).check(typed)


def test_a_bad_choice_lists_the_options():
    with pytest.raises(ParameterError, match="one of a, b, not c"):
        Choice(name="show", label="", help="", options={"a": "", "b": ""}).check("c")


def test_the_smallest_support_is_mined_and_a_smaller_one_refused():
    data = veilflow.read([["a", "b"]] * 50)
    release = veilflow.randomize(data, epsilon=10)
    for mine, mined in ((veilflow.mine_itemsets, release), (veilflow.mine_routes, data)):
        assert len(mine(mined, support=1e-100))
        with pytest.raises(ParameterError, match="at least 1e-100"):
            mine(mined, support=1e-310)
