import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.errors import InputError
from veilflow.core.formats import counter_file
from veilflow.core.formats.counter_file import counter_table
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source
from veilflow.core.routes.counters import Counters

PAGES = "from,to,count\n,/café,1200.5\n/café,/cart,40\n/café,,1160.5\n/cart,,40\n"
PAGE_ROWS = {
    (None, "/café", "/café"): 1200.5,
    ("/café", "/cart", "/cart"): 40,
    ("/café", None, None): 1160.5,
    ("/cart", None, None): 40,
}


def read_text(*texts, encoding="utf-8", **options):
    return read(*(Source.from_bytes("c.csv", text.encode(encoding)) for text in texts), **options)


def rows(counters):
    states, symbols = [*counters.states, None], [*counters.symbols, None]
    columns = (counters.source, counters.target, counters.symbol, counters.count)
    return {
        (states[source], states[target], symbols[symbol]): None if math.isnan(count) else count
        for source, target, symbol, count in zip(*columns, strict=True)
    }


def test_with_a_symbol_column_entries_and_exits_are_silent():
    data = read_text("from,to,symbol,count\n,0,in,100\n0,1,a,100\n1,,,30\n1,2,b,\n2,,,70\n")
    assert rows(data.counters) == {
        (None, "0", None): 100,
        ("0", "1", "a"): 100,
        ("1", None, None): 30,
        ("1", "2", "b"): None,
        ("2", None, None): 70,
    }
    assert "emit nothing" in data.notices[0]


SAVED_AGAIN = {
    "clean": PAGES,
    "crlf": PAGES.replace("\n", "\r\n"),
    "cr": PAGES.replace("\n", "\r"),
    "tabs": PAGES.replace(",", "\t"),
    "bars": PAGES.replace(",", " | "),
    "decimal commas": PAGES.replace(",", ";").replace(".", ","),
    "thousands points": PAGES.replace(",", ";").replace(".", ",").replace(";1", ";1."),
    "thousands commas": PAGES.replace("1200.5", '"1,200.5"'),
    "thousands spaces": PAGES.replace("1200.5", "1\u00a0200.5"),
    "title": "Visits from May to June,,\n\n" + PAGES,
    "title with a stray quote": '"Shop visits\n' + PAGES,
    "separator hint": "sep=;\n" + PAGES.replace(",", ";"),
    "comments": "# from, to\n" + PAGES + "# end\n",
    "blank rows": PAGES.replace("\n", "\n,,\n\n"),
    "header spelling": PAGES.replace("from,to,count", " Source ,TARGET,Volume (veh/h)"),
    "quotes and padding": PAGES.replace("/cart", ' "/cart" '),
    "trailing separators": PAGES.replace("\n", ",\n"),
    "row numbers": "".join(f"{n or ''},{row}\n" for n, row in enumerate(PAGES.splitlines())),
    "repeated header": PAGES.replace("/cart,,", "from,to,count\n/cart,,"),
    "total and note": PAGES + "Total,,2441\nCounted in May\n",
}


@pytest.mark.parametrize("text", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_reads_as_the_clean_one(text, encoding):
    assert rows(read_text(text, encoding=encoding).counters) == PAGE_ROWS


@pytest.mark.parametrize("array_wise_from", [0, 10**6])
@pytest.mark.parametrize("subtotal", [",/cart Total,40", "/café,/cart Total,1200.5"])
def test_a_subtotal_is_no_page_in_a_file_of_any_size(subtotal, array_wise_from, monkeypatch):
    monkeypatch.setattr(counter_file, "ARRAY_WISE_FROM", array_wise_from)
    data = read_text(PAGES + subtotal)
    assert (rows(data.counters), data.account.dropped) == (PAGE_ROWS, {"total": 1})


def test_ids_stay_text():
    data = read_text("from,to,count\nNA,null,1\n007,7,2\n")
    assert data.counters.states == ("NA", "null", "007", "7")


def test_files_add_up_and_unknown_stays_unknown():
    data = read_text("from,to,count\na,b,1\nb,c,\n", "n;curr;prev\n2,5;b;a\n4;c;b\n")
    assert rows(data.counters) == {("a", "b", "b"): 3.5, ("b", "c", "c"): None}


def test_unused_columns_are_named():
    (notice,) = read_text("from,to,count,lane\na,b,1,8\n").notices
    assert notice == "c.csv: these columns were not used: lane."


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("Title\n\nfrom,to,count\n\na,b,-3\n", 5, "negative"),
        ('from,to,count\n"a\nb",c,1\nc,d,many\n', 4, "“many” is not a number"),
        ("from,to,count\na,b,NaN\n", 2, "not a number"),
        ("from,to,count\na,b,1e999\n", 2, "too large"),
        ("from,to,symbol,count\n,0,,1\n0,1,,1\n", 3, "no symbol"),
        ("from,to,amount\na,b,1\n", 1, "“amount” is the count"),
        ("from,to\na,b\n", 1, "is the count"),
        ("from,to,count,volume\na,b,1,2\n", 1, "could each be"),
        ("from,to,count\n", 1, "no rows under the header"),
        ("from,to,count\n,,5\n", 2, "both blank"),
        ("from,to,count\na,b,1,5\n", 2, "4 cells"),
        ("from,to,count\na,100\n", 2, "2 cells"),
        ('from,to,count\na,b,1\n"c,d,2\ne,f,3\n', 3, "quotation mark"),
        ("from;to;count\na;b;1,5\nb;c;2.5\n", 3, "decimal comma"),
        ("from;to;count\na;b;12\nb;c;1.234\n", 3, "may mean 1.234 or 1234"),
        ('from,to,count\na,b,"1,234"\n', 2, "may mean 1234 or 1.234"),
    ],
)
def test_errors_name_file_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read_text(text)
    assert (raised.value.file, raised.value.line) == ("c.csv", line)


@pytest.mark.parametrize(
    ("text", "decimal", "counts"),
    [
        ("from;to;count\na;b;1.234\n", "comma", [1234]),
        ("from;to;count\na;b;1.234\n", "point", [1.234]),
        ("from;to;count\na;b;1.234\nb;c;0,5\n", None, [1234, 0.5]),
        ("from;to;count\na;b;1.234\nb;c;1.000.000\n", None, [1234, 1e6]),
        ("from,to,count\na,b,1.234\n", None, [1.234]),
    ],
)
def test_the_column_or_the_option_settles_the_decimal_mark(text, decimal, counts):
    assert read_text(text, decimal=decimal).counters.count.tolist() == counts


def test_a_dataframe_with_missing_ends_keeps_whole_number_ids():
    frame = pd.DataFrame({"from": [None, 7, 8], "to": [7, 8, None], "count": [1.234, None, 2]})
    expected = {(None, "7", "7"): 1.234, ("7", "8", "8"): None, ("8", None, None): 2}
    assert rows(read(frame).counters) == expected
    assert rows(read(frame.set_index(["from", "to"])).counters) == expected


def test_another_dataframe_is_refused_with_its_columns():
    with pytest.raises(InputError, match="its columns “p” and “q” have no"):
        read(pd.DataFrame({"p": ["b"], "q": ["a"]}))


NAMES = st.sampled_from(["a", "NA", "007", "7", "x, y", 'a "b"', "é", "=1+1", "# 1", "to"])
COUNTS = st.just(math.nan) | st.floats(0, 1e18)


@given(st.lists(st.tuples(st.none() | NAMES, NAMES, NAMES, COUNTS), min_size=1), st.booleans())
def test_the_table_reads_back_as_the_same_counters(moves, has_symbols):
    moves = [
        (start, end, (start and symbol) if has_symbols else end, count)
        for start, end, symbol, count in moves
    ]
    counters = Counters.from_rows([*moves, (moves[0][1], None, None, 3.0)])
    text = pd.DataFrame(counter_table(counters), dtype=object).to_csv(index=False)
    assert rows(read_text(text).counters) == rows(counters)


def test_an_entry_that_emits_is_written_through_an_added_state():
    counters = Counters.from_rows([(None, "1", "a", 5.0), (None, "2", "b", 2.0)])
    assert rows(read(pd.DataFrame(counter_table(counters))).counters) == {
        (None, "(start)", None): 7,
        ("(start)", "1", "a"): 5,
        ("(start)", "2", "b"): 2,
    }
