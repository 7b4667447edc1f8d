"""Common and combined log lines to fields.

A block is cut at its quotation marks, which is several times faster than matching each line:

    host client - user [time] "request" status size "referrer" "agent" "extra" "extra"

Patterns then run on each field's distinct values only.
"""

from collections.abc import Iterator

import numpy as np

from veilflow.core.arrays import Bools, Ints
from veilflow.core.columns import Column, before, captures, matching
from veilflow.core.formats.logs.lines import Cut, Lines, lines_of, unescaped
from veilflow.core.formats.logs.times import STAMP_BYTES

HOST_NAME = r"(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}(?::\d+)?"
_SYSTEM_LOG = r"(?:.* [\w./-]+(?:\[\d+\])?: )?"
_ADDRESSES = r"[^ ,]+(?:, ?[^ ,]+)*"
# The identity and a user name that may hold spaces. The EPA's log has neither.
_USER = r"(?:- +[^ ].*|[^ ]+ +[^ ]+ +)"
_CLIENT = (
    rf"^{_SYSTEM_LOG} *(?:(?P<first>{_ADDRESSES}) +)??"
    rf"(?P<address>[^ ,-][^ ,]*(?:, ?[^ ,]+)*|-) +{_USER}?$"
)
_PRIVATE = r"^(-$|10\.|127\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|::1$|f[cd]..:)"


def common_cuts(blocks: Iterator[bytes], *, referrers: bool) -> Iterator[Cut]:
    """Referrers are cut out only if they are needed."""
    return (_cut(lines_of(unescaped(block)), referrers) for block in blocks)


def _cut(lines: Lines, referrers: bool) -> Cut:
    starts, ends, whole = lines.starts, lines.ends, len(lines.block)
    marks = np.append(np.flatnonzero(lines.data == ord('"')), len(lines.block))
    first_mark = np.searchsorted(marks, starts)
    # A mark that a line lacks stands at its end, so the fields after it come out empty.
    quote = [np.minimum(marks.take(first_mark + n, mode="clip"), ends) for n in range(10)]
    bracket = _last_brackets(lines, quote[0])

    def after(mark: int, most: int | Ints = whole) -> Column:
        start = np.minimum(quote[mark] + 1, ends)
        return lines.cut(start, np.minimum(quote[mark + 1], start + most))

    fits, fields = _clients(lines.cut(starts, bracket))
    # A lone field after the size is the forwarded-for field if it holds an address.
    extra = after(6).otherwise(after(2, np.where(quote[4] == ends, whole, 0)))
    fields |= {
        "time": lines.cut(bracket, quote[0]),
        "request": after(0),
        "status": after(1, len(" 200 ")).extract(r"^ +(?P<status>\d+)(?: |$)"),
        "agent": after(4),
        "forwarded": extra,
    }
    blank = Column.filled(len(lines))
    for field in (after(6), after(8)):
        for role, pattern in {"cookie": "=", "host": f"^{HOST_NAME}$"}.items():
            found = field.where(field.matches(pattern), blank)
            fields[role] = fields.get(role, blank).otherwise(found)
    if referrers:
        fields["referrer"] = after(2)
    return Cut(lines, fields, fits & (quote[0] < ends))


def _clients(client: Column) -> tuple[Bools, dict[str, Column]]:
    """Which rows start with a client, and its address and any virtual host before it."""
    if matching(client.values, "^[^ ]+ - [^ ]+ $").all():
        address = client.map(lambda values: before(values, " "))
        return np.ones(len(client.codes), dtype=np.bool_), {"address": address}
    fits, groups = captures(client.values, _CLIENT)
    first, second = (Column(client.codes, groups[name]) for name in ("first", "address"))
    # Two addresses are the peer and the forwarded-for field, in either order.
    is_pair = first.matches(r"^[\d.]+$|,|:.*:")
    is_first = is_pair & (~first.matches(_PRIVATE) | second.matches("^-$"))
    host = first.where(~is_pair, Column.filled(len(is_pair)))
    return fits[client.codes], {"address": first.where(is_first, second), "host": host}


def _last_brackets(lines: Lines, ends: Ints) -> Ints:
    """Where the time stamp opens before each end; the line's start if it does not."""
    usual: Ints = np.maximum(ends - STAMP_BYTES, lines.starts)
    if (lines.data[usual] == ord("[")).all():
        return usual
    brackets = np.append(0, np.flatnonzero(lines.data == ord("[")))
    last: Ints = brackets[np.searchsorted(brackets, ends, side="right") - 1]
    return last.clip(lines.starts)
