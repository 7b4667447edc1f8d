"""Settings whose value is a list: of shares, or of names."""

import csv
import math
from collections.abc import Iterable
from dataclasses import dataclass

from veilflow.core.errors import ParameterError
from veilflow.core.parameters import Number


@dataclass(frozen=True, kw_only=True)
class Shares:
    """Shares that add up to 1, given as numbers or as text such as `"70%,10%,10%,10%"`."""

    name: str
    label: str
    help: str
    parts: tuple[Number, ...]

    @property
    def default(self) -> tuple[float, ...]:
        return tuple(part.default or 0.0 for part in self.parts)

    def check(self, value: object) -> tuple[float, ...]:
        if isinstance(value, str):
            value = value.split(",")
        given = list(value) if isinstance(value, Iterable) else [value]
        if len(given) != len(self.parts):
            example = ",".join(f"{share:g}" for share in self.default)
            raise ParameterError(
                f"{self.name} must be {len(self.parts)} shares that add up to 1, "
                f"written like {example}; it has {len(given)}."
            )
        shares = [part.check(share) for part, share in zip(self.parts, given, strict=True)]
        total = math.fsum(shares)
        if abs(total - 1) > 1e-6:
            raise ParameterError(f"The shares of {self.name} must add up to 1, not {total:.7g}.")
        return tuple(share / total for share in shares)


@dataclass(frozen=True, kw_only=True)
class Names:
    """Item names: a list, or text with commas between them and quotes around any that hold one."""

    name: str
    label: str
    help: str
    default: tuple[str, ...] = ()

    def check(self, value: object) -> tuple[str, ...]:
        if isinstance(value, str):
            try:
                value = names_in(value)
            except csv.Error as error:
                raise ParameterError(f"{self.name} cannot be read: {error}.") from None
        if not isinstance(value, Iterable) or isinstance(value, bytes):
            raise ParameterError(f"{self.name} must be a list of item names.")
        return tuple(dict.fromkeys(filter(None, map(str, value))))


def names_in(text: str) -> list[str]:
    """Names between commas. One that holds a comma stands in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row]
