"""Each reader and export at a usual size and at ten times that: `python -m benchmarks wide_files`.

A row is of the larger size. It gives the growth in time, and the longest that the work went without
reporting progress. It may take 25 times as long as the usual size: tables outgrow the processor's
cache, but a step that is quadratic would take up to 100 times. The peer only parses or writes the
same bytes, and builds no sessions or networks.
"""

import io
import json
import tempfile
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

import veilflow
from veilflow.core.analysis.sessions import sessions_of

from benchmarks import wide_inputs as inputs
from benchmarks.harness import Row, measure, with_silence

MOST_GROWTH = 25


def _pandas(content, **options):
    return pd.read_csv(io.BytesIO(content), **options)


TABLE = "pandas", _pandas
TABBED = "pandas", partial(_pandas, sep="\t", comment="<")
TEXTS = "pandas", partial(_pandas, dtype=str)
RAGGED = "pandas", partial(_pandas, names=range(8))
XML, JSON = ("ElementTree", ElementTree.fromstring), ("json", json.loads)
PARQUET = "pandas", lambda content: pd.read_parquet(io.BytesIO(content))
XLSX = "pandas", lambda content: pd.read_excel(io.BytesIO(content), engine="calamine")
NO_PEER = "", None
# The maker of the files, the usual size and its unit, the format that must be found, and the peer.
READERS = (
    (inputs.events, 100_000, "rows", "events", TABLE),
    (inputs.events_with_local_dates, 100_000, "rows", "events", TABLE),
    (inputs.orders, 100_000, "rows", "orders", TABLE),
    (inputs.untidy_orders, 100_000, "rows", "orders", TEXTS),
    (inputs.parquet, 100_000, "rows", "events", PARQUET),
    (inputs.workbook, 10_000, "rows", "orders", XLSX),
    (inputs.one_hot, 20_000, "rows", "one-hot", TABLE),
    (inputs.journeys, 30_000, "rows", "journeys", TABLE),
    (inputs.baskets, 30_000, "rows", "baskets", RAGGED),
    (inputs.quoted_baskets, 30_000, "rows", "baskets", RAGGED),
    (inputs.spmf, 30_000, "rows", "spmf", NO_PEER),
    (inputs.clickstream, 100_000, "rows", "clickstream", TABBED),
    (inputs.counters, 100_000, "rows", "counters", TABLE),
    (inputs.counters_with_symbols, 50_000, "rows", "counters", TABLE),
    (inputs.release, 20_000, "rows", "release", ("pandas", partial(_pandas, skiprows=1))),
    (inputs.tntp, 5_000, "links", "tntp", TABBED),
    (inputs.gmns, 5_000, "links", "gmns", TABLE),
    (inputs.utdf, 500, "signals", "utdf", NO_PEER),
    (inputs.sumo_network, 5_000, "links", "sumo-network", XML),
    (inputs.sumo_routes, 10_000, "vehicles", "sumo-routes", XML),
    (inputs.sumo_counts, 5_000, "links", "sumo-counts", XML),
    (inputs.osm, 5_000, "links", "osm", NO_PEER),
    (inputs.geojson, 5_000, "links", "geojson", JSON),
    (inputs.network, 5_000, "links", "network", JSON),
    (inputs.link_counts, 5_000, "links", "link-counts", NO_PEER),
    (inputs.counts_at_points, 5_000, "links", "link-counts", NO_PEER),
)


@cache
def _rules(size):
    data = inputs.opened({"b.csv": b"a,b,c,d,e,f,g,h,i,j,k,l,m\n"})
    return veilflow.mine_rules(data, support=1, limit=size)


def _sessions(size):
    return sessions_of(inputs.opened(inputs.baskets(size)))


def _volumes(size):
    return veilflow.link_volumes(inputs.opened(inputs.gmns(size)))


def _data(make, size):
    return inputs.opened(make(size))


def _release(size):
    return veilflow.randomize(_data(inputs.one_hot, size), epsilon=1)


# What is saved, its usual size and unit, how, the file's ending, and the DataFrame method to match.
EXPORTS = (
    (_rules, 10_000, "rules", veilflow.save, "csv", pd.DataFrame.to_csv),
    (_rules, 10_000, "rules", veilflow.save, "json", None),
    (_rules, 2_000, "rules", veilflow.save, "xlsx", pd.DataFrame.to_excel),
    (_sessions, 30_000, "sessions", veilflow.save, "csv", pd.DataFrame.to_csv),
    (_volumes, 5_000, "links", veilflow.save, "geojson", None),
    (partial(_data, inputs.counters), 50_000, "counters", veilflow.save_counters, "csv", None),
    (partial(_data, inputs.gmns), 5_000, "links", veilflow.save_network, "json", None),
    (_release, 20_000, "released rows", veilflow.save_release, "csv", None),
)


def _watched(work):
    """The work's result and cost, and its longest time without a report."""
    (result, silence), cost = measure(partial(with_silence, work), budget=0.2)
    return result, cost, silence


def _row(work, case, usual, large, silence, peer, theirs):
    return Row(
        work=work,
        case=f"{case}: {large.seconds / usual.seconds:.1f}× the time of a tenth, "
        f"silent for {silence:.1f} s",
        ours=large,
        peer=peer,
        theirs=theirs,
        most_seconds=MOST_GROWTH * usual.seconds,
    )


def reader_row(make, size, unit, format_name, peer):
    inputs.opened(files := make(size))
    _, usual, _ = _watched(partial(inputs.opened, files))
    files = make(10 * size)
    data, large, silence = _watched(partial(inputs.opened, files))
    assert format_name in data.formats, data.formats
    name, parse = peer
    theirs = parse and measure(lambda: list(map(parse, files.values())), budget=0.2)[1]
    megabytes = sum(map(len, files.values())) / 10**6
    case = f"{make.__name__.replace('_', ' ')}, {10 * size:,} {unit}, {megabytes:.1f} MB"
    return _row("Read", case, usual, large, silence, name, theirs)


def export_row(make, size, unit, save, ending, peer):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"saved.{ending}")
        save(small := make(size), path)
        _, usual, _ = _watched(partial(save, small, path))
        small_bytes, saved = path.stat().st_size, make(10 * size)
        _, large, silence = _watched(partial(save, saved, path))
        assert path.stat().st_size > 7 * small_bytes
        theirs = peer and measure(lambda: peer(saved.to_frame(), path), budget=0.2)[1]
    case = f"{10 * size:,} {unit} as {ending}"
    return _row("Save", case, usual, large, silence, "pandas", theirs)


def rows():
    yield from (reader_row(*reader) for reader in READERS)
    yield from (export_row(*export) for export in EXPORTS)
