"""The parts that files contribute, put together as one data set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from veilflow.core.arrays import offsets_of
from veilflow.core.dataset import Dataset
from veilflow.core.errors import InputError
from veilflow.core.formats.gathering import gather
from veilflow.core.formats.joining import on_one_network
from veilflow.core.formats.parameters import ReadOptions
from veilflow.core.formats.parts import Named, Parts
from veilflow.core.formats.row_accounts import added
from veilflow.core.formats.tables import quoted
from veilflow.core.ordering import numbered
from veilflow.core.partitions import OneMachine
from veilflow.core.placement import Placement
from veilflow.core.routes.network import Network
from veilflow.core.routes.street_counts import StreetCounts
from veilflow.core.sequences import Sequences
from veilflow.core.weblog.groups import group_pages


def assemble(
    name: str, named: Sequence[Named], options: ReadOptions, placement: Placement | None = None
) -> Dataset:
    _check_kinds(named)
    if logs := [log for _, part in named for log in part.logs]:
        from veilflow.core.formats.logs.accounting import read_logs

        return read_logs(name, logs, options, placement)
    accounts = [account for _, part in named for account in part.accounts]
    network, named = on_one_network(named)
    _check_kinds(named)
    parts = [part for _, part in named]
    notices: list[str] = []
    if placement and not isinstance(placement.workers, OneMachine):
        notices.append("Only access logs are read on a cluster, so this machine did the work.")
    periods: tuple[StreetCounts, ...] = ()
    if network:
        for files, part in named:
            _check_links(files, part, network)
        network, periods = gather([c for part in parts for c in part.counts], network, notices)
    sequences = [part.sequences for part in parts if part.sequences is not None]
    if sequences and not any(len(some.symbols) for some in sequences):
        raise InputError("there is no trip, path or basket in it.", file=name)
    saved = next((part for part in parts if part.periods or part.about or part.simulated), Parts())
    is_recounted = bool(periods or sequences or any(part.counters for part in parts))
    if is_recounted and saved.periods:
        notices.append("The other files' traffic is used in place of the network file's counts.")
    if sequences and periods:
        notices.append("There are both whole trips and street counts. The trips are what is mined.")
    joined = joined_sequences(sequences) if sequences else None
    if options.groups and joined is not None and not network:
        joined, unused = group_pages(joined, options.groups)
        notices += unused
    elif options.groups:
        notices.append("Page groups were not used, as they apply to sessions and paths only.")
    return Dataset(
        name=name,
        network=network,
        periods=periods if is_recounted else saved.periods,
        about=saved.about,
        account=added(accounts) if accounts else None,
        simulated=saved.simulated and not is_recounted,
        notices=tuple(notices),
        sequences=joined,
        counters=next((part.counters for part in parts if part.counters), None),
        release=next((part.release for part in parts if part.release is not None), None),
    )


def _check_kinds(named: Sequence[Named]) -> None:
    """A data set holds one kind of data. Counts and trips may come with a network."""
    kinds: dict[str, str] = {}
    for files, part in named:
        held = {
            "a network": part.network,
            "nodes": part.nodes,
            "counts": part.join,
            "street counts": part.counts or None,
            "counters": part.counters,
            "trips or baskets": part.sequences,
            "a release": part.release,
            "a log": part.logs or None,
        }
        kinds |= {kind: files for kind, content in held.items() if content is not None}
    if "a log" not in kinds and "a release" not in kinds:
        # Any road files go together, but counters are complete in themselves.
        rivals = ("counters", "trips or baskets", "street counts") if "counters" in kinds else ()
        kinds = {kind: files for kind, files in kinds.items() if kind in rivals}
    if len(kinds) > 1:
        held_by = " and ".join(f"{kind} ({files})" for kind, files in kinds.items())
        raise InputError(f"{held_by} cannot form one data set. Open them one at a time.")


def _check_links(files: str, part: Parts, network: Network) -> None:
    symbols = part.counters.symbols if part.counters else ()
    symbols += part.sequences.names if part.sequences else ()
    if unknown := [symbol for symbol in symbols if symbol not in network.link_index]:
        file, line = part.places.get(unknown[0], (files, None))
        others = f", nor are {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        cause = f"{quoted(unknown[0])} is not an edge of the network{others}."
        raise InputError(cause, file=file, line=line)


def joined_sequences(all_sequences: Sequence[Sequences]) -> Sequences:
    if len(all_sequences) == 1:
        return all_sequences[0]
    codes: dict[str, int] = {}
    symbols = [
        np.array([codes.setdefault(name, len(codes)) for name in some.names], np.int32)[
            some.symbols
        ]
        for some in all_sequences
    ]
    weights = [some.multiples for some in all_sequences]
    joined = Sequences(
        np.concatenate(symbols),
        offsets_of(np.concatenate([some.lengths for some in all_sequences])),
        tuple(codes),
        np.concatenate(weights) if any(s.weights is not None for s in all_sequences) else None,
    )
    return _with_visitors(joined, all_sequences)


def _with_visitors(joined: Sequences, parts: Sequence[Sequences]) -> Sequences:
    """A name of one visitor stays rare beside a file with no visitors. There, each row is one."""
    if all(part.owners is None for part in parts):
        return joined
    own = [np.arange(len(p)) if p.owners is None else numbered(p.owners)[1] for p in parts]
    starts = offsets_of(np.array([len(part) for part in parts]))
    owners = np.concatenate([some + start for some, start in zip(own, starts[:-1], strict=True)])
    size = len(joined.names)
    seen, _ = numbered(owners[joined.row_of_steps] * size + joined.symbols)
    return replace(joined, owners=owners, visitors=np.bincount(seen % size, minlength=size))
