import csv
import datetime
import io
import re

import pytest
import xlsxwriter

from veilflow.core.errors import InputError, LimitError
from veilflow.core.formats.reading import read
from veilflow.core.formats.sources import Source

from oracles.road_files import known, labels, said


def workbook(**sheets):
    content = io.BytesIO()
    options = {"default_date_format": "hh:mm"}
    with xlsxwriter.Workbook(content, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return Source.from_bytes("book.xlsx", content.getvalue())


def typed(cell):
    return float(cell) if re.fullmatch(r" *-?[\d.]+ *", cell) else cell


def test_sheets_act_as_files_and_ids_stay_text():
    data = read(
        workbook(
            Notes=[["Counted in May"]],
            Counts=[["from", "to", "time", "count"], [7, 8, datetime.time(7, 15), 1.234]],
            Nodes=[[], ["id", "x", "y"], [7, 0, 0], [8, 1.125, 0]],
            Empty=[],
        )
    )
    assert (known(data), labels(data)) == ({"7-8": 1.234}, ["07:15"])
    assert data.network.xy[1].tolist() == [1.125, 0]
    assert "book.xlsx [Notes]: skipped" in said(data)


def test_an_error_names_the_row_of_the_sheet():
    with pytest.raises(InputError, match=r"book\.xlsx, line 4: the count -1"):
        read(workbook(Counts={2: ["from", "to", "count"], 3: ["a", "b", -1]}))


def test_a_stray_cell_far_away_is_refused():
    with pytest.raises(LimitError, match="reaches to cell AD1000000"):
        read(workbook(Counts={0: ["from", "to", "count"], 999_999: ["x"] * 30}))


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        ("gmns/bullhead", "turn_volume"),
        ("turn-counts/bullhead", "turn_volume"),
        ("tntp/SiouxFalls", "volume"),
        ("tntp/SiouxFalls", "exits"),
    ],
)
def test_real_files_read_the_same_from_a_workbook(real_data, folder, kind):
    folder = real_data / "roads" / folder
    sheets = {}
    for path in folder.iterdir():
        delimiter = "," if path.suffix == ".csv" else "\t"
        rows = csv.reader(path.read_text().splitlines(), delimiter=delimiter)
        sheets[path.stem] = [[typed(cell) for cell in row] for row in rows]
    data, original = read(workbook(**sheets)), read(folder)
    assert known(data, kind) == pytest.approx(known(original, kind))
    assert data.network.xy == pytest.approx(original.network.xy)
