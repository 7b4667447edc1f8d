"""The times in a table's column, as microseconds. A day and month are never guessed apart."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.columns import Column, lengths, matching, pieces, take
from veilflow.core.formats.dates import clock_seconds, fitting, readings
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.table_arrays import Grid, texts
from veilflow.core.formats.tables import quoted

_SECOND = 10**6
_NUMBERS_IN_A_DAY = 10**8
_STRAY_SHARE = 0.02
_NUMBER = r"^([+-]?\d[\d.,' ]*([eE][+-]?\d+)?)?$"
_DOTTED_DATE = r"^\d\d?\.\d\d?\.\d\d(\d\d)?( |$)|^\d{4}\.\d\d?\.\d"
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T ]?([0-2]\d)([0-5]\d)([0-5]\d)(Z?))?$"
_FROM_CLOCK = r"(?s)(^\[?|[ T,:_]+)\d\d?:\d\d.*"
# Chinese, Japanese and Korean put the half of the day before the clock.
_HALF_DAYS = {"am": "上午|午前|오전|am", "pm": "下午|午後|오후|pm"}
_WORDING = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def read_times(grid: Grid, options: ReadOptions, rows: Bools) -> tuple[Floats, bool]:
    """The given rows' times, NaN for none, and whether they are times rather than mere ranks."""
    column = grid.columns["time" if "time" in grid.columns else "date"][rows]
    if "time" in grid.columns and "date" in grid.columns:
        column = _with_dates(column, grid.columns["date"][rows])
    times = np.full(len(rows), np.nan)
    values = column.values
    found = _iso(values) if matching(values[:1], r"^\d{4}-").all() else None
    if found is None:
        if matching(values, f"^$|{_COMPACT}").all():
            values = pc.replace_substring_regex(values, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
            values = pc.replace_substring(values, " ::", "")
            found = _iso(values)
        elif _are_numbers(column) and "time" in grid.columns:
            times, is_clock = _from_numbers(grid, options, rows)
            return (times if is_clock else _within_days(grid, options, rows, times)), is_clock
    grid.source.advance(0.7)
    if found is None:
        found = _spelled(grid, Column(column.codes, values), grid.lines[rows], options.date_order)
    times[rows] = found[column.codes]
    _check_read(grid, column, np.isnan(times[rows]), grid.lines[rows])
    return times, True


def _check_read(grid: Grid, column: Column, is_unread: Bools, lines: Ints) -> None:
    """A stray cell is dropped, but a spelling that is not read would take whole months away."""
    is_unread &= column.matches(r"[1-9].*\d\d") if is_unread.any() else False
    if len(np.unique(column.codes[is_unread])) > 1 and is_unread.mean() > _STRAY_SHARE:
        row = int(is_unread.argmax())
        cell = quoted(column.values[int(column.codes[row])].as_py())
        cause = f"the time {cell} cannot be read. Write times as 2024-05-13 17:30:00."
        raise grid.source.error(cause, int(lines[row]))


def _are_numbers(column: Column) -> bool:
    is_number = column.matches(_NUMBER)
    return bool(is_number.mean() > 0.5) and not matching(column.values, _DOTTED_DATE).any()


def _with_dates(time: Column, date: Column) -> Column:
    if not time.matches(r"^\D{0,3}\d\d?:\d\d").any():
        return time
    days = pc.replace_substring_regex(date.values, r"[ T]00:00:00(\.0+)?$", "")
    cells = take(days, date.codes), take(time.values, time.codes)
    return Column.of(pc.binary_join_element_wise(*cells, texts([" "])[0]))


def _from_numbers(grid: Grid, options: ReadOptions, rows: Bools) -> tuple[Floats, bool]:
    """Seconds since 1970, or their thousandths, millionths or billionths, by their size."""
    column = grid.columns["time"][rows]
    if matching(column.values, r"^\d{1,19}$").all():
        numbers = np.full(len(rows), np.nan)
        numbers[rows] = np.from_dlpack(pc.cast(column.values, pa.float64()))[column.codes]
    else:
        numbers = grid.numbers("time", options.decimal, rows)
    known = numbers[~np.isnan(numbers)]
    usual = float(np.median(known)) if len(known) else 0
    if 30_000 <= usual < 60_000 and (known % 1).any():
        # A spreadsheet counts days.
        return np.round(numbers * 86_400, 3) * _SECOND, True
    for unit in (1, 10**3, 10**6, 10**9):
        if 10**8 <= usual / unit < 10**10:
            return numbers * (_SECOND / unit), True
    return numbers, False


def _within_days(grid: Grid, options: ReadOptions, rows: Bools, numbers: Floats) -> Floats:
    """Beside a date, a number such as 1030 or 0.25 orders only the events of one day."""
    if "date" not in grid.columns:
        return numbers
    column = grid.columns["date"][rows]
    days = _spelled(grid, column, grid.lines[rows], options.date_order)[column.codes]
    if np.isnan(days).any():
        return numbers
    # Files are sorted together, so the sum must not depend on what else this one holds.
    numbers[rows] += days // (86_400 * _SECOND) * _NUMBERS_IN_A_DAY
    return numbers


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
    day, clock = _halves(stamps := column.values)
    if matching(day.values, f"(?i)({'|'.join(_HALF_DAYS.values())})($|\\d)").any():
        for half, words in _HALF_DAYS.items():
            stamps = pc.replace_substring_regex(
                stamps, rf"(?i)(?:{words}) *([\d:.]+)", rf" \1 {half}"
            )
        day, clock = _halves(stamps)
    grid.source.advance(0.8)
    days, clocks = day.values.to_pylist(), clock.values.to_pylist()
    dates = _dates(grid, days, day.codes[column.codes], lines, order)
    if days == [""]:
        dates[:] = [0] if any(clocks) else [np.nan]
    seconds = np.array([clock_seconds(text) for text in clocks], np.float64)
    has_zone = matching(clock.values, r"(?i)[+-]\d|z$|utc|gmt")[np.array(clocks) != ""]
    if has_zone.any() and not has_zone.all():
        grid.source.note("some times have a UTC offset and some have none. Those are read as UTC.")
    times: Floats = np.round((dates[day.codes] * 86_400 + seconds[clock.codes]) * _SECOND)
    times[matching(column.values, "^$")] = np.nan
    return times


def _halves(stamps: Any) -> tuple[Column, Column]:
    """Each stamp's day and time of day. A pattern with groups would take five times as long."""
    days = pc.replace_substring_regex(stamps, _FROM_CLOCK, "")
    sizes = np.column_stack([lengths(days), lengths(stamps) - lengths(days)]).ravel()
    halves = pieces(stamps.buffers()[2], offsets_of(sizes)).view(pa.string())
    clocks = take(halves, np.arange(1, len(halves), 2))
    return (
        Column.of(days).map(lambda some: pc.utf8_trim(some, "[]")),
        Column.of(clocks).map(lambda some: pc.utf8_rtrim(pc.utf8_ltrim(some, "[ T,:_"), "]")),
    )


def _dates(grid: Grid, days: list[str], codes: Ints, lines: Ints, order: str) -> Floats:
    """Each day's number, in the one order of day and month that fits them all."""
    by_order = readings(days, order)
    is_date = {one: ~np.isnan(numbers) for one, numbers in by_order.items()}

    def refuse(which: Bools, cause: str) -> Exception:
        row = int(which[codes].argmax())
        message = f"the date {quoted(days[codes[row]])} {cause} Set the option date_order."
        return grid.source.error(message, int(lines[row]))

    if not (possible := fitting(by_order)):
        best = max(is_date, key=lambda one: is_date[one].sum())
        cause = f"is not {_WORDING[best]}, as other dates are."
        raise refuse(np.logical_or.reduce(list(is_date.values())) & ~is_date[best], cause)
    (first, dates), *others = possible.items()
    for other, numbers in others:
        differs = is_date[other] & (numbers != dates)
        if differs.any() and is_date[other].sum() > 1:
            raise refuse(differs, f"may be {_WORDING[first]} or {_WORDING[other]}.")
    return dates
