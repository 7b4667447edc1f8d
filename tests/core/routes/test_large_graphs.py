"""The methods that large graphs take, on graphs small enough for a dense oracle."""

import numpy as np
import pytest
from scipy.sparse import eye_array

import veilflow
from veilflow.core.progress import watching
from veilflow.core.routes import banded, significance, slots, support, visits
from veilflow.core.routes.automaton import Automaton
from veilflow.core.routes.bounded import BoundedSupports
from veilflow.core.routes.counters import Counters
from veilflow.core.routes.excursions import Excursions
from veilflow.core.routes.mining import mine
from veilflow.core.routes.parameters import LOWEST_OFFERED
from veilflow.core.routes.questions.matrix import trip_matrix

from oracles.automata import grid_rows, random_rows


def automaton(rows):
    return Automaton.from_counters(Counters.from_rows(rows))


@pytest.mark.parametrize("links", [0, 150, 400, 6_000])
@pytest.mark.parametrize("hubs", [1, 70, 200])
def test_excursions_equal_the_dense_inverse(links, hubs):
    random, size = np.random.default_rng(links + hubs), 200
    source, target = random.integers(size, size=(2, links))
    weight, stop = random.random(links), random.uniform(0.1, 1, size) * (1 + links / size / 4)
    total = stop + np.bincount(source, weight, size)
    moves, origins = np.zeros((size, size)), random.permutation(size)[:hubs]
    np.add.at(moves, (source, target), weight / total[source])
    dense = np.linalg.inv(np.eye(size) - moves)[origins]
    excursions = Excursions(source, target, weight / total[source], stop / total, origins)
    found, longest = excursions.totals(eye_array(size, format="csr"))
    assert np.abs(found.T - dense).max() < 1e-11
    assert longest == pytest.approx(dense.sum(axis=1).max())


@pytest.fixture
def site():
    clicks = np.random.default_rng(0).zipf(1.3, (4_000, 2)) % 400
    rows = [(str(a), str(b), str(b), 1.0) for a, b in clicks]
    rows += [row for n in map(str, range(400)) for row in [(None, n, n, 1), (n, None, None, 2)]]
    site = automaton(rows)
    assert site.solver.like_a_site
    return site


def dense_visits(site):
    return np.linalg.inv(np.eye(len(site.states)) - site.moves.toarray())


def test_every_page_of_a_site_gets_its_support_batch_by_batch(site, monkeypatch):
    monkeypatch.setattr(slots, "_PAGES_AT_ONCE", 100)
    dense, state = dense_visits(site), [site.states.index(page) for page in site.symbols]
    reached = (site.start @ dense / dense.diagonal())[state]
    assert support.symbol_supports(site, np.arange(400)) == pytest.approx(reached, abs=1e-11)


@pytest.mark.parametrize("gates", [40, None])
def test_a_sites_matrix_equals_the_dense_one(site, gates):
    found = trip_matrix(site, gates=gates)
    first, last = (
        [site.states.index(found.gateways.name(gate)) for gate in side[:40].tolist()]
        for side in (found.entries, found.exits)
    )
    dense = (dense_visits(site) * site.stop)[np.ix_(first, last)] * site.trips / 400
    assert np.abs(found.trips[:40, :40] - dense).max() < 1e-8
    assert found.trips.sum() == pytest.approx(site.trips)


@pytest.mark.parametrize("seed", range(3))
def test_chi_square_takes_a_large_mixture_in_parts(seed, monkeypatch):
    rows = random_rows(seed, "mixture")
    whole = significance.ChiSquareTest.of(automaton(rows), 0.05).ahead
    city = automaton(rows)
    size = len(slots.Slots.of(city, np.arange(len(city.symbols))))
    for module, name, value in [
        (banded, "_MOST_STATES", 0),
        (slots, "MOST_SLOTS", size - 1),
        (slots, "MOST_LABELLED", size - 1),
        (slots, "MOST_ENTRIES", size * len(city.symbols) - 1),
        (significance, "_STATES_AT_ONCE", size),
    ]:
        monkeypatch.setattr(module, name, value)
    city = automaton(rows)
    assert len(significance._all_slots(city)) > 1
    assert significance.ChiSquareTest.of(city, 0.05).ahead == pytest.approx(whole, abs=1e-12)


def test_a_prepared_slider_needs_no_new_table_and_lists_the_same(monkeypatch):
    monkeypatch.setattr(banded, "_MOST_STATES", 0)
    rows = grid_rows(6, seed=1)
    city, shares = automaton(rows), (0.1, 0.01, LOWEST_OFFERED)
    fresh = [mine(automaton(rows), support=share).to_frame() for share in shares]
    support.prepare_slider(city)
    monkeypatch.setattr(support, "build_follows", None)
    for share, expected in zip(shares, fresh, strict=True):
        found = mine(city, support=share).to_frame()
        assert found["pattern"].tolist() == expected["pattern"].tolist()
        assert found["support"].tolist() == pytest.approx(expected["support"].tolist())


def test_a_district_needs_no_preparing():
    district = automaton(grid_rows(4, seed=1))
    support.prepare_slider(district)
    assert "follows" not in district.memo


@pytest.fixture(scope="module")
def helsinki():
    data = veilflow.example("helsinki")
    veilflow.automaton_of(data)
    return data


def test_the_fitted_model_is_not_factorised_again(helsinki, monkeypatch):
    monkeypatch.setattr(visits, "factorised", None)
    monkeypatch.setattr(visits, "BandedFactors", None)
    assert len(veilflow.mine_routes(helsinki)) > 10


@pytest.mark.parametrize("confidence", [0.2, 0.5, 0.8])
def test_bounds_on_gapped_stretches_decide_as_exact_supports_do(helsinki, confidence, monkeypatch):
    options = {"support": 0.1, "max_gap": 2, "confidence": confidence}
    quick = veilflow.mine_routes(helsinki, **options).to_frame()
    exact = BoundedSupports.passing_windows
    monkeypatch.setattr(BoundedSupports, "passing_windows", lambda s, w, _: exact(s, w, None))
    assert quick.equals(veilflow.mine_routes(helsinki, **options).to_frame())
    assert quick["length"].max() > 3


@pytest.mark.parametrize(
    ("question", "options"),
    [
        (veilflow.mine_routes, {}),
        (veilflow.mine_routes, {"show": "closed", "support": 0.2}),
        (veilflow.trip_matrix, {}),
        (veilflow.billboards, {}),
        (veilflow.what_if, {"close": ["25523727"]}),
        (veilflow.simulate, {"trips": 100}),
        (veilflow.simulate, {"trips": 100, "drivers": "junctions"}),
    ],
)
def test_work_that_can_be_long_reports_its_share(helsinki, question, options):
    shares = []
    with watching(lambda _, done: shares.append(done)):
        question(helsinki, **options)
    assert 0 <= min(shares) <= max(shares) <= 1
