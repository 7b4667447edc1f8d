from dataclasses import replace

import numpy as np
import pytest

import veilflow
from veilflow.core.analysis.counts import automaton_of
from veilflow.core.analysis.private_counts import preview_counters, private_counters
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError, LimitError, ParameterError
from veilflow.core.evaluation.lab.judges import ItemsetJudge
from veilflow.core.evaluation.routes import score_counters
from veilflow.core.formats.counter_file import counter_table
from veilflow.core.formats.link_lists import network_of_links
from veilflow.core.routes.balance import imbalance
from veilflow.core.routes.private.mechanism import SeededCounters
from veilflow.core.routes.private.repair import repaired
from veilflow.core.routes.private.structure import structure_of
from veilflow.core.sequences import Sequences

LEVELS = ["link", "turn", "turn2", "entry"]
SESSIONS = [["/", "/shop", "/cart"]] * 3_000 + [["/", "/help"]] * 2_000 + [["/shop"]] * 1_000


def weighted(rows, weights, network=None):
    trips = Sequences.from_lists(rows, np.array(weights, dtype=float))
    return Dataset(name="log", sequences=trips, network=network)


def table(data, seed=0, epsilon=1):
    return counter_table(preview_counters(data, epsilon=epsilon, seed=seed).counters)


def test_counting_in_batches_changes_nothing(monkeypatch):
    shop = veilflow.example("shop").sequences.take(np.arange(5_000))
    whole = table(Dataset(name="log", sequences=shop))
    monkeypatch.setattr("veilflow.core.sequences.BATCH_SEQUENCES", 333)
    assert table(Dataset(name="log", sequences=shop)) == whole
    assert len(whole["count"]) > 20


def supports(data):
    mined = veilflow.mine_routes(data, support=0.1, show="all", model="local", alpha1=1, alpha2=1)
    return {tuple(row["pattern"]): row["support"] for row in mined.records()}


def f1(counted, whole, support=0.02):
    return score_counters(counted, whole, (2, 3), support=support, model="local").f1


def grid(side):
    cells = [(x, y) for x in range(side) for y in range(side)]
    pairs = [(a, b) for a in cells for b in cells if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    network = network_of_links([(str(a), str(b)) for a, b in pairs])
    xy = [100.0 * np.array(name.strip("()").split(","), float) for name in network.junctions]
    return Dataset(name="grid", network=replace(network, xy=np.array(xy)))


@pytest.mark.parametrize("level", LEVELS)
def test_a_saved_file_balances_and_gives_the_routes_of_the_exact_counters(tmp_path, level):
    data = veilflow.read(SESSIONS + [[f"/reset/{token}"] for token in range(500)])
    private = private_counters(data, epsilon=20, counters=level)
    veilflow.save_counters(private, tmp_path / "out.csv")
    again = veilflow.read(tmp_path / "out.csv")
    assert "reset" not in (tmp_path / "out.csv").read_text()
    assert automaton_of(again).notices == ()
    assert automaton_of(again).trips == pytest.approx(6_500, rel=0.01)
    assert supports(again) == pytest.approx(supports(private))
    exact = automaton_of(data, counters=level, model="local")
    for page in ("/", "/shop", "/cart", "/help"):
        found = automaton_of(again)
        assert found.expected[found.symbol_index[page]] == pytest.approx(
            exact.expected[exact.symbol_index[page]], abs=0.01
        )


@pytest.mark.parametrize("level", LEVELS[:3])
def test_a_file_of_a_network_is_read_with_it_again(tmp_path, level):
    data = veilflow.example("helsinki")
    private = private_counters(data, epsilon=8, counters=level)
    assert "ε = 8 and δ = 0, for adding or removing one trip" in private.notices[0]
    veilflow.save_counters(private, tmp_path / "out.csv")
    veilflow.save_network(Dataset(name="map", network=data.network), tmp_path / "map.json")
    again = veilflow.read([tmp_path / "map.json", tmp_path / "out.csv"])
    assert automaton_of(again, model="local").trips == pytest.approx(20_000, rel=0.05)
    assert f1(again, data) == pytest.approx(f1(private, data), abs=0.02)


def test_two_logs_that_differ_by_one_visit_to_a_secret_page(tmp_path):
    def log(extra):
        visits = [(number, page) for number in range(300) for page in ("/", "/shop")] + extra
        line = '10.0.{}.{} - - [04/Jan/2026:10:00:00 +0000] "GET {} HTTP/1.1" 200 99\n'
        path = tmp_path / f"{len(extra)}.log"
        path.write_text("".join(line.format(*divmod(who, 250), page) for who, page in visits))
        return veilflow.read(path)

    plain, secret = log([]), log([(7, "/reset/3f9a")])
    assert "/reset/3f9a" in secret.sequences.names
    shared = [private_counters(data, epsilon=8, max_steps=3) for data in (plain, secret)]
    assert shared[0].counters.symbols == shared[1].counters.symbols == ("/", "/shop")
    assert shared[0].notices == shared[1].notices
    for seed in range(30):
        assert preview_counters(secret, epsilon=8, seed=seed).counters.symbols == ("/", "/shop")


def test_one_session_on_another_host_cannot_rename_the_pages(tmp_path):
    line = '{} 10.0.{}.{} - - [04/Jan/2026:10:00:00 +0000] "GET {} HTTP/1.1" 200 9 "-" "Firefox"\n'
    usual = [line.format("shop.example", *divmod(who, 250), "/cart") for who in range(300)]
    (path := tmp_path / "access.log").write_text("".join(usual))
    assert private_counters(veilflow.read(path), epsilon=8).counters.symbols == ("/cart",)

    path.write_text("".join(usual) + line.format("me.example", 9, 9, "/") * 40)
    assert "shop.example/cart" in veilflow.read(path).sequences.names
    with pytest.raises(InputError, match="Set hosts to merge"):
        private_counters(veilflow.read(path), epsilon=8)
    merged = veilflow.read(path, hosts="merge")
    assert private_counters(merged, epsilon=8).counters.symbols == ("/cart",)


def test_one_long_session_neither_names_its_page_nor_sets_the_cut():
    data = veilflow.read([*SESSIONS, ["/reset/3f9a"] * 5_000, ["/"] * 900])
    private = private_counters(data, epsilon=20)
    assert private.counters.symbols == ("/", "/cart", "/help", "/shop")
    assert int(private.notices[2].split()[5]) < 30


def test_nothing_but_the_guarantee_and_the_counters_is_passed_on():
    data = replace(veilflow.read(SESSIONS), notices=("Kept 6,000 sessions.",), about="6,000")
    private = private_counters(data, epsilon=2, max_steps=5, delta=1e-6)
    assert private.notices[:3] == (
        "The counters are differentially private with ε = 2 and δ = 1e-06, for adding or "
        "removing one session.",
        "ε adds up over a visitor's sessions, and over every release that holds them.",
        "Each session is cut after 5 steps. Every counter got noise of scale 4.29; then small "
        "ones were dropped and the rest balanced.",
    )
    assert (len(private.notices), private.about) == (4, "")
    assert private.sequences is private.account is None


def test_the_order_of_sessions_leaves_no_trace_and_weights_are_repeats():
    rows = [["/shop"], ["/unused"], ["/", "/help?q=me"], ["/", "/shop", "/cart"]]
    expected = table(veilflow.read(SESSIONS))
    assert table(veilflow.read(SESSIONS[::-1])) == expected
    assert table(weighted(rows, [1_000, 0, 2_000, 3_000])) == expected


def test_only_a_preview_repeats():
    data = veilflow.read(SESSIONS)
    assert table(data, 1) == table(data, 1) != table(data, 2)
    assert isinstance(preview_counters(data, epsilon=1, seed=0).counters, SeededCounters)
    first, second = (private_counters(data, epsilon=0.5).counters for _ in range(2))
    assert counter_table(first) != counter_table(second)
    assert not isinstance(first, SeededCounters)


@pytest.mark.parametrize("unvisited", [3, 3_000])
def test_a_public_list_needs_no_delta_and_keeps_other_pages_out(unvisited):
    items = ["/", "/cart", *(f"/page/{number}" for number in range(unvisited))]
    private = private_counters(veilflow.read(SESSIONS), epsilon=20, items=items)
    assert "δ = 0," in private.notices[0]
    assert set(private.counters.symbols) <= set(items)
    assert supports(private)["/", "/cart"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("level", LEVELS)
def test_any_draw_balances_and_can_be_mined(level):
    rng = np.random.default_rng(0)
    pages = veilflow.read([list(rng.choice(list("abcdef"), rng.integers(9))) for _ in range(900)])
    for data in (pages, veilflow.simulate(grid(3), trips=300)):
        for seed, epsilon in enumerate([0.001, 0.1, 0.5, 1, 3, 1_000]):
            preview = preview_counters(data, epsilon=epsilon, seed=seed, counters=level)
            assert (preview.counters.count > 0).all()
            assert not imbalance(preview.counters).any()
            assert all(0.1 <= round(share, 9) <= 1 for share in supports(preview).values())
            assert automaton_of(preview).trips > 0


def test_a_cycle_that_lost_its_exit_gets_it_back():
    structure = structure_of(("a", "b"), "turn", None)
    cells = list(zip(structure.source.tolist(), structure.target.tolist(), strict=True))
    noisy = {(-1, 0): 30, (0, 1): 900, (1, 0): 880, (1, -1): -4}
    counts = repaired(structure, np.array([noisy.get(cell, 0) for cell in cells]), 10)
    found = dict(zip(cells, counts, strict=True))
    assert found[0, 1] == pytest.approx(900, abs=15)
    assert found[0, -1] + found[1, -1] == pytest.approx(found[-1, 0] + found[-1, 1])
    assert found[0, -1] + found[1, -1] > 10


def test_what_epsilon_1_costs_on_a_grid_with_a_cut_at_40_steps_and_a_chosen_one():
    def costs(trips):
        data = veilflow.simulate(grid(10), trips=trips, seed=1)
        draws = [
            [preview_counters(data, epsilon=1, seed=seed, max_steps=steps) for seed in range(3)]
            for steps in (40, None)
        ]
        return [f1(data, data) - np.mean([f1(one, data) for one in some]) for some in draws]

    many, few = costs(100_000), costs(10_000)
    print("grid", np.round([many, few], 3))
    assert max(many) < 0.02
    assert few[1] < 0.15 < few[0] < 0.35


def test_a_sparse_site_of_thousands_of_pages_keeps_its_routes():
    rng, pages, sessions = np.random.default_rng(0), 3_000, 100_000
    popularity = 1 / np.arange(1, pages + 1) / (1 / np.arange(1, pages + 1)).sum()
    links = rng.choice(pages, (pages, 3), p=popularity)
    steps = [rng.choice(pages, sessions, p=popularity)]
    for _ in range(5):
        steps.append(links[steps[-1], rng.choice(3, sessions, p=[0.6, 0.3, 0.1])])
    lengths = rng.integers(1, 7, sessions)
    symbols, names = np.array(steps).T[np.arange(6) < lengths[:, None]], map(str, range(pages))
    data = Dataset(name="site", sequences=Sequences(symbols, np.r_[0, lengths.cumsum()], (*names,)))
    preview = preview_counters(data, epsilon=1, seed=0)
    assert f1(preview, data, 0.005) > f1(data, data, 0.005) - 0.03
    assert len(preview.counters.count) < pages


@pytest.mark.parametrize(
    ("name", "support"),
    [
        ("helsinki", 0.02),
        ("shop", 0.01),
        ("baskets/groceries.csv.gz", 0.02),
        ("clicks/paths/govuk_ga_journeys.csv.gz", 0.005),
    ],
)
def test_routes_stay_near_those_of_exact_counters(request, name, support):
    if "/" in name:
        data = veilflow.read(request.getfixturevalue("real_data") / name)
    else:
        data = veilflow.example(name)
    exact = score_counters(data, data, (2, 3), support=support, model="local", counters="turn").f1
    scores = [
        np.mean([f1(preview_counters(data, epsilon=e, seed=s), data, support) for s in range(5)])
        for e in (0.5, 1, 2, 4, 8)
    ]
    print(name, f"{data.sequences.total:,.0f}", support, np.round([*scores, exact], 2))
    assert scores[0] > exact - 0.25
    assert min(scores[2:]) > exact - 0.05


def test_itemsets_improve_with_epsilon_although_more_pages_bring_more_empty_counters(real_data):
    data = veilflow.read(real_data / "baskets/groceries.csv.gz")
    judge, scores = ItemsetJudge(data, 0.03, 3), []
    for epsilon in (1, 2, 4, 8):
        draws = [preview_counters(data, epsilon=epsilon, seed=seed) for seed in range(5)]
        verdicts = [judge.of_counters(one, "turn") for one in draws]
        scores.append(np.mean([verdict.accuracy().f1 for verdict in verdicts]))
        items, pairs = (
            np.nanmean(
                np.concatenate(
                    [(v.estimate / v.true_support)[v.patterns.lengths == size] for v in verdicts]
                )
            )
            for size in (1, 2)
        )
        print(f"ε {epsilon}: F1 {scores[-1]:.2f}, items × {items:.2f}, pairs × {pairs:.2f}")
        assert items == pytest.approx(1, abs=0.1)
        assert pairs == pytest.approx(1, abs=0.2)
    assert scores == sorted(scores)


def test_too_little_data_is_refused_but_previewed_as_no_routes():
    data = veilflow.read([["a", "b"]])
    with pytest.raises(InputError, match="nothing stands out from the noise"):
        private_counters(data, epsilon=1)
    assert supports(preview_counters(data, epsilon=1, seed=0)) == {}


@pytest.mark.parametrize(
    "options",
    [
        {"epsilon": 0},
        {"epsilon": "inf"},
        {"epsilon": None},
        {"delta": 0},
        {"delta": 0.5},
        {"max_steps": 0},
        {"counters": "all"},
        {"items": []},
        {"items": "pages.txt"},
    ],
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        private_counters(veilflow.read([["a"]]), **{"epsilon": 1} | options)


def test_data_that_cannot_be_protected_is_refused():
    with pytest.raises(InputError, match="not a whole number"):
        private_counters(weighted([["a"], ["b"]], [900, 0.5]), epsilon=1)
    with pytest.raises(InputError, match="needs trips or sessions"):
        private_counters(veilflow.example("figure1"), epsilon=1)
    with pytest.raises(ParameterError, match="leave out items"):
        private_counters(veilflow.example("helsinki"), epsilon=1, items=["a"])
    ring = network_of_links([(str(place), str((place + 1) % 2_000)) for place in range(2_000)])
    with pytest.raises(LimitError, match="Count turns or links"):
        private_counters(weighted([["0-1"]], [9], ring), epsilon=1, counters="entry")
