"""The rows of event tables and order lines, gathered into a sequence for each case."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veilflow.core.arrays import Bools, Floats, Ints, offsets_of
from veilflow.core.columns import Column
from veilflow.core.dataset import LineAccount
from veilflow.core.formats.event_times import read_times
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Parts
from veilflow.core.formats.sources import Source
from veilflow.core.formats.table_arrays import Grid, read_grid
from veilflow.core.formats.tables import Header, quoted
from veilflow.core.formats.totals import TOTAL_ROW
from veilflow.core.sequences import Sequences
from veilflow.core.weblog.sessions import split_sessions


@dataclass(frozen=True, eq=False)
class _Rows:
    """The rows that a file keeps."""

    columns: dict[str, Column]
    time: Floats | None
    account: LineAccount


def sequences_of(
    tables: Sequence[tuple[Source, Header]], options: ReadOptions, *, per_visitor: bool = False
) -> Parts:
    """A case may span files. With `per_visitor`, two visitors may use the same case id."""
    files = [_kept(read_grid(source, header), options) for source, header in tables]
    first = tables[0][0]
    for (source, _), file in zip(tables, files, strict=True):
        if (file.columns.keys(), file.time is None) != (
            files[0].columns.keys(),
            files[0].time is None,
        ):
            raise source.error(f"its columns have other roles than those of {first.name}.")
    columns = {role: _joined([file.columns[role] for file in files]) for role in files[0].columns}
    item, visitor = columns["item"], columns.get("visitor")
    times = [file.time for file in files if file.time is not None]
    if "case" not in columns and times:
        milliseconds = (np.concatenate(times) // 1000).astype(np.int64)
        order, offsets = split_sessions(
            columns["visitor"].codes,
            milliseconds,
            minutes=options.session_minutes,
            rule=options.session_rule,
        )
        first.note(
            "there is no case column, so each visitor's events were cut into sessions by the "
            f"session rule ({options.session_minutes:g} minutes)."
        )
    else:
        case = columns.get("case", columns.get("visitor", item)).codes
        if per_visitor and visitor and _is_shared(case, visitor):
            first.note("visitors share session ids, so a session is a visitor and an id together.")
            case = np.unique(_pairs(visitor.codes, case), return_inverse=True)[1]
        order = np.lexsort((np.concatenate(times), case)) if times else case.argsort(kind="stable")
        offsets = offsets_of(np.bincount(case))
    if len(offsets) > len(order) > 1:
        first.note("every case has one row only. Check that the right column names the case.")
    names = tuple(item.values.to_pylist())
    visitors = owners = None
    if visitor and not visitor.matches("^$").all():
        seen = _distinct(_pairs(visitor.codes, item.codes)) & 0xFFFFFFFF
        visitors = np.bincount(seen, minlength=len(names))
        owners = _owners(visitor, order, offsets)
    sequences = Sequences(item.codes[order], offsets, names, visitors=visitors, owners=owners)
    return Parts(sequences=sequences, accounts=[file.account for file in files])


def _owners(visitor: Column, order: Ints, offsets: Ints) -> Ints:
    """A case that names no visitor stands for one of its own."""
    known = np.where(visitor.matches("^$"), -1, visitor.codes)[order]
    named = np.maximum.reduceat(known, offsets[:-1])
    return np.where(named < 0, len(visitor.values) + np.arange(len(named)), named).astype(np.int32)


def _kept(grid: Grid, options: ReadOptions) -> _Rows:
    columns = grid.columns
    owner = "case" if "case" in columns else "visitor"
    unwanted = {f"no {owner}": grid.blank(owner), "no item": grid.blank("item")}
    _check_ids(grid, owner)
    is_total = columns[owner].matches(TOTAL_ROW) & ~unwanted["no item"]
    if is_total[-1] and is_total.sum() == 1:
        unwanted = {"total": is_total, **unwanted}
    whole: Bools = ~np.logical_or.reduce(list(unwanted.values()))
    if "quantity" in columns:
        # Only the sign matters, however an accounting program writes it.
        quantity = columns["quantity"].map(lambda cells: pc.utf8_normalize(cells, "NFKC"))
        unwanted["return"] = quantity.matches(r"^[-−–(].*[1-9]|[1-9].*-$")
        unwanted["zero"] = quantity.matches(r"^[-+]?[.,]?0[0.,]*([eE].*)?$")
        # A row of units may stand under the header.
        is_wordy = ~quantity.matches(r"^$|\p{Nd}")
        if is_wordy[0] and not is_wordy[1:].any() and len(is_wordy) > 1:
            unwanted = {"total": is_wordy | unwanted.pop("total", False), **unwanted}
    if "lifecycle" in columns and columns["lifecycle"].matches("(?i)^complete$").any():
        unwanted["incomplete"] = ~columns["lifecycle"].matches("(?i)^(complete)?$")
    time = None
    if columns.keys() & {"time", "date"} and whole.any():
        time, is_clock = read_times(grid, options, whole)
        unwanted["no time"] = np.isnan(time)
        if owner == "visitor" and not is_clock:
            raise grid.source.error(
                "the time column holds plain numbers, so sessions cannot be cut. Give times, or "
                "give the visitors as case_column."
            )
    grid.source.advance(0.9)
    kept, account = grid.sift(unwanted)
    named = {role: columns[role][kept] for role in ("case", "visitor", "item") if role in columns}
    return _Rows(named, None if time is None else time[kept], account)


def _check_ids(grid: Grid, role: str) -> None:
    column = grid.columns[role]
    if (rounded := column.matches(r"^\d[.,]\d{1,5}E\+[12]\d$")).any():
        row = int(rounded.argmax())
        raise grid.source.error(
            f"the {role} {quoted(column.values[int(column.codes[row])].as_py())} is a long id that "
            "a spreadsheet has rounded, so it stands for many. Export that column as text.",
            int(grid.lines[row]),
        )


def _joined(columns: Sequence[Column]) -> Column:
    """The columns end to end, with values in the order that they first appear."""
    if len(columns) == 1:
        return columns[0]
    distinct = pc.dictionary_encode(pa.concat_arrays([column.values for column in columns]))
    starts = np.cumsum([len(column.values) for column in columns[:-1]])
    recodings = np.split(np.from_dlpack(distinct.indices), starts)
    codes = [new[column.codes] for new, column in zip(recodings, columns, strict=True)]
    return Column(np.concatenate(codes), distinct.dictionary)


def _pairs(first: Ints, second: Ints) -> Ints:
    return first.astype(np.int64) << 32 | second


def _distinct(numbers: Ints) -> Ints:
    numbers = np.sort(numbers)
    is_new: Bools = np.diff(numbers, prepend=-1) != 0
    return numbers[is_new]


def _is_shared(case: Ints, visitor: Column) -> bool:
    known = ~visitor.matches("^$")
    return len(_distinct(_pairs(visitor.codes, case)[known])) > len(_distinct(case[known]))
