"""What every result carries, and how its numbers are put into words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

    from veilflow.core.arrays import Ints

# The two-sided 95% point of the normal distribution.
Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(ABC):
    """Rows in a fixed order. `complete` is false when a limit cut them, and a notice says which."""

    settings: Mapping[str, Any]
    complete: bool = True
    notices: tuple[str, ...] = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        """The given rows as plain values, None where undefined. Names are looked up only here."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The whole result, as the commands print it with `--json`."""

    def records(self, rows: Ints | None = None) -> list[dict[str, Any]]:
        columns = self.columns(np.arange(len(self)) if rows is None else rows)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(self.columns(np.arange(len(self))))
        frame.attrs.update(self.header())
        return frame

    def header(self) -> dict[str, Any]:
        return {
            "complete": self.complete,
            "notices": list(self.notices),
            "settings": dict(self.settings),
        }


def plain(values: np.ndarray[Any, Any]) -> list[Any]:
    """Numbers as a list that JSON can hold: None in place of NaN and infinity."""
    cells = values.astype(object)
    cells[~np.isfinite(values)] = None
    return list(cells)


def percent(share: float) -> str:
    """A share to three significant digits: 0.156 reads "15.6%"."""
    return f"{np.format_float_positional(100 * share, 3, fractional=False, trim='-')}%"


def amount(count: float) -> str:
    """A count that may be fractional: whole from 100 up, else to three significant digits."""
    if abs(count) >= 100:
        return f"{count:,.0f}"
    return np.format_float_positional(count, 3, fractional=False, trim="-")


def listing(names: Sequence[str], most: int = 5) -> str:
    """Names for a sentence: "a, b and c", or "a, b and 7 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def interval(low: float, high: float) -> str:
    return "exact" if low == high else f"{percent(low)[:-1]}–{percent(high)}"


def optional(value: float | None, wording: Callable[[float], str]) -> str:
    return "–" if value is None else wording(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
