"""Common and combined log lines to columns.

A block is cut at its quotation marks, which is several times faster than matching each line:

    client - user [time] "request" status size "referrer" "agent" "forwarded for"

Patterns then run on each field's distinct values only.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from veilflow.core.arrays import Bools, Ints
from veilflow.core.dataset import Reject
from veilflow.core.formats.log_times import NO_TIME, STAMP_BYTES, read_times
from veilflow.core.formats.parameters import MAX_REJECTS
from veilflow.core.formats.parts import LogBlock
from veilflow.core.formats.sources import Source
from veilflow.core.weblog.columns import Column, before, pieces, take
from veilflow.core.weblog.requests import Requests

# A method and something other than just the protocol.
_REQUEST = r"^[A-Za-z_-]+ +([^ H]|H[^ ]* )"
_STATUS = r"^ +[1-5]\d\d( |$)"


def log_blocks(source: Source, client: str) -> Iterator[LogBlock]:
    """The file's requests. `client` is the pattern of what stands before the time."""
    lines_before = 0
    for block in source.line_blocks():
        if b"\\" in block:
            # Apache writes \" and \\, and both it and nginx write \xNN.
            block = block.replace(b"\\\\", b"%5C").replace(b'\\"', b"%22").replace(b"\\x", b"%")
        starts, ends, numbers, line_count = _records(block)
        requests, faults = _parse(block, starts, ends, client)
        rejects = [
            Reject(source.name, line, reason)
            for reason, rows in faults.items()
            for line in (lines_before + numbers[rows][:MAX_REJECTS]).tolist()
        ]
        rejects.sort(key=lambda reject: reject.line)
        yield LogBlock(requests, len(starts) - len(requests.time), rejects)
        lines_before += line_count


def _records(block: bytes) -> tuple[Ints, Ints, Ints, int]:
    """The starts, ends and numbers of all but blank and comment lines, and the count of all."""
    data = np.frombuffer(block, dtype=np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    starts = np.concatenate(([0], ends[:-1] + 1))
    is_record = (ends > starts) & (data[starts] != ord("#"))
    indented = np.flatnonzero(is_record & (data[starts] <= ord(" ")))
    is_record[indented] = _cut(block, starts[indented], ends[indented]).matches(r"\S")
    return starts[is_record], ends[is_record], np.flatnonzero(is_record) + 1, len(ends)


def _parse(
    block: bytes, starts: Ints, ends: Ints, client_pattern: str
) -> tuple[Requests, dict[str, Bools]]:
    """The well-formed lines' requests, and for each fault the lines where it is the first."""
    data = np.frombuffer(block, dtype=np.uint8)
    marks = np.append(np.flatnonzero(data == ord('"')), len(block))
    first_mark = np.searchsorted(marks, starts)
    # A mark that a line lacks stands at its end, so the fields after it come out empty.
    quote = [np.minimum(marks.take(first_mark + n, mode="clip"), ends) for n in range(8)]
    bracket = _last_brackets(data, starts, quote[0])

    def after(mark: int, most: int = len(block)) -> Column:
        start = np.minimum(quote[mark] + 1, ends)
        return _cut(block, start, np.minimum(quote[mark + 1], start + most))

    client, stamp = _cut(block, starts, bracket), _cut(block, bracket, quote[0])
    request, outcome = after(0), after(1, len(" 200 "))
    time = read_times(stamp.values)[stamp.codes]
    checks = {
        "not a common or combined log line": client.matches(client_pattern + "$")
        & (quote[0] < ends),
        "the time cannot be read": time != NO_TIME,
        "the request has no method and URL": request.matches(_REQUEST),
        "there is no status after the request": outcome.matches(_STATUS),
    }
    good = np.ones(len(starts), dtype=np.bool_)
    faults = {}
    for reason, passed in checks.items():
        faults[reason] = good & ~passed
        good &= passed
    request, outcome = request[good], outcome[good]
    statuses = np.array([int(text.split()[0]) for text in outcome.values.to_pylist()], np.int16)
    requests = Requests(
        time=time[good],
        status=statuses[outcome.codes],
        method=request.map(lambda texts: before(texts, " ")),
        target=Column(request.codes, _targets(request.values)),
        address=client[good].map(_addresses),
        agent=after(4)[good],
        forwarded=after(6)[good],
    )
    return requests, faults


def _last_brackets(data: NDArray[np.uint8], starts: Ints, ends: Ints) -> Ints:
    """Where the time stamp opens between each start and end; the start if it does not."""
    usual: Ints = np.maximum(ends - STAMP_BYTES, starts)
    if (data[usual] == ord("[")).all():
        return usual
    brackets = np.append(0, np.flatnonzero(data == ord("[")))
    last: Ints = brackets[np.searchsorted(brackets, ends, side="right") - 1]
    return last.clip(starts)


def _cut(block: bytes, starts: Ints, ends: Ints) -> Column:
    """The pieces of the block between each start and its end, which must come in order."""
    offsets = np.zeros(2 * len(starts) + 1, dtype=np.int32)
    offsets[1::2], offsets[2::2] = starts, ends
    return Column.of(take(pieces(block, offsets), np.arange(1, len(offsets), 2)))


def _addresses(clients: Any) -> Any:
    if pc.any(pc.starts_with(clients, " ")).as_py():
        clients = pc.replace_substring_regex(clients, "^ +", "")
    return before(clients, " ")


def _targets(requests: Any) -> Any:
    """Each request without its method and protocol. The URL itself may hold spaces."""
    return pc.replace_substring_regex(requests, r"^[^ ]+ +| +(HTTP/[\d.]* *)?$", "")
