"""A setting's range, default and wording, declared once for its slider, flag and error."""

import math
from dataclasses import dataclass

from veilflow.core.errors import ParameterError

# Formulas divide by the square of a share, which must stay finite.
_SMALLEST_SHARE = 1e-100


@dataclass(frozen=True, kw_only=True)
class Number:
    """A numeric setting. A share accepts `0.1` and `"10%"` alike."""

    name: str
    label: str
    help: str
    symbol: str = ""
    default: float | None = None
    low: float = 0.0
    high: float = 1.0
    above_low: bool = False
    share: bool = True

    def check(self, value: object) -> float:
        text = str(value).strip()
        percent = self.share and text.endswith("%")
        try:
            # Shifting the exponent keeps "7%" equal to 0.07, which dividing by 100 does not.
            number = float(f"{text[:-1].strip()}e-2" if percent else text)
        except ValueError:
            number = math.nan
        in_range = self.low <= number <= self.high and math.isfinite(number)
        if not in_range or (self.above_low and number == self.low):
            raise ParameterError(f"{self.name} must be {self._range()}, not {_shown(value)}.")
        if self.share and self.above_low and number < _SMALLEST_SHARE:
            raise ParameterError(f"{self.name} must be at least {_SMALLEST_SHARE:g}, not {text}.")
        return number

    def _range(self) -> str:
        words = f"{'above' if self.above_low else 'at least'} {self.low:g}"
        if math.isfinite(self.high):
            words += f" and at most {self.high:g}"
        return f"a share {words}, written like 0.1 or 10%" if self.share else f"a number {words}"


@dataclass(frozen=True, kw_only=True)
class Count:
    """A whole-number setting."""

    name: str
    label: str
    help: str
    default: int | None = None
    low: int = 1
    high: int

    def check(self, value: object) -> int:
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not (number.is_integer() and self.low <= number <= self.high):
            raise ParameterError(
                f"{self.name} must be a whole number from {self.low:,} to {self.high:,}, "
                f"not {_shown(value)}."
            )
        return int(number)


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A setting with named options, each with its plain wording. The first is the default."""

    name: str
    label: str
    help: str
    options: dict[str, str]

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def check(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            options = ", ".join(self.options)
            raise ParameterError(f"{self.name} must be one of {options}, not {_shown(value)}.")
        return value


def _shown(value: object) -> str:
    return "blank" if value is None or not str(value).strip() else str(value)
