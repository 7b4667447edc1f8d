import csv
import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.errors import InputError

LEVELS = ["turn", "link", "turn2", "entry"]
EVERY_PATTERN = {"alpha1": 1, "alpha2": 1, "show": "all", "max_length": 3, "confidence": 0}


def written(data, path, **settings):
    veilflow.save_counters(veilflow.count(data, **settings), path)
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def assert_safe_and_balanced(rows, fewest=5):
    gaps = Counter()
    for row in rows:
        gaps[row["from"]] -= int(row["count"])
        gaps[row["to"]] += int(row["count"])
    assert not any(gaps.values())
    assert min(int(row["count"]) for row in rows) >= fewest


def supports(data, support, counters="turn"):
    settings = {"counters": counters, "model": "local"}
    found = veilflow.mine_routes(data, support=support, **EVERY_PATTERN, **settings).records()
    return {tuple(r["pattern"]): r["support"] for r in found if "(other)" not in r["pattern"]}


def part(data, start, end):
    return replace(data, sequences=data.sequences.take(np.arange(start, end)))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("seed", range(8))
def test_no_count_is_tiny_and_every_state_balances(seed, level, tmp_path):
    generator = random.Random(seed)
    chances = [1 / n**1.5 for n in range(1, 31)]
    paths = [
        [f"/{page}" for page in generator.choices(range(30), chances, k=generator.randint(1, 9))]
        for _ in range(60 * (seed + 1))
    ]
    paths.append([f"/{n % 9}" for n in range(400)])
    rows = written(veilflow.read(paths), tmp_path / "c.csv", counters=level)
    assert_safe_and_balanced(rows)
    assert sum(int(row["count"]) for row in rows if not row["from"]) > len(paths) - 5
    visitors = Counter(page for path in paths for page in set(path))
    pages = {row.get("symbol", row["to"]) for row in rows} - {"", "(other)"}
    assert min(visitors[page] for page in pages) >= 5


def test_rare_steps_are_pooled_and_their_pages_keep_their_visits(tmp_path):
    paths = [["a", "b"]] * 9 + [["a", page] for page in "xyz"] * 2 + [["b", p] for p in "xyz"] * 3
    rows = written(veilflow.read(paths), tmp_path / "c.csv")
    assert {(row["from"], row["to"]): int(row["count"]) for row in rows} == {
        ("", "a"): 15,
        ("", "b"): 9,
        ("a", "b"): 9,
        ("b", ""): 9,
        ("a", "(other)"): 6,
        ("b", "(other)"): 9,
        **{step: 5 for page in "xyz" for step in [("(other)", page), (page, "")]},
    }


@pytest.mark.parametrize("visitor", [0, 99])
def test_visits_to_a_rare_page_change_nothing(visitor, tmp_path):
    line = '192.0.2.{} - - [01/Jan/2024:{:02}:{:02}:00 +0000] "GET {} HTTP/1.1" 200 1\n'
    usual = [line.format(n, 0, t, p) for n in range(8) for t, p in [(0, "/a?id=7"), (2, "/b")]]
    reset = [line.format(visitor, hour, 1, "/reset/3f9a") for hour in range(3)]
    for name, lines in {"usual": usual, "reset": usual + reset}.items():
        (tmp_path / name).write_text("".join(lines))
        flags = ["--query-keys", "id", "-o", str(tmp_path / "c.csv")]
        assert CliRunner().invoke(main, ["count", str(tmp_path / name), *flags]).exit_code == 0
        assert (tmp_path / "c.csv").read_text() == "from,to,count\n,/a,8\n/a,/b,8\n/b,,8\n"


@pytest.mark.parametrize(("user", "is_shown"), [("ann", False), ("", True), ("guest{}", True)])
def test_an_event_table_counts_a_step_by_its_visitors(user, is_shown, tmp_path):
    cases = [(f"u{n}", "ab") for n in range(9)] + [(user.format(n), "ba") for n in range(6)]
    rows = [f"{who},s{n},/{page}\n" for n, (who, pages) in enumerate(cases) for page in pages]
    (tmp_path / "events.csv").write_text("user_id,session_id,page\n" + "".join(rows))
    steps = written(veilflow.read(tmp_path / "events.csv"), tmp_path / "c.csv")
    assert (("/b", "/a") in {(row["from"], row["to"]) for row in steps}) == is_shown


def test_one_visitors_page_stays_rare_beside_a_file_without_visitors(tmp_path):
    rows = [f"ann,s{n},/{page}\n" for n in range(9) for page in ("a", "reset-3f9a")]
    (tmp_path / "events.csv").write_text("user_id,session_id,page\n" + "".join(rows))
    (tmp_path / "paths.txt").write_text("/a,/b\n" * 5)
    data = veilflow.read(tmp_path / "events.csv", tmp_path / "paths.txt")
    assert set(veilflow.count(data).counters.symbols) - {"(other)"} == {"/a", "/b"}
    assert veilflow.randomize(data, epsilon=2).names == ("/a", "/b")


def test_a_step_that_one_session_repeats_is_still_rare(tmp_path):
    rows = written(veilflow.read([["a", "b"]] * 9 + [["a", "b"] * 20]), tmp_path / "c.csv")
    assert ("b", "a") not in {(row["from"], row["to"]) for row in rows}


@pytest.mark.parametrize("level", LEVELS)
def test_days_add_up_exactly_without_folding(level, tmp_path):
    shop, days = veilflow.example("shop"), [tmp_path / "1.csv", tmp_path / "2.csv"]
    for day, start in zip(days, (0, 500), strict=True):
        written(part(shop, start, start + 500), day, counters=level, min_count=1)
    together = supports(part(shop, 0, 1000), 0.0503, counters=level)
    assert supports(veilflow.read(*days), 0.0503) == pytest.approx(together)


def test_folded_days_add_up_closely(tmp_path):
    shop, days = veilflow.example("shop"), [tmp_path / "1.csv", tmp_path / "2.csv"]
    for day, start in zip(days, (0, 1000), strict=True):
        assert "(other)" in {row["to"] for row in written(part(shop, start, start + 1000), day)}
    together, added = supports(part(shop, 0, 2000), 0.05), supports(veilflow.read(*days), 0.02)
    assert max(abs(added[pattern] - share) for pattern, share in together.items()) < 0.01


@pytest.mark.parametrize("level", ["turn", "link"])
def test_folded_trips_still_follow_the_streets(level, tmp_path):
    town = part(veilflow.example("helsinki"), 0, 1500)
    town = replace(town, sequences=replace(town.sequences, weights=None))
    rows = written(town, tmp_path / "c.csv", counters=level)
    assert_safe_and_balanced(rows)
    if level == "turn":
        turns = {turn for trip in town.sequences.to_lists() for turn in pairwise(trip)}
        assert {(r["from"], r["to"]) for r in rows if "symbol" not in r or r["symbol"]} <= {
            *turns,
            *(s for n in town.sequences.names for s in [("", n), (n, ""), ("(start)", n)]),
        }
    exact = supports(town, 0.2, counters=level)
    folded = supports(veilflow.count(town, counters=level), 0.1)
    assert max(abs(folded[pattern] - share) for pattern, share in exact.items()) < 0.03


@pytest.mark.parametrize(
    ("name", "support"),
    [
        ("logs/nasa_jul95_common.log.gz", 0.02),
        ("clicks/spmf/BMS1.txt.gz", 0.004),
    ],
)
def test_real_clicks_mine_much_as_before(name, support, real_data):
    data = veilflow.read(real_data / name)
    counted = veilflow.count(data)
    exact, folded = supports(data, support), supports(counted, support)
    both = exact.keys() & folded.keys()
    recall, precision = len(both) / len(exact), len(both) / len(folded)
    error = np.median([abs(folded[pattern] / exact[pattern] - 1) for pattern in both])
    print(name, len(exact), f"{recall=:.0%} {precision=:.0%} {error=:.1%}", counted.notices)
    assert recall > 0.9
    assert precision > 0.85
    assert error < 0.06


def test_data_with_nothing_to_share_is_refused():
    with pytest.raises(InputError, match="no path is shared by 5"):
        veilflow.count(veilflow.example("table1"))
    with pytest.raises(InputError, match="needs trips or sessions"):
        veilflow.count(veilflow.example("figure1"))


def test_a_name_that_looks_like_a_formula_is_saved_as_text_and_reads_back(tmp_path):
    counted = veilflow.count(veilflow.read([["=1+1", "-b"]] * 9))
    veilflow.save_counters(counted, tmp_path / "counts.csv")
    assert "'=1+1,'-b,9" in (tmp_path / "counts.csv").read_text()
    assert set(veilflow.read(tmp_path / "counts.csv").counters.symbols) == {"=1+1", "-b"}
