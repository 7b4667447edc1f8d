"""The kinds of setting that only pages have. The others are in `core/parameters.py`."""

import json
import re
from dataclasses import dataclass

from veilflow.core.errors import ParameterError


@dataclass(frozen=True)
class Text:
    """A setting that the page keeps as it was typed. The core judges it."""

    name: str
    pattern: str = ".*"
    default: str = ""

    def check(self, value: object) -> str:
        if not re.fullmatch(self.pattern, str(value), re.DOTALL):
            raise ParameterError(f"{self.name} cannot be {value}.")
        return str(value)


@dataclass(frozen=True)
class Symbols:
    """A setting that lists streets or pages by id. In the address it is JSON."""

    name: str
    default: tuple[str, ...] = ()

    def check(self, value: object) -> list[str]:
        try:
            return [str(symbol) for symbol in json.loads(str(value))]
        except (ValueError, TypeError):
            raise ParameterError(f"{self.name} must be a list of ids.") from None


@dataclass(frozen=True)
class Tick:
    """A checkbox. An address spells its value as JavaScript does."""

    name: str
    label: str
    default: bool

    def check(self, value: object) -> bool:
        if str(value).lower() not in ("true", "false"):
            raise ParameterError(f"{self.name} must be true or false.")
        return str(value).lower() == "true"
