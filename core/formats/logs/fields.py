"""The fields of any layout, checked and turned into requests."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import Column, before, matching, side_by_side, take
from veilflow.core.formats.logs.lines import Cut
from veilflow.core.formats.logs.times import NO_TIME, read_times
from veilflow.core.formats.sources import Source
from veilflow.core.weblog.requests import Requests

# A method and something other than just the protocol.
_REQUEST = r"^[A-Za-z_-]+ +([^ H]|H[^ ]* )"
# Splitting these at their spaces is twice as fast.
_USUAL_REQUEST = r"^[A-Z]+ [^ ]+ HTTP/[\d.]+$"
# Caddy and Traefik hide credentials behind a word.
_NOTHING = "^(-|REDACTED|(?i:null|none|nan|n/?a|undefined|0))?$"
# A request that got no response has 000 in CloudFront, 0 in Caddy and Traefik, and -1 in HAProxy.
_STATUS = r"^(?P<n>[1-5]\d\d|0{1,3}|-1)(?:\.\d+| .*)?$"


def date_order_in(cut: Cut, source: Source, first_line: int) -> str:
    """The order that fits most dates such as 01/02/2024, or "auto" if it makes no difference."""
    stamps = [cut.fields[role] for role in ("time", "date") if role in cut.fields]
    if not any(stamp.matches(r"^\[?\d\d?[/-]\d\d?[/-]\d\d").any() for stamp in stamps):
        return "auto"
    orders = ["dmy", "mdy"]
    if any(stamp.matches(r"^\[?\d\d-\d\d-\d\d\b").any() for stamp in stamps):
        orders.append("ymd")
    readings = np.array([_times(cut.fields, len(cut.lines), order) for order in orders])
    counts = np.count_nonzero(readings != NO_TIME, axis=1)
    best = np.flatnonzero(counts == counts.max())
    if len(best) == 1:
        return orders[int(best[0])]
    if (differs := (readings[best] != readings[0]).any(axis=0)).any():
        cause = "the day and month could be in either order. Set the option date_order."
        raise source.error(cause, first_line + int(cut.lines.rows[differs.argmax()]))
    return "auto"


def faults_of(layout: str) -> tuple[str, ...]:
    """Why a line may be unreadable, in the order in which that is checked."""
    return (
        f"the line does not fit the layout ({layout})",
        "the time cannot be read",
        "the request has no method and URL",
        "there is no status after the request",
    )


def requests_in(cut: Cut, layout: str, date_order: str) -> tuple[Requests, dict[str, Bools]]:
    """The well-formed lines' requests, and for each fault the lines where it is the first."""
    size, fields = len(cut.lines), cut.fields
    blank = Column.filled(size)
    time = _times(fields, size, "dmy" if date_order == "auto" else date_order)
    method, target = _methods_and_targets(fields, size)
    status = fields.get("status", Column.filled(size, b"200")).extract(_STATUS)
    has_request = method.present & ~target.matches("^-?$|^- -")
    checks = (cut.fits, time != NO_TIME, has_request, status.present)
    good = np.ones(size, dtype=np.bool_)
    faults = {}
    for reason, passed in zip(faults_of(layout), checks, strict=True):
        faults[reason] = good & ~passed
        good &= passed
    statuses = np.array([max(int(text or 0), 0) for text in status.values.to_pylist()], np.int16)
    session = fields.get("session", blank)
    others = ("address", "forwarded", "agent", "referrer", "host", "cookie")
    columns = {role: fields.get(role, blank)[good] for role in others}
    columns["agent"] = columns["agent"].where(~columns["agent"].matches("^-$"), blank[good])
    requests = Requests(
        time=time[good],
        status=statuses[status.codes[good]],
        method=method[good],
        target=target[good],
        session=session.where(~session.matches(_NOTHING), blank)[good],
        **columns,
    )
    return requests, faults


def _times(fields: dict[str, Column], size: int, date_order: str) -> Ints:
    """From the date and time together, or from the one of them that holds both."""
    stamps = [fields[role] for role in ("time", "date") if role in fields]
    if len(stamps) == 2:
        # A spreadsheet's date may carry a midnight of its own.
        day = fields["date"].extract(r"^(?P<day>.*?)(?:[T ]0?0:00(?::00)?)?$")
        stamps.insert(0, side_by_side(day, b" ", fields["time"]))
    times = np.full(size, NO_TIME)
    for stamp in stamps:
        if (unread := times == NO_TIME).any():
            times = np.where(unread, read_times(stamp.values, date_order)[stamp.codes], times)
    return times


def _methods_and_targets(fields: dict[str, Column], size: int) -> tuple[Column, Column]:
    """From the request line where there is one, as a URL of its own may have been rewritten."""
    blank = Column.filled(size)
    request = fields.get("request", blank)
    if matching(request.values, _USUAL_REQUEST).all():
        words = pc.list_flatten(pc.split_pattern(request.values, " "))
        starts = np.arange(0, len(words), 3)
        methods = Column.of(take(words, starts))
        targets = Column(request.codes, take(words, starts + 1))
        return Column(methods.codes.take(request.codes), methods.values), targets
    is_whole = request.matches(_REQUEST)
    target = fields.get("target", blank)
    if not is_whole.all():
        target = target.otherwise(request.where(request.matches("^(/|https?://)"), blank))
    if query := fields.get("query"):
        has_query = ~query.matches(r"^[-?]?$") & target.present & ~target.matches(r"\?")
        whole = side_by_side(target, b"?", query.extract(r"^\??(?P<query>.*)"))
        target = whole.where(has_query, target)
    method = fields.get("method", Column.filled(size, b"GET"))
    return (
        request.map(lambda texts: before(texts, " ")).where(is_whole, method),
        Column(request.codes, _targets(request.values)).where(is_whole, target),
    )


def _targets(requests: Any) -> Any:
    """Each request without its method and protocol. The URL itself may hold spaces."""
    return pc.replace_substring_regex(requests, r"^[^ ]+ +| +(HTTP/[\d.]* *)?$", "")
