from collections import Counter

import pytest

from veilflow.core.errors import InputError
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

ROWS = [["whole milk", "tea", "café"], ["rolls/buns"], ["tea", "whole milk"]]
CLEAN = "whole milk,tea,café\nrolls/buns\ntea,whole milk\n"


def read_text(text, **options):
    return read(Source.from_bytes("b.txt", text.encode()), **options)


@pytest.mark.parametrize("mark", [",", ", ", ";", "\t", "|", ">", " > ", ">>", " -> ", "→"])
@pytest.mark.parametrize("trailing", [False, True])
def test_separators(mark, trailing):
    text = "".join(mark.join(row) + mark * trailing + "\n" for row in ROWS)
    assert read_text(text).sequences.to_lists() == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("whole milk", "whole\u00a0milk ", 1),
        CLEAN.replace("whole milk", '"whole milk"'),
        CLEAN.replace("buns", "buns,,"),
        "Item 1,Item 2,Item 3\n" + CLEAN,
        "items\n" + CLEAN,
        "Till report,,\n,,\n" + CLEAN,
        "# exported\n```csv\n" + CLEAN + "```\n",
        "".join(f'"{" > ".join(row)}"\n' for row in ROWS),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    assert read_text(text).sequences.to_lists() == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\na,\n", [["a", "b"], ["a"]]),
        ("a,b,b\na\n", [["a", "b", "b"], ["a"]]),
        ("NA,null,007,7\n", [["NA", "null", "007", "7"]]),
        ("NA,null\n007,7\nNA,7\n", [["NA", "null"], ["007", "7"], ["NA", "7"]]),
        ("1 2  3 \n2\t3 4\n5 6\n7 8\n1 5\n2 6\n", None),
        ("1 2\n3 4\n5 6\n", None),
        ("/<b>x /a\n/<b>x\n", None),
        ("=1+1,/<b>x\n#tag\n", [["=1+1", "/<b>x"], ["#tag"]]),
        ('"a, b",c\n"d; e"\n', [["a, b", "c"], ["d; e"]]),
        ('12" pizza,cola\ncola\n', [['12" pizza', "cola"], ["cola"]]),
        ("milk 1,5%;tea\ntea;jam\n", [["milk 1,5%", "tea"], ["tea", "jam"]]),
        ("item1,item2\nitem2,item3\n", [["item1", "item2"], ["item2", "item3"]]),
        ("a b\na c\nb c\nc a\nb a\nc b\na,z b\n", None),
        ("whole milk\n" * 9 + "whole milk,tea\n", [["whole milk"]] * 9 + [["whole milk", "tea"]]),
    ],
)
def test_items_stay_as_written(text, rows):
    by_spaces = [line.split() for line in text.splitlines()]
    assert read_text(text).sequences.to_lists() == (rows or by_spaces)


def test_words_split_at_spaces_get_a_notice_and_the_option_overrides():
    assert "separated by spaces" in read_text("whole milk\ntea\n").notices[0]
    data = read_text("whole milk\ntea\n", separator="comma")
    assert (data.sequences.to_lists(), data.notices) == ([["whole milk"], ["tea"]], ())


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("1 0 1\n0 1 1\n0 0 1\n", "0s and 1s"),
        ("1,milk\n1,tea\n2,milk\n3,jam\n", "column of numbers"),
        ("u1,/a,2024-01-01 10:00\nu1,/b,2024-01-01 10:05\n", "timed events"),
        ("von;nach;Anzahl\na;b;3\nb;c;4\n", "table with a header"),
        ("origin,destination,count\na,b,3\n", "table with a header"),
        (",0,100\n0,1,100\n1,,100\n", "without its header"),
        ("a,b,3\nb,c,4\nc,a,5\n", "without its header"),
        ("T1,a,b\nT2,a\nT3,b,c,d\nT4,c\nT5,a,d\n", "numbers the rows"),
        ("a>b>c,12\na>c,3\n", "journeys"),
        ("1 2 3:10:1 4 5\n2 3:4:1 3\n", "SPMF"),
        ('[["a", "b"], ["c"]]', "JSON"),
        ("<trips><trip>a,b</trip></trips>", "XML with the root <trips>"),
        ("\x00\x01\x02a,b\n", "binary"),
    ],
)
def test_other_files_are_not_taken_for_baskets(text, kind):
    with pytest.raises(
        InputError, match=f"b.txt: this looks like .*{kind}.* (Veilflow reads|known roles)"
    ):
        read_text(text)


def test_the_format_option_reads_a_lookalike_as_baskets():
    rows = read_text("1,milk\n1,tea\n2,milk\n3,jam\n", format="baskets").sequences.to_lists()
    assert rows[-1] == ["3", "jam"]


@pytest.mark.parametrize(
    "text",
    [
        "1 -1 2 -1 -2\n3 -1 -2\n",
        "1 -1 2\r\n3\r\n",
        "@CONVERTED_FROM_TEXT\n@ITEM=7=1\n@ITEM=-1=|\n% note\n7 -1 2 -1 -2\n3 -1 -2\n",
    ],
)
def test_spmf(text):
    data = read_text(text)
    assert (data.formats, data.sequences.to_lists()) == (("spmf",), [["1", "2"], ["3"]])


def test_spmf_steps_of_several_items_keep_their_written_order_and_say_so():
    data = read_text("1 -1 -2 4 -1 -2\n<0> 2 1 -1 <5> 3 -1 -2\n")
    assert data.sequences.to_lists() == [["1"], ["4"], ["2", "1", "3"]]
    assert "order written (1 item after" in data.notices[0]


def test_spmf_utilities_are_not_taken_for_items():
    with pytest.raises(InputError, match=r"line 2: “1\[5\]” is no item"):
        read_text("1 -1 -2\n1[5] -1 -2 SUtility:5\n", format="spmf")


@pytest.mark.parametrize(
    ("path", "rows", "names", "longest", "top"),
    [
        ("baskets/groceries.csv.gz", 9835, 169, 32, {"whole milk": 2513, "other vegetables": 1903}),
        ("baskets/mushroom.dat.gz", 8124, 119, 23, {"85": 8124, "86": 7924}),
        ("clicks/spmf/BMS1.txt.gz", 59601, 497, 267, {"33449": 3658, "12895": 3623}),
        ("clicks/spmf/BMS2.txt.gz", 77512, 3340, 161, {"55267": 3766, "55323": 3417}),
        ("clicks/spmf/msnbc323.txt", 323, 17, 362, {"2": 317, "6": 316}),
        (
            "clicks/paths/wikispeedia_finished.ngram.gz",
            *(51318, 4169, 435, {"United_States": 8675, "Europe": 4303}),
        ),
    ],
)
def test_real_files(real_data, path, rows, names, longest, top):
    data = read(real_data / path)
    found = data.sequences
    assert (len(found), len(found.names), found.lengths.max()) == (rows, names, longest)
    assert (
        dict(Counter(item for row in found.to_lists() for item in set(row)).most_common(2)) == top
    )
    assert not data.notices
