import bz2
import gzip
import io
import lzma
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veilflow.core.errors import InputError, LimitError, ParameterError, VeilflowError
from veilflow.core.formats import reading
from veilflow.core.formats.parameters import FORMAT
from veilflow.core.formats.reading import read
from veilflow.core.formats.registry import FORMATS
from veilflow.core.formats.sources import Source

from oracles.sessions import line

SAMPLES = {
    "counters": b'Title\nfrom,to,symbol,count\n,0,,"1,5"\n0,1,a,100\n1,,,\n',
    "sumo-network": b'<net><location netOffset="1,2" projParameter="+proj=utm"/><edge id="a" '
    b'from="1" to="1" shape="0,0 1,1"><lane speed="1" length="2"/></edge><junction id="1" x="0" '
    b'y="0"/><connection from="a" to="a"/></net>',
    "sumo-routes": b'<routes><routeDistribution id="d"><route id="r" edges="a b" probability="1"/>'
    b'</routeDistribution><flow route="d" end="9" period="2"/><vehicle route="r"/></routes>',
    "sumo-counts": b'<data><interval begin="0" end="9"><edgeRelation from="a" to="b" via="c" '
    b'count="1"/><edgeRelation from="b" to="a" ratio="2"/><edge id="a" left="1"/>'
    b"</interval></data>",
    "tntp": b"<NUMBER OF ZONES> 1\n<FIRST THRU NODE> 2\n~ x\n1 2 1 1 1 ;\n2 1 1 1 1 ;\n",
    "gmns": b"link_id,from_node_id,to_node_id,directed,volume\na,1,2,0,5\nb,2,3,1,\n",
    "utdf": b"[Nodes]\nINTID,TYPE,X,Y\n1,0,0,0\n2,1,1,0\n[Lanes]\nRECORDNAME,INTID,NBT\n"
    b"Up Node,1,2\nDest Node,1,3\nVolume,1,5\n[Volume]\nDATE,TIME,INTID,NBT\n1/2/2025,715,1,4\n",
    "osm": b'<osm version="0.6"><node id="1" lon="1" lat="1"/><node id="2" lon="1" lat="1.1"/>'
    b'<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="road"/></way></osm>',
    "geojson": b'{"type":"Feature","properties":{"aadt":1},"geometry":{"type":"LineString",'
    b'"coordinates":[[1,1],[1,1.1]]}}',
    "link-counts": b"link,dir,begin,end,count\na,N,7:00,8:00,5\na,,,,1\n",
    "nodes": b"id,lon,lat,name\n1,1.5,2,x\n2,1.6,2,\n",
    "network": b'{"format": "veilflow network", "version": 1, "junctions": {"id": ["A", "B"]}, '
    b'"links": {"id": ["a"], "from": ["A"], "to": ["B"]}}',
    "log": (line("/a%20?x") + line("/b", second=5, tail=' "192.0.2.7:1, ::1"')).encode(),
    "events": b'case,activity,time\n1,"a b",2024-01-02 10:00\n1,c,13/1/24 9:00 pm\n',
    "orders": b"invoice,item,qty,customer\n1,a,2,x\n1,b,-1,\n2,a,1.5,y\n",
    "one-hot": b"tid,a,b,count\nx,1,0,2\ny,true,1,3\n",
    "journeys": b"id,path,count\n1,a>>b,2\n2,b > c,3\n",
    "clickstream": b"other-empty\tA\texternal\t30\nA\tB\tlink\t10\n",
    "baskets": b'a,"b c"\nd,e,f\ng\n',
    "spmf": b"@ITEM=1=a\n1 -1 2 -1 -2\n3 -1 -2\n",
    "release": b"# veilflow release 1 rows=2 items=2 keep=0.5 force_zero=0.25 force_one=0.125 "
    b"null=0.125\na,b\n0,1\n1,\n",
}


# What a sample needs beside it.
BESIDE = {"link-counts": ["sumo-network"], "nodes": ["gmns"]}


def with_company(format_name, content):
    return [file(content), *(file(SAMPLES[other]) for other in BESIDE.get(format_name, []))]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def file(content, name="data"):
    return Source.from_bytes(name, content)


def test_every_format_is_offered_and_has_a_sample():
    assert FORMATS.keys() == SAMPLES.keys() == FORMAT.options.keys() - {"auto"}


@pytest.mark.parametrize("format_name", SAMPLES)
@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, bz2.compress, lzma.compress, lambda x: zipped({"x": gzip.compress(x)})],
)
def test_formats_are_recognised_from_the_content(format_name, pack):
    assert read(with_company(format_name, pack(SAMPLES[format_name]))).formats[0] == format_name


def test_a_release_is_handed_on():
    assert read(file(SAMPLES["release"])).release.names == ("a", "b")


@pytest.mark.parametrize("as_zip", [False, True])
def test_what_lies_beside_the_data_is_skipped_with_a_notice(tmp_path, as_zip):
    beside = {
        "README.md": b"A line looks like this:\n" + line("/readme").encode(),
        ".DS_Store": b"\0\0\0\1Bud1",
        "__MACOSX/._access.log": b"\0\5\26\7",
        "detectors.add.xml": b"<additional/>",
        "notes.txt": b"copied on Monday\n",
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0",
        "access.log.2": b"",
    }
    files = beside | {
        "access.log": line("/b", second=1).encode(),
        "old/access.log.1.gz": gzip.compress(line("/a").encode()),
    }
    for name, content in ({"logs.zip": zipped(files)} if as_zip else files).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    data = read(tmp_path / "logs.zip" if as_zip else str(tmp_path))
    assert data.sequences.to_lists() == [["/a", "/b"]]
    assert {notice.partition(": skipped")[0] for notice in data.notices} == {
        name.rpartition("/")[2] for name in beside
    }


def test_paths_of_several_sources_are_joined():
    data = read(file(b"b,c\n"), file(SAMPLES["sumo-routes"]), [["c", "z"]])
    rows = dict(zip(map("".join, data.sequences.to_lists()), data.sequences.weights, strict=True))
    assert (rows.keys(), data.sequences.total) == ({"bc", "ab", "cz"}, 8)


def test_a_copy_is_counted_and_pointed_out():
    data = read(file(b"a,b\n", "x.csv"), file(gzip.compress(b"a,b\n"), "x.csv.gz"))
    assert len(data.sequences) == 2
    assert "starts exactly as x.csv" in data.notices[0]


@pytest.mark.parametrize(
    "kinds",
    [
        ("log", "counters"),
        ("log", "baskets"),
        ("log", "sumo-network"),
        ("counters", "sumo-routes"),
        ("release", "baskets"),
        ("release", "release"),
        ("sumo-network", "sumo-network"),
    ],
)
def test_files_that_do_not_belong_together_are_both_named(kinds):
    with pytest.raises(InputError) as raised:
        read(file(SAMPLES[kinds[0]], "first.x"), file(SAMPLES[kinds[1]], "second.x"))
    assert "first.x" in str(raised.value)
    assert "second.x" in str(raised.value)


def test_lists_of_lists():
    rows = [["NA", 7, "007", None], (7.0, np.nan, np.int64(8), ""), {"b", "a"}, []]
    assert read(rows).sequences.to_lists() == [["NA", "7", "007"], ["7", "8"], ["a", "b"], []]


def test_a_list_of_paths(tmp_path):
    (tmp_path / "x").write_text("a,b\n")
    assert len(read([tmp_path / "x", str(tmp_path / "x")]).sequences) == 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("/no/such/place/x.csv", r"^x\.csv: there is no such file"),
        ("", "blank"),
        ([], "nothing to read"),
        ([[], []], "no trip, path or basket"),
        (["a,b", "c"], "row 1 must be a list"),
        ([["a", ["b"]]], "row 1 holds a list"),
        ({"a": 1}, "dict cannot be read"),
        (file(b" \n"), "empty"),
        (file(zipped({"README": "hello"})), "holds no trips"),
        (file(zipped({"[Content_Types].xml": "<Types/>", "xl/a": "a,b"})), "office document"),
        (file(gzip.compress(b"a,b\n" * 99)[:-9]), "cut short"),
        (file(zipped({"a": "a,b"})[:-9]), "cut short"),
        (file(zipped({"a": "a,b"})[:31] + zipped({"a": "a,b"})[33:]), "damaged"),
        (file("東京、大阪\n".encode("shift_jis")), "Save the file as UTF-8"),
    ],
)
def test_what_cannot_be_read_says_why(source, cause):
    with pytest.raises(InputError, match=cause):
        read(source)


@pytest.mark.parametrize("option", [{"format": "xls"}, {"session_minutes": 0}, {"minutes": 5}])
def test_bad_options_are_refused(option):
    with pytest.raises(ParameterError, match=next(iter(option))):
        read([["a"]], **option)


def test_a_file_that_unpacks_past_the_limit_is_refused():
    bomb = gzip.compress(b"a,b\n" * 2_500_000) * 51
    with pytest.raises(LimitError, match="500 MB"):
        read(file(bomb))


def test_too_many_files_and_nested_zips_are_refused(monkeypatch):
    with pytest.raises(LimitError, match="nested"):
        read(file(zipped({"a": zipped({"b": zipped({"c": "a,b"})})})))
    monkeypatch.setattr(reading, "MAX_FILES", 2)
    with pytest.raises(LimitError, match="at most 2 files"):
        read(file(zipped(dict.fromkeys("abc", "a,b"))))


@given(st.text(st.characters(categories=["L", "N", "S"]), min_size=1))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert file(text.encode()).text() == text


@pytest.mark.parametrize("format_name", SAMPLES)
def test_damaged_files_give_a_result_or_our_own_error(format_name):
    draw = random.Random(0)
    pieces = [bytes([byte]) for byte in b'\0\t\n\r "#%,-./019:;<=>[\\]\xc3\xff'] + [b"", b"nan"]
    results = 0
    for _ in range(250):
        content = bytearray(SAMPLES[format_name])
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(content) + 1)
            content[at : at + draw.choice([0, 1, 1, 9])] = draw.choice(pieces)
        with suppress(VeilflowError):
            read(with_company(format_name, bytes(content)), format=draw.choice([None, format_name]))
            results += 1
    assert 0 < results < 250


def test_the_options_load_without_numpy_and_a_log_without_pandas(tmp_path):
    (tmp_path / "log").write_bytes(SAMPLES["log"])
    script = """
import sys, veilflow.core.formats.parameters
print("numpy" in sys.modules)
from veilflow.core.formats.reading import read
read(sys.argv[1])
print("pandas" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "log"], text=True)
    assert output.split() == ["False", "False"]


# What each real file that cannot be read alone must be told, by part of its path.
NOT_READ = {
    "_node": "nodes without links",
    "node.csv": "nodes without links",
    "config.csv": "with the link table",
    "_trips": "with its net file",
    "edge_data": "with their .net.xml",
    "detectors": "holds no trips",
}


def test_no_real_file_is_silently_misread(real_data):
    formats = {}
    for path in sorted(real_data.glob("*/**/*.*")):
        place = path.relative_to(real_data).as_posix()
        if kind := next((kind for part, kind in NOT_READ.items() if part in place), None):
            with pytest.raises(InputError) as raised:
                read(path)
            assert kind in raised.value.cause.partition("Veilflow reads")[0], place
        else:
            formats.setdefault(*read(path).formats, []).append(path.name.partition(".")[0])
    many = {"tntp": 9, "gmns": 8, "log": 12}
    assert {name: len(formats.pop(name)) for name in many} == many
    assert formats == {
        "geojson": ["montpellier_centre", "anaheim"],
        "utdf": ["UTDF"],
        "events": ["receipt", "roadtraffic100traces"],
        "journeys": ["govuk_ga_journeys"],
        "clickstream": ["wikipedia_clickstream_sample"],
        "sumo-counts": ["turn_ratio"],
        "baskets": ["groceries", "mushroom", "wikispeedia_finished"],
        "spmf": ["BMS1", "BMS2", "msnbc323"],
        "sumo-network": ["net", "acosta_buslanes"],
        "sumo-routes": ["samplertrips", "acosta", "acosta_busses"],
    }
