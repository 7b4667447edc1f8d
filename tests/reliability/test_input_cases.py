"""Small inputs that break similar tools, from the file to the result."""

import csv
import io
import itertools
import json
import time

import openpyxl
import pytest

import veilflow
from veilflow.components.markup import tag
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats.export import export_bytes

from oracles.road_files import opened
from oracles.sessions import line


def supports(result, key="pattern"):
    return {tuple(row[key]): row["support"] for row in result.records()}


def itemsets(text, **settings):
    return supports(veilflow.mine_itemsets(opened(text), **settings), "items")


def sessions(*logs):
    return sorted(opened(*logs).sequences.to_lists())


def automaton(rows, header="from,to,symbol,count", **settings):
    return veilflow.automaton_of(opened("\n".join([header, *rows.split()])), **settings)


def test_a_support_of_exactly_seven_in_a_hundred_is_kept():
    assert itemsets("a,b\n" * 7 + "c\n" * 93, support=0.07)["a", "b"] == 0.07


def test_one_basket_of_twenty_items_stops_at_a_stated_count():
    rules = veilflow.mine_rules(opened(",".join("abcdefghijklmnopqrst")), support=1, limit=500)
    assert (len(rules), rules.complete) == (500, False)
    assert "limit of 500 rules" in " ".join(rules.notices)


@pytest.mark.parametrize("mine", [veilflow.mine_routes, veilflow.mine_rules])
@pytest.mark.parametrize("support", [0, 10, ""])
def test_a_support_out_of_range_is_refused_with_the_range(mine, support):
    with pytest.raises(ParameterError, match="above 0 and at most 1"):
        mine(opened("a,b\n"), support=support)


def test_an_empty_result_names_the_best_support():
    found = veilflow.mine_itemsets(opened("a\nb\n"), support=0.9)
    assert (len(found), "the best support is 50%" in found.notices[0]) == (0, True)


def test_a_blank_cell_is_no_item():
    assert itemsets("a,b\na,\n", support=0.1) == {("a",): 1, ("b",): 0.5, ("a", "b"): 0.5}


def test_ids_that_look_like_blanks_or_numbers_stay_apart():
    found = itemsets("NA,null\n007,7\n", support=0.1, max_length=1)
    assert found.keys() == {("NA",), ("null",), ("007",), ("7",)}


def test_a_repeat_within_a_basket_counts_once():
    rules = veilflow.mine_rules(opened("a,b,b\na\n"), support=0.1, confidence=0.1).records()
    assert [rule["confidence"] for rule in rules if rule["if"] == ["a"]] == [0.5]


def test_a_slow_machine_gives_the_same_rows(monkeypatch):
    def cut_results():
        data = opened((",".join("abcdefghijkl") + "\nb,a,c\n") * 50)
        routes = veilflow.mine_routes(data, support=0.1, show="all", limit=20)
        rules = veilflow.mine_rules(data, support=0.1, limit=50)
        assert not routes.complete
        assert not rules.complete
        return routes.records(), rules.records()

    usual, hours = cut_results(), itertools.count(step=3600.0)
    for clock in ("time", "monotonic", "perf_counter", "process_time"):
        monkeypatch.setattr(time, clock, lambda: next(hours))
    assert cut_results() == usual


@pytest.mark.parametrize("narrowed", [{"start": "b"}, {"min_length": 2}, {"max_length": 2}])
def test_a_filter_changes_no_support(narrowed):
    data = opened("a>b>c\n" * 50 + "b>c>d\n" * 30 + "a>d\n" * 20)
    every = supports(veilflow.mine_routes(data, support=0.1, show="all"))
    some = supports(veilflow.mine_routes(data, support=0.1, show="all", **narrowed))
    assert 0 < len(some) < len(every)
    assert some == pytest.approx({pattern: every[pattern] for pattern in some})


def test_lines_and_rotated_files_are_sorted_by_instant():
    old = line("/b", second=2, zone=-300) + line("/a", second=1, zone=540)
    new = line("/d", second=4, zone=-720) + line("/c", second=3)
    assert sessions(old, new) == sessions(new, old) == [["/a", "/b", "/c", "/d"]]


def test_visitors_behind_a_proxy():
    fields = ["192.0.2.1:50, 10.0.0.2", "192.0.2.2", "-"]
    log = [line(f"/{n}", address="10.0.0.1", tail=f' "{field}"') for n, field in enumerate(fields)]
    assert sessions("".join(log) + line("/3", address="10.0.0.1", tail=' "-"')) == [
        ["/0"],
        ["/1"],
        ["/2", "/3"],
    ]


def test_one_address_for_nearly_all_lines_gets_advice():
    log = "".join(line(second=second) for second in range(40)) + line(address="192.0.2.9")
    assert "X-Forwarded-For" in " ".join(opened(log).notices)


def test_an_odd_first_line_is_listed_with_its_reason():
    data = opened("log rotated\n" + "".join(line(f"/{n}", second=n) for n in range(9)))
    (reject,) = veilflow.rejects_of(data).records()
    assert (data.account.kept, reject["line"], bool(reject["reason"])) == (9, 1, True)


def test_irregular_requests_are_kept():
    quote, bare = line("/a", agent=r"Mozilla/5.0 \"x\""), line("/b").replace(" HTTP/1.1", "")
    assert set(opened(quote + bare + line("/c d")).sequences.names) == {"/a", "/b", "/c d"}


def test_spellings_of_a_page_are_one_page_and_all_output_stays_valid():
    data = opened("".join(map(line, ["/caf%C3%A9", "/café", "/x%FF", "/%09"])))
    assert sorted(data.sequences.names) == ["/%09", "/café", "/x%FF"]
    found = veilflow.mine_itemsets(data, max_length=1)
    assert json.loads(export_bytes(found, "json")) == found.to_dict()
    assert len(list(csv.reader(io.StringIO(export_bytes(found, "csv").decode())))) == 4
    assert openpyxl.load_workbook(io.BytesIO(export_bytes(found, "xlsx"))).active.max_row == 4


def test_slashes_and_queries_make_no_new_pages_unless_a_key_is_named(tmp_path):
    (tmp_path / "log").write_text("".join(map(line, ["/p", "/p/", "/p?x=1", "/"])))
    assert set(veilflow.read(tmp_path / "log").sequences.names) == {"/p", "/"}
    kept = veilflow.read(tmp_path / "log", query_keys="x")
    assert set(kept.sequences.names) == {"/p", "/p?x=1", "/"}


def test_markup_and_formulas_stay_text():
    found = veilflow.mine_itemsets(opened("=1+1,/<b>x\n=1+1\n"), max_length=1)
    assert "<b>" not in str(tag("td", found.records()[1]["items"][0]))
    cells = [
        cell for row in csv.reader(io.StringIO(export_bytes(found, "csv").decode())) for cell in row
    ]
    assert [cell for cell in cells if "1+1" in cell] == ["'=1+1"]
    sheet = openpyxl.load_workbook(io.BytesIO(export_bytes(found, "xlsx"))).active
    assert [c.data_type for row in sheet for c in row if c.value == "=1+1"] == ["s"]


def test_one_visit_to_a_secret_page_shows_in_no_release_or_counter_file():
    pages = ("/home", "/cart")
    log = "".join(line(page, address=f"10.0.{n}.1") for n in range(250) for page in pages)
    names = []
    for data in (opened(log), opened(log + line("/reset/3f9a", address="10.0.7.1"))):
        counters = veilflow.count(data).counters
        names.append((veilflow.randomize(data, epsilon=1).names, sorted(counters.symbols)))
    assert names[0] == names[1]
    assert set(pages) <= set(names[0][0]) & set(names[0][1])


def test_a_junction_that_does_not_balance_is_named_with_its_gap():
    found = automaton(",0,,100 0,J,a,100 J,1,b,60 J,2,c,30 1,,,60 2,,,30")
    assert "at J: 100 arrive and 90 leave, a gap of 10" in " ".join(found.notices)


def test_one_blank_is_inferred_and_marked_and_two_are_undetermined():
    rows = ",0,,100 0,J,a,100 J,1,b,70 J,2,c,"
    assert veilflow.pattern_support(automaton(rows), ["c"]) == pytest.approx(0.3)
    assert "30 for J → 2" in " ".join(automaton(rows).notices)
    with pytest.raises(InputError, match="J → 1 and J → 2"):
        automaton(rows.replace("70", ""))


def test_a_cycle_that_traffic_cannot_leave_is_named():
    with pytest.raises(InputError, match="cycle through X and Y"):
        automaton(",0,,10 0,,,5 0,1,a,5 1,X,b,5 X,Y,c,9 Y,X,d,9")


def test_a_dead_end_is_an_exit():
    assert "Exits were inferred where more arrives than leaves: 3 at b." in " ".join(
        automaton("a,b,3", "from,to,count").notices
    )


def test_missing_entries_are_inferred_and_stated():
    found = automaton("a,p,1 p,b,3", "from,to,count")
    assert "Entries were inferred where more leaves than arrives: 2 at p" in " ".join(found.notices)
    assert veilflow.pattern_support(found, ["a", "p", "b"]) == pytest.approx(1 / 3)


@pytest.mark.parametrize(("settings", "u_turns"), [({}, 0), ({"model": "paper"}, 0.1875)])
def test_through_traffic_turns_back_only_in_the_papers_model(settings, u_turns):
    street = automaton(",A,,50 ,B,,50 A,B,e,50 B,A,w,50 A,,,50 B,,,50", **settings)
    assert veilflow.pattern_support(street, ["e", "w"]) == pytest.approx(u_turns)


def test_a_street_has_two_labelled_directions():
    counts = "from,to,symbol,count\n,W,,80\n,E,,20\nW,E,Main Street,80\nE,W,Main Street,20\n"
    data = opened(counts + "E,,,80\nW,,,20\n", "id,x,y\nW,0,0\nE,100,0\n")
    table = export_bytes(veilflow.mine_routes(data, support=0.1), "csv").decode("utf-8-sig")
    routes = csv.DictReader(io.StringIO(table))
    assert {row["streets"]: 100 * float(row["support"]) for row in routes} == pytest.approx(
        {"Main Street (eastbound)": 80, "Main Street (westbound)": 20}
    )


def test_a_link_of_forty_has_forty_upstream_and_forty_downstream():
    rows = (
        ",0,,60 ,1,,40 0,2,a,60 1,2,b,40 2,3,c,40 2,4,d,60 3,5,e,10 3,6,f,30 4,,,60 5,,,10 6,,,30"
    )
    found = veilflow.select_link(opened("\n".join(["from,to,symbol,count", *rows.split()])), "c")
    flows = {row["symbol"]: row["vehicles"] for row in found.records()}
    assert flows == pytest.approx({"a": 24, "b": 16, "c": 40, "e": 10, "f": 30})


def test_an_unknown_heading_is_never_taken_for_the_count(tmp_path):
    (tmp_path / "c.csv").write_text("from,to,Anzahl\na,b,3\n")
    with pytest.raises(InputError, match=r"“Anzahl” is the count.*count_column"):
        veilflow.read(tmp_path / "c.csv")
    assert veilflow.read(tmp_path / "c.csv", count_column="Anzahl").counters.count.tolist() == [3]


def test_the_same_file_is_read_again(tmp_path):
    for basket in ("a,b", "c,d"):
        (tmp_path / "b.csv").write_text(basket)
        assert veilflow.read(tmp_path / "b.csv").sequences.to_lists() == [basket.split(",")]
