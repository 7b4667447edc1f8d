import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from veilflow.cli import main

CHAIN = "from,to,symbol,count\n,0,,100\n0,1,a,100\n1,,,30\n1,2,b,70\n2,,,70\n"
BASKETS = "a,b\n" * 600 + "a\n" * 200 + "c\n" * 200


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chain.csv").write_text(CHAIN)
    (tmp_path / "baskets.txt").write_text(BASKETS)
    return tmp_path


def run(command, status=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def printed(command):
    return json.loads(run(f"{command} --json").stdout)


def test_routes_prints_the_documented_json():
    found = printed("routes chain.csv --support 10% --show all")
    assert (found["trips"], found["complete"], found["notices"]) == (100, True, [])
    assert (found["settings"]["support"], found["trips_needed"]) == (0.1, 2208)
    assert {tuple(row["pattern"]): round(row["support"], 9) for row in found["patterns"]} == {
        ("a",): 1,
        ("b",): 0.7,
        ("a", "b"): 0.7,
    }


def test_routes_prints_a_readable_table():
    lines = run("routes chain.csv").stdout.splitlines()
    assert lines[0].startswith("1 pattern in 100 trips.")
    assert lines[2].split() == ["70%", "70", "60.4–78.1%", "70%", "1.00", "3.9e-05", "a", "…", "b"]


def test_a_long_table_says_that_it_shows_only_the_first_rows():
    assert "The first 100 of" in run("routes example:helsinki --show all").stdout.splitlines()[-1]


def test_routes_takes_filters_and_says_why():
    assert [row["pattern"] for row in printed("routes chain.csv --start b")["patterns"]] == [["b"]]
    assert "min_length = 3" in run("routes chain.csv --min-length 3").stderr
    lines = run("routes chain.csv --why a,b --support 80%").stdout.splitlines()
    assert lines[0].endswith("support = 0.7 would admit it.")
    assert lines[2].split()[:5] == ["support", "fails", "0.7", "0.8", "-0.1"]


def test_select_link_matrix_and_billboards():
    lines = run("select-link chain.csv --streets a,b").stdout.splitlines()
    assert lines[0].startswith("70 of 100 trips (70%) use a, later b.")
    assert lines[1:4] == [
        "Still on the way after a: 100 and b: 70.",
        "They enter at 0: 70.",
        "They leave at 2: 70.",
    ]
    assert run("matrix chain.csv").stdout.splitlines()[2].split() == [
        "70",
        "70%",
        "70%",
        "0",
        "→",
        "2",
    ]
    assert printed("billboards chain.csv")["billboards"][0]["reached_trips"] == 100
    assert len(run("billboards example:helsinki --count 3").stdout.splitlines()) == 5
    assert len(run("billboards example:helsinki --pairs --count 2").stdout.splitlines()) == 4


def test_a_name_with_a_comma_stands_in_quotes(folder):
    (folder / "odd.csv").write_text('from,to,count\n,"a,1",5\n"a,1",b,5\nb,,5\n')
    assert printed('select-link odd.csv --streets "a,1",b')["selected_trips"] == 5


def test_flows_on_a_map_are_written_in_degrees(folder):
    run("select-link example:helsinki --streets mannerheimintie -o flows.geojson")
    first = json.loads((folder / "flows.geojson").read_text(encoding="utf-8"))["features"][0]
    assert first["geometry"]["coordinates"][0][0] == pytest.approx([24.94, 60.17], abs=0.02)


def test_rules_and_itemsets():
    found = printed("rules baskets.txt --support 0.5 --confidence 0.75")
    assert found["rows"] == 1000
    assert {(*rule["if"], *rule["then"]): rule["confidence"] for rule in found["rules"]} == {
        ("a", "b"): 0.75,
        ("b", "a"): 1,
    }
    assert "rules" not in printed("rules baskets.txt --itemsets")
    assert "a, b" in run("rules baskets.txt --itemsets").stdout


def test_a_release_with_a_key_hides_its_names_and_mines_back_to_the_truth(folder):
    run("randomize baskets.txt --epsilon 6 -o release.csv --key key.json")
    assert (folder / "release.csv").read_text().splitlines()[1] == "c1,c2,c3"
    found = printed("rules release.csv --key key.json --support 0.4 --itemsets")
    supports = {tuple(row["items"]): row["support"] for row in found["itemsets"]}
    assert supports == pytest.approx({("a",): 0.8, ("b",): 0.6, ("a", "b"): 0.6}, abs=0.03)


def test_each_release_is_a_fresh_draw(folder):
    for name in ("one", "two"):
        run(f"randomize baskets.txt --p .7,.1,.1,.1 --r .3,.2,.2,.3 -o {name}.csv")
    assert (folder / "one.csv").read_bytes() != (folder / "two.csv").read_bytes()


def test_sessions_account_for_every_line(real_data):
    found = printed(f"sessions {real_data}/logs/nasa_jul95_common.log.gz")
    assert found["lines"] == found["kept"] + sum(found["dropped"].values()) == 7084
    assert sum(map(len, found["sessions"])) == found["kept"]


def test_sumo_routes_give_the_counted_share_of_the_busiest_edge(real_data):
    town = real_data / "sumo/bologna-acosta"
    found = printed(f"routes {town}/acosta_buslanes.net.xml {town}/acosta.rou.xml.gz --show all")
    assert found["trips"] == 8622
    assert found["patterns"][0]["pattern"] == ["204a[0]"]
    assert found["patterns"][0]["trips"] == pytest.approx(2727, rel=0.01)


def test_output_files_keep_formulas_as_text_and_carry_the_settings(folder):
    (folder / "odd.txt").write_text("=1+1,b\n=1+1,b\n=1+1,c\n")
    run("rules odd.txt --itemsets --support 0.9 -o out.csv")
    with (folder / "out.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert row["items"] == "'=1+1"
    assert "support=0.9" in row["notes"]
    run("rules odd.txt --itemsets --support 0.9 -o out.json")
    assert json.loads((folder / "out.json").read_text())["itemsets"][0]["items"] == ["=1+1"]


def test_names_cannot_steer_the_terminal(folder):
    (folder / "odd.txt").write_text("[red]x\u202e,b\n" * 3, encoding="utf-8")
    assert "[red]x\\u202e" in run("rules odd.txt --itemsets").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("routes missing.csv", "missing.csv"),
        ("routes chain.csv --support 10", "above 0 and at most 1"),
        ("routes chain.csv --show some", "one of routes, all, closed, maximal"),
        ("routes bad.csv", "bad.csv, line 3"),
        ("routes trap.csv", "trap.csv: Traffic enters the cycle through a and b"),
        ("routes chain.csv -o chain.csv", "part of the input"),
        ("routes chain.csv -o out.doc", "must end in .csv"),
        ("routes chain.csv -o nowhere/out.csv", "cannot be written"),
        ("routes chain.csv -o out.geojson", "needs coordinates"),
        ("routes chain.csv --through aa", "Close to it: a"),
        ("select-link chain.csv --streets a,,b", 'called ""'),
        ("matrix chain.csv --gates 0", "from 1 to 2,000"),
        ("routes example:none", "There is no example none"),
        ("routes example:shop --groups /tents/*", "--groups applies to files"),
        ("routes chain.csv example:figure1", "without other files"),
        ("rules chain.csv", "rules need whole sessions"),
        ("rules baskets.txt --key missing.json", "no such file"),
        ("count baskets.txt -o out.xlsx", "a counter file is CSV"),
        ("randomize baskets.txt --epsilon 1 -o out.json", "a release is CSV"),
        ("sessions chain.csv", "holds no sessions"),
        ("randomize baskets.txt -o out.csv", "either both p and r, or epsilon"),
        ("randomize baskets.txt --p 1,0,0,0 --r 1,0,0,0 -o out.csv", "infinite"),
        ("randomize baskets.txt --epsilon 1 -o baskets.txt", "part of the input"),
        ("randomize baskets.txt --epsilon 1 -o out.csv --key chain.csv", "this file exists"),
        ("randomize baskets.txt --epsilon 1 -o nowhere/out.csv --key key.json", "cannot be"),
        ("bad.csv --no-browser", "bad.csv, line 3"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(command, message, folder):
    (folder / "bad.csv").write_text("from,to,count\n,a,5\na,b,many\n")
    (folder / "trap.csv").write_text("from,to,count\n,a,5\na,b,9\nb,a,9\n,c,1\nc,,1\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(command, status=2)
    assert message in result.stderr.splitlines()[-1]
    assert not result.stdout
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_commands_start_without_the_heavy_libraries():
    script = "import sys, veilflow.cli; print({'numpy', 'dash', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_one_of_a_kind_is_singular(folder):
    (folder / "one.txt").write_text("a\n")
    assert run("rules one.txt --itemsets").stdout.startswith("1 itemset in 1 row.")
    assert run("sessions one.txt").stdout.startswith("1 session from 1 line:")
    assert "Wrote 1 row to" in run("routes chain.csv -o out.csv").stderr
