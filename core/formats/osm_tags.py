"""What OpenStreetMap's tags say about driving a private car."""

import re
from collections.abc import Mapping

Tags = Mapping[str, str]

# The usual limit in km/h, and the share of a limit that a driver on an empty road keeps up:
# minor streets give way at every corner.
ROAD_CLASSES = {
    "motorway": (110, 1.0),
    "motorway_link": (60, 0.9),
    "trunk": (80, 1.0),
    "trunk_link": (50, 0.9),
    "primary": (50, 1.0),
    "primary_link": (40, 0.9),
    "secondary": (50, 0.9),
    "secondary_link": (40, 0.8),
    "tertiary": (40, 0.8),
    "tertiary_link": (30, 0.8),
    "unclassified": (40, 0.7),
    "road": (40, 0.7),
    "residential": (30, 0.7),
    "living_street": (10, 0.7),
}
_OTHER_HIGHWAYS = {
    *("bridleway", "bus_guideway", "busway", "construction", "corridor", "cycleway", "elevator"),
    *("footway", "path", "pedestrian", "platform", "proposed", "raceway", "service", "steps"),
    *("track", "trail"),
}

# From the most specific key to the least: the first one present decides.
CAR_MODES = ("motorcar", "motor_vehicle", "vehicle")
_OPEN = {"yes", "permissive", "designated", "destination", "customers", "discouraged", "unknown"}
_SOLID_BARRIERS = {"block", "bollard", "bus_trap", "cycle_barrier", "jersey_barrier", "planter"}
_SPEED = re.compile(r"(\d{1,4}(?:\.\d{1,6})?)\s*(mph)?", re.IGNORECASE)
KM_PER_MILE = 1.609344


def driving_speeds(tags: Tags) -> tuple[float, float]:
    """Free-flow km/h along and against a way's drawing order: 0 where a car may not drive."""
    if tags.get("highway") not in ROAD_CLASSES or tags.get("area") == "yes":
        return 0, 0
    usual_limit, pace = ROAD_CLASSES[tags["highway"]]
    implied = tags["highway"] == "motorway" or tags.get("junction") in ("roundabout", "circular")
    oneway = for_cars(tags, "oneway") or ("yes" if implied else "no")

    def speed(direction: str, closing: tuple[str, ...]) -> float:
        keys = [key for mode in (*CAR_MODES, "access") for key in (f"{mode}:{direction}", mode)]
        if oneway in closing or not _admits_cars(tags, keys, default=True):
            return 0
        limit = tags.get(f"maxspeed:{direction}") or tags.get("maxspeed", "")
        return pace * (parse_speed(limit) or usual_limit)

    return speed("forward", ("-1", "reverse")), speed("backward", ("yes", "true", "1"))


def is_highway_value(text: str) -> bool:
    """Whether this is one of OpenStreetMap's `highway` values, and not, say, a road's number."""
    return text in ROAD_CLASSES or text in _OTHER_HIGHWAYS


def blocks_cars(tags: Tags) -> bool:
    """Whether a node tagged as a barrier stops a car."""
    passable = tags.get("barrier") not in _SOLID_BARRIERS
    return not _admits_cars(tags, [*CAR_MODES, "access"], default=passable)


def for_cars(tags: Tags, key: str) -> str:
    """The value of `key` for cars, such as `oneway:motorcar` before `oneway`; "" if it has none."""
    keys = [*(f"{key}:{mode}" for mode in CAR_MODES), key]
    return next((tags[key] for key in keys if key in tags), "")


def parse_speed(text: str) -> float | None:
    """A limit in km/h, or None for a value with no number.

    >>> parse_speed("50"), round(parse_speed("30 mph")), parse_speed("DE:urban")
    (50.0, 48, None)
    """
    match = _SPEED.search(text)
    if match is None:
        return None
    return float(match[1]) * (KM_PER_MILE if match[2] else 1)


def _admits_cars(tags: Tags, keys: list[str], *, default: bool) -> bool:
    value = next((tags[key] for key in keys if key in tags), None)
    return default if value is None else not _OPEN.isdisjoint(value.split(";"))
