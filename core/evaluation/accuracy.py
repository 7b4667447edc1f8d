"""Precision, recall and F1, from what was found, missed and invented."""

from dataclasses import dataclass

STATUSES = FOUND, MISSED, INVENTED = "found", "missed", "invented"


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
