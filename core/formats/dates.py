"""The one way of reading the dates and times of day in tables."""

import datetime
import math
import re
from collections.abc import Sequence

import numpy as np

from veilflow.core.arrays import Floats

_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])(?:\. ?)?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_EPOCH = datetime.date(1970, 1, 1).toordinal()
# A spreadsheet's numbers for the days from 1982 to 2064, and for 1 January 1970.
_SERIAL, _SERIAL_EPOCH = re.compile(r"[345][0-9]{4}"), 25_569
_COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)$")


def readings(days: Sequence[str], order: str) -> dict[str, Floats]:
    """For each order that `order` leaves open, the days since 1970, with NaN for no date."""
    orders = [order] if order != "auto" else ["dmy", "mdy"]
    if order == "auto" and any(re.fullmatch(r"\d\d-\d\d-\d\d", day) for day in days):
        orders.append("ymd")
    return {one: np.array([_day_number(day, one) for day in days], np.float64) for one in orders}


def fitting(by_order: dict[str, Floats]) -> dict[str, Floats]:
    """The orders that read every day that any order reads."""
    is_no_date = np.isnan(list(by_order.values())).all(axis=0)
    return {one: days for one, days in by_order.items() if (np.isnan(days) == is_no_date).all()}


def serial_stamp(text: str) -> str:
    """A spreadsheet's number for a day and time, in ISO 8601. Any other text stays as it is."""
    if not (serial := re.fullmatch(rf"({_SERIAL.pattern})[.,]([0-9]{{1,20}})", text)):
        return text
    seconds = round(86_400 * (float(f"{serial[1]}.{serial[2]}") - _SERIAL_EPOCH))
    return str(np.datetime64(seconds, "s"))


def iso_date(day: float) -> str:
    return datetime.date.fromordinal(_EPOCH + int(day)).isoformat()


def clock_seconds(text: str) -> float:
    """Seconds after midnight in UTC. A blank is midnight, and what is no time of day NaN."""
    if not (clock := _CLOCK.fullmatch(text)):
        return math.nan if text else 0
    hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
    if hour > 24 or minute > 59 or second >= 61:
        return math.nan
    offset = (60 * int(clock[6] or 0) + int(clock[7] or 0)) * (-1 if clock[5] == "-" else 1)
    return 60 * (60 * hour_of_day(hour, clock[4]) + minute - offset) + second


def hour_of_day(hour: int, half: str | None) -> int:
    """`half` is the a or p of am and pm."""
    return hour % 12 + 12 * (half in "pP") if half else hour


def _day_number(text: str, order: str) -> float:
    if _SERIAL.fullmatch(text):
        return int(text) - _SERIAL_EPOCH
    text = _WEEKDAY.sub("", _COMPACT.sub(r"\1-\2-\3", text[:60].casefold()))
    fields = re.findall(r"[0-9]+|[a-z]{3,}", text)
    if len(fields) != 3:
        return math.nan
    if len(fields[0]) == 4 and fields[0].isdigit():
        order = "ymd"
    elif fields[0].isalpha():
        order = "mdy"
    elif fields[1].isalpha() and order != "ymd":
        order = "dmy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    try:
        century = 0 if len(year) > 2 else 2000 if int(year) < 69 else 1900
        number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        return datetime.date(int(year) + century, number, int(day)).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return math.nan
