"""Log files to a data set of sessions, with an account of every line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from veilflow.core.dataset import Dataset, LineAccount, Reject
from veilflow.core.errors import InputError
from veilflow.core.formats.logs.batches import Ledger, batches_in
from veilflow.core.formats.logs.fields import faults_of
from veilflow.core.formats.logs.layouts import Layout, layout_of
from veilflow.core.formats.logs.lines import TOO_LONG
from veilflow.core.formats.logs.shared_files import openers
from veilflow.core.formats.parameters import MAX_REJECTS, ReadOptions
from veilflow.core.formats.sources import Source
from veilflow.core.partitions import Held, OneMachine, Split
from veilflow.core.placement import Placement
from veilflow.core.results import counted, listing
from veilflow.core.weblog.naming import find_sessions
from veilflow.core.weblog.parameters import REASONS
from veilflow.core.weblog.pipeline import Run, drop_robots, find_visitors
from veilflow.core.weblog.steps import Step
from veilflow.core.weblog.views import FATE


@dataclass(eq=False)
class _Log:
    """A file once it is read. `start` is the number of lines in the logs that are older."""

    name: str
    batches: list[Held] = field(default_factory=list)
    ledgers: list[Ledger] = field(default_factory=list)
    start: int = 0

    @property
    def lines(self) -> int:
        return sum(ledger.lines for ledger in self.ledgers)

    @property
    def span(self) -> tuple[int, int]:
        times = [time for ledger in self.ledgers for time in ledger.span]
        return min(times, default=0), max(times, default=0)


def read_logs(
    name: str, sources: Sequence[Source], options: ReadOptions, placement: Placement | None = None
) -> Dataset:
    placement = placement or Placement(OneMachine())
    layouts = [layout_of(source, options) for source in sources]
    faults = dict.fromkeys([*(f for layout in layouts for f in faults_of(layout.name)), TOO_LONG])
    causes = (*REASONS.items(), *(("malformed", fault) for fault in faults))
    codes = {fault: code for code, fault in enumerate(faults, len(REASONS) + 1)}
    more = (options, codes, MAX_REJECTS, placement.is_whole)
    opened = openers(sources, placement.workers)
    jobs = [(*file, *more) for file in zip(opened, layouts, strict=True)]
    logs = [_Log(source.name) for source in sources]
    rejects: list[Reject] = []
    # Files that are read here tell their own watchers how far they are.
    title = "" if isinstance(placement.workers, OneMachine) else "Reading"
    for log, outcome in zip(logs, placement.workers.run(title, batches_in, jobs), strict=True):
        for batch, ledger in outcome:
            listed = ledger.rejects[: MAX_REJECTS - len(rejects)]
            rejects += [Reject(log.name, line + 1, causes[fate - 1][1]) for line, fate in listed]
            log.batches.append(batch)
            log.ledgers.append(replace(ledger, rejects=[]))
    del outcome, batch
    run = Run(placement.workers, options, None, steps=_first_steps(logs, layouts, options))
    drop_robots(run, _oldest_first(logs, run, placement.is_whole))
    files = tuple(
        (log.name, run.fates[log.start : log.start + log.lines].tobytes())
        for log in logs
        if run.fates is not None
    )
    run.fates = None
    sessions = find_sessions(run, by_id=find_visitors(run), is_whole=placement.is_whole)
    account = LineAccount(
        kept=run.people["views"],
        dropped={reason: count for step in run.steps for reason, count in step.dropped.items()},
        rejects=tuple(rejects),
        steps=tuple(run.steps),
        fates=files,
        causes=causes,
    )
    data = Dataset(name=name, account=account, notices=(*run.notices, *_notices(account)))
    if isinstance(sessions, Split):
        return replace(data, split=sessions)
    return replace(data, sequences=sessions)


def _oldest_first(logs: Sequence[_Log], run: Run, keeps_fates: bool) -> list[tuple[Held, int]]:
    """Hand the batches and fates over. Where a second spans two files, the older comes first."""
    ordered, lines = sorted(logs, key=lambda log: log.span), 0
    if keeps_fates:
        fates = [one.fates for log in ordered for one in log.ledgers if one.fates is not None]
        run.fates = np.concatenate(fates)
    batches = []
    for log in ordered:
        batches += [(batch, lines) for batch in log.batches]
        log.start, lines = lines, lines + log.lines
        log.batches, log.ledgers = [], [replace(ledger, fates=None) for ledger in log.ledgers]
    return batches


def _first_steps(
    logs: Sequence[_Log], layouts: Sequence[Layout], options: ReadOptions
) -> list[Step]:
    counts = np.sum([ledger.counts for log in logs for ledger in log.ledgers], axis=0).tolist()
    kinds = Counter(layout.name for layout in layouts)
    read = Step(
        name="read",
        taken=sum(counts),
        summary=f"{counted(len(logs), 'file')}, read as {listing(list(kinds), len(kinds))}.",
        dropped={"malformed": sum(counts[len(REASONS) + 1 :])},
        found=dict(kinds),
    )
    summary = (
        f"Page views have the method {' or '.join(options.methods)} and the status "
        f"{' or '.join(options.statuses)}, and are not static files."
    )
    dropped = {reason: counts[FATE[reason]] for reason in ("method", "status", "static")}
    return [read, Step(name="filter", taken=read.left, summary=summary, dropped=dropped)]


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
