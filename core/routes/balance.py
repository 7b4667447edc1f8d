"""Counters as they come: fill in what conservation determines, and say where they disagree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from veilflow.core.arrays import Floats, sum_by
from veilflow.core.errors import InputError
from veilflow.core.results import amount, counted, listing, percent
from veilflow.core.routes.counters import OUTSIDE, SILENT, Counters
from veilflow.core.routes.counts.parameters import BALANCE
from veilflow.core.routes.counts.solver import least_squares

# A gap smaller than this share of a junction's traffic is the rounding of fractional counts.
_ROUNDING = 1e-6

AS_COUNTED = (
    "Traffic is split in the proportions counted, and the number of trips is the mean of the "
    "entries and the exits."
)


class UndeterminedError(InputError):
    """Blank counts that more than one value would balance."""


def flows(counters: Counters) -> tuple[Floats, Floats]:
    """What arrives at and what leaves each state, entries and exits included, blanks not."""
    known, size = np.fmax(counters.count, 0), len(counters.states) + 1
    arriving = sum_by(counters.target + 1, known, size)[1:]
    return arriving, sum_by(counters.source + 1, known, size)[1:]


def gaps(first: Floats, second: Floats) -> Floats:
    """The differences, with zero for those that are only rounding."""
    gap, larger = first - second, np.maximum(first, second)
    # A quiet place inherits the rounding of the busy ones that it is computed from.
    larger = np.maximum(larger, np.fmax.reduce(larger, initial=0) / 100)
    return np.where(np.abs(gap) > _ROUNDING * larger, gap, 0)


def imbalance(counters: Counters) -> Floats:
    """What arrives at each state less what leaves it."""
    return gaps(*flows(counters))


def complete(counters: Counters, balance: str = BALANCE.default) -> tuple[Counters, list[str]]:
    """Counters with no blank and with entries and exits, and a notice for each inference."""
    notices: list[str] = []
    balancing, given = BALANCE.check(balance) != "none", counters.count
    if np.isnan(given).any():
        counters = _fill_blanks(counters, notices)
    if not imbalance(counters).any():
        return counters, notices
    counters = _add_gates(counters, notices)
    gap = widest_gap(counters.states, *flows(counters))
    if gap and balancing:
        # What was only inferred is free to follow the counts.
        given = np.append(given, np.full(len(counters.count) - len(given), np.nan))
        count = least_squares(_conservation(counters), given, np.zeros(len(given)))
        return replace(counters, count=count), [*notices, f"{gap} {moved(given, count)}"]
    return counters, [*notices, f"{gap} {AS_COUNTED}"] if gap else notices


def widest_gap(places: Sequence[str], arriving: Floats, leaving: Floats) -> str:
    """A sentence on the place that balances worst, or "" if all balance."""
    gap = np.abs(gaps(arriving, leaving))
    if not gap.any():
        return ""
    worst, number = int(gap.argmax()), np.count_nonzero(gap)
    return (
        f"The counts do not balance at {places[worst]}: {amount(arriving[worst])} arrive and "
        f"{amount(leaving[worst])} leave, a gap of {amount(gap[worst])}"
        + (f", the largest of {number:,}." if number > 1 else ".")
    )


def moved(given: Floats, balanced: Floats) -> str:
    """A sentence on what balancing did to the counts that were given."""
    change = np.abs(gaps(given, balanced))
    return (
        f"Least squares moved {counted(int(np.count_nonzero(change)), 'count')} by at most "
        f"{amount(change.max())}, and by {percent(change.sum() / np.nansum(given))} in all."
    )


def _conservation(counters: Counters) -> csr_array:
    rows = len(counters.count)
    states, row = np.r_[counters.target, counters.source] + 1, np.tile(np.arange(rows), 2)
    shape = len(counters.states) + 1, rows
    return csr_array((np.repeat([1.0, -1.0], rows), (states, row)), shape=shape)[1:]


def _describe(counters: Counters, row: int) -> str:
    source, target = counters.source[row], counters.target[row]
    if source == OUTSIDE:
        return f"the entry at {counters.states[target]}"
    if target == OUTSIDE:
        return f"the exit at {counters.states[source]}"
    return f"{counters.states[source]} → {counters.states[target]}"


def _fill_blanks(counters: Counters, notices: list[str]) -> Counters:
    """A state with one blank row fixes that row, which may leave another state with just one."""
    count, (arriving, leaving) = counters.count.copy(), flows(counters)
    gap, blanks = arriving - leaving, np.flatnonzero(np.isnan(count)).tolist()
    open_rows = defaultdict(set)
    for row in blanks:
        if counters.source[row] != counters.target[row]:
            open_rows[int(counters.source[row])].add(row)
            open_rows[int(counters.target[row])].add(row)
    # Where a file lists no gates, a state with no row on one side is a gate: it need not balance.
    balancing = set(counters.source.tolist()) & set(counters.target.tolist()) - {OUTSIDE}
    waiting = sorted(open_rows)
    while waiting:
        state = waiting.pop()
        if state not in balancing or len(open_rows[state]) != 1:
            continue
        row = open_rows[state].pop()
        source, target = int(counters.source[row]), int(counters.target[row])
        value = gap[state] if source == state else -gap[state]
        if value < -_ROUNDING * max(arriving[state], leaving[state]):
            raise InputError(
                f"The blank count of {_describe(counters, row)} would have to be {amount(value)} "
                f"for {counters.states[state]} to balance. Check the other counts there."
            )
        count[row] = max(value, 0)
        other = target if source == state else source
        open_rows[other].discard(row)
        if other != OUTSIDE:
            gap[other] += count[row] if other == target else -count[row]
            waiting.append(other)

    unknown = [_describe(counters, row) for row in blanks if np.isnan(count[row])]
    if unknown:
        raise UndeterminedError(
            f"The other counts leave the blank counts of {listing(unknown)} undetermined. "
            "Fill in at least one of them; write 0 for no traffic."
        )
    inferred = [f"{amount(count[row])} for {_describe(counters, row)}" for row in blanks]
    notices.append(f"Blank counts were inferred so that the flows balance: {listing(inferred)}.")
    return replace(counters, count=count)


def _add_gates(counters: Counters, notices: list[str]) -> Counters:
    """With no entries or no exits listed, they are the gaps. A dead end is always an exit."""
    arriving, leaving = flows(counters)
    gap = gaps(arriving, leaving)
    has_entries, has_exits = (counters.source == OUTSIDE).any(), (counters.target == OUTSIDE).any()
    entries = np.flatnonzero((gap < 0) & ((arriving == 0) | ~has_entries))
    exits = np.flatnonzero((gap > 0) & ((leaving == 0) | ~has_exits))
    for kind, states, reason in (
        ("Entries", entries, "more leaves than arrives"),
        ("Exits", exits, "more arrives than leaves"),
    ):
        if len(states):
            states = states[np.argsort(-np.abs(gap[states]), kind="stable")]
            gates = [f"{amount(abs(gap[state]))} at {counters.states[state]}" for state in states]
            notices.append(f"{kind} were inferred where {reason}: {listing(gates)}.")
    if not len(entries) and not len(exits):
        return counters

    symbols, emitted = counters.symbols, np.full(len(entries), SILENT)
    if counters.emits_targets:
        number = {name: index for index, name in enumerate(symbols)}
        names = [counters.states[state] for state in entries]
        emitted = np.array([number.setdefault(name, len(number)) for name in names], dtype=np.int64)
        symbols = tuple(number)
    return replace(
        counters,
        symbols=symbols,
        source=np.concatenate([counters.source, np.full(len(entries), OUTSIDE), exits]),
        target=np.concatenate([counters.target, entries, np.full(len(exits), OUTSIDE)]),
        symbol=np.concatenate([counters.symbol, emitted, np.full(len(exits), SILENT)]),
        count=np.concatenate([counters.count, -gap[entries], gap[exits]]),
    )
