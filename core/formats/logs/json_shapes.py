"""Where the fields stand in all lines of JSON that have one shape."""

import re

from veilflow.core.formats.logs.json_fields import CONSOLE_TIME, json_fields

# For each role: the anchor before its start and the distance from there, and the same for its end.
Places = dict[str, tuple[int, int, int, int]]
_TOKEN = re.compile(rb'"[^"]*":?|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?')


def places_in(line: bytes) -> Places:
    """Empty if a field is not one run of bytes. Anchors are the start and each string's end.

    Each value is replaced by its number, so that decoding the line tells which has which role.
    """
    before, brace, rest = line.partition(b"{")
    if b'"' in before or line.count(b'"') % 2:
        return {}
    spans: list[tuple[int, int, int, int]] = []
    anchor, anchors = -len(before + brace), 0

    def numbered(token: re.Match[bytes]) -> bytes:
        nonlocal anchor, anchors
        start, end = token.start() - anchor, token.end() - anchor
        if token[0].endswith(b":"):
            return token[0]
        if token[0].endswith(b'"'):
            spans.append((anchors, start + 1, anchors + 1, 0))
            anchor, anchors = token.end() - 1, anchors + 1
        else:
            spans.append((anchors, start, anchors, end))
        return b'"%d"' % (len(spans) - 1)

    fields = json_fields((brace + _TOKEN.sub(numbered, rest)).decode())
    if not all(number.isdigit() for number in fields.values() if number):
        return {}
    places = {role: spans[int(number)] for role, number in fields.items() if number}
    if places and "time" not in fields and (stamp := CONSOLE_TIME.search(before.decode("latin-1"))):
        places["time"] = (0, stamp.start(1), 0, stamp.end(1))
    return places
