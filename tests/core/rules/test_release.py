import ssl
from dataclasses import replace

import numpy as np
import pytest

from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.rules import noise
from veilflow.core.rules import release as release_module
from veilflow.core.rules.baskets import Baskets
from veilflow.core.rules.bits import count_ones, unpack
from veilflow.core.rules.key import replace_columns, restore_names
from veilflow.core.rules.mechanism import SCALE, Mechanism
from veilflow.core.rules.release import preview
from veilflow.core.sequences import Sequences

from oracles.rules import PAPER_SESSIONS, baskets_of, draw_release

PAPER = Mechanism.srrcr((0.2, 0.2, 0.1, 0.5), (0.3, 0.2, 0.2, 0.3))
FAINT = Mechanism.for_epsilon(20)


@pytest.fixture
def seeded_entropy(monkeypatch):
    monkeypatch.setattr(ssl, "RAND_bytes", np.random.default_rng(0).bytes)


@pytest.mark.usefixtures("seeded_entropy")
@pytest.mark.parametrize("draw", [draw_release, preview])
@pytest.mark.parametrize("mechanism", [PAPER, Mechanism.mask(0.999)])
def test_cells_follow_the_mechanism_independently(draw, mechanism):
    rows = 1_000_003
    release = draw(baskets_of(["ac", "abc"], [rows - 5, 5]), mechanism)
    ones, nulls = release.cells.ones, release.cells.nulls
    kept, forced = mechanism.keep + mechanism.force_one, mechanism.force_one
    counts = [*count_ones(ones), *count_ones(nulls), *count_ones(ones[:1] & ones[2:])]
    chances = np.array([kept, forced, kept, *[mechanism.null] * 3, kept**2])
    assert np.all(abs(counts - rows * chances) <= 4 * np.sqrt(rows * chances * (1 - chances)))
    assert not (ones & nulls).any()


def test_bit_planes_compare_like_integers():
    draws = noise.SeededDraws.from_seed(1, 50)
    planes = 1 - unpack(np.vstack([draws.low, draws.high]), 3200).astype(np.int64)
    integers = (planes << np.arange(32)[:, None]).sum(axis=0)
    thresholds = [0, 1, int(integers[7]), int(integers[7]) + 1, SCALE // 3, SCALE - 1]
    (below,) = draws.below(thresholds)
    assert np.array_equal(unpack(np.array(below), 3200), integers < np.array(thresholds)[:, None])


@pytest.mark.parametrize(("p", "shown"), [("0,0,1,0", 1), ("0,1,0,0", 0), ("0,0,0,1", None)])
def test_a_certain_outcome_fills_the_rows_and_no_more(p, shown):
    release = preview(baskets_of(PAPER_SESSIONS), Mechanism.srrcr(p, "0,0,0,1"))
    assert release.head(9) == [[shown] * 5] * 5
    assert release.cells.counts.tolist() == [5 * (shown == 1)] * 5


@pytest.mark.usefixtures("seeded_entropy")
def test_rows_are_shuffled_whole():
    rows = draw_release(baskets_of(["ab", "c"], [500, 500]), FAINT).head(1000)
    assert sorted(rows) == [[0, 0, 1]] * 500 + [[1, 1, 0]] * 500
    assert 200 < rows[:500].count([1, 1, 0]) < 300


def test_each_release_is_a_fresh_draw():
    baskets = baskets_of(["ab"], [500])
    assert draw_release(baskets, PAPER).head(500) != draw_release(baskets, PAPER).head(500)


def test_one_visit_does_not_change_the_names():
    usual = [["/home", "/cart"]] * 9
    plain = draw_release(baskets_of(usual), PAPER)
    other = draw_release(baskets_of([["/reset/3f9a", "/cart"], *usual]), PAPER)
    assert plain.names == other.names == ("/cart", "/home")
    assert "1 of 3" in other.notices[0]


def test_one_visitors_many_sessions_do_not_make_an_item_common():
    sessions = replace(Sequences.from_lists([["/me", "/home"]] * 50), visitors=np.array([1, 40]))
    assert draw_release(Baskets.from_sequences(sessions), PAPER).names == ("/home",)


def test_a_table_of_only_rare_items_names_the_option():
    baskets = baskets_of(PAPER_SESSIONS)
    with pytest.raises(InputError, match=r"The most is 3\. .* min_visitors"):
        draw_release(baskets, PAPER)
    assert draw_release(baskets, PAPER, min_visitors=1).names == tuple("12345")


@pytest.mark.parametrize(
    ("p", "reason"),
    [
        ("1,0,0,0", "infinite"),
        ("0.9,0.1,0,0", "every 1 .* p3"),
        ("0.9,0,0.1,0", "every 0 .* p2"),
        ("0,0.5,0.5,0", "nothing could be estimated"),
    ],
)
def test_useless_settings_are_refused(p, reason):
    with pytest.raises(ParameterError, match=reason):
        draw_release(baskets_of(["a"], [9]), Mechanism.srrcr(p))


def test_limits_on_cells(monkeypatch):
    monkeypatch.setattr("veilflow.core.rules.plan.MAX_RELEASE_CELLS", 60)
    monkeypatch.setattr(release_module, "MAX_PREVIEW_CELLS", 60)
    baskets = baskets_of(["abc", "ac", "c"], [7, 10, 10])
    with pytest.raises(LimitError, match="min_visitors to 8 "):
        draw_release(baskets, PAPER)
    assert draw_release(baskets, PAPER, min_visitors=8).names == ("a", "c")
    assert preview(baskets, PAPER).names == ("a", "c")
    assert "2 most common of 3" in preview(baskets, PAPER).notices[0]


def test_previews_repeat_keep_row_order_and_move_smoothly():
    baskets = baskets_of(["a", "b"], [5000, 5000])

    def cells(mechanism, seed=0):
        return np.array(preview(baskets, mechanism, seed=seed).head(10_000))

    before = cells(Mechanism.mask(0.80))
    assert (cells(Mechanism.mask(0.80), seed=1) != before).mean() > 0.25
    assert np.array_equal(cells(Mechanism.mask(0.80)), before)
    assert 0 < (cells(Mechanism.mask(0.81)) != before).mean() < 0.03
    assert cells(FAINT).tolist() == [[1, 0]] * 5000 + [[0, 1]] * 5000


def test_column_replacement_is_undone_by_its_own_key_only():
    release = draw_release(baskets_of(["abcdefghijklmnopqrst"], [70]), PAPER)
    hidden, key = replace_columns(release)
    assert hidden.names[:2] == ("c01", "c02")
    assert hidden.head(70) != release.head(70)
    restored = restore_names(hidden, key)
    assert (restored.names, restored.head(70)) == (release.names, release.head(70))
    with pytest.raises(InputError, match="another release"):
        restore_names(hidden, replace_columns(release)[1])
    with pytest.raises(InputError, match="edited"):
        restore_names(hidden, replace(key, names={"c01": "a"}))
    with pytest.raises(InputError, match="takes no key"):
        restore_names(release, key)
