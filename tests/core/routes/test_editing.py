import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import veilflow
from veilflow.core.analysis.networks import counted_network
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.routes import editing
from veilflow.core.routes.drafts import MOST_JUNCTIONS, Draft, empty_draft
from veilflow.core.routes.gates import link_lengths
from veilflow.core.routes.nearness import junction_near, link_near

from oracles.editing import known_counts, plain, random_network


def fork():
    """A-B, which forks to C and D."""
    draft = empty_draft()
    for point in ((0, 0), (100, 0), (200, 100), (200, -100)):
        draft = editing.add_junction(draft, point)
    for ends in ((0, 1), (1, 2), (1, 3)):
        draft = editing.add_street(draft, *ends)
    return draft


def link(draft, name):
    return draft.network.link_index[name]


def data_of(draft):
    return Dataset(name="draft", network=draft.network, periods=draft.periods)


def supports(data, **settings):
    frame = veilflow.mine_routes(data, alpha1=1, alpha2=1, show="all", **settings)
    return {tuple(row["pattern"]): row["support"] for row in frame.records(np.arange(len(frame)))}


@pytest.fixture(scope="module")
def town():
    return Draft(*counted_network(veilflow.example("helsinki")))


def test_a_drawn_fork_with_two_counts_gives_its_routes():
    draft = fork()
    for name in ("A-B", "B-C", "B-D"):
        draft = editing.make_one_way(draft, link(draft, name))
    draft = editing.set_count(draft, link(draft, "A-B"), 100)
    draft = editing.set_count(draft, link(draft, "B-C"), "70")
    found = supports(data_of(draft), support=0.1)
    assert found["A-B", "B-C"] == pytest.approx(0.7)
    assert found["A-B", "B-D"] == pytest.approx(0.3)


def test_directions():
    draft = editing.set_count(editing.name_street(fork(), 1, " High Street "), 0, 80)
    assert draft.streets[:3] == ("High Street", "High Street", "")
    one_way = editing.make_one_way(draft, 0)
    assert one_way.network.links == ("A-B", "B-C", "C-B", "B-D", "D-B")
    assert one_way.periods[0].volume[0] == 80
    turned = editing.reverse(one_way, 0)
    assert turned.network.links == ("B-C", "C-B", "B-D", "D-B", "B-A")
    assert turned.streets[-1] == "High Street"
    assert np.isnan(turned.periods[0].volume).all()
    assert sorted(editing.make_two_way(turned, 4).network.links) == sorted(draft.network.links)


def test_a_blank_count_is_unknown_and_zero_is_zero():
    counted = editing.set_count(fork(), 0, 0)
    assert counted.periods[0].volume[0] == 0
    assert math.isnan(editing.set_count(counted, 0, "").periods[0].volume[0])


@pytest.mark.parametrize("count", [-1, "many", "inf", "nan"])
def test_a_bad_count_is_refused(count):
    with pytest.raises(ParameterError, match="A count must be a number at least 0"):
        editing.set_count(fork(), 0, count)


def test_a_street_needs_two_junctions_that_have_none():
    with pytest.raises(InputError, match="two different"):
        editing.add_street(fork(), 1, 1)
    with pytest.raises(InputError, match="between B and A already"):
        editing.add_street(fork(), 1, 0)


def test_a_gate_count_marks_the_gate_and_goes_with_it():
    draft = editing.set_gate_count(fork(), 2, "exits", 70)
    assert draft.network.zones.tolist() == [False, False, True, False]
    assert known_counts(draft.network, draft.periods) == {("", "exits", "C"): 70}
    unmarked = editing.set_gate(draft, 2, is_gate=False)
    assert plain((unmarked.network, unmarked.periods)) == plain((fork().network, fork().periods))


def test_typing_one_gate_keeps_the_trips_that_were_counted_by_link(town):
    entries = editing.gate_counts(town, "entries")
    gate = int(np.nanargmax(entries))
    typed = editing.set_gate_count(town, gate, "entries", entries[gate])
    assert veilflow.automaton_of(data_of(typed)).trips == pytest.approx(20_000)


def test_splitting_a_street_changes_no_route(town):
    busiest = int(town.periods[0].volume.argmax())
    split = editing.split_street(town, busiest, town.network.polyline(busiest).mean(axis=0))
    assert link_lengths(split.network).sum() == pytest.approx(link_lengths(town.network).sum())
    assert split.network.seconds.sum() == pytest.approx(town.network.seconds.sum())
    before, after = (
        supports(data_of(one), support=0.05, max_length=2, model="local") for one in (town, split)
    )
    assert len(before) > 100
    assert {pattern: after[pattern] for pattern in before} == pytest.approx(before)


def test_moving_a_junction_stretches_its_streets_only_and_keeps_their_speeds(town):
    junction = int(town.network.tail[np.argmax([len(bends) for bends in town.bends])])
    moved = editing.move_junction(town, junction, town.xy[junction] + (40, -25))
    lengths = [link_lengths(draft.network) for draft in (town, moved)]
    touching = (town.network.tail == junction) | (town.network.head == junction)
    assert (np.abs(lengths[0] - lengths[1]) > 1e-6).tolist() == touching.tolist()
    assert lengths[1] / moved.network.seconds == pytest.approx(lengths[0] / town.network.seconds)


def test_of_two_streets_between_the_same_junctions_each_side_finds_its_own():
    north, south = np.array([[50.0, 30]]), np.array([[50.0, -30]])
    network = replace(
        fork().network,
        links=tuple("abcd"),
        tail=np.array([0, 0, 1, 1]),
        head=np.array([1, 1, 0, 0]),
        bends=(north, south, south, north),
        streets=None,
    )
    assert Draft(network, ()).opposite.tolist() == [3, 2, 1, 0]


def test_what_is_near():
    network = fork().network
    assert junction_near(network, (97, 3), 5) == 1
    assert junction_near(network, (50, 3), 5) is None
    assert network.links[link_near(network, (150, -52), 5)] in ("B-D", "D-B")
    one_way = editing.make_one_way(editing.make_one_way(fork(), 4), 2).network
    assert link_near(one_way, (200, 0), 5) is None


def test_the_size_limit():
    names = tuple(map(str, range(MOST_JUNCTIONS)))
    full = empty_draft().changed(junctions=names, xy=np.zeros((len(names), 2)))
    with pytest.raises(LimitError, match="up to 5,000 junctions"):
        editing.add_junction(full, (0, 0))


def random_edit(draft, rng):
    """The edited draft, and whether the edit may change counts at places that remain."""
    junctions, links = len(draft.xy), len(draft.network.links)
    point, (one, other) = rng.normal(0, 500, 2), rng.integers(junctions or 1, size=2)
    some = rng.integers(links or 1)
    edits = [(editing.add_junction, point)]
    if junctions:
        edits += [(editing.move_junction, one, point), (editing.remove_junction, one)]
        edits += 3 * [(editing.add_street, one, other)]
    if links:
        ways = editing.remove_street, editing.make_one_way, editing.make_two_way, editing.reverse
        edits += [*((way, some) for way in ways), (editing.split_street, some, point)]
    edit, *arguments = edits[rng.integers(len(edits))]
    with suppress(InputError):
        return edit(draft, *arguments), edit is editing.split_street
    return draft, False


@pytest.mark.parametrize("seed", range(40))
def test_any_edits_keep_the_draft_whole_and_every_count_at_its_place(seed):
    rng = np.random.default_rng(seed)
    draft = Draft(*random_network(rng, complete=True))
    for _ in range(25):
        old, untouched = draft, plain((draft.network, draft.periods))
        draft, is_split = random_edit(draft, rng)
        network = draft.network
        assert plain((old.network, old.periods)) == untouched
        columns = set(network.links), network.tail, network.bends, network.streets, network.seconds
        assert {len(column) for column in columns} == {len(network.links)}
        assert len(set(network.junctions)) == len(network.xy) == len(draft.gates)
        assert (network.seconds >= 0).all()
        for turns in (network.turns, *(counts.turns for counts in draft.periods)):
            pairs = set(map(tuple, turns.tolist()))
            assert len(pairs) == len(turns)
            assert pairs <= set(map(tuple, network.turns.tolist()))
            assert (network.head[turns[:, 0]] == network.tail[turns[:, 1]]).all()
        counts = known_counts(network, draft.periods)
        if not is_split:
            assert counts == {
                (period, kind, *place): value
                for (period, kind, *place), value in known_counts(old.network, old.periods).items()
                if set(place) <= set(network.junctions if kind[0] == "e" else network.links)
            }
