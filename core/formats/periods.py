"""When a count was taken, from the ways that files say it."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from veilflow.core.arrays import Floats
from veilflow.core.formats.dates import fitting, hour_of_day, iso_date, readings, serial_stamp
from veilflow.core.formats.tables import Table, standard_cell

ROLES = {
    "day": {"date", "day", "year", "countdate"},
    "period": {"period", "timeperiod", "interval", "hour", "timeofday"},
    "time": {"time", "datetime", "timestamp"},
    "begin": {"begin", "start", "begintime", "starttime", "intervalbegin"},
    "end": {"end", "endtime", "intervalend"},
}
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d))?")
_OFFSET = re.compile(r"(\d\dT[\d:.]+|\d\d \d\d:\d\d:[\d.]+)[+-]\d\d:\d\d$")
_HALF_DAY = re.compile(r"(?<![a-z])([ap])\.?m\b", re.IGNORECASE)
_SORTABLE_DAY = re.compile(r"\d{4}(-\d\d){0,2}|\d{0,9}")


class Period(NamedTuple):
    """`begin` orders the periods of a `day`. With an `end`, both are seconds.

    The label is as the file spells it, and the day is in ISO 8601 where the file settles it.
    """

    label: str = ""
    day: str = ""
    begin: float | None = None
    end: float | None = None
    # The label without the day.
    time: str = ""

    def overlaps(self, other: "Period") -> bool:
        if self.begin is None or self.end is None or other.begin is None or other.end is None:
            return False
        return self.day == other.day and self.begin < other.end and other.begin < self.end


def between(begin: float, end: float, day: str = "") -> Period:
    """The period between two times, in seconds after midnight."""
    return _labelled(day, f"{_clock(begin)}–{_clock(end)}", begin, end)


def periods_of(table: Table, keys: Iterable[object], date_order: str) -> list[Period]:
    """Each row's period. `keys` says what each row counts."""
    blank = [""] * len(table.lines)
    day, name, time, begin, end = (table.columns.get(role, blank) for role in ROLES)
    day, time, begin, end = map(_without_serials, (day, time, begin, end))
    if any(time) and not any(map(_CLOCK.search, time)) and len(set(keys)) == len(time):
        table.source.note("the time column was not used, as it holds no times of day.")
        time = blank
    starts = next((column for column in (begin, time, name) if any(column)), blank)
    cells = list(zip(day, starts, end, strict=True))
    spelled = {one: _period(*map(standard_cell, one)) for one in dict.fromkeys(cells)}
    dates = iso_dates([*{period.day for period in spelled.values()}], date_order)
    dated = {one: p._replace(day=dates.get(p.day, p.day)) for one, p in spelled.items()}
    return [dated[one] for one in cells]


def _without_serials(cells: list[str]) -> list[str]:
    """Seconds such as 45000.5 could pass for a spreadsheet's days, whose fractions are longer."""
    distinct = set(cells) - {""}
    if not any(re.fullmatch(r"\d{5}[.,]\d\d0*[1-9]\d*", cell) for cell in distinct):
        return cells
    stamps = {cell: serial_stamp(cell if not cell.isdigit() else f"{cell}.0") for cell in distinct}
    return (
        [stamps.get(cell, "") for cell in cells]
        if all("T" in s for s in stamps.values())
        else cells
    )


def named_alike(periods: Iterable[Period]) -> dict[Period, Period]:
    """Files may spell one date in different ways. Each period's first spelling."""
    first: dict[object, Period] = {}
    return {p: first.setdefault((p.day, p.time), p) if p.day else p for p in periods}


def in_time_order(periods: Iterable[Period]) -> list[Period]:
    """Days and periods whose names do not settle their order stay in the order given."""
    periods = list(periods)
    days = list(dict.fromkeys(period.day for period in periods))
    if all(map(_SORTABLE_DAY.fullmatch, days)):
        days.sort(key=lambda day: day.zfill(10))
    else:
        orders = {tuple(one.argsort(kind="stable")) for one in _whole_readings(days, "auto")}
        days = [days[at] for at in orders.pop()] if len(orders) == 1 else days
    rank = {day: at for at, day in enumerate(days)}
    if all(period.begin is not None for period in periods):
        periods.sort(key=lambda period: (period.begin, period.end or 0))
    return sorted(periods, key=lambda period: rank[period.day])


def _whole_readings(days: list[str], order: str) -> list[Floats]:
    return [one for one in fitting(readings(days, order)).values() if not np.isnan(one).any()]


def iso_dates(days: list[str], order: str) -> dict[str, str]:
    """Each day in ISO 8601, if they are all dates and can be read in one way only."""
    days = [day for day in days if day]
    first, *others = _whole_readings(days, order) or [np.empty(0)]
    if any((first != other).any() for other in others):
        return {}
    return dict(zip(days, map(iso_date, first), strict=False))


def _period(day: str, start: str, end: str) -> Period:
    day = re.sub(r"[ T]0?0:00(:00)?$", "", day)
    text = "–".join(_OFFSET.sub(r"\1", time) for time in (start, end) if time)
    clocks = list(_CLOCK.finditer(text))
    if not clocks:
        if _SORTABLE_DAY.fullmatch(start) and "-" in start:
            return Period(text, start, 0, time=end)
        number = re.match(r"\d{1,15}(\.\d{1,15})?", start)
        if number and (half := _HALF_DAY.match(start[number.end() :].lstrip())):
            return _labelled(day, text, hour_of_day(int(float(number[0])), half[1]))
        return _labelled(day, text, float(number[0]) if number else None)
    day = day or text[: clocks[0].start()].strip(" T")
    begin, *later = (_seconds(clock) for clock in clocks)
    if later:
        # In 11:00-1:00 pm, the pm is the end's alone.
        if begin > later[0] >= 43_200 and len(_HALF_DAY.findall(text)) == 1:
            begin -= 43_200
        return between(begin, later[0] + 86_400 * (later[0] <= begin), day)
    return _labelled(day, _clock(begin), begin)


def _labelled(day: str, time: str, begin: float | None, end: float | None = None) -> Period:
    return Period(f"{day} {time}".strip(), day, begin, end, time)


def _seconds(clock: re.Match[str]) -> float:
    hours, minutes, seconds = (int(part or 0) for part in clock.groups())
    half = _HALF_DAY.search(clock.string, clock.end())
    return 3600 * hour_of_day(hours, half[1] if half else None) + 60 * minutes + seconds


def _clock(time: float) -> str:
    minutes, seconds = divmod(time, 60)
    hours, minutes = divmod(math.floor(minutes), 60)
    return f"{hours:02}:{minutes:02}" + (f":{'0' * (seconds < 10)}{seconds:g}" if seconds else "")
