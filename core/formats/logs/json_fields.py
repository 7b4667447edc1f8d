"""The fields of one line of JSON, however its server names and nests them."""

import json
import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

from veilflow.core.formats.logs.roles import WRAPPERS, roles_of
from veilflow.core.formats.parameters import MAX_DEPTH

# Numbers stay text, as the other layouts' fields are.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_NESTS = re.compile(f"({WRAPPERS}|url|client|source|user_?agent|_)+", re.IGNORECASE)
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]')
_NESTING = {"{": 1, "[": 1, "}": -1, "]": -1}
# Caddy's console format has the time before the object.
CONSOLE_TIME = re.compile(r"(\d{4}/\d\d/\d\d [\d:.]+)\t")


def json_fields(line: str) -> dict[str, str]:
    """The line's values by role. It has none if it holds no JSON object or nests too deep."""
    if _is_too_deep(line):
        return {}
    names: list[str] = []
    values: list[Any] = []
    try:
        # A system log puts its own words first.
        _flatten(_DECODER.raw_decode(line, line.index("{"))[0], "", names, values)
    except ValueError:
        return {}
    fields = {role: _text(values[place]) for role, place in _places(tuple(names))}
    if "time" not in fields and (stamp := CONSOLE_TIME.search(line, 0, line.index("{"))):
        fields["time"] = stamp[1]
    return fields


def _is_too_deep(line: str) -> bool:
    if line.count("{") + line.count("[") <= MAX_DEPTH:
        return False
    steps = (_NESTING.get(token, 0) for token in _BRACKETS.findall(line))
    return any(depth > MAX_DEPTH for depth in accumulate(steps))


def _flatten(record: dict[str, Any], prefix: str, names: list[str], values: list[Any]) -> None:
    for name, value in record.items():
        if type(value) is not dict:
            names.append(prefix + name)
            values.append(value)
        elif _NESTS.fullmatch(name[:30]):
            _flatten(value, prefix + name, names, values)


@lru_cache(maxsize=4096)
def _places(names: tuple[str, ...]) -> list[tuple[str, int]]:
    return list(roles_of(names).items())


def _text(value: object) -> str:
    """Caddy gives each header as a list of its values."""
    if isinstance(value, list):
        return ", ".join(part for part in value if isinstance(part, str))
    return value if isinstance(value, str) else ""
