"""ε and δ by enumeration: what one trip can change, and the exact chance of every output."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest

from veilflow.core.formats.link_lists import network_of_links
from veilflow.core.routes.private import choices, mechanism
from veilflow.core.routes.private.laplace import scale_for
from veilflow.core.routes.private.mechanism import Basis, draw
from veilflow.core.sequences import Sequences

from oracles import privacy

LEVELS = ["link", "turn", "turn2", "entry"]
ENDS = {"a": ("0", "1"), "b": ("1", "0"), "c": ("1", "1")}
# The U-turn from b to a is banned.
TURNS = [("a", "b"), ("a", "c"), ("c", "b"), ("c", "c")]
ROADS = replace(
    network_of_links(list(ENDS.values()), list(ENDS)),
    turns=np.array([["abc".index(link) for link in turn] for turn in TURNS]),
)


@pytest.fixture
def scales(monkeypatch):
    """Turns the noise off, and lists the scale and size of each draw that was asked for."""
    asked = []

    def silence(scale, size, words):
        asked.append((scale, size))
        return np.zeros(size, dtype=np.int64)

    monkeypatch.setattr(mechanism, "discrete_laplace", silence)
    monkeypatch.setattr(choices, "discrete_laplace", silence)
    return asked


def drawn(trips, level="turn", network=None, items=None, words=None, **options):
    basis = Basis.of(Sequences.from_lists(trips), network, items)
    return draw(basis, level, words=words, **{"epsilon": 1, "delta": 1e-8, "steps": None} | options)


def named(counters):
    states, symbols = (*counters.states, None), (*counters.symbols, None)
    rows = zip(counters.source, counters.target, counters.symbol, counters.count, strict=True)
    return {(states[a], states[b], symbols[x]): count for a, b, x, count in rows}


@pytest.mark.parametrize("network", [None, ROADS], ids=["pages", "roads"])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("steps", [1, 3])
def test_any_added_trip_moves_the_counters_by_at_most_what_the_noise_covers(
    scales, level, network, steps
):
    options = {"items": None if network else ("a", "b", "c"), "steps": steps}
    others = [["a", "c", "b"], ["c"]]
    before, changes = drawn(others, level, network, **options), []
    for trip in privacy.all_trips("abc", 4) + ([] if network else [["x", "b", "y"], ["x"]]):
        after = drawn([trip, *others], level, network, **options)
        change = after.noisy - before.noisy
        counted = [step for step in trip if step in ENDS]
        if network:
            banned = [i + 1 for i, turn in enumerate(pairwise(trip)) if turn not in TURNS]
            counted = trip[: min(banned, default=None)]
        rows = privacy.rows_of(counted[:steps], level, network and ENDS)
        assert named(after.structure.counters(change)) == Counter(
            rows if trip or not network else []
        )
        changes.append(np.abs(change).sum())
    assert set(scales) == {(max(changes), len(before.noisy))}


def test_the_exact_chances_of_noisy_counters_differ_by_epsilon_and_no_more(scales):
    options = {"items": ("a",), "steps": 2, "epsilon": 1.5}
    before, values, losses = drawn([["a"]], **options), np.arange(-2, 6), []

    def log_chances(one):
        noise = privacy.laplace(one.scale)
        return reduce(np.add.outer, [noise.logpmf(values - count) for count in one.noisy])

    for trip in privacy.all_trips("ax", 4):
        after = drawn([["a"], trip], **options)
        losses.append(np.abs(log_chances(after) - log_chances(before)).max())
    assert max(losses) == pytest.approx(1.5)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("epsilon", [0.5, 3])
def test_the_three_parts_spend_epsilon_in_all(scales, level, epsilon):
    one = drawn([["a", "b", "c"]] * 900, level, epsilon=epsilon)
    trip = len(privacy.rows_of(["a"] * one.steps, level))
    spent = sum(n / scale for n, (scale, _) in zip((choices.VOTE, 1, trip), scales, strict=True))
    assert epsilon * 0.999 < spent <= epsilon
    assert (one.steps, one.structure.symbols) == (3, ("a", "b", "c"))


@pytest.mark.parametrize("level", LEVELS)
def test_every_counter_gets_its_own_noise_even_if_nobody_passed_it(monkeypatch, level):
    def noisy(factor):
        monkeypatch.setattr(
            mechanism, "discrete_laplace", lambda _, size, __: factor * np.arange(1, size + 1)
        )
        return drawn([["a", "b"]], level, items=("a", "b", "c"), steps=2).noisy

    exact = noisy(0)
    assert 0 in exact
    assert (exact - noisy(-1)).tolist() == list(range(1, len(exact) + 1))


def test_a_draw_keeps_the_pages_that_reach_the_threshold_for_its_delta_in_order_of_name(scales):
    noise = privacy.laplace(choices.VOTE / mechanism.NAMES_SHARE)
    # Without noise a page needs the votes that one session's page reaches with the chance δ.
    least = 1 + math.ceil(noise.isf(1e-4) / choices.VOTE)
    trips = [["z"]] * 900 + [["rare"]] * (least - 1) + [["a"]] * (least + 12)
    assert drawn(trips, delta=1e-4).structure.symbols == ("a", "z")


def test_a_session_casts_one_vote_whatever_it_holds():
    long = [[str(page) for page in range(size)] * 2 for size in (11, 31, 32, 33, 500)]
    for trip in privacy.all_trips("abc", 4)[1:] + long:
        trips = Sequences.from_lists([["c", "40", "b"], trip])
        votes = choices.votes_of(trips) - choices.votes_of(trips.take(np.array([0])))
        pages = list(dict.fromkeys(trip))[:32]
        expected = [choices.VOTE // len(pages) * (name in pages) for name in trips.names]
        assert votes.tolist() == expected


@pytest.mark.parametrize("delta", [0.01, 1e-8])
def test_the_exact_chances_of_each_set_of_names_are_within_epsilon_and_delta(delta):
    epsilon = Fraction(4)
    scale, needed = scale_for(choices.VOTE, epsilon), choices.votes_needed(epsilon, delta)

    def chances(trips):
        votes = Basis.of(Sequences.from_lists(trips), None, ("a", "b", "x", "y")).votes
        return privacy.chances_of_sets(votes, scale, needed)

    gaps = [
        privacy.delta_between(chances(others), chances([*others, trip]), float(epsilon))
        for others in ([["a"]], [["a", "b"]] * 3, [["a"]] * 5 + [["b"]])
        for trip in (["a"], ["x"], ["a", "b"], ["a", "x"], ["x", "y"], ["a", "b", "x", "y"])
    ]
    assert delta / 2 < max(gaps) <= delta


@pytest.mark.parametrize("epsilon", ["0.03", "0.3", "3", "300"])
def test_a_session_of_any_length_gets_one_of_its_own_pages_named_within_delta(epsilon):
    scale, needed = (
        scale_for(choices.VOTE, Fraction(epsilon)),
        choices.votes_needed(Fraction(epsilon), 1e-6),
    )
    chances = []
    for size in range(1, 50):
        votes = choices.votes_of(Sequences.from_lists([list(map(str, range(size)))]))
        chances.append(privacy.laplace(scale).cdf(votes[votes > 0] - needed).sum())
    assert 0.8e-6 < max(chances) <= 1e-6


def test_names_are_drawn_with_those_chances():
    epsilon, words = Fraction(1), np.random.PCG64(0).random_raw
    needed = choices.votes_needed(epsilon, 0.01)
    votes = np.repeat([0, choices.VOTE, needed - 3_000, needed + 3_000], 20_000)
    kept = choices.common_names(votes, epsilon, 0.01, len(votes), words)
    expected = privacy.laplace(choices.VOTE).cdf(votes[::20_000] - needed) * [0, 1, 1, 1] * 20_000
    assert (abs(np.bincount(kept // 20_000) - expected) <= 4 * np.sqrt(expected)).all()


@pytest.mark.parametrize("delta", [0, 0.01])
def test_the_highest_names_are_chosen_after_the_noise(delta):
    votes, words = np.repeat([10**6, 10**6 + choices.VOTE], 5_000), np.random.PCG64(0).random_raw
    kept = choices.common_names(votes, Fraction(1), delta, 5_000, words)
    assert np.mean(kept < 5_000) == pytest.approx(math.exp(-1 / 2) / 2, abs=0.02)


def test_an_unvisited_name_on_a_public_list_is_kept_nearly_as_often_as_a_visited_one():
    votes, words = np.array([0, choices.VOTE]), np.random.PCG64(0).random_raw
    kept = [choices.common_names(votes, Fraction(1, 2), 0, 2, words) for _ in range(600)]
    unvisited, visited = np.bincount(np.concatenate(kept), minlength=2)
    assert unvisited / visited == pytest.approx(math.exp(-1 / 2), abs=0.15)


def test_the_exact_chances_of_each_cut_differ_by_at_most_epsilon():
    others, epsilon = [["a"] * size for size in (1, 3, 3, 4, 6)], Fraction(1, 2)

    def costs(trips):
        return choices.cut_costs(Sequences.from_lists(trips), Fraction(40))

    before, losses = privacy.chances_of_least(costs(others)[:8], 2), []
    for size in (0, 1, 2, 3, 4, 5, 7, 9, 1_000, 1_500):
        after = costs([*others, ["a"] * size])
        assert (after - costs(others)).tolist() == [size > cut for cut in choices.CUTS]
        losses.append(np.abs(np.log(privacy.chances_of_least(after[:8], 2) / before)).max())
    assert 0.3 < max(losses) <= 0.5

    words, padded = np.random.PCG64(0).random_raw, np.r_[costs(others)[:8], [10**6] * 99]
    cuts = [choices.chosen_cut(padded[: len(choices.CUTS)], epsilon, words) for _ in range(800)]
    seen = np.bincount(choices.CUTS.searchsorted(cuts), minlength=8)
    assert (abs(seen - 800 * before) < 4 * np.sqrt(800 * before)).all()


def test_the_most_telling_event_is_about_e_to_the_epsilon_times_as_likely():
    words, options = np.random.PCG64(5).random_raw, {"items": ("a",), "steps": 1, "epsilon": 1}
    hits = []
    for trips in ([["a"]] * 2, [["a"]]):
        draws = [drawn(trips, words=words, **options).noisy for _ in range(500)]
        hits.append(sum(noisy[0] >= 2 and noisy[2] >= 2 for noisy in draws))
    assert math.log(hits[0] / hits[1]) == pytest.approx(1, abs=0.3)
