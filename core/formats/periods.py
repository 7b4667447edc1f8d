"""When a count was taken, from the ways that files say it."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from time import strptime
from typing import NamedTuple

from veilflow.core.formats.tables import Table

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
_DATES = [
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
]
_SORTABLE_DAY = re.compile(r"\d{4}(-\d\d){0,2}|\d{0,9}")


class Period(NamedTuple):
    """`begin` orders the periods of a `day`. With an `end`, both are seconds."""

    label: str = ""
    day: str = ""
    begin: float | None = None
    end: float | None = None

    def overlaps(self, other: "Period") -> bool:
        if self.begin is None or self.end is None or other.begin is None or other.end is None:
            return False
        return self.day == other.day and self.begin < other.end and other.begin < self.end


def between(begin: float, end: float, day: str = "") -> Period:
    """The period between two times, in seconds after midnight."""
    return Period(f"{day} {_clock(begin)}–{_clock(end)}".strip(), day, begin, end)


def periods_of(table: Table, keys: Iterable[object]) -> list[Period]:
    """Each row's period. `keys` says what each row counts."""
    blank = [""] * len(table.lines)
    day, name, time, begin, end = (table.columns.get(role, blank) for role in ROLES)
    if any(time) and not any(map(_CLOCK.search, time)) and len(set(keys)) == len(time):
        table.source.note("the time column was not used, as it holds no times of day.")
        time = blank
    starts = next((column for column in (begin, time, name) if any(column)), blank)
    period = cache(_period)
    return [period(*cells) for cells in zip(day, starts, end, strict=True)]


def in_time_order(periods: Iterable[Period]) -> list[Period]:
    """Days and periods whose names do not settle their order stay in the order given."""
    periods = list(periods)
    days = _days_in_order(list(dict.fromkeys(period.day for period in periods)))
    rank = {day: at for at, day in enumerate(days)}
    if all(period.begin is not None for period in periods):
        periods.sort(key=lambda period: (period.begin, period.end or 0))
    return sorted(periods, key=lambda period: rank[period.day])


def _days_in_order(days: list[str]) -> list[str]:
    """Sorted, if every spelling that fits all the days agrees on their order."""
    if all(map(_SORTABLE_DAY.fullmatch, days)):
        return sorted(days, key=lambda day: day.zfill(10))
    orders = set()
    for spelling in _DATES:
        with suppress(ValueError):
            dates = [strptime(re.sub(r"\W+", " ", day), spelling) for day in days]
            orders.add(tuple(day for _, day in sorted(zip(dates, days, strict=True))))
    return list(orders.pop()) if len(orders) == 1 else days


def _period(day: str, start: str, end: str) -> Period:
    text = "–".join(_OFFSET.sub(r"\1", time) for time in (start, end) if time)
    clocks = list(_CLOCK.finditer(text))
    if not clocks:
        if _SORTABLE_DAY.fullmatch(start) and "-" in start:
            return Period(text, start, 0)
        number = re.match(r"\d{1,15}", start)
        return Period(f"{day} {text}".strip(), day, float(number[0]) if number else None)
    day = day or text[: clocks[0].start()].strip(" T")
    begin, *later = (_seconds(clock) for clock in clocks)
    if later:
        # In 11:00-1:00 pm, the pm is the end's alone.
        if begin > later[0] >= 43_200 and len(_HALF_DAY.findall(text)) == 1:
            begin -= 43_200
        return between(begin, later[0] + 86_400 * (later[0] <= begin), day)
    return Period(f"{day} {_clock(begin)}".strip(), day, begin)


def _seconds(clock: re.Match[str]) -> float:
    hours, minutes, seconds = (int(part or 0) for part in clock.groups())
    if half := _HALF_DAY.search(clock.string, clock.end()):
        hours = hours % 12 + 12 * (half[1] in "pP")
    return 3600 * hours + 60 * minutes + seconds


def _clock(time: float) -> str:
    minutes, seconds = divmod(time, 60)
    hours, minutes = divmod(math.floor(minutes), 60)
    return f"{hours:02}:{minutes:02}" + (f":{'0' * (seconds < 10)}{seconds:g}" if seconds else "")
