"""The ways in which people, spreadsheets and editors save a file again.

Each takes a sample and gives its bytes, or None if it does not apply to that sample.
"""

import bz2
import codecs
import csv
import datetime
import gzip
import io
import json
import lzma
import re
import unicodedata
import zipfile
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

REWRITES = {}
GRIDS = ("table", "rows", "sections")
TEXTS = (*GRIDS, "lines", "json", "log")


def rewrite(name, shapes, change):
    def apply(sample):
        changed = change(sample) if shapes is None or sample.shape in shapes else None
        return changed.encode() if isinstance(changed, str) else changed

    REWRITES[name] = apply


def rows_of(sample):
    return list(csv.reader(io.StringIO(sample.text), delimiter=sample.delimiter))


def written(rows, delimiter, **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def with_cells(sample, headings, change):
    header, *rows = rows_of(sample)
    changed = (
        [change(c) if c and h in headings else c for h, c in zip(header, row, strict=True)]
        for row in rows
    )
    return [header, *changed]


def workbook(sample, top=0, left=0):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "default_date_format": "d.m.yy"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows_of(sample)):
            sheet.write_row(top + number, left, [_typed(cell) for cell in row])
    return content.getvalue()


def parquet(sample):
    header, *rows = rows_of(sample)
    columns = [[cell or None for cell in cells] for cells in zip(*rows, strict=True)]
    content = io.BytesIO()
    pq.write_table(pa.table(columns, names=header), content)
    return content.getvalue()


def _typed(cell):
    if re.match(r"\d{4}-\d\d-\d\d", cell):
        return datetime.datetime.fromisoformat(cell)
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell


def _encoded(encoding, mark, sample):
    return mark + sample.text.replace("\n", "\r\n").encode(encoding)


def _packed(pack, sample):
    return pack(sample.text.encode())


def _replaced(old, new, sample):
    return sample.text.replace(old, new) if old in sample.text else None


def _by_rows(change, sample, delimiter=None, **dialect):
    return written(change(rows_of(sample)), delimiter or sample.delimiter, **dialect)


def _numbers(mark, thousands, delimiter, sample):
    def spelled(cell):
        grouped = f"{float(cell):,}".removesuffix(".0")
        return grouped.translate(str.maketrans({".": mark, ",": thousands, "-": "−"}))

    return (
        written(with_cells(sample, sample.numbers, spelled), delimiter) if sample.numbers else None
    )


def _exponents(sample):
    rows = with_cells(sample, sample.numbers, lambda cell: f"{float(cell):.6E}")
    return written(rows, sample.delimiter) if sample.numbers else None


def _times(day, clock, sample):
    def spelled(cell):
        time = datetime.datetime.fromisoformat(cell)
        return time.strftime(f"{day}{clock}" if ":" in cell else day)

    return written(with_cells(sample, sample.times, spelled), ",") if sample.times else None


def _with_total(word, sample):
    header, *rows = rows_of(sample)
    sums = [
        f"{sum(map(float, cells)):g}" if heading in sample.numbers else ""
        for heading, *cells in zip(header, *rows, strict=True)
    ]
    rows = [header, *rows, [word, *sums[1:]]]
    return written(rows, sample.delimiter) if any(sums[1:]) else None


def _padded(rows):
    return [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]


def _headings(change):
    return lambda rows: [[change(heading) for heading in rows[0]], *rows[1:]]


for _name, _encoding, _mark in (
    ("UTF-8 with a byte-order mark", "utf-8", codecs.BOM_UTF8),
    ("UTF-16", "utf-16-le", codecs.BOM_UTF16_LE),
    ("UTF-16, big-endian", "utf-16-be", codecs.BOM_UTF16_BE),
):
    rewrite(_name, None, partial(_encoded, _encoding, _mark))
rewrite("Windows-1252", set(TEXTS) - {"log"}, partial(_encoded, "cp1252", b""))
rewrite(
    "Latin-1, declared", ["xml"], lambda s: s.text.replace("UTF-8", "ISO-8859-1").encode("latin-1")
)
rewrite("accents apart", None, lambda s: unicodedata.normalize("NFD", s.text))
for _name, _pack in (("gzip", gzip.compress), ("bzip2", bz2.compress), ("xz", lzma.compress)):
    rewrite(_name, None, partial(_packed, _pack))
rewrite("zip", None, lambda s: zipped({f"data/{s.file}": s.text}))
rewrite("zip in a zip", None, lambda s: zipped({"a.zip": zipped({s.file: s.text})}))
rewrite("CRLF", None, partial(_replaced, "\n", "\r\n"))
rewrite("CR", None, partial(_replaced, "\n", "\r"))
rewrite("mixed line ends", None, lambda s: s.text.replace("\n", "\r\n", 2))
rewrite("no last line end", None, lambda s: s.text.rstrip("\n"))
rewrite("blank lines at the end", None, lambda s: s.text + "\n \n\n")
rewrite("blank lines at the start", TEXTS, lambda s: "\n\n" + s.text)
rewrite("blank lines between", None, partial(_replaced, "\n", "\n\n"))
rewrite("spaces at line ends", None, partial(_replaced, "\n", " \n"))
rewrite("no-break spaces", ["table", "rows", "lines"], partial(_replaced, " ", "\u00a0"))
rewrite("DOS end mark", ["table", "rows", "lines"], lambda s: s.text + "\x1a")
rewrite("code fence", set(TEXTS) - {"log"}, lambda s: f"```text\n{s.text}```\n")
rewrite("comment above", [*GRIDS, "log"], lambda s: "# Exported on Monday\n" + s.text)

rewrite("semicolons", GRIDS, partial(_by_rows, list, delimiter=";"))
rewrite("tabs", GRIDS, partial(_by_rows, list, delimiter="\t"))
rewrite("commas", GRIDS, partial(_by_rows, list, delimiter=","))
rewrite("bars", ["table"], partial(_by_rows, list, delimiter="|"))
rewrite("sep= line", GRIDS, lambda s: "sep=;\n" + _by_rows(list, s, ";"))
rewrite("Excel's Unicode text", GRIDS, lambda s: _by_rows(_padded, s, "\t").encode("utf-16"))
rewrite("all cells quoted", GRIDS, partial(_by_rows, list, quoting=csv.QUOTE_ALL))
rewrite("rows padded", GRIDS, partial(_by_rows, _padded))
rewrite("empty last column", GRIDS, partial(_by_rows, lambda rows: [[*r, ""] for r in rows]))
rewrite("empty first column", ["table"], partial(_by_rows, lambda rows: [["", *r] for r in rows]))
rewrite("empty rows below", GRIDS, partial(_by_rows, lambda rows: _padded([*rows, [], []])))
rewrite(
    "spaces around cells",
    ["table", "rows"],
    partial(_by_rows, lambda rows: [[f" {c} " for c in r] for r in rows]),
)
rewrite("workbook", GRIDS, workbook)
rewrite("workbook from C3", ["table"], partial(workbook, top=2, left=2))
rewrite("Parquet", ["table"], parquet)

for _name, _change in {
    "title": lambda rows: _padded([["Report for May"], [], *rows]),
    "title without padding": lambda rows: [["Report for May"], *rows],
    "details above": lambda rows: [["Exported:", "Monday"], [], *rows],
    "headings in capitals": _headings(str.upper),
    "headings as words": _headings(lambda heading: heading.replace("_", " ").title()),
    "columns reversed": lambda rows: [row[::-1] for row in rows],
    "row numbers": lambda rows: [[at - 1 if at else "", *row] for at, row in enumerate(rows)],
    "column of remarks": lambda rows: [[*rows[0], "Remarks"], *([*r, "checked"] for r in rows[1:])],
    "header repeated": lambda rows: [*rows[:2], rows[0], *rows[2:]],
    "note below": lambda rows: _padded([*rows, [], ["Source: own survey"]]),
    "header repeated in capitals": lambda rows: [*rows[:2], [*map(str.upper, rows[0])], *rows[2:]],
    "line under the header": lambda rows: [rows[0], ["-----"] * len(rows[0]), *rows[1:]],
    "row of units": lambda rows: [rows[0], ["(unit)"] * len(rows[0]), *rows[1:]],
}.items():
    rewrite(_name, ["table"], partial(_by_rows, _change))
for _word in ("Total", "Grand Total", "Summe"):
    rewrite(f"{_word} row", ["table"], partial(_with_total, _word))

for _name, _marks in {
    "1234,5": (",", "", ";"),
    '"1234,5"': (",", "", ","),
    "1.234,5": (",", ".", ";"),
    "1,234.5": (".", ",", ","),
    "1 234,5": (",", "\u202f", "\t"),
    "1'234.5": (".", "'", ";"),
}.items():
    rewrite(_name, ["table"], partial(_numbers, *_marks))
rewrite("1.2345E+03", ["table"], _exponents)
for _day, _clock in (
    ("%d/%m/%Y", " %H:%M"),
    ("%m/%d/%Y", " %I:%M %p"),
    ("%m/%d/%y", " %I:%M:%S\u202f%p"),
    ("%d.%m.%Y", " %H:%M:%S"),
    ("%Y/%m/%d", " %H:%M"),
    ("%Y-%m-%d", "T%H:%M:%S.000Z"),
    ("%d-%b-%y", " %H:%M"),
    ("%a, %B %d, %Y", " %H:%M"),
):
    rewrite(f"dates as {_day}{_clock}", ["table"], partial(_times, _day, _clock))

rewrite("JSON on one line", ["json"], lambda s: json.dumps(json.loads(s.text)))
rewrite("JSON keys sorted", ["json"], lambda s: json.dumps(json.loads(s.text), sort_keys=True))
rewrite(
    "JSON numbers as floats", ["json"], lambda s: json.dumps(json.loads(s.text, parse_int=float))
)
rewrite("XML on one line", ["xml"], partial(_replaced, "\n", ""))
rewrite("XML in single quotes", ["xml"], partial(_replaced, '"', "'"))
rewrite("XML without a declaration", ["xml"], lambda s: s.text.partition("\n")[2])
rewrite("XML with a comment", ["xml"], lambda s: s.text.replace("\n", "\n<!-- <old> -->\n", 1))
rewrite(
    "XML with character references", ["xml"], lambda s: s.text.encode("ascii", "xmlcharrefreplace")
)
