"""The sessions of a data set, as a result that can be printed or saved."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from veilflow.core.analysis.long_results import LongResult, batches_of
from veilflow.core.arrays import Ints
from veilflow.core.dataset import Dataset, LineAccount, checked
from veilflow.core.errors import InputError
from veilflow.core.sequences import Sequences


@dataclass(frozen=True, eq=False, kw_only=True)
class Sessions(LongResult):
    sequences: Sequences
    account: LineAccount

    def __len__(self) -> int:
        return len(self.sequences)

    def columns(self, rows: Ints) -> dict[str, list[Any]]:
        chosen = self.sequences.take(rows)
        weights = {} if chosen.weights is None else {"weight": chosen.weights.tolist()}
        return {"session": chosen.to_lists(), **weights}

    def outline(self) -> dict[str, Any]:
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
            "sessions": (self.sequences.take(rows).to_lists() for rows in batches_of(self)),
            **({} if weights is None else {"weights": weights.tolist()}),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class Rejects(LongResult):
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

    def outline(self) -> dict[str, Any]:
        return {**self.header(), "rejects": map(self.records, batches_of(self))}


def rejects_of(data: Dataset, settings: Mapping[str, Any] | None = None) -> Rejects:
    """Every line that was dropped in reading the data, in the order of the files."""
    account = checked(data).account or LineAccount(0)
    if account.fates:
        files, causes = tuple(name for name, _ in account.fates), account.causes
        fates = [np.frombuffer(fates, np.uint8) for _, fates in account.fates]
        # Half of a log's lines may be listed, so each takes as few bytes as it can.
        width = np.int32 if max(map(len, fates)) < 2**31 else np.int64
        line: Ints = np.concatenate([np.flatnonzero(own).astype(width) + 1 for own in fates])
        cause: Ints = np.concatenate([own[own > 0] for own in fates]).view(np.int8) - 1
        counts = list(map(np.count_nonzero, fates))
        file: Ints = np.repeat(np.arange(len(files), dtype=np.int32), counts)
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
