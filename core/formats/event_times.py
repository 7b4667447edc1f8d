"""The times in a table's column, as microseconds. A day and month are never guessed apart."""

import calendar
import datetime
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Floats, Ints
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.table_arrays import Grid, texts
from veilflow.core.formats.tables import quoted
from veilflow.core.weblog.columns import Column, matching, take

_SECOND = 10**6
_NUMBER = r"^([+-]?\d[\d.,' ]*([eE][+-]?\d+)?)?$"
_DOTTED_DATE = r"^\d\d?\.\d\d?\.\d\d(\d\d)?( |$)|^\d{4}\.\d\d?\.\d"
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T ]?([0-2]\d)([0-5]\d)([0-5]\d)(Z?))?$"
_HALVES = r"^\[?(?P<day>.*?)(?:(?:^|[ T,:_]+)(?P<clock>\d\d?:\d\d.*?))?\]?$"
_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_WORDING = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def read_times(grid: Grid, options: ReadOptions, rows: Bools) -> tuple[Floats, bool]:
    """The given rows' times, NaN for none, and whether they are times rather than mere ranks."""
    column = grid.columns["time" if "time" in grid.columns else "date"][rows]
    if "time" in grid.columns and "date" in grid.columns:
        column = _with_dates(column, grid.columns["date"][rows])
    times = np.full(len(rows), np.nan)
    values = column.values
    if matching(values, f"^$|{_COMPACT}").all():
        values = pc.replace_substring_regex(values, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
        values = pc.replace_substring(values, " ::", "")
    elif _are_numbers(column) and "time" in grid.columns:
        return _from_numbers(grid, options, rows)
    found = _iso(values)
    if found is None:
        found = _spelled(grid, Column(column.codes, values), grid.lines[rows], options.date_order)
    times[rows] = found[column.codes]
    return times, True


def _are_numbers(column: Column) -> bool:
    is_number = column.matches(_NUMBER)
    return bool(is_number.mean() > 0.5) and not matching(column.values, _DOTTED_DATE).any()


def _with_dates(time: Column, date: Column) -> Column:
    if not time.matches(r"^\d\d?:\d\d").any():
        return time
    days = pc.replace_substring_regex(date.values, r"[ T]00:00:00(\.0+)?$", "")
    cells = take(days, date.codes), take(time.values, time.codes)
    return Column.of(pc.binary_join_element_wise(*cells, texts([" "])[0]))


def _from_numbers(grid: Grid, options: ReadOptions, rows: Bools) -> tuple[Floats, bool]:
    """Seconds since 1970, or their thousandths, millionths or billionths, by their size."""
    column = grid.columns["time"][rows]
    if matching(column.values, r"^\d+$").all():
        numbers = np.full(len(rows), np.nan)
        numbers[rows] = np.from_dlpack(pc.cast(column.values, pa.float64()))[column.codes]
    else:
        numbers = grid.numbers("time", options.decimal, rows)
    known = numbers[~np.isnan(numbers)]
    usual = float(np.median(known)) if len(known) else 0
    for unit in (1, 10**3, 10**6, 10**9):
        if 10**8 <= usual / unit < 10**10:
            return numbers * (_SECOND / unit), True
    return numbers, False


def _iso(values: Any) -> Floats | None:
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            # A cast that fails takes long over it, so the first value is tried alone.
            pc.cast(values[:1], pa.timestamp("ns", zone))
            stamps = pc.cast(values, pa.timestamp("ns", zone))
            return (np.from_dlpack(pc.cast(stamps, pa.int64())) // 1000).astype(np.float64)
    return None


def _spelled(grid: Grid, column: Column, lines: Ints, order: str) -> Floats:
    """Days and times of day repeat far more than whole stamps, so each is read once."""
    halves = pc.extract_regex(pc.replace_substring(column.values, "\n", " "), _HALVES)
    day, clock = (Column.of(halves.field(name)) for name in ("day", "clock"))
    days, clocks = day.values.to_pylist(), clock.values.to_pylist()
    dates = _dates(grid, days, day.codes[column.codes], lines, order)
    if days == [""]:
        dates[:] = [0] if any(clocks) else [np.nan]
    seconds = np.array([_seconds(text) for text in clocks], np.float64)
    has_zone = matching(clock.values, r"(?i)[+-]\d|z$|utc|gmt")[np.array(clocks) != ""]
    if has_zone.any() and not has_zone.all():
        grid.source.note("some times have a UTC offset and some have none. Those are read as UTC.")
    times: Floats = np.round((dates[day.codes] * 86_400 + seconds[clock.codes]) * _SECOND)
    times[matching(column.values, "^$")] = np.nan
    return times


def _dates(grid: Grid, days: list[str], codes: Ints, lines: Ints, order: str) -> Floats:
    """Each day's number, in the one order of day and month that fits them all."""
    orders = [order] if order != "auto" else ["dmy", "mdy"]
    if order == "auto" and any(re.fullmatch(r"\d\d-\d\d-\d\d", day) for day in days):
        orders.append("ymd")
    readings = np.array([[_day_number(day, one) for day in days] for one in orders], np.float64)
    is_date = ~np.isnan(readings)
    fitting = np.flatnonzero((is_date == is_date.any(axis=0)).all(axis=1))

    def refuse(which: Bools, cause: str) -> Exception:
        row = int(which[codes].argmax())
        message = f"the date {quoted(days[codes[row]])} {cause} Set the option date_order."
        return grid.source.error(message, int(lines[row]))

    if not len(fitting):
        best = is_date.sum(axis=1).argmax()
        cause = f"is not {_WORDING[orders[best]]}, as other dates are."
        raise refuse(is_date.any(axis=0) & ~is_date[best], cause)
    dates: Floats = readings[fitting[0]]
    for other in fitting[1:]:
        differs = is_date[other] & (readings[other] != dates)
        if differs.any() and is_date[other].sum() > 1:
            ways = " or ".join(_WORDING[orders[at]] for at in (fitting[0], other))
            raise refuse(differs, f"may be {ways}.")
    return dates


def _day_number(text: str, order: str) -> float:
    fields = re.findall(r"[0-9]+|[a-z]{3,}", _WEEKDAY.sub("", text[:60].casefold()))
    if len(fields) != 3:
        return np.nan
    if len(fields[0]) == 4 and fields[0].isdigit():
        order = "ymd"
    elif fields[0].isalpha():
        order = "mdy"
    elif fields[1].isalpha() and order != "ymd":
        order = "dmy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    try:
        century = 0 if len(year) > 2 else 2000 if int(year) < 69 else 1900
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        date = datetime.date(int(year) + century, number, int(day))
    except (ValueError, OverflowError):
        return np.nan
    return calendar.timegm(date.timetuple()) // 86_400


def _seconds(text: str) -> float:
    """Seconds after midnight in UTC."""
    if not (clock := _CLOCK.fullmatch(text)):
        return np.nan if text else 0
    hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
    if hour > 24 or minute > 59 or second >= 61:
        return np.nan
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] in "pP")
    offset = (60 * int(clock[6] or 0) + int(clock[7] or 0)) * (-1 if clock[5] == "-" else 1)
    return 60 * (60 * hour + minute - offset) + second
