"""Small files that ask for too much, each with the words that its refusal must hold."""

import gzip
import io
import struct
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from reliability.rewrites import zipped
from reliability.samples import SAMPLES, pbf

LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
MEGABYTE = b"a,b\n" * 250_000


def _edited(name, old, new):
    assert old in SAMPLES[name].text
    return SAMPLES[name].text.replace(old, new, 1).encode()


def _workbook(rows, old=b"", new=b""):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    with zipfile.ZipFile(content) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in xml for xml in files.values())
    return zipped({name: xml.replace(old, new) for name, xml in files.items()})


def _declaring(content, size):
    """A zip whose directory says that each file unpacks to this size."""
    first, *entries = content.split(b"PK\x01\x02")
    return b"PK\x01\x02".join(
        [first, *(e[:20] + struct.pack("<I", size) + e[24:] for e in entries)]
    )


def _parquet(column, times=1):
    content, table = io.BytesIO(), pa.table({"items": column})
    with pq.ParquetWriter(content, table.schema, store_schema=False) as writer:
        for _ in range(times):
            writer.write_table(table)
    return content.getvalue()


def _repeated_text():
    return pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["a" * 10**6])


def _pbf_blocks():
    def varint(number):
        return (
            bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])
        )

    packed = zlib.compress(bytes(10**7))
    blob = b"\x10" + varint(10**7) + b"\x1a" + varint(len(packed)) + packed
    header = b"\n\x07OSMData\x18" + varint(len(blob))
    return pbf() + (struct.pack(">I", len(header)) + header + blob) * 200


def _star(row):
    return "".join(row.format(n, 0) + row.format(0, n) for n in range(1, 5000)).encode()


def _entities(root, declarations, name):
    return f'<!DOCTYPE x [{declarations}]><{root}><edge id="&{name};"/></{root}>'.encode()


def huge_files(private_file):
    """By name, what makes each file and what its refusal says."""
    outside = f'<!ENTITY x SYSTEM "{private_file.as_uri()}">'
    laughs = '<!ENTITY e0 "ha">' + LAUGHS
    table = [["from", "to", "count"], ["a", "b", 1]]
    lines = ",".join(
        f'{{"type":"LineString","coordinates":[[1,1],[1.1,{n / 1e5}]]}}' for n in range(7000)
    )
    return {
        "gzip of 50 GB": (lambda: gzip.compress(MEGABYTE) * 50_000, "limit of 500 MB"),
        "zip of 800 GB": (
            lambda: _declaring(zipped({f"{n}": "a,b" for n in range(200)}), 4 * 10**9),
            "limit of 500 GB",
        ),
        "bzip2 in a zip": (
            lambda: _declaring(zipped({"a": "a,b"}, zipfile.ZIP_BZIP2), 4 * 10**9),
            "limit of 500 MB",
        ),
        "zip that understates its size": (
            lambda: _declaring(zipped({"a": MEGABYTE}), 1000),
            "damaged",
        ),
        "10,001 files": (lambda: zipped({f"{n}": "a" for n in range(10_001)}), "10,000 files"),
        "zips in zips": (lambda: zipped({"a": zipped({"b": zipped({"c": "a"})})}), "2 deep"),
        "endless log line": (
            lambda: (
                gzip.compress(SAMPLES["log"].text.encode() * 9) + gzip.compress(b"a" * 10**6) * 999
            ),
            "line is over 4 MB",
        ),
        "long cell": (lambda: b"from,to,count\na," + b"b" * 10**6 + b",1\n", "131,072 char"),
        "long item": (lambda: b"a,b\nc\n" + b"d" * 10**6, "131,072 characters"),
        "60,000 columns": (
            lambda: b",".join(b"c%d" % n for n in range(60_000)) + (b"\n0" + b",1" * 59_999) * 2,
            "50,000 columns",
        ),
        "deep XML": (lambda: b"<routes>" + b"<a>" * 10**6, "100 deep"),
        "deep OpenStreetMap": (lambda: b'<osm version="0.6">' + b"<a>" * 10**6, "nested too deep"),
        "endless XML tag": (
            lambda: gzip.compress(b'<routes><route edges="') + gzip.compress(b"a " * 10**6) * 200,
            "tag is over 4 MB",
        ),
        "billion laughs": (lambda: _entities("routes", laughs, "e9"), "declares entities"),
        "billion laughs in a map": (lambda: _entities("osm", laughs, "e9"), "entities"),
        "external entity": (lambda: _entities("net", outside, "x"), "declares entities"),
        "external entity in a map": (lambda: _entities("osm", outside, "x"), "entities"),
        "external entity in a workbook": (
            lambda: _workbook(table, b"<sst ", f"<!DOCTYPE x [{outside}]><sst ".encode()),
            "declares entities",
        ),
        "deep GeoJSON": (lambda: b'{"type":"Feature","a":' + b"[" * 10**6, "100 deep"),
        "deep network": (lambda: _edited("network", '"A"', "[" * 500 + "]" * 500), "100 deep"),
        "workbook of 40 GB": (lambda: _declaring(_workbook(table), 4 * 10**9), "limit of 500 MB"),
        "sheet that understates its size": (
            lambda: _workbook(table, b'r="C2"', b'r="XFD1048576"'),
            "XFD1048576, past the limit of 20,000,000 cells",
        ),
        "one long text in many cells": (
            lambda: _workbook([["x"] * 100] * 20, b"<t>x", b"<t>" + b"x" * 10**6),
            "limit of 500 MB",
        ),
        "workbook that declares a billion texts": (
            lambda: _workbook(table, b'uniqueCount="', b'uniqueCount="9999999999'),
            "damaged",
        ),
        "Parquet with a billion rows": (lambda: _parquet(pa.nulls(10**7), 30), "limit of 500 MB"),
        "Parquet with one long text": (lambda: _parquet(_repeated_text()), "limit of 500 MB"),
        "PBF of 2 GB": (_pbf_blocks, "limit of 500 MB"),
        "release of a trillion rows": (
            lambda: _edited("release", "rows=4", f"rows={10**12}"),
            "4 whole rows of 1,000,000,000,000",
        ),
        "release of a trillion items": (
            lambda: _edited("release", "items=3", f"items={10**12}"),
            "Expected 1,000,000,000,000 distinct",
        ),
        "huge count": (lambda: _edited("counters", "40", "1e308"), r"limit is 1e\+20"),
        "huge weight": (lambda: _edited("journeys", "1200", "9" * 400), r"limit is 1e\+20"),
        "huge flow": (lambda: _edited("sumo routes", 'period="2"', 'number="1e99"'), r"1e\+20"),
        "huge volume": (lambda: _edited("network", "1200.5", "1e308"), r"1e\+20"),
        "route repeated without end": (
            lambda: _edited("sumo routes", 'repeat="0"', 'repeat="999999999"'),
            "10,000,000 edges",
        ),
        "long route for many vehicles": (
            lambda: (
                b'<routes><route id="r" edges="%b"/>%b</routes>'
                % (b"a " * 10**5, b'<vehicle route="r"/>' * 10**4)
            ),
            "limit of 200,000,000",
        ),
        "junction of 10,000 links": (
            lambda: b"<NUMBER OF LINKS> 1\n<FIRST THRU NODE> 2\n" + _star("{} {} 1 1 1 ;\n"),
            "turns, past the limit of 20,000,000",
        ),
        "7,000 lines from one point": (
            lambda: f'{{"type":"FeatureCollection","features":[{lines}]}}'.encode(),
            "limit of 20,000,000",
        ),
    }
