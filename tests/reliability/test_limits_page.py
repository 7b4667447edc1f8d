"""docs/limits.md states the limits that the source sets."""

import csv
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from veilflow.core.formats import parameters

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
FILES = "core.formats.parameters:"
# The start of each row, and the constants in it.
CONSTANTS = {
    "An upload": "components.upload:MOST_BYTES",
    "Uploaded data": "components.workspace:MOST_BYTES",
    "Cells in a downloaded": "components.rules.releasing:MOST_CELLS",
    "Links, and junctions": "core.routes.drafts:MOST_LINKS",
    "A log, or all": FILES + "MAX_LOG_BYTES",
    "Any other file": FILES + "MAX_FILE_BYTES",
    "All such files": FILES + "MAX_DATA_BYTES",
    "Files in": FILES + "MAX_FILES",
    "Depth of zips": FILES + "MAX_ZIP_DEPTH",
    "Depth of XML": FILES + "MAX_DEPTH",
    "A request": "core.formats.logs.lines:MAX_REQUEST_BYTES",
    "A log line": FILES + "MAX_LINE_BYTES",
    "Malformed": FILES + "MAX_REJECTS",
    "Characters in a cell": csv.field_size_limit(),
    "Columns": FILES + "MAX_COLUMNS",
    "Cells in the rectangles": FILES + "MAX_SHEET_CELLS",
    "A count": FILES + "MAX_NUMBER",
    "Points": FILES + "MAX_MAP_POINTS",
    "Turns": FILES + "MAX_TURNS",
    "Periods": FILES + "MAX_PERIOD_CELLS",
    "Uncounted": FILES + "MAX_GAP_LINKS",
    "Edges that SUMO trips": FILES + "MAX_STEPS",
    "Edges that SUMO's": FILES + "MAX_REPEATED_EDGES",
    "States": "core.routes.automaton:MOST_STATES",
    "Connected": "core.routes.visits:MOST_FACTORISED",
    "Steps in a trip": "core.routes.visits:LONGEST_TRIP",
    "Patterns": "core.routes.parameters:LIMIT.default core.routes.parameters:LIMIT.high",
    "Steps in a pattern": "core.routes.parameters:MAX_LENGTH.high",
    "Links that": "core.routes.scenarios.parameters:MOST_STEPS",
    "Possible": "core.routes.private.structure:MOST_COUNTERS",
    "Different items": "core.rules.baskets:MAX_NAMES",
    "Rows that": "core.rules.baskets:MAX_EXPANDED",
    "Itemsets": "core.rules.parameters:LIMIT.default core.rules.parameters:LIMIT.high",
    "Ways": "core.rules.rules:MAX_SPLITS",
    "Cells in a preview": "core.rules.release:MAX_PREVIEW_CELLS",
    "Cells in a release": "core.rules.plan:MAX_RELEASE_CELLS",
    "Rows in xlsx": "core.formats.export_xlsx:MOST_ROWS",
    "Characters in an xlsx": "core.formats.export_xlsx:_LONGEST_TEXT",
    "Features": "core.formats.export_geojson:MOST_FEATURES",
}
UNITS = {"": 1, "MB": 10**6, "GB": 10**9}
ROWS = re.findall(r"^\| (.+?) \| (\d.*?) \| .+ \|$", PAGE.read_text(encoding="utf-8"), re.MULTILINE)


@pytest.mark.parametrize(("start", "names"), CONSTANTS.items(), ids=CONSTANTS)
def test_a_row_states_its_constants(start, names):
    (cell,) = (cell for what, cell in ROWS if what.startswith(start))
    found = re.findall(r"(\d[\d,e+]*) ?([MG]B)?", cell)
    stated = [float(number.replace(",", "")) * UNITS[unit] for number, unit in found]
    if isinstance(names, str):
        assert stated == [resolve_name(f"veilflow.{name}") for name in names.split()]
    else:
        assert stated == [names]


def test_every_row_is_checked_and_every_limit_on_files_has_a_row():
    assert len(ROWS) == len(CONSTANTS)
    limits = {FILES + name for name in vars(parameters) if name.startswith("MAX_")}
    assert limits <= set(CONSTANTS.values())
