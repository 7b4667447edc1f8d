import io
from collections import Counter
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.analysis.sessions import rejects_of
from veilflow.core.errors import InputError, ParameterError
from veilflow.core.formats import baskets, counter_file, tables
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source
from veilflow.core.formats.table_arrays import read_columns, spelled

PATHS = [["/home", "café", "NA"], ["007", "/home"]]
EVENTS = """case,activity,time
c1,café,2024-03-01T10:30:00+01:00
c2,007,2024-03-02T08:00:00Z
c1,NA,2024-03-01T09:30:00Z
c2,/home,2024-03-02T08:00:00Z
c1,/home,2024-03-01T11:00:00+02:00
"""
TABLES = {
    "events": EVENTS,
    "orders": "Invoice No,Description,Qty\nA,/home,1\nB,007,12\nA,café,2\nA,NA,1\nB,/home,1\n",
    "journeys": "Occurrences,PageSequence\n3,/home>>café>>NA\n2,007>>/home\n",
}


def read_text(text, **options):
    return read(Source.from_bytes("t.csv", text.encode()), **options)


def paths(text, **options):
    return read_text(text, **options).sequences.to_lists()


def as_workbook(frame):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [list(frame.columns), *frame.to_numpy().tolist()]:
        book.active.append(row)
    book.save(content)
    return Source.from_bytes("t.xlsx", content.getvalue())


HOLDERS = {
    "csv": lambda frame: Source.from_bytes("t.csv", frame.to_csv(index=False).encode()),
    "indexed": lambda frame: Source.from_bytes("t.csv", frame.to_csv(sep=";").encode()),
    "xlsx": as_workbook,
    "parquet": lambda frame: Source.from_bytes("t.parquet", frame.to_parquet()),
    "frame": lambda frame: frame,
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("holder", HOLDERS)
def test_each_table_in_each_kind_of_file(kind, holder):
    frame = pd.read_csv(io.StringIO(TABLES[kind]), keep_default_na=False)
    data = read(HOLDERS[holder](frame))
    assert (data.formats, data.sequences.to_lists()) == ((kind,), PATHS)
    assert data.sequences.total == (5 if kind == "journeys" else 2)
    assert data.account.lines == data.account.kept == len(frame)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("cell", [int, bool, float])
def test_one_hot_tables_keep_their_empty_baskets(holder, cell):
    frame = pd.DataFrame({"milk": [1, 0, 0], "tea": [1, 0, 1], "jam": [0, 0, 0]}).astype(cell)
    found = read(HOLDERS[holder](frame)).sequences
    assert (found.to_lists(), found.names) == ([["milk", "tea"], [], ["tea"]], ("milk", "tea"))


def test_a_one_hot_table_with_row_names_weights_and_a_total():
    data = read_text("Kunde,a,b,count\nAda,yes,no,3\nBo,yes,yes,1\nTotal,2,1,4\n")
    assert data.sequences.to_lists() == [["a"], ["a", "b"]]
    assert (data.sequences.total, data.account.dropped) == (4, {"total": 1})
    with pytest.raises(InputError, match="line 3: “maybe” under “b”"):
        read_text("a,b\n1,0\n0,maybe\n", format="one-hot")


def test_typed_frames():
    times = pd.to_datetime(["2024-01-02", "2024-01-01", "2024-01-01"]).tz_localize("Asia/Tokyo")
    frame = pd.DataFrame({"case": [1.2e10, 1.2e10, None], "page": ["a", 7, "c"], "time": times})
    data = read(frame)
    assert (data.sequences.to_lists(), data.account.dropped) == ([["7", "a"]], {"no case": 1})
    lists = pd.DataFrame({"items": [["a, b", "c"], ["c"]]})
    for source in (lists, HOLDERS["parquet"](lists), HOLDERS["indexed"](lists)):
        assert read(source).sequences.to_lists() == [["a, b", "c"], ["c"]]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("13/01/2024 9:05", "02/02/2024 08:00"),
        ("1/13/24 11:05 AM", "1/13/24 1:00 PM"),
        ("31.01.2024", "01.02.2024"),
        ("9 Dec 2023", "Jan 2, 2024"),
        ("10/Oct/2000:13:55:36 +0200", "10/Oct/2000:13:00:00 -0700"),
        ("2024-01-01 10:00:00.25 UTC", "2024-01-01 10:00:00.5 UTC"),
        ("20231231", "20240101"),
        ("999999999", "1700000000"),
        ("9", "10"),
        ("9:59", "10:00"),
    ],
)
def test_times_as_people_write_them(earlier, later):
    assert paths(f'case,activity,time\n1,b,"{later}"\n1,a,"{earlier}"\n') == [["a", "b"]]


def test_day_and_month_are_never_guessed():
    text = "case,activity,time\n1,a,01/02/2024\n1,b,02/01/2024\n"
    with pytest.raises(InputError, match=r"line 2: the date “01/02/2024” may be .* date_order"):
        read_text(text)
    assert paths(text, date_order="dmy") == [["b", "a"]]
    assert paths(text, date_order="mdy") == [["a", "b"]]
    with pytest.raises(InputError, match="line 5: the date “01/13/2024” is not day first"):
        read_text(text + "1,c,13/01/2024\n1,d,01/13/2024\n")


def test_a_date_beside_a_time_of_day():
    text = "case,page,date,time\n1,b,2024-01-02,08:00\n1,a,2024-01-01,09:00\n"
    assert paths(text) == [["a", "b"]]


@pytest.mark.parametrize(("rule", "lengths"), [("first", [3, 2, 1]), ("idle", [6])])
def test_visitors_without_cases_are_cut_into_sessions(rule, lengths):
    rows = "".join(f"u,/p,{1_700_000_000 + 60 * minute}\n" for minute in (0, 15, 20, 21, 40, 42))
    found = read_text("user_id,url,ts\n" + rows, session_rule=rule, format="events").sequences
    assert (found.lengths.tolist(), found.visitors.tolist()) == (lengths, [1])


def test_session_numbers_that_each_visitor_starts_anew():
    assert paths("user,session,page\nu,1,a\nv,1,b\nu,1,c\n") == [["a", "c"], ["b"]]


def test_a_case_may_span_files():
    head, *rows = EVENTS.splitlines(keepends=True)
    files = [Source.from_bytes(f"{n}.csv", (head + "".join(rows[n::2])).encode()) for n in (0, 1)]
    assert read(files).sequences.to_lists() == PATHS


def test_every_dropped_row_is_listed_with_its_reason():
    data = read_text("Sales\n\ninvoice,item,qty\n1,a,2\nC1,a,-2\n\n2,,1\n,b,1\n2,b,0\n2,c,\n")
    assert data.sequences.to_lists() == [["a"], ["c"]]
    assert (data.account.lines, data.account.kept) == (6, 2)
    rejects = [(row["line"], row["reason"]) for row in rejects_of(data).records()]
    assert rejects == [(5, "return"), (7, "no item"), (8, "no case"), (9, "zero")]


def test_only_the_sign_of_a_quantity_matters():
    rows = '1,a,"1,200"\n1,b,(2)\n1,c,2-\n1,d,−1\n1,e,"0,0"\n1,f,0.5\n'
    assert paths("invoice,item,quantity\n" + rows) == [["a", "f"]]


def test_a_quantity_under_an_unknown_heading_is_pointed_out():
    assert "If it is “Menge”" in read_text("invoice,item,Menge\n1,a,2\n1,b,-1\n").notices[0]


@pytest.mark.parametrize(
    "text",
    [
        "home,product,cart\nhome,cart\nproduct,cart\n",
        "cart,product\nhome,cart\n",
        "home\nuser,page,login\nhome,help\nfaq,home\n",
        "a,b\n" + "x,y\ny,x\n" * 3,
        "1,2\n0,1\n2,0\n",
    ],
)
def test_paths_through_pages_with_the_names_of_columns_are_no_table(text):
    assert paths(text) == [line.split(",") for line in text.splitlines()]


def test_titles_and_notes_around_a_one_hot_table_are_no_baskets():
    text = "Details,,Values,\nid,a,b,c\n1,1,0,1\n2,0,0,0\nCounted in May\n"
    assert paths(text) == [["a", "c"], []]


def test_an_odd_first_line_of_a_clickstream_is_not_passed_over():
    with pytest.raises(InputError, match="line 1: the count “n/a”"):
        read_text("other-empty\tA\texternal\tn/a\n" + "A\tB\tlink\t10\n" * 3)


def test_an_activity_that_starts_and_completes_counts_once():
    text = "case,activity,lifecycle:transition\n1,a,start\n1,a,COMPLETE\n1,b,\n"
    assert paths(text) == [["a", "b"]]
    assert paths(text, lifecycle_column="none") == [["a", "a", "b"]]


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        ("Fall,Schritt,Nr\nx,b,2\nx,a,1\n", "“Fall”, “Schritt” and “Nr” have no known roles",
         {"case_column": "fall", "item_column": "Schritt", "time_column": "Nr"}),
        ("case,activity,Zeit\nx,b,2024-01-02\nx,a,2024-01-01\n", "“Zeit” may be the time",
         {"time_column": "Zeit"}),
        ("path,Anzahl\na > b,3\n", "“Anzahl” may say how often", {"weight_column": "Anzahl"}),
        ("a>b,12\na>b,3\n", "journeys",
         {"path_column": 1, "weight_column": 2, "first_row": "data"}),
    ],
)  # fmt: skip
def test_an_unknown_heading_is_an_error_until_it_is_given_a_role(text, cause, options):
    with pytest.raises(InputError, match=cause):
        read_text(text)
    assert paths(text, **options)[0] == ["a", "b"]


def test_columns_that_are_given_wrongly():
    with pytest.raises(InputError, match="item_column is “step”, but the columns are “case”"):
        read_text(EVENTS, item_column="step")
    with pytest.raises(InputError, match="two roles"):
        read_text(EVENTS, item_column="case", case_column="case")
    with pytest.raises(InputError, match="first_row"):
        read_text("x,a\nx,b\n", case_column=1, item_column=2)
    with pytest.raises(ParameterError, match="No format has"):
        read_text(EVENTS, item_column="case", from_column="time")


def test_counter_columns_can_be_given():
    data = read_text("von;nach;Zahl\na;b;3\n", from_column="von", to_column=2, count_column="Zahl")
    assert (data.counters.states, data.counters.count.tolist()) == (("a", "b"), [3])


def moves(counters):
    states = [*counters.states, None]
    columns = zip(counters.source, counters.target, counters.count, strict=True)
    return {(states[source], states[target]): count for source, target, count in columns}


@pytest.mark.parametrize("header", ["", "prev\tcurr\ttype\tn\n"])
def test_clickstream_referrers_are_entries_and_quotes_are_part_of_titles(header):
    rows = 'other-search\t"A"_b\texternal\t30\nother-empty\t"A"_b\texternal\t12\n'
    rows += '"A"_b\tNaN\tlink\t10\n'
    counters = read_text(header + rows).counters
    assert moves(counters) == {(None, '"A"_b'): 42, ('"A"_b', "NaN"): 10}
    assert counters.emits_targets


CELLS = st.sampled_from(
    ["a", "", " b ", '"c,d"', '"e""f"', 'g"h', ' "i"', '"j\nk"', "'=1", "x", "y"]
)


@pytest.mark.parametrize("headings", [["x", "y"], ["x", "y", ""], ["x", "y", "z"]])
@given(
    st.lists(
        st.lists(CELLS, min_size=1, max_size=4)
        | st.lists(CELLS, min_size=2, max_size=2)
        | st.sampled_from([["x", "y"], [" x", "y ", ""], ["x", "y", "z"], ["a", "b", ""]])
    )
)
def test_arrow_and_python_read_a_table_alike(headings, rows):
    source = Source.from_bytes("t", "\n".join(map(",".join, [headings, *rows])).encode())
    header = tables.Header(1, ",", headings, {"x": [0], "y": [1]})
    try:
        table = tables.read_table(source, header)
    except InputError:
        with pytest.raises(InputError):
            read_columns(source, header, source.text(), [0, 1])
    else:
        lines, columns = read_columns(source, header, source.text(), [0, 1])
        assert (lines.tolist(), [*map(spelled, columns)]) == (
            table.lines,
            [*table.columns.values()],
        )


PAGES = st.sampled_from(["", "a", "b", "c", "Total", "a Total"])


@pytest.mark.parametrize("header", ["from,to,count", "from,to,count,symbol"])
@given(st.lists(st.tuples(PAGES, PAGES, st.sampled_from(["1", "2.5", ""]), PAGES), min_size=1))
def test_large_counter_files_read_as_small_ones(header, rows):
    rows = [(a, b, n, s if a and b else "")[: header.count(",") + 1] for a, b, n, s in rows]

    def outcome():
        try:
            data = read_text("\n".join([header, *map(",".join, rows)]))
        except InputError as error:
            return str(error)
        return repr(vars(data.counters)), data.account, data.notices

    small = outcome()
    with mock.patch.object(counter_file, "ARRAY_WISE_FROM", 0):
        assert outcome() == small


@pytest.mark.parametrize("mark", [",", " ", " >> "])
def test_large_basket_files_read_as_small_ones(mark, monkeypatch):
    text = "items\n" + "".join(f"{mark.join(row)}{mark}\n\n" for row in PATHS)
    monkeypatch.setattr(baskets, "ARRAY_WISE_FROM", 0)
    found = read_text(text).sequences
    assert (found.to_lists(), len(found.names)) == (PATHS, 4)


@pytest.mark.parametrize(
    ("path", "figures", "top"),
    [
        ("paths/govuk_ga_journeys.csv.gz", (2000, 88924, 3021, 4.15, 19), [53001, 52998, 52980]),
        ("eventlogs/receipt.csv.gz", (8577, 1434, 27, 5.98, 25), [1434, 1316, 1309]),
        ("eventlogs/roadtraffic100traces.csv", (390, 100, 10, 3.9, 9), [100, 78, 57]),
    ],
)
def test_real_tables(real_data, path, figures, top):
    data = read(real_data / "clicks" / path)
    found = data.sequences
    mean = round(np.average(found.lengths, weights=found.weights), 2)
    assert (data.account.kept, found.total, len(found.names), mean, found.lengths.max()) == figures
    holders = Counter()
    for at, row in enumerate(found.to_lists()):
        holders.update(dict.fromkeys(row, 1 if found.weights is None else found.weights[at]))
    assert [count for _, count in holders.most_common(3)] == top


@pytest.mark.parametrize(
    ("name", "least", "patterns"),
    [("receipt.csv.gz", 144, [6, 21, 39]), ("roadtraffic100traces.csv", 10, [6, 15, 18])],
)
def test_real_events_are_in_the_right_order(real_data, name, least, patterns):
    from prefixspan import PrefixSpan

    miner = PrefixSpan(read(real_data / "clicks/eventlogs" / name).sequences.to_lists())
    miner.maxlen = 3
    lengths = Counter(len(pattern) for _, pattern in miner.frequent(least))
    assert [lengths[length] for length in (1, 2, 3)] == patterns


def test_the_real_clickstream(real_data):
    path = real_data / "clicks/counters/wikipedia_clickstream_sample.tsv"
    expected = Counter()
    for line in path.read_text(encoding="utf-8").splitlines():
        start, end, _, count = line.split("\t")
        expected[None if start.startswith("other-") else start, end] += int(count)
    data = read(path)
    # Five of the file's 1,336 names are referrers outside Wikipedia's articles.
    assert (data.account.kept, len(data.counters.states)) == (1039, 1336 - 5)
    assert moves(data.counters) == expected
