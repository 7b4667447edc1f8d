"""The time stamps of access logs, such as [10/Oct/2000:13:55:36 -0700]."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Ints
from veilflow.core.columns import matching, take
from veilflow.core.formats.dates import MONTHS
from veilflow.core.formats.logs.lines import bytes_of, shapes_of
from veilflow.core.partitions import rows_by_hand

NO_TIME = np.iinfo(np.int64).min
STAMP_BYTES = len("[10/Oct/2000:13:55:36 -0700] ")

_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,3})\d*)?)?"
    r" ?(?:(?P<half>[AaPp])[Mm] ?)?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?(?: [A-Z]{3,5})?)?"
)
_SPELLINGS = (
    rf"(?P<year>\d{{4}})[/-](?P<month>\d\d?)[/-](?P<day>\d\d?)[T _]{_CLOCK}",
    r"(?:[A-Za-z]{3},? )?(?P<day>\d\d?)[/ -](?P<name>[A-Za-z]{3})[a-z]*[/ -](?P<year>\d{4})"
    rf"[: ]{_CLOCK}",
    # Since 1970, in seconds or in their thousandths, millionths or billionths.
    r"(?P<epoch>[6-9]\d{8}|[1-4]\d{9})(?:[.,](?P<fraction>\d{1,3})\d*|(?P<milli>\d{3})(?:\d{3})*)?",
    r"(?:[A-Za-z]{3},? )?(?P<name>[A-Za-z]{3})[a-z]* (?P<day>\d\d?),? (?P<year>\d{4}),? (?:@ )?"
    + _CLOCK,
    # The EPA's log has no month.
    r"(?P<day>\d\d):(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)",
)
_DATE_PARTS = {"d": r"(?P<day>\d\d?)", "m": r"(?P<month>\d\d?)", "y": r"(?P<year>\d\d(?:\d\d)?)"}
# A part of each stamp, as a row of bytes.
_Parts = dict[str, NDArray[np.uint8]]


def read_times(stamps: Any, order: str) -> Ints:
    """Milliseconds since 1970 UTC for an Arrow array of stamps; NO_TIME for one that is no time.

    A stamp without an offset is read as UTC. `order` is that of a date in numbers, such as "dmy".
    """
    times = np.full(len(stamps), NO_TIME)
    unread = np.arange(len(stamps))
    in_numbers = "[/.-]".join(_DATE_PARTS[part] for part in order) + f"(?:,? |[:T]){_CLOCK}"
    for spelling in (*_SPELLINGS, in_numbers):
        if len(unread):
            pattern = rf"^ *\[?{spelling}\]? *$"
            fits = matching(take(stamps, unread), pattern)
            if fits.any():
                times[unread[fits]] = _read(take(stamps, unread[fits]), pattern.encode())
                unread = unread[~fits]
    return times


def _read(stamps: Any, pattern: bytes) -> Ints:
    """Stamps that differ only in their digits have their parts in the same places."""
    shape, times = shapes_of(stamps, np.arange(len(stamps) + 1)), np.empty(len(stamps), np.int64)
    for rows in rows_by_hand(shape.codes, len(shape.values)):
        text = np.frombuffer(bytes_of(take(stamps, rows)), np.uint8).reshape(len(rows), -1)
        match = re.match(pattern, text[0].tobytes())
        assert match is not None
        spans = {part: match.span(part) for part, found in match.groupdict().items() if found}
        times[rows] = _instants({part: text[:, a:b] for part, (a, b) in spans.items()})
    return times


def _instants(parts: _Parts) -> Ints:
    def number(part: str, absent: int = 0) -> Ints:
        if part not in parts:
            return np.array([absent])
        value: Ints = (parts[part] & 0x0F) @ 10 ** np.arange(parts[part].shape[1])[::-1]
        return value

    def letter(part: str) -> Ints:
        return parts[part][:, -1].astype(np.int64) | 0x20 if part in parts else np.array([0])

    digits = parts["fraction"].shape[1] if "fraction" in parts else 0
    fraction: Ints = number("fraction") * 10 ** (3 - digits) + number("milli")
    if "epoch" in parts:
        return 1000 * number("epoch") + fraction
    month = number("month", 1)
    if "name" in parts:
        is_month = (parts["name"] | 0x20).view("S3") == np.array(MONTHS, "S3")
        month = (is_month.argmax(axis=1) + 1) * is_month.any(axis=1)
    year = number("year", 1970)
    year = year + np.select([year < 69, year < 100], [2000, 1900])
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = start.astype("datetime64[D]") + (number("day") - 1).astype("timedelta64[D]")
    hour, minute, second = number("hour"), number("minute"), number("second")
    hour = np.select(
        [letter("half") == ord(half) for half in "ap"], [hour % 12, hour % 12 + 12], hour
    )
    offset = 60 * number("zone_hours") + number("zone_minutes")
    offset = np.where(letter("sign") == ord("-"), -offset, offset)
    seconds = ((date.astype(np.int64) * 24 + hour) * 60 + minute - offset) * 60 + second
    real = (month >= 1) & (month <= 12) & (date.astype("datetime64[M]") == start)
    real &= (hour < 24) & (minute < 60) & (second <= 60)
    return np.where(real, 1000 * seconds + fraction, NO_TIME)
