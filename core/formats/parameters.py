"""The options of `read`, and its limits. Importing this loads no numerical library."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from veilflow.core.errors import ParameterError
from veilflow.core.formats.column_options import COLUMNS, DATE_ORDER, FIRST_ROW
from veilflow.core.parameters import Choice
from veilflow.core.weblog.parameters import LOG_OPTIONS, LogOptions

MAX_FILE_BYTES = 500 * 10**6
MAX_DATA_BYTES = 2 * 10**9
MAX_LOG_BYTES = 500 * 10**9
MAX_LINE_BYTES = 4 * 10**6
MAX_COLUMNS = 50_000
MAX_NUMBER = 1e20
# A smaller count is what rounding left of 0, and its square is lost in a solve.
LEAST_COUNT = 1e-100
MAX_FILES = 10_000
MAX_ZIP_DEPTH = 2
MAX_DEPTH = 100
MAX_STEPS = 2 * 10**8
MAX_MAP_POINTS = 5 * 10**6
MAX_TURNS = 2 * 10**7
MAX_REPEATED_EDGES = 10**7
MAX_REJECTS = 10_000
MAX_GAP_LINKS = 10
MAX_PERIOD_CELLS = 2 * 10**7
MAX_SHEET_CELLS = 2 * 10**7

FORMAT = Choice(
    name="format",
    label="Format",
    help="The format of the files. By default it is recognised from their content.",
    options={
        "auto": "Recognise from the content",
        "counters": "counter files (from, to, count)",
        "sumo-network": "SUMO networks",
        "sumo-routes": "SUMO route files",
        "sumo-counts": "SUMO edge and turn counts",
        "tntp": "TNTP files",
        "gmns": "GMNS tables",
        "utdf": "Synchro UTDF files",
        "osm": "OpenStreetMap extracts",
        "geojson": "GeoJSON maps",
        "link-counts": "tables of link counts (link, count)",
        "nodes": "tables of nodes (id, x, y)",
        "log": "access logs",
        "events": "event tables (case, activity, time)",
        "orders": "order lines (invoice, item)",
        "one-hot": "one-hot tables (a column for each item)",
        "journeys": "journeys (path, weight)",
        "clickstream": "Wikipedia clickstreams",
        "baskets": "one path or basket a line",
        "spmf": "SPMF sequences",
        "network": "Veilflow networks",
        "release": "Veilflow releases",
    },
)
SEPARATOR = Choice(
    name="separator",
    label="Separator",
    help="What stands between the items of a path or basket.",
    options={
        "auto": "Recognise from the content",
        "comma": "Commas",
        "semicolon": "Semicolons",
        "tab": "Tabs",
        "bar": "Vertical bars",
        "arrow": "Arrows: >, >>, -> or →",
        "space": "Spaces",
    },
)
DECIMAL = Choice(
    name="decimal",
    label="Decimal mark",
    help="The decimal mark in tables, for numbers such as 1,234 that can be read in two ways.",
    options={"auto": "Recognise from the content", "point": "1,234.5", "comma": "1.234,5"},
)
READ_OPTIONS = (FORMAT, SEPARATOR, DECIMAL, DATE_ORDER, FIRST_ROW, *COLUMNS.values(), *LOG_OPTIONS)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(LogOptions):
    """Checked values of all the reading options."""

    format: str
    separator: str
    decimal: str
    date_order: str
    first_row: str
    # What the user calls the column of each role that they gave.
    columns: Mapping[str, str]


def check_options(given: Mapping[str, object]) -> ReadOptions:
    """The options, with its default for each that is absent or None."""
    known = {option.name: option for option in READ_OPTIONS}
    if unknown := sorted(given.keys() - known.keys()):
        raise ParameterError(f"{unknown[0]} is no reading option. They are {', '.join(known)}.")
    values: dict[str, Any] = {
        name: option.default if given.get(name) is None else option.check(given[name])
        for name, option in known.items()
    }
    columns = {role: name for role, one in COLUMNS.items() if (name := values.pop(one.name))}
    return ReadOptions(**values, columns=columns)
