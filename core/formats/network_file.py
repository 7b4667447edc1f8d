"""The network file: a network and its counts as JSON, with a list for each column.

    {"format": "veilflow network", "version": 1,
     "junctions": {"id": ["A", "B"], "xy": [[0.0, 0.0], [90.0, 0.0]]},
     "links": {"id": ["A-B"], "from": ["A"], "to": ["B"]},
     "periods": [{"period": "", "volume": [120.0]}]}

Version 1 must stay readable for ever.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from veilflow.core.arrays import Floats, Ints
from veilflow.core.errors import InputError
from veilflow.core.formats.json_files import parse_json
from veilflow.core.formats.numbers import AMOUNT
from veilflow.core.formats.parameters import LEAST_COUNT, MAX_NUMBER, ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts

VERSION = 1
FORMAT_NAME = "veilflow network"
_SIGNATURE = re.compile(rf'\s*\{{.*?"format"\s*:\s*"{FORMAT_NAME}"', re.DOTALL)
# What each of a period's lists has one count for.
COUNTS = {
    "volume": "link",
    "departed": "link",
    "arrived": "link",
    "turn_volume": "turn",
    "turn_share": "turn",
    "entries": "junction",
    "exits": "junction",
}


def recognise(source: Source) -> bool:
    return _SIGNATURE.match(source.sample) is not None


def read(sources: Sequence[Source], options: ReadOptions) -> Parts:
    source, *others = sources
    if others:
        raise others[0].error(f"a data set has one network, and {source.name} is one too.")
    stored = parse_json(source.text(), source.name, parse_int=float)
    try:
        return _parts(stored)
    except InputError as error:
        raise error.in_file(source.name) from None


def _parts(stored: object) -> Parts:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT_NAME:
        raise InputError(f'a network file starts with "format": "{FORMAT_NAME}".')
    version = stored.get("version")
    if not isinstance(version, float):
        raise InputError('"version" must be a number.')
    if version != VERSION:
        raise InputError(
            f"this network has version {version:g}, and this Veilflow reads version {VERSION}. "
            "Upgrade Veilflow."
        )
    optional = "about", "simulated", "crs", "turns", "periods"
    file = _Section(stored, "", ("format", "version", "junctions", "links"), optional)
    network = _network(file)
    periods = enumerate(file.value("periods", list, "a list") or (), 1)
    return Parts(
        network=network,
        periods=tuple(_counts(counts, f"period {place}", network) for place, counts in periods),
        about=file.value("about", str, "text") or "",
        simulated=bool(file.value("simulated", bool, "true or false")),
    )


def _network(file: "_Section") -> Network:
    junctions = _Section(file.stored["junctions"], '"junctions"', ("id",), ("xy", "gate"))
    links = _Section(
        file.stored["links"], '"links"', ("id", "from", "to"), ("street", "seconds", "bends")
    )
    junction_index, link_index = junctions.ids(), links.ids()
    each_junction, each_link = (len(junction_index), "junction"), (len(link_index), "link")

    def ends(key: str) -> Ints:
        names = links.column(key, _among(junction_index), "a junction's id", each_link)
        return np.array([junction_index[name] for name in names], dtype=np.int64)

    xy = junctions.column("xy", _pair_of(_is_number), "a pair of numbers", each_junction)
    gates = junctions.column("gate", _of_type(bool), "true or false", each_junction)
    streets = links.column("street", _of_type(str), "text", each_link)
    bends = links.column("bends", _is_line, "a list of pairs of numbers", each_link)
    network = Network(
        junctions=tuple(junction_index),
        links=tuple(link_index),
        tail=ends("from"),
        head=ends("to"),
        xy=None if xy is None else _points(xy),
        crs=file.value("crs", str, "text"),
        bends=None if bends is None else tuple(map(_points, bends)),
        streets=None if streets is None else tuple(streets),
        seconds=links.amounts("seconds", each_link),
        zones=None if gates is None else np.array(gates, dtype=bool),
    )
    turns = file.turns(link_index)
    if (
        turns is not None
        and (apart := network.head[turns[:, 0]] != network.tail[turns[:, 1]]).any()
    ):
        place = int(apart.argmax())
        raise file.misfit("turns", place, "two links that meet")
    return replace(network, turns=turns)


def _counts(stored: object, place: str, network: Network) -> StreetCounts:
    period = _Section(stored, place, ("volume",), ("period", "turns", *COUNTS))
    turns = period.turns(network.link_index)
    sizes = {
        "link": len(network.links),
        "junction": len(network.junctions),
        "turn": 0 if turns is None else len(turns),
    }
    columns: dict[str, Any] = {
        kind: period.amounts(kind, (sizes[each], each)) for kind, each in COUNTS.items()
    }
    return StreetCounts(period=period.value("period", str, "text") or "", turns=turns, **columns)


class _Section:
    """A JSON object whose values are checked as they are taken. An absent one is None."""

    def __init__(
        self, stored: object, name: str, required: Sequence[str], optional: Sequence[str]
    ) -> None:
        self._within = f" in {name}" if name else ""
        if not isinstance(stored, dict):
            raise InputError(f"{name} must be an object, in curly brackets.")
        self.stored: dict[str, Any] = stored
        # A misspelt column would otherwise be lost without a word.
        if unknown := [key for key in stored if key not in (*required, *optional)]:
            raise InputError(f"{_shown(unknown[0])}{self._within} is not part of a network file.")
        if missing := [key for key in required if stored.get(key) is None]:
            raise self._error(missing[0], "is missing")

    def value(self, key: str, kind: type, wording: str) -> Any:
        if not isinstance(self.stored.get(key), kind | None):
            raise self._error(key, f"must be {wording}")
        return self.stored.get(key)

    def column(
        self,
        key: str,
        fits: Callable[[object], bool],
        wording: str,
        one_for_each: tuple[int, str] | None = None,
    ) -> Any:
        values = self.value(key, list, "a list")
        if values is not None and one_for_each and len(values) != one_for_each[0]:
            size, noun = one_for_each
            raise self._error(key, f"needs {size:,} values, one a {noun}, and has {len(values):,}")
        for place, value in enumerate(values or ()):
            if not fits(value):
                raise self.misfit(key, place, wording)
        return values

    def misfit(self, key: str, place: int, wording: str) -> InputError:
        value = _shown(self.stored[key][place])
        return self._error(key, f"has {value} in place {place + 1:,}, not {wording}")

    def ids(self) -> dict[str, int]:
        ids = self.column("id", _of_type(str), "text")
        if repeated := [name for name, times in Counter(ids).items() if times > 1]:
            raise self._error("id", f"has {_shown(repeated[0])} more than once")
        return {name: place for place, name in enumerate(ids)}

    def amounts(self, key: str, one_for_each: tuple[int, str]) -> Floats | None:
        values = self.column(key, _is_amount, f"{AMOUNT}, or null", one_for_each)
        if values is None:
            return None
        amounts = np.array(values, dtype=float)
        return np.where(amounts < LEAST_COUNT, 0, amounts)

    def turns(self, link_index: Mapping[str, int]) -> Ints | None:
        pairs = self.column("turns", _pair_of(_among(link_index)), "a pair of links' ids")
        if pairs is None:
            return None
        links = [link_index[link] for pair in pairs for link in pair]
        return np.array(links, dtype=np.int64).reshape(-1, 2)

    def _error(self, key: str, fault: str) -> InputError:
        return InputError(f'"{key}"{self._within} {fault}.')


def _of_type(kind: type) -> Callable[[object], bool]:
    return lambda value: isinstance(value, kind)


def _among(ids: Collection[str]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, str) and value in ids


def _pair_of(fits: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, list) and len(value) == 2 and all(map(fits, value))


def _is_number(value: object) -> bool:
    return isinstance(value, float) and abs(value) < MAX_NUMBER


def _is_amount(value: object) -> bool:
    return value is None or (isinstance(value, float) and 0 <= value < MAX_NUMBER)


def _is_line(value: object) -> bool:
    return isinstance(value, list) and all(map(_pair_of(_is_number), value))


def _points(pairs: object) -> Floats:
    return np.array(pairs, dtype=float).reshape(-1, 2)


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)[:60]
