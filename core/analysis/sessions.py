"""The sessions of a data set, as a result that can be printed or saved."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from veilflow.core.arrays import Ints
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
            **self.header(),
            "sessions": self.sequences.to_lists(),
            **({} if weights is None else {"weights": weights.tolist()}),
        }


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
