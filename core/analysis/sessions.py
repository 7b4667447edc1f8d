"""The sessions of a data set, as a result that can be printed or saved."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from veilflow.core.arrays import Ints, offsets_of
from veilflow.core.dataset import Dataset, LineAccount, checked
from veilflow.core.errors import InputError
from veilflow.core.results import Result
from veilflow.core.sequences import Sequences


@dataclass(frozen=True, eq=False, kw_only=True)
class Sessions(Result):
    sequences: Sequences
    account: LineAccount

    def __len__(self) -> int:
        return len(self.sequences)

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        chosen = self.sequences.take(rows)
        weights = {} if chosen.weights is None else {"weight": chosen.weights.tolist()}
        return {"session": chosen.to_lists(), **weights}

    def to_dict(self) -> dict[str, Any]:
        weights = self.sequences.weights
        return {
            "lines": self.account.lines,
            "kept": self.account.kept,
            "dropped": dict(self.account.dropped),
            "rejects": [asdict(reject) for reject in self.account.rejects],
            "steps": [
                {**asdict(step), "title": step.title, "left": step.left}
                for step in self.account.steps
            ],
            **self.header(),
            "sessions": self.sequences.to_lists(),
            **({} if weights is None else {"weights": weights.tolist()}),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class Rejects(Result):
    """Dropped lines by file, line and reason. It never holds a line's text."""

    files: tuple[str, ...]
    causes: tuple[tuple[str, str], ...]
    file: Ints
    line: Ints
    cause: Ints

    def __len__(self) -> int:
        return len(self.line)

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        causes = [self.causes[cause] for cause in self.cause[rows].tolist()]
        return {
            "file": [self.files[file] for file in self.file[rows].tolist()],
            "line": self.line[rows].tolist(),
            "reason": [reason for reason, _ in causes],
            "detail": [detail for _, detail in causes],
        }

    def to_dict(self) -> dict[str, Any]:
        return {**self.header(), "rejects": self.records()}


def rejects_of(data: Dataset, settings: Mapping[str, Any] | None = None) -> Rejects:
    """Every line that was dropped in reading the data, in the order of the files."""
    account = checked(data).account or LineAccount(0)
    if account.fates:
        files, causes = tuple(name for name, _ in account.fates), account.causes
        fates = np.frombuffer(b"".join(fates for _, fates in account.fates), np.uint8)
        starts = offsets_of(np.array([len(fates) for _, fates in account.fates]))
        rows = np.flatnonzero(fates)
        file = np.searchsorted(starts, rows, side="right") - 1
        line, cause = rows - starts[file] + 1, fates[rows].astype(np.int64) - 1
    else:
        files = tuple(reject.file for reject in account.rejects)
        causes = tuple(("malformed", reject.reason) for reject in account.rejects)
        line = np.array([reject.line for reject in account.rejects], np.int64)
        file = cause = np.arange(len(line), dtype=np.int64)
    dropped = account.lines - account.kept
    notice = f"{len(line):,} of the {dropped:,} dropped lines are listed."
    return Rejects(
        files=files,
        causes=causes,
        file=file,
        line=line,
        cause=cause,
        settings=settings or {},
        complete=len(line) == dropped,
        notices=() if len(line) == dropped else (notice,),
    )


def sessions_of(data: Dataset, settings: Mapping[str, Any] | None = None) -> Sessions:
    """`settings` are the reading options to record with the result."""
    sequences = checked(data).sequences
    if sequences is None:
        raise InputError("this data holds no sessions or trips.", file=data.name)
    return Sessions(
        sequences=sequences,
        account=data.account or LineAccount(len(sequences)),
        settings=settings or {},
        notices=data.notices,
    )
