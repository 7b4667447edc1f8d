"""How many symbols a trip may skip between two steps of a pattern."""

from dataclasses import dataclass

from veilflow.core.errors import ParameterError
from veilflow.core.routes import parameters


@dataclass(frozen=True)
class Gaps:
    """From `least` to `most` symbols, or any number from `least` if `most` is None."""

    least: int = 0
    most: int | None = None

    @classmethod
    def of(cls, min_gap: object = None, max_gap: object = None) -> "Gaps":
        least = 0 if min_gap is None else parameters.MIN_GAP.check(min_gap)
        most = None if max_gap is None else parameters.MAX_GAP.check(max_gap)
        if most is not None and least > most:
            raise ParameterError(f"min_gap must be at most max_gap, which is {most}, not {least}.")
        return cls(least, most)


ANY_GAPS = Gaps()
