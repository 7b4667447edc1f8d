"""The fields of one line of JSON, however its server names and nests them."""

import json
import re
from functools import lru_cache
from typing import Any

from veilflow.core.formats.logs.roles import WRAPPERS, roles_of

# Numbers stay text, as the other layouts' fields are.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_NESTS = re.compile(f"({WRAPPERS}|url|client|source|user_?agent|_)+", re.IGNORECASE)
# Caddy's console format has the time before the object.
_CONSOLE_TIME = re.compile(r"(\d{4}/\d\d/\d\d [\d:.]+)\t")


def json_fields(line: str) -> dict[str, str]:
    """The line's values by role. A line that holds no JSON object has none."""
    names: list[str] = []
    values: list[Any] = []
    try:
        # A system log puts its own words first.
        _flatten(_DECODER.raw_decode(line, line.index("{"))[0], "", names, values)
    except (ValueError, RecursionError):
        return {}
    fields = {role: _text(values[place]) for role, place in _places(tuple(names))}
    if "time" not in fields and (stamp := _CONSOLE_TIME.search(line, 0, line.index("{"))):
        fields["time"] = stamp[1]
    return fields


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
