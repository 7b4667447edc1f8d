import math

import pytest
from click.testing import CliRunner

import veilflow
from veilflow.cli import main
from veilflow.core.analysis.private_counts import preview_counters

SESSIONS = [["a", "b"]] * 1500 + [["a", "c", "d", "e", "f"]] * 500 + [["a", "/reset/3f9a"]]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("\n".join(map(",".join, SESSIONS)))
    (tmp_path / "pages.txt").write_text("a\nb\n")


def run(command, status=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.stderr.split())


@pytest.mark.parametrize(("cut", "row"), [("", 12), ("--max-items 1", 4), ("--max-items 5", 12)])
def test_randomize_states_the_loss_of_a_row_after_the_cut(cut, row):
    # Six cells at ε = 2 each. Two rows of one item differ in at most two of them.
    assert f"and {row} for a row" in run(f"randomize in.txt --epsilon 2 {cut} -o out.csv")


def test_randomize_cuts_the_rows_that_it_writes():
    run("randomize in.txt --epsilon 20 --max-items 1 -o out.csv")
    found = veilflow.mine_itemsets(veilflow.read("out.csv"), support=0.01).to_dict()["itemsets"]
    assert {len(row["items"]) for row in found} == {1}
    assert math.fsum(row["support"] for row in found) == pytest.approx(1, abs=0.01)


def test_private_counters_are_drawn_afresh_and_state_their_guarantee(tmp_path):
    for name in ("one", "two", "three"):
        told = run(f"count in.txt --epsilon 2 --delta 1e-9 --max-steps 3 -o {name}.csv")
        assert "ε = 2 and δ = 1e-09" in told
        assert "cut after 3 steps" in told
    assert len({(tmp_path / f"{name}.csv").read_text() for name in ("one", "two", "three")}) > 1
    routes = veilflow.mine_routes(veilflow.read("one.csv"), support=0.1, show="all").to_dict()
    assert {name for row in routes["patterns"] for name in row["pattern"]} == set("abcd")
    assert "reset" not in (tmp_path / "one.csv").read_text()


def test_lines_that_cannot_be_read_are_reported_apart_from_the_guarantee(tmp_path):
    line = '10.0.{}.{} - - [01/Jan/2024:00:00:00 +0000] "GET /a HTTP/1.1" 200 1\n'
    lines = [line.format(*divmod(n, 200)) for n in range(900)] + ["torn\n"] * 77
    (tmp_path / "access.log").write_text("".join(lines))
    private, shared = run("count access.log --epsilon 4 -o out.csv").split("The counters are")
    assert "not for sharing" in private
    assert "77" in private
    assert "read" not in shared


def test_a_public_list_gives_the_names_and_needs_no_delta():
    assert "δ = 0," in run("count in.txt --epsilon 2 --items pages.txt -o out.csv")
    assert set(veilflow.read("out.csv").counters.symbols) == {"a", "b"}


def test_the_library_takes_the_same_settings():
    data = veilflow.read(SESSIONS)
    counted = veilflow.count(data, epsilon=2, max_steps=1, items=["a", "b"], counters="link")
    assert "cut after 1 step" in " ".join(counted.notices)
    assert veilflow.automaton_of(counted).trips == pytest.approx(len(SESSIONS), rel=0.05)


def test_an_example_can_be_counted_with_noise():
    assert "removing one trip" in run("count example:helsinki --epsilon 1 -o out.csv")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max-steps 3", "max_steps applies to noisy counters"),
        ("--delta 1e-9", "delta applies to noisy counters"),
        ("--items pages.txt", "items applies to noisy counters"),
        ("--epsilon 1 --min-count 5", "Give min_count or epsilon"),
        ("--epsilon 0", "epsilon must be"),
        ("--epsilon 1 --delta 0.5", "delta must be"),
        ("--epsilon 1 --max-steps 0", "max_steps must be"),
    ],
)
def test_settings_that_would_mislead_are_refused_before_reading(flags, message):
    assert message in run(f"count missing.log {flags} -o out.csv", status=2)


@pytest.mark.parametrize("command", ["count", "randomize"])
def test_the_public_list_is_not_overwritten(command):
    told = run(f"{command} in.txt --epsilon 1 --items pages.txt -o pages.txt", status=2)
    assert "part of the input" in told


def test_a_preview_cannot_be_saved(tmp_path):
    preview = preview_counters(veilflow.read(SESSIONS), epsilon=2, seed=1)
    with pytest.raises(veilflow.VeilflowError, match="preview"):
        veilflow.save_counters(preview, "out.csv")
    assert not (tmp_path / "out.csv").exists()
