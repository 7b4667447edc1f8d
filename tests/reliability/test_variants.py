import csv
import io
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from veilflow.core.errors import InputError
from veilflow.core.formats import counter_file, numbers
from veilflow.core.formats.export import as_text
from veilflow.core.formats.nearest_links import NearestLinks
from veilflow.core.formats.parameters import FORMAT
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import Table
from veilflow.core.progress import watching
from veilflow.core.routes.network import Network

from oracles import road_files
from oracles.road_files import known, labels
from reliability.samples import SAMPLES, opened, plain
from reliability.variants import NAMED, SAME, outcomes

NET, MAP = SAMPLES["sumo network"].text, SAMPLES["osm"].text
MOVES = "from,to,count\na,b,5\na,c,7\nb,c,2\n"


def test_every_format_has_a_sample():
    formats = {opened(name).formats[0] for name in SAMPLES.keys() - {"item list"}}
    assert formats == FORMAT.options.keys() - {"auto"}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name):
    found = dict(outcomes(name))
    assert {change: what for change, what in found.items() if what not in (SAME, NAMED)} == {}
    assert len(found) > 12


@pytest.mark.parametrize(
    "totals",
    [
        "Total,Total,14",
        ",Total,14",
        "a Total,,12\nb Total,,2\nGrand Total,,14",
        "a,Total,12\nb,Total,2",
        "a,Total,12\nb,Total,2\nTotal,b,5\nTotal,c,9\nTotal,Total,14",
    ],
)
def test_totals_of_a_pivot_table_are_no_moves(totals):
    data = road_files.opened(MOVES + totals)
    assert plain(data) == plain(road_files.opened(MOVES))
    assert data.account.dropped == {"total": len(totals.split("\n"))}


@pytest.mark.parametrize("moves", ["a,Total,3", "c,sum,9\nsum,,9", "b,Total,2\nTotal,c,9"])
def test_a_page_may_be_called_total(moves):
    assert not road_files.opened(MOVES + moves).account.dropped


def test_totals_over_hours_or_directions_are_not_counted_again():
    hours = road_files.opened(NET, "link,hour,count\na,7,5\na,8,6\na,Total,11\nb,7,1\n")
    assert labels(hours) == ["7", "8"]
    both = road_files.opened(MAP, "way,direction,count\n11,N,5\n11,S,7\n11,Total,12\n")
    assert known(both) == {"11": 5, "11:rev": 7}


def test_two_files_may_spell_a_date_differently():
    turns = "from_link,to_link,time,count\na,b,2024-05-13T07:00,4\n"
    data = road_files.opened(NET, "link,date,time,count\na,13.05.2024,7:00,9\n", turns)
    assert (len(data.periods), known(data), known(data, "turn_volume")) == (
        1,
        {"a": 9},
        {("a", "b"): 4},
    )


def test_the_date_order_sorts_periods():
    counts = b"link,date,count\na,01/02/2024,1\na,02/01/2024,2\n"
    assert labels(opened("link counts", counts, date_order="dmy")) == ["02/01/2024", "01/02/2024"]


@pytest.mark.parametrize("array_wise_from", [0, 10**6])
def test_ids_that_a_data_frame_wrote_as_floats(array_wise_from, monkeypatch):
    monkeypatch.setattr(counter_file, "ARRAY_WISE_FROM", array_wise_from)
    frame = pd.DataFrame({"from": [None, 1001, 1002], "to": [1001, 1002, 1003], "count": 5})
    text = frame.to_csv(index=False)
    assert road_files.opened(text).counters.states == ("1001", "1002", "1003")


def test_ids_with_a_point_stay_as_they_are():
    data = road_files.opened("from,to,count\n1.0,2.0,1\n2.0,2.1,1\n")
    assert data.counters.states == ("1.0", "2.0", "2.1")


def test_ids_that_all_end_in_a_zero_are_names_unless_a_map_has_them_without():
    counts = "from,to,count\n,1.0,5\n1.0,2.0,5\n2.0,,5\n"
    assert road_files.opened(counts).counters.states == ("1.0", "2.0")
    assert road_files.opened(counts, "id,x,y\n1,0,0\n2,9,0\n").counters.states == ("1", "2")


def test_times_as_a_spreadsheet_s_numbers():
    text = "user,page,time\nu,/b,45425.51\nu,/a,45425.5\nu,/c,45425.6\n"
    assert road_files.opened(text).sequences.to_lists() == [["/a", "/b"], ["/c"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"order,item\n4.50012E+12,a\n4.50012E+12,b\n", "line 2: .* a spreadsheet has rounded"),
        (
            b"case,activity,time\n1,a,3 Apr 2024\n1,b,3 Mai 2024\n1,c,4 Mai 2024\n",
            "line 3: the time “3 Mai 2024” cannot be read",
        ),
        ("a,café\n".encode() + "café,b\n".encode("cp1252"), "mixes UTF-8 with another encoding"),
        (b'"invoice,item"\n"1,a"\n"1,b"\n', "rows that each stand in one cell"),
        (b"{a,b}\n{c}\n", "sets in braces"),
        (b"path,count\n", "a header with no rows"),
        (MOVES.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (b"tea,jam,oat\n" + b"true,false,true\n" * 4 + b"true,#N/A,true\n", "0s and 1s"),
    ],
)
def test_what_would_be_misread_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(Source.from_bytes("t.csv", content))


def test_periods_as_a_spreadsheet_s_numbers():
    counts = "link,time,count\na,45425.71875,5\na,45425,3\n"
    assert labels(road_files.opened(NET, counts)) == ["2024-05-13 00:00", "2024-05-13 17:15"]
    seconds = "link,begin,end,count\na,36000.000,36900.000,5\n"
    assert labels(road_files.opened(NET, seconds)) == ["36000.000–36900.000"]


def test_hours_with_am_and_pm_are_in_order():
    assert labels(road_files.opened(NET, "link,hour,count\na,1 PM,5\na,9 AM,6\n")) == [
        "9 AM",
        "1 PM",
    ]


@pytest.mark.parametrize(
    ("headings", "early", "late"),
    [
        ("time", "2024/5/13 上午 9:00", "2024/5/13 下午 1:00"),
        ("time", "2024/5/13 上午9:00:00", "2024/5/13 下午1:00:00"),
        ("time", "2024-05-13 오전 9:00", "2024-05-13 오후 1:00"),
        ("time", "13/05/2024 AM 9:00", "13/05/2024 PM 1:00"),
        ("time", "13/05/2024 9:00 a. m.", "13/05/2024 1:00 p. m."),
        ("date;time", "2024/5/13;上午 9:00", "2024/5/13;下午 1:00"),
        ("date;time", "12.05.2024;1100", "13.05.2024;1000"),
        ("date;time", "45424;0,5", "45425;0,25"),
        ("date;time", "13.05.2024;900", "13.05.2024;1000"),
        ("day;step", "Tuesday;1", "Monday;2"),
    ],
)
def test_events_are_in_order_however_the_time_is_split_or_spelled(headings, early, late):
    data = road_files.opened(f"case;activity;{headings}\n1;b;{late}\n1;a;{early}\n")
    assert data.sequences.to_lists() == [["a", "b"]]


@pytest.mark.parametrize(
    "text",
    [
        "| invoice | item |\n|:--|---|\n| 1 | a |\n| 1 | b |\n| 2 | c |\n",
        "invoice,item\n-------,----\n1,a\n1,b\n2,c\n\n(3 rows affected)\n",
        "invoice,item\n1,a\n1,b\nInvoice,Item\n2,c\n",
        "invoice,item\n1,a\n1,b\n2,c\nTotal,3\n",
        "0,1\na,b\nc,\n",
    ],
)
def test_what_frames_a_table_is_no_basket(text):
    assert road_files.opened(text).sequences.to_lists() == [["a", "b"], ["c"]]


@pytest.mark.parametrize("text", ["0 1\n2 3\n", "0,1\na,1\nb\n"])
def test_a_first_basket_may_be_0_and_1(text):
    assert road_files.opened(text).sequences.to_lists()[0] == ["0", "1"]


@given(
    st.lists(st.from_regex(r"\A-?[019]{0,4}([. ][019]{0,4}){0,2}\Z").map(str.strip), max_size=3),
    st.sampled_from(",;"),
    st.sampled_from(["auto", "point", "comma"]),
)
def test_a_column_read_at_once_is_as_cell_by_cell(cells, delimiter, decimal):
    table = Table(Source.from_bytes("t", b""), delimiter, [2, 3, 4], {"x": cells})
    if (at_once := numbers._with_points(cells, delimiter, decimal)) is not None:
        with mock.patch.object(numbers, "_with_points", return_value=None):
            assert plain(numbers.read_numbers(table, "x", decimal=decimal)) == plain(at_once)


def test_wide_digits_and_letters():
    text = "ｉｎｖｏｉｃｅ,item,quantity\n1,a,１２\n1,b,－１\n1,c,０\n1,d,2\n"
    assert road_files.opened(text).sequences.to_lists() == [["a", "d"]]


def book_of(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if title == "Broken":
                sheet.write_formula(1, 2, "=NA()", None, "#N/A")
    return read(Source.from_bytes("b.xlsx", content.getvalue()))


def test_a_sheet_of_notes_is_no_basket_and_any_other_is_named():
    baskets, remarks = [["tea", "jam"], ["oat"]], [["Checked"]]
    assert book_of(Notes=remarks, Sales=baskets).sequences.to_lists() == baskets
    assert "[Sheet2]: its rows were read as" in book_of(Sales=baskets, Sheet2=remarks).notices[0]


def test_error_cells_are_not_blank_in_silence():
    data = book_of(Broken=[["from", "to", "count"], ["a", "b"], ["b", "c", 4]])
    assert data.notices == ("b.xlsx: errors such as #N/A were read as blank: 1 cell.",)


@given(st.text("a;'=+@-,\"\t\n ", max_size=8))
def test_a_name_is_no_formula_under_any_separator_and_reads_back(name):
    name, table = name.strip() or "a", io.StringIO()
    csv.writer(table).writerows([["from", "to", "count"], as_text(["start", name, 1])])
    for mark in ",;\t":
        rows = csv.reader(io.StringIO(table.getvalue()), delimiter=mark)
        cells = [cell for row in rows for cell in row]
        # To a spreadsheet that expects another mark, a quoted line break ends the row.
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@", "-"))]
    if '" ' not in name:
        assert road_files.opened(table.getvalue()).counters.states == ("start", name)


def test_a_point_goes_to_the_link_that_a_search_of_all_finds():
    draw, crs = np.random.default_rng(1), "EPSG:32635"
    xy = draw.uniform(0, 1500, (40, 2)) + np.array([386_000, 6_672_000])
    names, ends = tuple(map(str, range(40))), np.arange(40)
    network = Network(
        junctions=names, links=names[:20], tail=ends[:20], head=ends[20:], xy=xy, crs=crs
    )
    along = np.linspace(xy[:20], xy[20:], 5000)
    index, to_degrees = NearestLinks(network), Transformer.from_crs(crs, 4326, always_xy=True)
    expected, found = [], []
    for point in xy.min(axis=0) + draw.uniform(0, 1500, (100, 2)):
        distances = np.linalg.norm(along - point, axis=2).min(axis=0)
        expected.append(distances.argmin() if distances.min() < 30 else None)
        found.append(index.nearest(to_degrees.transform(*point), None))
    assert (found, 20 < expected.count(None) < 80) == (expected, True)


def test_a_one_hot_table_of_a_whole_shop():
    names = [f"a long description of item number {n}" for n in range(2500)]
    rows = [names, *(["1" if n == row else "0" for n in range(2500)] for row in range(9))]
    data = road_files.opened("\n".join(map(",".join, rows)))
    assert data.sequences.to_lists() == [[name] for name in names[:9]]


def test_cells_that_are_only_formatted_do_not_count_towards_a_sheet_s_size():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a,b", "c"])
        sheet.write_blank(1_000_000, 99, None, book.add_format({"bold": True}))
    assert len(read(Source.from_bytes("b.xlsx", content.getvalue())).sequences) == 2


def test_reading_reports_its_progress():
    shares = []
    with watching(lambda work, share: shares.append(share)):
        road_files.opened('"a, b",c\n' * 200_000)
    assert shares == sorted(shares)
    assert (len({share for share in shares if 0.2 < share < 0.9}) > 1, shares[-1]) == (True, 1)
