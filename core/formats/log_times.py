"""The time stamps of access logs, such as [10/Oct/2000:13:55:36 -0700]."""

import re
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints
from veilflow.core.weblog.columns import each, matching

NO_TIME = np.iinfo(np.int64).min

_MONTHS = b"jan feb mar apr may jun jul aug sep oct nov dec".split()
_USUAL = r"^\[\d\d/[A-Za-z]{3}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}\] $"
_FILLER = b"[00/Jan/0000:00:00:00 +0000] "
STAMP_BYTES = len(_FILLER)
# Rarer spellings, each with its usual form.
_RESPELLINGS = {
    rb"\] *$": rb"] ",
    rb"^\[(\d)/": rb"[0\1/",
    rb"(:\d\d)[.,]\d+": rb"\1",
    rb"([+-]\d\d):(\d\d)\]": rb"\1\2]",
    rb"(:\d\d)( UTC| GMT)?\]": rb"\1 +0000]",
}


def read_times(stamps: Any) -> Ints:
    """Milliseconds since 1970 UTC for an Arrow array of stamps; NO_TIME for one that is no time."""
    if not len(stamps):
        return np.zeros(0, dtype=np.int64)
    if not matching(stamps, _USUAL).all():
        stamps = each(stamps, _respelled)
    size = len(stamps) * STAMP_BYTES
    text = np.frombuffer(stamps.buffers()[2], np.uint8, size).reshape(len(stamps), -1)

    def number(start: int, end: int) -> Ints:
        value: Ints = (text[:, start:end] - ord("0")) @ 10 ** np.arange(end - start)[::-1]
        return value

    month_name = (text[:, 4:7] | 0x20).view("S3")
    is_month = month_name == np.array(_MONTHS)
    month = ((number(8, 12) - 1970) * 12 + is_month.argmax(axis=1)).astype("datetime64[M]")
    date = month.astype("datetime64[D]") + (number(1, 3) - 1).astype("timedelta64[D]")
    hour, minute, second = number(13, 15), number(16, 18), number(19, 21)
    offset = np.where(text[:, 22] == ord("-"), -1, 1) * (60 * number(23, 25) + number(25, 27))
    seconds = ((date.astype(np.int64) * 24 + hour) * 60 + minute - offset) * 60 + second
    real = is_month.any(axis=1) & (date.astype("datetime64[M]") == month)
    return np.where(real & (hour < 24) & (minute < 60) & (second <= 60), 1000 * seconds, NO_TIME)


def _respelled(stamp: bytes) -> bytes:
    for pattern, replacement in _RESPELLINGS.items():
        stamp = re.sub(pattern, replacement, stamp[:60])
    return stamp if re.match(_USUAL.encode(), stamp) else _FILLER
