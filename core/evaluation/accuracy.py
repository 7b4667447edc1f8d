"""Precision, recall and F1, from what was found, missed and invented."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from veilflow.core.arrays import Floats, Ints, distinct_rows

STATUSES = FOUND, MISSED, INVENTED = "found", "missed", "invented"
Statuses = NDArray[np.str_]


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """With nothing estimated precision is 1, and with nothing to find recall is 1."""

    precision: float
    recall: float
    f1: float
    support_error: float
    found: int
    missed: int
    invented: int

    @classmethod
    def of(cls, found: int, missed: int, invented: int, *, support_error: float) -> "Accuracy":
        wrong = missed + invented
        return cls(
            precision=found / (found + invented) if found + invented else 1.0,
            recall=found / (found + missed) if found + missed else 1.0,
            f1=2 * found / (2 * found + wrong) if found + wrong else 1.0,
            support_error=support_error,
            found=found,
            missed=missed,
            invented=invented,
        )


def side_by_side(
    true_rows: Ints, true_supports: Floats, listed_rows: Ints, listed_supports: Floats
) -> tuple[Ints, Floats, Floats, Statuses]:
    """Each pattern of either table once, with its true support, its estimate and its status.

    A support is NaN where that table lacks the pattern.
    """
    both = np.concatenate([true_rows, listed_rows])
    first, number = distinct_rows(both)
    true, estimate = np.full((2, len(first)), np.nan)
    true[number[: len(true_rows)]] = true_supports
    estimate[number[len(true_rows) :]] = listed_supports
    status = np.select([np.isnan(estimate), np.isnan(true)], [MISSED, INVENTED], FOUND)
    return both[first], true, estimate, status
