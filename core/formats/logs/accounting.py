"""Log files to a data set of sessions, with an account of every line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from veilflow.core.dataset import Dataset, LineAccount, Reject
from veilflow.core.errors import InputError
from veilflow.core.formats.logs.fields import date_order_in, requests_in
from veilflow.core.formats.logs.layouts import Layout, layout_of
from veilflow.core.formats.parameters import MAX_REJECTS, ReadOptions
from veilflow.core.formats.sources import Source
from veilflow.core.results import counted, listing
from veilflow.core.weblog.parameters import REASONS
from veilflow.core.weblog.pipeline import find_sessions
from veilflow.core.weblog.requests import Requests
from veilflow.core.weblog.steps import Step
from veilflow.core.weblog.views import Fates

# The fate of a request until the steps have judged it.
_UNDECIDED = 255


@dataclass(frozen=True)
class _Ledger:
    """Each file's fates, block by block, and the code of each cause."""

    files: list[tuple[str, list[Fates]]] = field(default_factory=list)
    codes: dict[tuple[str, str], int] = field(
        default_factory=lambda: {cause: code for code, cause in enumerate(REASONS.items(), 1)}
    )

    def requests(self, source: Source, layout: Layout, date_order: str) -> Iterator[Requests]:
        blocks: list[Fates] = []
        self.files.append((source.name, blocks))
        for cut in layout.cuts(source.line_blocks()):
            if date_order == "auto":
                date_order = date_order_in(cut, source, 1 + sum(map(len, blocks)))
            requests, faults = requests_in(cut, layout.name, date_order)
            fates = np.zeros(cut.lines.count, dtype=np.uint8)
            fates[cut.lines.rows] = _UNDECIDED
            for fault, rows in faults.items():
                code = self.codes.setdefault(("malformed", fault), len(self.codes) + 1)
                fates[cut.lines.rows[rows]] = code
            blocks.append(fates)
            yield requests

    def settled(self, verdicts: Fates) -> Iterator[tuple[str, Fates]]:
        for name, blocks in self.files:
            fates = np.concatenate(blocks)
            rows = fates == _UNDECIDED
            fates[rows], verdicts = np.split(verdicts, [int(rows.sum())])
            yield name, fates


def read_logs(name: str, sources: Sequence[Source], options: ReadOptions) -> Dataset:
    layouts = [layout_of(source, options) for source in sources]
    ledger = _Ledger()
    requests_of = partial(ledger.requests, date_order=options.date_order)
    sessions = find_sessions(map(requests_of, sources, layouts), options)
    files, causes = list(ledger.settled(sessions.fates)), tuple(ledger.codes)
    malformed = 0
    rejects: list[Reject] = []
    for file, fates in files:
        rows = np.flatnonzero(fates > len(REASONS))
        malformed += len(rows)
        listed = rows[: MAX_REJECTS - len(rejects)].tolist()
        rejects += [Reject(file, row + 1, causes[fates[row] - 1][1]) for row in listed]
    kinds = Counter(layout.name for layout in layouts)
    first = Step(
        name="read",
        taken=malformed + len(sessions.fates),
        summary=f"{counted(len(sources), 'file')}, read as {listing(list(kinds), len(kinds))}.",
        dropped={"malformed": malformed},
        found=dict(kinds),
    )
    steps = (first, *sessions.steps)
    account = LineAccount(
        kept=int(np.count_nonzero(sessions.fates == 0)),
        dropped={reason: count for step in steps for reason, count in step.dropped.items()},
        rejects=tuple(rejects),
        steps=steps,
        fates=tuple((file, fates.tobytes()) for file, fates in files),
        causes=causes,
    )
    notices = (*sessions.notices, *_notices(account))
    return Dataset(name=name, sequences=sessions.sequences, account=account, notices=notices)


def _notices(account: LineAccount) -> Iterator[str]:
    if malformed := account.dropped["malformed"]:
        first = account.rejects[0]
        if malformed == account.lines:
            cause = f"{first.reason}, and no other line can be read either."
            raise InputError(cause, file=first.file, line=first.line)
        yield (
            f"{malformed:,} of {account.lines:,} lines could not be read, the first at "
            f"{first.file}, line {first.line}: {first.reason}."
        )
    if not account.kept:
        reasons = ", ".join(f"{why} {count:,}" for why, count in account.dropped.items() if count)
        yield f"No line is a page view, so there are no sessions. Dropped: {reasons or 0}."
