"""What the attributes of a line in a GIS layer say about its street."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from veilflow.core.errors import InputError
from veilflow.core.formats.numbers import AMOUNT, amount_in
from veilflow.core.formats.osm_tags import driving_speeds, is_highway_value, parse_speed

DEFAULT_SPEED = 30.0

# Attribute names in lower case, the most trusted first.
_IDS = ("link_id", "linkid", "edge_id", "id", "@id", "idarc", "osm_id", "osmid", "objectid", "fid")
_NAMES = (
    *("name", "street", "street_name", "streetname", "st_name", "stname", "full_name", "fullname"),
    *("road_name", "roadname", "lib_off", "nom", "nom_voie", "nombre", "strasse", "ref"),
)
_ENDS = (
    ("from_node_id", "to_node_id"),
    ("from_node", "to_node"),
    ("fromnode", "tonode"),
    ("init_node", "term_node"),
    ("fnode", "tnode"),
    ("source", "target"),
    ("u", "v"),
)
_DIRECTIONS = ("oneway", "one_way", "directed", "sens_circu", "sens_de_circulation", "sens")
_SPEEDS = ("maxspeed", "speed_kph", "speed_limit", "speedlimit")
_SECONDS_PER_UNIT = {"travel_time": 1, "free_flow_time": 60}

# Whether a value opens the drawing direction, and the opposite one.
_OPEN_DIRECTIONS = {
    value: directions
    for directions, values in {
        (True, False): ("yes", "y", "true", "1", "f", "ft", "sens unique", "sens direct"),
        (False, True): ("-1", "reverse", "t", "tf", "sens inverse"),
        (True, True): ("no", "n", "false", "0", "b", "both", "double sens", "reversible"),
        (False, False): ("closed", "interdit", "sans objet"),
    }.items()
    for value in values
}


@dataclass(frozen=True, kw_only=True)
class Street:
    """`ends` are junction ids. The speeds and `seconds` are those of a `Line`."""

    id: str
    name: str
    ends: tuple[str, str] | None
    forward: float
    backward: float
    seconds: float | None


def property_texts(properties: Mapping[str, object], feature_id: object = None) -> dict[str, str]:
    """The properties that are not blank, as text, by their names in lower case."""
    given = {"id": feature_id} | {key.strip().lower(): value for key, value in properties.items()}
    return {key: text for key, value in given.items() if (text := _text(value))}


def describe_street(values: dict[str, str]) -> Street:
    """Read the usual attribute names, in any case. OpenStreetMap's tags keep their own rules.

    With no word on direction a line is two-way, unless it names a from and a to junction.
    """

    def first(keys: tuple[str, ...]) -> str:
        return next((values[key] for key in keys if key in values), "")

    ends = next(((values[a], values[b]) for a, b in _ENDS if a in values and b in values), None)
    direction = first(_DIRECTIONS).lower()
    if direction and direction not in _OPEN_DIRECTIONS:
        raise InputError(f"the one-way value {first(_DIRECTIONS)!r} is none of yes, no and -1")
    along, against = _OPEN_DIRECTIONS.get(direction, (True, ends is None))
    if is_highway_value(values.get("highway", "")):
        forward, backward = driving_speeds(values | ({"oneway": "no"} if direction else {}))
    else:
        forward = backward = parse_speed(first(_SPEEDS)) or DEFAULT_SPEED
    return Street(
        id=first(_IDS),
        name=first(_NAMES),
        ends=ends,
        forward=forward * along,
        backward=backward * against,
        seconds=_seconds(values),
    )


def _text(value: object) -> str:
    """A value as a table shows it: 7.0 is 7, null is blank, and a list is its first item."""
    if isinstance(value, list):
        return _text(value[0]) if value else ""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _seconds(values: Mapping[str, str]) -> float | None:
    for key, unit in _SECONDS_PER_UNIT.items():
        if key in values:
            if (time := amount_in(values[key])) is None:
                raise InputError(f"{key} is {values[key][:60]!r}, not {AMOUNT}")
            return time * unit
    return None
